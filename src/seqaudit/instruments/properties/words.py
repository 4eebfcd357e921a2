"""The kind `words`: every word of a language must get one label."""

import math
from contextlib import suppress

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.ties import NEAR_TIE
from seqaudit.core.words import Bools, Code, Ints, Words
from seqaudit.data.properties import Property
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.faults.shrinking import shrink
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference, Reference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.properties.claim import Cases, Claim
from seqaudit.instruments.properties.drawing import Drawer
from seqaudit.instruments.properties.language import acceptor_of, inside
from seqaudit.instruments.properties.result_types import PropertyFault
from seqaudit.instruments.properties.trial import SPARE_SUSPECTS, Trial
from seqaudit.instruments.rows import TypedExamples
from seqaudit.models.capabilities.classifier import Classifier

_DRAWS = (4_000, 100_000)
_FAILURES_AT_THE_TOLERANCE = 50  # enough draws are made to expect this many
_CLOSEST_OF_A_PIECE = 16
_SHRINKING_SHARE = 0.8


class WordsClaim(Claim):
    """Attributes:
    label: The position, among the model's labels, of the one that the words must get.
    language: Accepts the words of the SPEC, whatever the limits on inputs.
    domain: Those words within `max_length`, `--max-length` and `--within`.
    automaton: The acceptor of `domain.within`, if that is finite.
    reference: Gives `label` to every word. With `domain`, it is the property as a SPEC.
    """

    kind = "words"

    def __init__(
        self,
        entry: Property,
        language: Reference,
        label: int,
        model: Classifier,
        domain: Domain,
        examples: TypedExamples,
    ) -> None:
        super().__init__(entry)
        self.label = label
        self.language = language
        self.domain = inside(language, domain.up_to(entry.max_length), model.alphabet)
        self.automaton = acceptor_of(self.domain.within)
        self.reference = MachineReference(_constant(model, label), model.labels)
        self.examples = examples
        guide = self.automaton or acceptor_of(language) or language.machine
        self.drawer = Drawer(
            self.domain,
            guide or acceptor_of(domain.within),
            examples.words,
            len(model.alphabet),
            least=0 if model.reads_empty_word else 1,
        )

    def cases(
        self, oracle: Oracle, count: int, rng: np.random.Generator, rows: Ints | None = None
    ) -> Cases:
        words = self.drawer.draw(count, rng, rows)
        return Cases(words, np.full(len(words), self.label))

    def lockstep(self, oracle: Oracle) -> Lockstep:
        """What `find_faults` takes."""
        return Lockstep(oracle, self.reference, self.domain)

    def trial(
        self, oracle: Oracle, rng: np.random.Generator, rows: Ints | None, max_faults: int
    ) -> Trial:
        return _WordsTrial(self, oracle, rng, rows, max_faults)

    def confirm(self, oracle: Oracle, word: Code) -> PropertyFault | None:
        """The fault, if an ordinary forward pass agrees that it is one."""
        (answer,), (margin,) = oracle.confirm(word, np.array([len(word)]))
        if answer == self.label:
            return None
        symbols, names = oracle.model.alphabet.decode(word), oracle.model.label_names
        return PropertyFault(
            word=symbols,
            text=self.examples.glue.join(symbols),
            model=names[answer],
            expected=names[self.label],
            margin=round(float(margin), 6),
            near_tie=margin < NEAR_TIE,
        )


class _WordsTrial(Trial):
    def __init__(
        self,
        claim: WordsClaim,
        oracle: Oracle,
        rng: np.random.Generator,
        rows: Ints | None,
        max_faults: int,
    ) -> None:
        wanted = math.ceil(_FAILURES_AT_THE_TOLERANCE / claim.tolerance) if claim.tolerance else 0
        planned = 0 if claim.drawer.is_empty else min(max(wanted, _DRAWS[0]), _DRAWS[1])
        super().__init__(claim.entry, planned, f"words {claim.drawer.how}", max_faults)
        self._claim, self._oracle, self._rows = claim, oracle, rows
        self._drawing_rng, self._searching_rng = rng.spawn(2)
        self._drawn: Words | None = None
        self._failing: list[Words] = []
        self._near_ties: list[Bools] = []
        self._closest: list[Words] = []

    @property
    def searches(self) -> bool:
        # Under a tolerance, a find of the search would decide nothing.
        return not (self.failures or self.entry.tolerance or self._claim.drawer.is_empty)

    def _measure(self, piece: slice, budget: Budget) -> int:
        count = piece.stop - piece.start
        if self._drawn is None:
            self._drawn = self._claim.drawer.draw(count, self._drawing_rng, self._rows)
        if len(words := self._drawn):
            answers, margins = self._oracle.with_budget(budget).ask(words)
            is_wrong = answers != self._claim.label
            self._failing.append(words[is_wrong])
            self._near_ties.append(margins[is_wrong] < NEAR_TIE)
            self._closest.append(words[margins.argsort()[:_CLOSEST_OF_A_PIECE]])
            self.cases, self.failures = self.cases + len(words), self.failures + int(is_wrong.sum())
        self._drawn = None
        return count

    def confirm_one(self) -> None:
        for word in self._suspects():
            if fault := self._claim.confirm(self._oracle, word):
                self.faults.append(fault)
                return

    def examine(self, budget: Budget) -> None:
        lockstep = self._claim.lockstep(self._oracle.with_budget(budget))
        if self.searches:
            self._search(lockstep)
            return
        suspects = self._suspects()
        # On a slow model, one fault that is shrunk says more than many that are not.
        for words in filter(None, [suspects[:1], suspects[1:]]):
            with suppress(OutOfTime), budget.until(_SHRINKING_SHARE):
                for words in shrink(lockstep, words, [False] * len(words)):  # noqa: B020, B007
                    pass
            for word in dict.fromkeys(words):
                if fault := self._claim.confirm(self._oracle, word):
                    self.faults.append(fault)
                budget.check()

    def _suspects(self) -> list[Code]:
        """The shortest failing draws, near-ties last."""
        words = Words.stack(self._failing)
        order = np.lexsort((words.lengths, np.concatenate(self._near_ties)))
        return list(words[order].distinct()[: max(self.max_faults, SPARE_SUSPECTS)])

    def _search(self, lockstep: Lockstep) -> None:
        """From the data's own words of the language, and the draws that came closest to failing."""
        real = self._claim.examples.words
        real = self._claim.domain.restrict(real if self._rows is None else real[self._rows])
        seeds = Words.stack([real, *self._closest])
        work_before = lockstep.oracle.stepper.work
        found = find_faults(lockstep, seeds, self._searching_rng, self.max_faults)
        self.search = found.search.model_copy(update={"work": found.search.work - work_before})
        self.stop_reason = found.search.stop_reason
        for word in lockstep.oracle.model.alphabet.encode([each.word for each in found.faults]):
            if fault := self._claim.confirm(self._oracle, word):
                self.faults.append(fault)


def _constant(model: Classifier, label: int) -> Automaton:
    loops = np.zeros((1, len(model.alphabet)), np.int64)
    return Automaton(model.alphabet, loops, np.array([label]), 0, tuple(model.labels))
