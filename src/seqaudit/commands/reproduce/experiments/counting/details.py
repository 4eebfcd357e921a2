from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.instruments.counting.measurements import Counter, UnitTraces


class Trained(Record):
    """One network. Its accuracies are balanced."""

    language: str
    cell: str
    seed: int
    trained_to: int
    training_accuracy: float
    counters: Sequence[Counter]
    imitations: Sequence[Counter]
    first_failure: Mapping[str, int]
    """The smallest n for each kind of fault, and as `tried_to` how far n was tried."""
    near_ties: Sequence[str] = ()
    """The kinds of fault whose first is a near-tie."""
    trace: UnitTraces
    accuracy: Sequence[float] = ()
    """For a contrast: on words of 1, 2 and 4 times the lengths in training."""


class Details(Record):
    networks: Sequence[Trained]
