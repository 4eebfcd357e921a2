"""The experiment: does an edit to some units move the verdict as a longer run would have?

A trial stops a word in the middle of a run. Reading a few more of the run's symbols changes later
verdicts in some way, and that is the prediction. The edit gives chosen units the values that those
symbols would have given them, leaves all else alone, and reads on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints, Words, spans
from seqaudit.instruments.counting.network import Network
from seqaudit.instruments.counting.shapes import Shape

GOOD_MISS = 0.3
_EXACT_MISS = 0.01
_SMALLEST_MOVE = 1e-4
_LAG_SLACK = 0.12


class Outcome(NamedTuple):
    as_predicted: Bools
    """The longer run changes some verdict, and the edit gives the same verdicts throughout."""
    miss: Floats
    """How far the logits lie from the prediction: 0 is on it, 1 as far as with no edit."""

    @property
    def good(self) -> Bools:
        return self.as_predicted & (self.miss < GOOD_MISS)

    @property
    def exact(self) -> Bools:
        return self.as_predicted & (self.miss < _EXACT_MISS)


@dataclass(frozen=True, eq=False)
class Trials:
    """Attributes:
    states: Where each word stands at its edit.
    further: Where it would stand after `stride` more cycles.
    plain: The logits along each ending, read from `states`.
    predicted: The same, read from `further`.
    """

    network: Network
    shapes: list[Shape]
    depths: Ints
    states: Floats
    further: Floats
    endings: Words
    plain: Floats
    predicted: Floats

    @classmethod
    def of(cls, network: Network, shapes: Sequence[Shape], depths: Ints | int) -> "Trials":
        depths = np.broadcast_to(depths, len(shapes))
        halves = [shape.split(depth) for shape, depth in zip(shapes, depths.tolist(), strict=True)]
        heads, endings = (Words.of([pair[half] for pair in halves]) for half in (0, 1))
        states = network.after(network.start(len(shapes)), heads)
        extra = Words.of([shape.cycles[shape.edited] * shape.stride for shape in shapes])
        further = network.after(states, extra)
        both = network.logits_along(
            np.concatenate([states, further]), Words.stack([endings, endings])
        )
        plain, predicted = np.split(both, 2)
        return cls(network, list(shapes), depths, states, further, endings, plain, predicted)

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, rows: Ints) -> "Trials":
        slots = spans(self._starts[rows], self.endings.lengths[rows] + 1)
        return Trials(
            self.network,
            [self.shapes[row] for row in rows],
            self.depths[rows],
            self.states[rows],
            self.further[rows],
            self.endings[rows],
            self.plain[slots],
            self.predicted[slots],
        )

    def tiled(self, times: int) -> "Trials":
        return self[np.tile(np.arange(len(self)), times)]

    @cached_property
    def moved(self) -> Bools:
        """Where the longer run changes a verdict at all."""
        return self._total(self._changes) > 0

    @cached_property
    def first_change(self) -> Ints:
        """How much of each ending is read before it does; all of it if it does not."""
        owners, read = self.endings.prefix_owners()
        return np.minimum.reduceat(
            np.where(self._changes, read, self.endings.lengths[owners]), self._starts
        )

    @cached_property
    def on_time(self) -> Bools:
        """Where that happens about when the shape's lag says: a deeper count takes longer."""
        intercepts, slopes = np.array([shape.lag for shape in self.shapes]).T
        slack = 1 + _LAG_SLACK * slopes * self.depths
        return self.moved & (np.abs(self.first_change - intercepts - slopes * self.depths) <= slack)

    def edit(self, units: Bools) -> Outcome:
        """`units` is one mask for all trials, or a mask for each."""
        edited = self.network.edited(self.states, self.further, units)
        return self.compare(self.read_on(edited), self.predicted)

    def edit_each(self, choices: Bools) -> Outcome:
        """Every mask of `choices` on every trial: [choices, trials]."""
        size = len(choices), len(self)
        outcome = self.tiled(len(choices)).edit(choices.repeat(len(self), 0))
        return Outcome(outcome.as_predicted.reshape(size), outcome.miss.reshape(size))

    def read_on(self, states: Floats) -> Floats:
        return self.network.logits_along(states, self.endings)

    def compare(self, logits: Floats, wanted: Floats) -> Outcome:
        effect = self._total(np.abs(self.plain - self.predicted).sum(1))
        miss = self._total(np.abs(logits - wanted).sum(1)) / (effect + 1e-9)
        alike = self._total(logits.argmax(1) != wanted.argmax(1)) == 0
        return Outcome(self.moved & alike, np.minimum(miss, 2))

    @cached_property
    def steady_units(self) -> Bools:
        """[trials, units]: those that each of the run's later cycles moves the same way."""
        network, pairs = self.network, list(zip(self.shapes, self.depths.tolist(), strict=True))
        cycles = Words.of([shape.cycles[shape.edited] for shape in self.shapes])
        repeats = np.array([shape.repeats_before_edit(depth) for shape, depth in pairs])
        watched = repeats - repeats // 3
        heads = Words.of([shape.split(depth)[0] for shape, depth in pairs])
        states = network.after(
            network.start(len(self)), heads.before(heads.lengths - watched * cycles.lengths)
        )
        direction = np.sign(network.memory(self.further) - network.memory(self.states))
        steady, before = direction != 0, network.memory(states)
        for cycle in range(watched.max()):
            states = network.after(states, cycles)
            now = network.memory(states)
            steady &= ((now - before) * direction > _SMALLEST_MOVE) | (cycle >= watched)[:, None]
            before = now
        return steady

    @cached_property
    def _starts(self) -> Ints:
        return self.endings.prefix_starts()

    @cached_property
    def _changes(self) -> Bools:
        changes = self.plain.argmax(1) != self.predicted.argmax(1)
        changes[self._starts] = False
        return changes

    def _total(self, values: Floats | Bools) -> Floats:
        """Over each ending but for its start, where an edit has yet to reach the head."""
        return np.add.reduceat(values.astype(np.float64), self._starts) - values[self._starts]
