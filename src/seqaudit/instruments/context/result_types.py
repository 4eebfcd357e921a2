"""What spoiling the context does to perplexity, as a result holds it."""

from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.core.shares import Interval


class Point(Record):
    distance: int
    """How many of the nearest words were kept as they are."""
    rise: float
    """In perplexity, as a share of that with the whole window."""
    interval: Interval
    """Student's, at 95%, on the targets' paired differences."""


class Curve(Record):
    """One way to spoil the context. A distance is null where none that was tried qualifies."""

    name: str
    ablation: str
    control_of: str | None
    """The curve whose number of words this one drops, at random."""
    targets: int
    points: Sequence[Point]
    matters_beyond: int | None
    """The largest distance whose whole interval lies above 1%. It needs 30 targets."""
    negligible_from: int | None
    """The least distance from which every rise is at most 1%. An estimate."""
    surely_negligible_from: int | None
    """The same, for the upper ends of the intervals. It needs 30 targets."""

    def at(self, distance: int) -> Point:
        return next(point for point in self.points if point.distance == distance)


class Copying(Record):
    """The targets that have an earlier copy within some range."""

    nearest_copy: tuple[int, int]
    """The least and the most words back."""
    targets: int
    rises: Mapping[str, Point]


class Example(Record):
    words: Sequence[str]
    """The end of the window, and then the target."""
    kept: int
    bits: tuple[float, float]
    """The target's surprisal with the whole window, and with only `kept` words."""


class ContextUse(Record):
    window: int
    """The words before each target. Nothing is shown of words beyond it."""
    targets: int
    """How many words were predicted."""
    perplexity: float
    """Per word, with the whole window."""
    effective_context: int | None
    """The `negligible_from` of truncation."""
    curves: Sequence[Curve]
    """One for each way to spoil the context."""
    by_target: Sequence[Curve]
    """Truncation, for each class of target."""
    copying: Sequence[Copying]
    """What removing a target's earlier copies costs."""
    examples: Sequence[Example]
    """The targets that gain most from far context."""
