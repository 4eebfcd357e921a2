"""The argument for all words.

Suppose that the network starts in box 0, that each symbol takes each box into the box named for it,
and that on each box the network answers as the automaton does on every word that leads there. Then
the two agree on every word, by induction on its length.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .bounds import EXACT, Array, Box
from .network import Network

ANY = -1
"""The answer of a state whose words are outside the claim."""

LEAST_MARGIN = 1e-4
LEAST_UNROUNDED_MARGIN = 0.01
MOST_STEPS = 2**23
LONGEST_RUN = 1_000

_CHUNK = 512


class Invalid(Exception):
    """The proof does not hold. The message says which condition failed."""


@dataclass(frozen=True, eq=False)
class Claim:
    """On each word of up to `max_length` symbols, the network gives the class of the state reached.

    Attributes:
        transitions: By state and symbol. The start is state 0.
        answers: For each state, a class or `ANY`.
        offsets: What the threshold adds to each logit.
    """

    transitions: Array
    answers: Array
    offsets: Array
    max_length: float = np.inf

    def matters(self, states: Array, length: int | Array) -> Array:
        """Whether a word of this length that leads to each state begins a word of the claim."""
        return length + self._distances[states] < self.max_length + 1

    def is_enumerable(self) -> bool:
        """Whether its words are few and short enough to run them all."""
        counts, steps, length = np.eye(1, len(self.answers))[0], 0.0, 0
        while counts.any() and steps <= MOST_STEPS and length <= LONGEST_RUN:
            length += 1
            flow = counts[:, None] * self.matters(self.transitions, length)
            counts = np.bincount(self.transitions.ravel(), flow.ravel(), len(counts))
            steps += counts.sum()
        return not counts.any()

    @cached_property
    def _distances(self) -> Array:
        distances = np.where(self.answers == ANY, np.inf, 0)
        while ((nearer := distances[self.transitions].min(1) + 1) < distances).any():
            distances = np.minimum(distances, nearer)
        return distances


def check_boxes(
    network: Network, claim: Claim, boxes: Box, successors: Array, tick: Callable[[], None]
) -> float:
    """Raise `Invalid`, or return the least margin. `tick` is called now and then, and may raise."""
    start, count = network.start(), len(successors)
    if not count or not boxes.low.shape == boxes.high.shape == (count, start.low.shape[1]):
        raise Invalid("The boxes do not have the size of this network's state.")
    if successors.shape != (count, claim.transitions.shape[1]):
        raise Invalid("The certificate is for an alphabet of another size.")
    if not boxes[:1].contains(start).all():
        raise Invalid("The network does not start inside box 0.")
    steps, verdicts = _obligations(claim, successors)

    least = np.inf
    for at in range(0, len(verdicts), _CHUNK):
        rows, classes = verdicts[at : at + _CHUNK].T
        margins = network.margins(boxes[rows], classes, claim.offsets)
        if (wrong := ~(margins >= LEAST_MARGIN)).any():
            raise Invalid(f"The network may give the wrong answer on box {rows[wrong][0]}.")
        least = min(least, margins.min())
    for at in range(0, len(steps), _CHUNK):
        tick()
        rows, symbols = steps[at : at + _CHUNK].T
        held = boxes[successors[rows, symbols]].contains(network.step(boxes, rows, symbols))
        if not held.all():
            row, symbol = rows[~held][0], symbols[~held][0]
            raise Invalid(
                f"Symbol number {symbol} can take box {row} outside box {successors[row, symbol]}."
            )
    return float(least)


def _obligations(claim: Claim, successors: Array) -> tuple[Array, Array]:
    """Walk boxes and states together. Gives the rows (box, symbol) and (box, class) to check."""
    steps = np.zeros(successors.shape, bool)
    level, seen, length = np.zeros((1, 2), np.int64), {(0, 0)}, 0
    while len(level):  # breadth first, so that a pair is met by its shortest word
        length += 1
        rows, symbols = np.nonzero(claim.matters(claim.transitions[level[:, 1]], length))
        boxes, states = level[rows].T
        steps[boxes, symbols] = True
        boxes, states = successors[boxes, symbols], claim.transitions[states, symbols]
        if ((boxes < 0) | (boxes >= len(successors))).any():
            raise Invalid(f"The certificate names no box for a word of length {length}.")
        fresh = set(zip(boxes.tolist(), states.tolist(), strict=True)) - seen
        seen |= fresh
        if len(seen) * successors.shape[1] > MOST_STEPS:
            raise Invalid("The boxes do not follow the states of the specification.")
        level = np.array(list(fresh), np.int64).reshape(-1, 2)
    boxes, states = np.array(list(seen)).T
    verdicts = np.unique(np.column_stack([boxes, claim.answers[states]]), axis=0)
    return np.argwhere(steps), verdicts[verdicts[:, 1] != ANY]


def check_every_word(network: Network, claim: Claim, tick: Callable[[], None]) -> float:
    """For a claim about few words: run each in float64. This does not cover float32's rounding."""
    if not claim.is_enumerable():
        raise Invalid("The claim has too many words, or too long ones, to run them all.")
    network = replace(network, hardware=EXACT)
    waiting, least = [(network.start(), np.array([0]), 0)], np.inf
    parents = max(1, _CHUNK // claim.transitions.shape[1])
    while waiting:
        tick()
        points, states, length = waiting.pop()
        judged = claim.answers[states] != ANY
        margins = network.margins(points[judged], claim.answers[states][judged], claim.offsets)
        if not (margins >= LEAST_UNROUNDED_MARGIN).all():
            raise Invalid(f"The network is wrong, or nearly so, on a word of length {length}.")
        least = margins.min(initial=least)
        rows, symbols = np.nonzero(claim.matters(claim.transitions[states], length + 1))
        if len(rows):
            points = network.step(points, rows, symbols)
            points, states = Box(points.low, points.low), claim.transitions[states[rows], symbols]
            for at in range(0, len(rows), parents):
                waiting.append((points[at : at + parents], states[at : at + parents], length + 1))
    return float(least)
