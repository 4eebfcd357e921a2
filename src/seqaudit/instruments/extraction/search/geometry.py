"""Where hidden states lie, as numbers that steer a search."""

import numpy as np

from seqaudit.core.compiling import FLOAT_ROWS, INT, INTS, INTS_TO_FILL, inner, kernel
from seqaudit.core.words import Floats, Ints
from seqaudit.models.compute import lanes, product as products
from seqaudit.models.compute.lanes import STRIP
from seqaudit.models.compute.product import BLOCK, product, strips_of

_SETTLED_COUNT = 16
_FAR = 1e9
_MOST_AVERAGED = 64


class Centres:
    """The mean vector of the first, and so the shortest, words to reach each automaton state."""

    def __init__(self, groups: int, width: int) -> None:
        self._counts = np.zeros(groups, np.int64)
        # A vector's product with this matrix is greatest for the nearest centre.
        self._strips = strips_of(np.zeros((groups, width), np.float32), -_FAR)

    def belonging(self, vectors: Floats, groups: Ints) -> Floats:
        """How much nearer each vector is to its own centre than to any other; negative if not."""
        return _belonging(np.ascontiguousarray(vectors), groups, self._strips, self._counts)


@inner
def _learn(vectors: Floats, groups: Ints, strips: Floats, counts: Ints) -> None:
    width, before = vectors.shape[1], counts.copy()
    for row, group in enumerate(groups):
        if not 0 <= group < len(counts):
            raise IndexError("The automaton has no such state.")
        if before[group] < _SETTLED_COUNT and counts[group] < 2 * _SETTLED_COUNT:
            counts[group] += 1
            first, lane = group // STRIP * (width + 1), group % STRIP
            share, square = np.float32(1 / counts[group]), np.float32(0)
            for at in range(width):
                mean = strips[first + 1 + at, lane]
                mean += share * (vectors[row, at] - mean)
                strips[first + 1 + at, lane], square = mean, square + mean * mean
            strips[first, lane] = -square / 2


@kernel(FLOAT_ROWS, INTS, FLOAT_ROWS, INTS_TO_FILL, uses=(lanes, products))
def _belonging(vectors: Floats, groups: Ints, strips: Floats, counts: Ints) -> Floats:
    _learn(vectors, groups, strips, counts)
    rows, leads = np.arange(len(groups)), np.empty(len(groups))
    nearness = np.empty((BLOCK, len(counts) + STRIP), np.float32)
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        product(strips, vectors.shape[1], len(counts), vectors, block, 0, nearness)
        for at, row in enumerate(block):
            own, nearest = nearness[at, groups[row]], np.float32(-_FAR)
            nearness[at, groups[row]] = nearest
            for group in range(len(counts)):
                nearest = max(nearest, nearness[at, group])
            leads[row] = own - nearest
    return leads


@kernel(FLOAT_ROWS, FLOAT_ROWS, INT, uses=(lanes, products))
def _sides(vectors: Floats, strips: Floats, bits: int) -> tuple[Ints, Floats]:
    """The number that the signs of the first `bits` products spell, and the next product."""
    rows, found = np.arange(len(vectors)), np.empty((BLOCK, bits + 1 + STRIP), np.float32)
    cells, last = np.zeros(len(rows), np.int64), np.empty(len(rows), np.float32)
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        product(strips, vectors.shape[1], bits + 1, vectors, block, 0, found)
        for at, row in enumerate(block):
            for bit in range(bits):
                cells[row] |= np.int64(found[at, bit] > 0) << bit
            last[row] = found[at, bits]
    return cells, last


@np.errstate(all="ignore")  # a ReLU network may have overflowed
def cells_and_remoteness(
    vectors: Floats, bits: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Cut the vectors into 2^bits cells by random planes, and measure how far out each lies.

    Each plane lies across the line between two of the vectors, so cuts fall where the data is.
    """
    vectors = np.ascontiguousarray(vectors)
    mean = vectors[rng.integers(len(vectors), size=_MOST_AVERAGED)].mean(0)
    ends = vectors[rng.integers(len(vectors), size=2 * bits)]
    directions = np.vstack([ends[:bits] - ends[bits:], mean])
    cells, along_mean = _sides(vectors, strips_of(directions, -np.vecdot(directions, mean)), bits)
    return cells, np.vecdot(vectors, vectors) - 2 * along_mean
