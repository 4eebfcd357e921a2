"""Finding a network's counters: screen shapes, pick units, group them, confirm and measure."""

from dataclasses import dataclass, field, replace

import numpy as np

from seqaudit.core.budget import OutOfTime, StopReason, report_progress
from seqaudit.core.words import Words
from seqaudit.instruments.counting.confirmation import (
    confirm,
    looks_like_drift,
    reach,
    turning,
    turning_shape,
)
from seqaudit.instruments.counting.counts import Count
from seqaudit.instruments.counting.grouping import Direction, directions
from seqaudit.instruments.counting.motion import Moves, saturations, steps_and_leaks
from seqaudit.instruments.counting.network import UNBOUNDED_CELLS, Network
from seqaudit.instruments.counting.selection import counting_shapes, long_remembered, varied
from seqaudit.instruments.counting.shapes import Shape, ShapeSource
from seqaudit.instruments.counting.trials import Trials

COUNTS_FROM = 32
"""The depth to which edits must work for a direction to be a counter and not an imitation."""
DEEPEST = 256

_DEPTH, _SHALLOW_DEPTH = 12, 4
_FIRST_SHAPES, _SHAPES = 140, 1_200
_TRIALS = 48
_FEWEST_SHAPES = 3


@dataclass(frozen=True, eq=False)
class Survey:
    counts: list[Count]
    shapes_tried: int
    shapes_found: int
    stop_reason: StopReason


def survey_counters(network: Network, examples: Words, rng: np.random.Generator) -> Survey:
    """Counters and bounded imitations, with all measurements. Stops early with what it has."""
    run = _Run(network, ShapeSource(network, examples, rng))
    stop_reason: StopReason = "settled"
    try:
        deep = run.screen(_SHAPES, _DEPTH)
        if _still_depends(network, deep):
            run.examine(deep, _DEPTH, DEEPEST)
        for depth in (_SHALLOW_DEPTH, _DEPTH):  # an imitation shows best well within its range
            if not run.counts:
                run.examine(deep if depth == _DEPTH else run.screen(_SHAPES, depth), depth, DEEPEST)
        for at, count in enumerate(run.counts):
            report_progress("measuring saturation")
            run.counts[at] = _with_long_runs(network, count)
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return Survey(run.counts, run.tried, run.found, stop_reason)


def quick_counters(network: Network, examples: Words, rng: np.random.Generator) -> list[Count]:
    """The counters alone. A network that has none is let go after a small first screen."""
    run = _Run(network, ShapeSource(network, examples, rng))
    sources = run.like_examples
    drawn = [run.source.draw(_FIRST_SHAPES // len(sources), like_examples=s) for s in sources]
    promising = long_remembered(network, [shape for shapes in drawn for shape in shapes])
    if len(promising) < 2 or not _still_depends(
        network, counting_shapes(network, promising, _DEPTH)
    ):
        return []
    run.examine(run.screen(_SHAPES, _DEPTH), _DEPTH, COUNTS_FROM)
    return [count for count in run.counts if count.is_counter]


@dataclass
class _Run:
    network: Network
    source: ShapeSource
    counts: list[Count] = field(default_factory=list)
    tried: int = 0
    found: int = 0

    @property
    def like_examples(self) -> tuple[bool, ...]:
        """The ways to draw shapes, in the order in which they are tried."""
        return (True, False) if self.source.has_examples else (False,)

    def screen(self, count: int, depth: int) -> list[Shape]:
        """Shapes like the examples; failing that, shapes of the network's own short words."""
        report_progress("looking for words whose verdict depends on the length of a run")
        for like_examples in self.like_examples:
            drawn = self.source.draw(count, like_examples=like_examples)
            shapes = counting_shapes(self.network, drawn, depth)
            self.tried += len(drawn)
            if len(shapes) >= _FEWEST_SHAPES:
                self.found = max(self.found, len(shapes))
                return shapes
        return []

    def examine(self, shapes: list[Shape], depth: int, deepest: int) -> None:
        if not shapes:
            return
        report_progress("finding the units that carry the count")
        trials = Trials.of(self.network, varied(shapes, _TRIALS), depth)
        for direction in directions(trials):
            report_progress("editing them at other depths")
            if count := self._confirmed(trials, direction, depth, deepest):
                self.counts.append(count)

    def _confirmed(
        self, trials: Trials, direction: Direction, depth: int, deepest: int
    ) -> Count | None:
        network, shapes = self.network, [trials.shapes[row] for row in direction.rows]
        bands = confirm(network, shapes, direction.units, deepest)
        depth_reached = reach(bands, depth)
        if not depth_reached or (looks_like_drift(bands) and not direction.is_exact):
            return None
        cells = {network.units[unit].cell for unit in np.flatnonzero(direction.units)}
        is_counter = depth_reached >= COUNTS_FROM and cells <= {*UNBOUNDED_CELLS}
        moves = Moves.of(Trials.of(network, shapes, depth))
        steps, leaks = steps_and_leaks(network, moves, direction.weights)
        return Count(
            direction.weights, steps, leaks, shapes, shapes[0], bands, depth_reached, is_counter
        )


def _still_depends(network: Network, shapes: list[Shape]) -> bool:
    """Whether a good part of the shapes depend on their run at a counter's depth too."""
    shapes = varied([shape for shape in shapes if not shape.edited] or shapes, 8)
    return bool(shapes and Trials.of(network, shapes, 3 * _DEPTH).on_time.mean() > 0.3)


def _with_long_runs(network: Network, count: Count) -> Count:
    state = Trials.of(network, count.shapes[:1], _SHALLOW_DEPTH).states
    leaks = count.leaks
    if count.is_counter:  # a small leak shows only in a large value
        deep = Trials.of(network, count.shapes, min(count.reach, 5 * _DEPTH))
        leaks = steps_and_leaks(network, Moves.of(deep), count.weights)[1]
    found = saturations(network, state, count.weights, count.steps)
    count = replace(count, leaks=leaks, saturations=found)
    if (shape := turning_shape(network, count.shapes)) is None:
        return count
    deepest = DEEPEST if count.is_counter else min(DEEPEST, 4 * count.reach)
    return replace(count, shape=shape, turning=turning(network, shape, deepest))
