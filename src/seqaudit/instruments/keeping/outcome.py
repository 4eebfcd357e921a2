"""What a repair cost on the words whose answers had to stay."""

from collections.abc import Sequence
from typing import Literal

from seqaudit.core.records import Record
from seqaudit.core.shares import Interval
from seqaudit.core.words import Word

KeptSource = Literal["keep", "data", "examples", "drawn"]


class Change(Record):
    """A word whose answer changed although nothing asked for it."""

    word: Word
    before: str
    after: str
    label: str | None
    """The right answer, if it is known."""


class Kept(Record):
    """Measured on words that took no part in the tuning, nor in choosing among its results."""

    source: KeptSource
    """The option that gave the words. `drawn` words were made up, since none were given."""
    words: int
    """How many were held back, not counting those inside a property."""
    changed: int
    """How many of them get another answer than before."""
    agreement: float | None
    """The share of them that get the same answer. Null if there are none."""
    agreement_interval: Interval
    inside: int
    """How many further held-back words a property, or the SPEC, names the answer of."""
    inside_changed: int
    labelled: int
    """How many held-back words of both kinds have a label."""
    accuracy_before: float | None
    """On those. Null if there are none."""
    accuracy_after: float | None
    contradicted: int
    """How many labels the old model got right and a property goes against."""
    measure: Literal["accuracy", "agreement"]
    """What `loss` is of: accuracy if most words have a label."""
    loss: float
    """As a share, so that 0.01 is one point. Negative for a gain."""
    loss_interval: Interval
    max_loss: float
    """`loss` itself is held to this. Its interval is reported, but does not decide."""
    changes: Sequence[Change]
    """Some of the changed words, the shortest first."""
    drawn: "Kept | None" = None
    """The same on drawn words, if too few were given. They are held to `max_loss` too."""

    @property
    def is_acceptable(self) -> bool:
        return self.loss <= self.max_loss and (self.drawn is None or self.drawn.is_acceptable)
