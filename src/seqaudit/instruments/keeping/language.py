"""A SPEC on part of the inputs, as something to tune on."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch

from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.faults.report import FaultReport
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, Reference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.keeping.demand import Cases, Demand
from seqaudit.instruments.keeping.kept import FREE

_CHOOSING_CASES = 1_000
_MOST_FAULTS = 20
_LONGEST_TAUGHT = 400  # symbols of a fault, since one long word slows every step
_SEARCH_SECONDS = 3.0


class LanguageDemand(Demand):
    """Every word of a domain gets the answer of a reference."""

    def __init__(
        self,
        reference: Reference,
        domain: Domain,
        draw: Callable[[int, np.random.Generator], Words],
        seeds: Words,
        rng: np.random.Generator,
    ) -> None:
        """`draw` gives about so many words of the domain. A search starts from the `seeds`."""
        self._reference, self._domain = reference, domain
        self._draw, self._seeds, self._rng = draw, seeds, rng

    def lesson(self, model: Oracle, count: int, rng: np.random.Generator) -> Cases:
        return self._cases(self._draw(count, rng))

    def failing(self, model: Oracle) -> float:
        wrong = model.logits(self._choosing.words).argmax(1) != self._choosing.classes
        return wrong.sum() / max(1, len(wrong))

    def faults(self, model: Oracle, rng: np.random.Generator) -> Cases:
        model.budget.check()
        found = self.search(model, rng, rounds=1)
        if found.search.stop_reason == "interrupted":
            raise KeyboardInterrupt
        words = model.model.alphabet.encode([fault.word for fault in found.faults])
        return self._cases(words[words.lengths <= _LONGEST_TAUGHT])

    def asked(self, words: Words) -> Ints:
        return asked_inside(self._reference, self._domain, words)

    @torch.inference_mode()
    def search(self, model: Oracle, rng: np.random.Generator, rounds: int) -> FaultReport:
        budget = Budget(min(_SEARCH_SECONDS, model.budget.seconds / 10))
        lockstep = Lockstep(model.with_budget(budget), self._reference, self._domain)
        # A search may end by the clock, so it gets random numbers of its own.
        return find_faults(lockstep, self._seeds, rng.spawn(1)[0], _MOST_FAULTS, rounds)

    @cached_property
    def _choosing(self) -> Cases:
        return self._cases(self._draw(_CHOOSING_CASES, self._rng))

    def _cases(self, words: Words) -> Cases:
        classes = self._reference.classify(words)
        return Cases.firm(words[classes >= 0], classes[classes >= 0])


def asked_inside(reference: Reference, domain: Domain, words: Words) -> Ints:
    inside, asked = domain.contains(words), np.full(len(words), FREE)
    asked[inside] = np.maximum(reference.classify(words[inside]), FREE)
    return asked
