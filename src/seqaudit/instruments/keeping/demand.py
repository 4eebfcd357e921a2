"""What tuning needs to know of a property."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Floats, Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.kept import FREE

WANTED_LEAD = 3.0
"""A case that is right by this logit costs nothing, which leaves room for unseen cases."""


@dataclass(frozen=True, eq=False)
class Cases:
    """Words, each with the class that it must get and the logit by which that should lead."""

    words: Words
    classes: Ints
    leads: Floats

    @classmethod
    def firm(cls, words: Words, classes: Ints) -> "Cases":
        return cls(words, classes, np.full(len(words), WANTED_LEAD))

    @classmethod
    def stack(cls, batches: Sequence["Cases"]) -> "Cases":
        return cls(
            Words.stack(batch.words for batch in batches),
            np.concatenate([np.zeros(0, np.int64), *(batch.classes for batch in batches)]),
            np.concatenate([np.zeros(0), *(batch.leads for batch in batches)]),
        )

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: Ints) -> "Cases":
        return Cases(self.words[rows], self.classes[rows], self.leads[rows])


class Likeness(NamedTuple):
    """Each of `words` should get the logits that the old model gives its partner in `like`."""

    words: Words
    like: Words


class Demand(ABC):
    """Attributes:
    tolerance: The share of its cases that may fail.
    failed: Whether the old model breaks it. If not, it is tuned on only once it starts to fail.
    """

    tolerance: float = 0.0
    failed: bool = True

    @abstractmethod
    def lesson(self, model: Oracle, count: int, rng: np.random.Generator) -> Cases:
        """Fresh cases to tune on."""

    @abstractmethod
    def failing(self, model: Oracle) -> float:
        """The share that fails, of cases that are neither tuned on nor held back."""

    def faults(self, model: Oracle, rng: np.random.Generator) -> Cases:
        """Failing cases that are too rare to be drawn, if it has a search for them."""
        return Cases.stack([])

    def bystanders(self, count: int, rng: np.random.Generator) -> Likeness:
        """Words that look like its cases but are none, so that their answers should stay."""
        return Likeness(Words.of([]), Words.of([]))

    def asked(self, words: Words) -> Ints:
        """The class that it asks of each word, or `FREE`."""
        return np.full(len(words), FREE)


def asked_by(demands: Sequence[Demand], words: Words) -> Ints:
    """Where two ask for different classes, the earlier one is named."""
    asked = np.full(len(words), FREE)
    for demand in demands:
        asked = np.where(asked == FREE, demand.asked(words), asked)
    return asked
