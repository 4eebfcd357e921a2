"""Testing a direction on words of other depths than it was found on."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqaudit.core.ties import NEAR_TIE
from seqaudit.core.words import Bools, Floats, Words
from seqaudit.instruments.counting.measurements import Band, Turning
from seqaudit.instruments.counting.network import Network
from seqaudit.instruments.counting.selection import varied
from seqaudit.instruments.counting.shapes import Shape
from seqaudit.instruments.counting.trials import Trials

_BAND_STARTS = (12, 18, 24, 32, 48, 64, 96, 128, 192, 256)
# Six depths in a row meet every phase of a short cycle of states about equally often.
_BANDS = ((2, 3), (4, 5), (6, 7), (8, 11), *((start, start + 5) for start in _BAND_STARTS))
_SHAPES = 6
_CURVE_CANDIDATES = 8


def confirm(network: Network, shapes: list[Shape], units: Bools, deepest: int) -> list[Band]:
    """Edit the units, and as a control all the others, in each band of depths up to `deepest`."""
    # An edit while counting down shows only that the way down is steady, not how much was stored.
    shapes = varied([shape for shape in shapes if not shape.edited] or shapes, _SHAPES)
    bands = [band for band in _BANDS if band[0] <= deepest]
    depths = np.concatenate([np.arange(low, high + 1) for low, high in bands]).repeat(len(shapes))
    trials = Trials.of(network, shapes * (len(depths) // len(shapes)), depths)
    moved = trials[np.flatnonzero(trials.on_time)]
    edited, control = moved.edit_each(np.array([units, ~units])).as_predicted
    rows = []
    for low, high in bands:
        inside = (low <= moved.depths) & (moved.depths <= high)
        band = Band(
            low=low,
            high=high,
            trials=(high - low + 1) * len(shapes),
            moved=inside.sum(),
            as_predicted=edited[inside].sum(),
            control=control[inside].sum(),
        )
        rows.append(band)
    return rows


def reach(bands: list[Band], found_at: int) -> int:
    """The depth up to which edits work at least half as often as they do at best."""
    onward = [band for band in bands if band.high >= found_at]
    best, last = max(band.share for band in onward), 0
    for band in onward:
        if band.share < best / 2 or not band.as_predicted:
            break
        last = band.high
    return last


def looks_like_drift(bands: list[Band]) -> bool:
    """Whether edits work on long runs only. A count is kept from its first step."""
    return max(band.share for band in bands[:2]) < max(band.share for band in bands) / 3


class _Turn(NamedTuple):
    """How many symbols of a shape's last run it takes to change the verdict; None if none do.

    Attributes:
        earliest, latest: The same, had the near-ties fallen one way or the other.
    """

    at: int | None
    earliest: int | None
    latest: int | None

    def may_be(self, wanted: int) -> bool:
        return (self.earliest or math.inf) <= wanted <= (self.latest or math.inf)


def turning_shape(network: Network, shapes: list[Shape]) -> Shape | None:
    """The first whose last run ends in a change of verdict, which comes evenly later with depth."""
    openers = [shape for shape in shapes if not shape.edited and not shape.glue[-1]]
    for shape in openers[:_CURVE_CANDIDATES]:
        first, second, third = (turn.at for turn in _turns(network, shape, [2, 3, 4]))
        if first and second and third and third - second == second - first > 0:
            return shape
    return None


def turning(network: Network, shape: Shape, deepest: int) -> Turning:
    depths = list(range(2, deepest + 1))
    turns = _turns(network, shape, depths)
    first, second = turns[0].at or 0, turns[1].at or 0
    expected = [first + (second - first) * at for at in range(len(depths))]

    def first_depth(holds: Callable[[_Turn, int], bool]) -> int | None:
        rows = zip(depths, turns, expected, strict=True)
        return next((depth for depth, turn, line in rows if holds(turn, line)), None)

    failure = first_depth(lambda turn, line: turn.at != line)
    clear_failure = first_depth(lambda turn, line: not turn.may_be(line))
    unsure = first_depth(lambda turn, line: not turn.earliest == turn.latest == line)
    return Turning(
        depths=depths,
        turns=[turn.at for turn in turns],
        expected=expected,
        first_failure=failure,
        near_tie=None if failure is None else failure != clear_failure,
        first_near_tie=None if unsure == clear_failure else unsure,
        first_clear_failure=clear_failure,
    )


def _turns(network: Network, shape: Shape, depths: list[int]) -> list[_Turn]:
    last = shape.cycles[-1]
    heads = Words.of([shape.word(depth)[: -depth * len(last)] for depth in depths])
    endings = Words.of([last * (2 * depth + 4) for depth in depths])
    states = network.after(network.start(len(depths)), heads)
    logits = network.logits_along(states, endings)
    return [_turn(own[1:]) for own in np.split(logits, endings.prefix_starts()[1:])]


def _turn(logits: Floats) -> _Turn:
    """`logits` are those after one symbol of the last run, after two, and so on."""
    verdicts, ranked = logits.argmax(1), np.sort(logits, axis=1)
    changed, tied = verdicts != verdicts[0], ranked[:, -1] - ranked[:, -2] < NEAR_TIE
    # If the first verdict is itself in doubt, so is every change from it.
    latest = None if tied[0] else _first(changed & ~tied)
    return _Turn(_first(changed), _first(changed | tied), latest)


def _first(holds: Bools) -> int | None:
    return int(holds.argmax()) + 1 if holds.any() else None
