"""Signs, in a user's own data, that a model is not being run as its author runs it."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from seqaudit.core.words import Word

if TYPE_CHECKING:
    from seqaudit.models.capabilities.classifier import Classifier

_MANY_IN_OTHER_CASE = 0.02  # of all symbols
_MANY_UNKNOWN = 0.5
_ENOUGH_ANSWERS = 20


class UnknownCount:
    """Counts the symbols that a model does not know, over as many batches as there are."""

    def __init__(self, model: "Classifier") -> None:
        self._model = model
        self.symbols = self.unknown = 0
        self._found_by: Counter[str] = Counter()

    def add(self, words: Iterable[Word]) -> None:
        known, unknown = self._model.alphabet.positions, Counter[str]()
        for word in words:
            self.symbols += len(word)
            if not known.keys() >= set(word):
                unknown.update(self._model.unknown_symbols(word))
        self.unknown += unknown.total()
        for symbol, count in unknown.items():
            for case, other in (("lower", str(symbol).lower()), ("upper", str(symbol).upper())):
                if other in known:
                    self._found_by[case] += count

    def doubts(self) -> list[str]:
        case, found = max(self._found_by.items(), key=lambda item: item[1], default=("", 0))
        if found > _MANY_IN_OTHER_CASE * self.symbols and not self._model.knows_its_case:
            return [
                f"Of the data's {self.symbols:,} symbols, {found:,} are unknown to the model but "
                f"would be found in {case} case (see --case)."
            ]
        if self.unknown > _MANY_UNKNOWN * self.symbols:
            return [
                f"Of the data's {self.symbols:,} symbols, {self.unknown:,} are unknown to the "
                "model (see --split and --vocab)."
            ]
        return []


def one_answer(answers: Counter[str]) -> list[str]:
    """A doubt, if the model gave one label to everything that it was asked."""
    if len(answers) != 1 or answers.total() < _ENOUGH_ANSWERS:
        return []
    return [f"The model gives the one answer {min(answers)!r} to all {answers.total():,} inputs."]
