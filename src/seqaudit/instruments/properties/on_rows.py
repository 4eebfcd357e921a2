"""What the kinds of property share whose cases come from the rows of the data."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.words import Code, Ints, Words
from seqaudit.data.properties import Property
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.overlong import are_overlong
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.properties.claim import Cases, Claim
from seqaudit.instruments.properties.result_types import PropertyFault, Skip
from seqaudit.instruments.properties.trial import SPARE_SUSPECTS, Trial
from seqaudit.instruments.rows import TypedExamples

_SHRINKING_SHARE = 0.8
_PLACES_TO_CUT, _SYMBOLS_OF_A_SIZE = 32, 10_000  # at most, for each size of cut
_ROWS_AT_ONCE = 2048


class Tried(NamedTuple):
    """A text that is a case. `word` must get `label`, and `fault` is there if it does not."""

    word: Code
    label: int
    fault: PropertyFault | None


class RowsClaim(Claim):
    """Attributes:
    of: The position of the label to which the property is confined, if it is.
    measured_on: What its cases are.
    notes: What every verdict should add.
    """

    measured_on: str
    notes: Sequence[str] = ()

    def __init__(
        self, entry: Property, of: int | None, domain: Domain, examples: TypedExamples
    ) -> None:
        super().__init__(entry)
        self.of = of
        self.domain = domain
        self.examples = examples

    @abstractmethod
    def attempt(
        self, oracle: Oracle, texts: Sequence[str], afresh: bool = False
    ) -> list[Tried | Skip]:
        """Each text as a case, or why it is none. `afresh` takes ordinary forward passes."""

    def cases(
        self, oracle: Oracle, count: int, rng: np.random.Generator, rows: Ints | None = None
    ) -> Cases:
        texts = [self.examples.texts[row] for row in self._shuffled(rng, rows).tolist()]
        size = max(1, min(count, _ROWS_AT_ONCE))
        pieces = (self.attempt(oracle, texts[at : at + size]) for at in range(0, len(texts), size))
        usable = (x for piece in pieces for x in piece if isinstance(x, Tried) and x.label >= 0)
        found = list(islice(usable, count))
        return Cases(
            Words.of([x.word for x in found]), np.array([x.label for x in found], np.int64)
        )

    def trial(
        self, oracle: Oracle, rng: np.random.Generator, rows: Ints | None, max_faults: int
    ) -> Trial:
        order = self._shuffled(rng, rows)
        is_overlong = are_overlong(self.examples.words[order], oracle.budget)
        texts = [self.examples.texts[row] for row in order[is_overlong.argsort(kind="stable")]]
        return _RowsTrial(self, oracle, texts, int((~is_overlong).sum()), max_faults)

    def _shuffled(self, rng: np.random.Generator, rows: Ints | None) -> Ints:
        """In a random order, the rows that time allows are a fair sample."""
        return rng.permutation(np.arange(len(self.examples)) if rows is None else rows)


@dataclass
class _Suspect:
    """A failing row, and the `text` to which it has been shrunk so far."""

    row: str
    text: str
    fault: PropertyFault


class _RowsTrial(Trial):
    def __init__(
        self, claim: RowsClaim, oracle: Oracle, texts: list[str], usual: int, max_faults: int
    ) -> None:
        """The texts after the first `usual` are so long that each could use up the budget."""
        super().__init__(claim.entry, len(texts), claim.measured_on, max_faults)
        self.notes += claim.notes
        self._claim, self._oracle, self._texts = claim, oracle, texts
        self._usual = usual
        self._suspects: list[_Suspect] = []

    def _measure(self, piece: slice, budget: Budget) -> int:
        end = max(piece.start + 1, min(piece.stop, self._usual))
        texts, failing = self._texts[piece.start : end], []
        results = self._claim.attempt(self._oracle.with_budget(budget), texts)
        for text, result in zip(texts, results, strict=True):
            if isinstance(result, Tried) and result.fault:
                failing.append(_Suspect(text, text, result.fault))
        self.skipped.update(result for result in results if isinstance(result, str))
        self.cases += sum(isinstance(result, Tried) for result in results)
        self.failures += len(failing)
        distinct = {each.row: each for each in [*self._suspects, *failing]}.values()
        ranked = sorted(distinct, key=lambda each: (each.fault.near_tie, len(each.row)))
        self._suspects = ranked[: max(self.max_faults, SPARE_SUSPECTS)]
        return len(texts)

    def confirm_one(self) -> None:
        for suspect in self._suspects:
            if not self.faults:
                self._confirm([suspect])

    def examine(self, budget: Budget) -> None:
        oracle = self._oracle.with_budget(budget)
        # On a slow model, one fault that is shrunk says more than many that are not.
        for suspects in filter(None, [self._suspects[:1], self._suspects[1:]]):
            with suppress(OutOfTime), budget.until(_SHRINKING_SHARE):
                shrinking = suspects
                while shrinking:
                    shrinking = self._shrink_once(oracle, shrinking)
            self._confirm(suspects)
            with budget.until(_SHRINKING_SHARE):
                budget.check()

    def _shrink_once(self, oracle: Oracle, suspects: list[_Suspect]) -> list[_Suspect]:
        """Gives those that became shorter. They stay cases, and fail in the same way."""
        cuts = [list(_with_cuts(each.text, self._claim.examples.glue)) for each in suspects]
        texts = list(dict.fromkeys(text for own in cuts for text in own))
        results = dict(zip(texts, self._claim.attempt(oracle, texts), strict=True))
        improved = []
        for suspect, own in zip(suspects, cuts, strict=True):
            if alike := [text for text in own if _fails_alike(results[text], suspect.fault)]:
                suspect.text = min(alike, key=len)
                improved.append(suspect)
        return improved

    def _confirm(self, suspects: list[_Suspect]) -> None:
        """The row is confirmed too, since a real input is the more convincing of the two."""
        texts = list(dict.fromkeys(text for each in suspects for text in (each.row, each.text)))
        results = self._claim.attempt(self._oracle.with_budget(Budget()), texts, afresh=True)
        faults = {
            text: result.fault
            for text, result in zip(texts, results, strict=True)
            if isinstance(result, Tried) and result.fault
        }
        for suspect in suspects:
            if whole := faults.get(suspect.row):
                shrunk = faults.get(suspect.text)
                if shrunk is None or (shrunk.model, shrunk.expected) != (
                    whole.model,
                    whole.expected,
                ):
                    shrunk = whole
                edited = None if whole.before is None else whole.text
                origin = {"row": suspect.row, "row_edited": edited}
                self.faults.append(shrunk.model_copy(update=origin))


def _fails_alike(result: Tried | Skip, fault: PropertyFault) -> bool:
    if not isinstance(result, Tried) or result.fault is None or result.fault.near_tie:
        return False
    return (result.fault.model, result.fault.expected) == (fault.model, fault.expected)


def _with_cuts(text: str, glue: str) -> Iterator[str]:
    """The text without each of many stretches, though never without all of it."""
    parts = text.split() if glue else list(text)
    size = len(parts) - 1
    places = max(2, min(_PLACES_TO_CUT, _SYMBOLS_OF_A_SIZE // max(1, size)))
    while size > 0:
        room = len(parts) - size
        for begin in [*range(0, room, max(1, size // 2, room // places)), room]:
            yield glue.join(parts[:begin] + parts[begin + size :])
        size = size * 2 // 3
