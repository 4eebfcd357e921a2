"""What a search for counters found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import StopReason
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.counting.shapes import Shape

_LARGEST_WHOLE_STEP = 6
_ROUNDING = 0.15
RESET_LEAK = 0.8


class Band(NamedTuple):
    """The trials at depths `low` to `high`.

    Attributes:
        moved: In how many a longer run changes a verdict, where shallow depths foretell.
        as_predicted: In how many of those the edit changes the verdicts in just that way.
        control: In how many editing all the other units instead does.
    """

    low: int
    high: int
    trials: int
    moved: int
    as_predicted: int
    control: int

    @property
    def share(self) -> float:
        return self.as_predicted / self.trials


class Saturation(NamedTuple):
    """What endless repeats of a symbol do. None where it did not happen in the longest run tried.

    Attributes:
        halved_after: The repeats after which the step is under half of its size.
        level: The value at which it stops.
    """

    halved_after: int | None
    level: float | None


class Turn(NamedTuple):
    """How many symbols of a shape's last run it takes to change the verdict; None if none do.

    Attributes:
        earliest, latest: The same, had the near-ties fallen one way or the other.
    """

    at: int | None
    earliest: int | None
    latest: int | None

    def may_be(self, wanted: int) -> bool:
        return (self.earliest or math.inf) <= wanted <= (self.latest or math.inf)


class Turning(NamedTuple):
    """Where the verdict turns at each depth."""

    shape: Shape
    depths: list[int]
    turns: list[Turn]

    @property
    def expected(self) -> list[int]:
        """The line through the two smallest depths."""
        first, second = self.turns[0].at or 0, self.turns[1].at or 0
        return [first + (second - first) * at for at in range(len(self.depths))]

    @property
    def exact_up_to(self) -> int:
        first = self.first_failure
        return self.depths[-1 if first is None else self.depths.index(first) - 1]

    @property
    def first_failure(self) -> int | None:
        return self._first(lambda turn, line: turn.at != line)

    @property
    def first_clear_failure(self) -> int | None:
        """The first depth that is off the line however its near-ties fall."""
        return self._first(lambda turn, line: not turn.may_be(line))

    @property
    def first_near_tie(self) -> int | None:
        """The first depth that a near-tie puts on or off the line, before any clear failure."""
        unsure = self._first(lambda turn, line: not turn.earliest == turn.latest == line)
        return None if unsure == self.first_clear_failure else unsure

    def _first(self, holds: Callable[[Turn, int], bool]) -> int | None:
        rows = zip(self.depths, self.turns, self.expected, strict=True)
        return next((depth for depth, turn, line in rows if holds(turn, line)), None)


@dataclass(frozen=True, eq=False)
class Count:
    """A direction in a network's memory on which its verdicts were shown to depend.

    Attributes:
        weights: One for each unit of every layer.
        steps: What each symbol adds at small depths; 0 if it resets.
        leaks: The share of the value that each symbol takes away; about 1 if it resets.
        reach: The depth up to which edits work.
        is_counter: False for a bounded imitation.
    """

    weights: Floats
    steps: Floats
    leaks: Floats
    shapes: list[Shape]
    bands: list[Band]
    reach: int
    is_counter: bool
    saturations: dict[int, Saturation] = field(default_factory=dict)
    turning: Turning | None = None

    @property
    def shape(self) -> Shape:
        return self.turning.shape if self.turning else self.shapes[0]

    @property
    def range(self) -> int:
        """The depth up to which it is exact where that was measured, and otherwise its reach."""
        return self.turning.exact_up_to if self.turning else self.reach

    @property
    def resets(self) -> Bools:
        return self.leaks > RESET_LEAK

    @property
    def whole_steps(self) -> Ints | None:
        """The smallest integers in nearly the same proportions as the steps, if there are any."""
        for largest in range(1, _LARGEST_WHOLE_STEP + 1):
            scaled = self.steps * largest / max(np.abs(self.steps).max(), 1e-9)
            if np.abs(scaled - scaled.round()).max() < _ROUNDING:
                return scaled.round().astype(np.int64)
        return None


@dataclass(frozen=True, eq=False)
class Survey:
    """Attributes:
    shapes_tried: How many families of words were put to the network.
    shapes_found: On how many of them the verdict follows a steadily moving unit.
    """

    counts: list[Count]
    shapes_tried: int
    shapes_found: int
    stop_reason: StopReason
