"""What a result says of a graft."""

from collections.abc import Sequence
from typing import Literal

from seqaudit.core.records import Record

OtherWords = Literal["given", "near misses", "uniform", "long"]


class Grown(Record):
    """One size of the network, before and after."""

    part: str
    before: int
    after: int


class Drift(Record):
    """How far the logits moved on words outside the grafted claims. Only rounding moves them."""

    group: OtherWords
    words: int
    longest: int
    largest: float
    """The change of one logit."""


class GraftFacts(Record):
    """The units that were added, and what that did to other words."""

    states: int
    """Of the automaton that the new units run."""
    units: int
    """Added to each recurrent layer."""
    sizes: Sequence[Grown]
    vote: float
    """Added to the logit of the wanted class, and taken from the others."""
    drift: Sequence[Drift]
    read_alike: str | None
    """Why the model cannot tell some other words from those of a claim. They change with them."""

    @property
    def largest_drift(self) -> float | None:
        return max((each.largest for each in self.drift), default=None)
