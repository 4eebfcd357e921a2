"""Where hidden states lie, as numbers that steer a search."""

import numpy as np

from seqaudit.core.compiling import (
    FLOAT_ROWS,
    INTS,
    INTS_TO_FILL,
    inlined,
    kernel,
)
from seqaudit.core.words import Floats, Ints

_SETTLED_COUNT = 16
_FAR = 1e9


class Centres:
    """The mean vector of the first, and so the shortest, words to reach each automaton state."""

    def __init__(self, groups: int, width: int) -> None:
        self._counts = np.zeros(groups, np.int64)
        self._means = np.zeros((groups, width), np.float32)

    def belonging(self, vectors: Floats, groups: Ints) -> Floats:
        """How much nearer each vector is to its own centre than to any other; negative if not."""
        vectors = np.ascontiguousarray(vectors)
        _learn(vectors, groups, self._means, self._counts)
        with np.errstate(all="ignore"):  # a ReLU network may have overflowed
            return _lead_of_own(vectors @ self._means.T, groups, self._means, self._counts)


@kernel(FLOAT_ROWS, INTS, FLOAT_ROWS, INTS_TO_FILL)
def _learn(vectors: Floats, groups: Ints, means: Floats, counts: Ints) -> None:
    is_young = counts < _SETTLED_COUNT
    for row, group in enumerate(groups):
        if is_young[group]:
            counts[group] += 1
            share = np.float32(1 / counts[group])
            for at in range(means.shape[1]):
                means[group, at] += share * (vectors[row, at] - means[group, at])


@inlined
def _square(vector: Floats) -> float:
    total = np.float32(0)
    for number in vector:
        total += number * number
    return total


@kernel(FLOAT_ROWS, INTS, FLOAT_ROWS, INTS)
def _lead_of_own(products: Floats, groups: Ints, means: Floats, counts: Ints) -> Floats:
    offsets = np.empty(len(means), np.float32)
    for group in range(len(means)):
        offsets[group] = _square(means[group]) / 2 if counts[group] else _FAR
    leads = np.empty(len(groups))
    for row, own in enumerate(groups):
        nearest = np.float32(-_FAR)
        for group in range(len(means)):
            if group != own:
                nearest = max(nearest, products[row, group] - offsets[group])
        leads[row] = products[row, own] - offsets[own] - nearest
    return leads


@np.errstate(all="ignore")
def cells_and_remoteness(
    vectors: Floats, bits: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Cut the vectors into 2^bits cells by random planes, and measure how far out each lies.

    Each plane lies across the line between two of the vectors, so cuts fall where the data is.
    """
    mean = vectors[:: 1 + len(vectors) // 256].mean(0)
    ends = vectors[rng.integers(len(vectors), size=2 * bits)]
    directions = np.vstack([ends[:bits] - ends[bits:], mean])
    products = vectors @ directions.T
    sides = products[:, :bits] > directions[:bits] @ mean
    return sides @ (1 << np.arange(bits)), np.vecdot(vectors, vectors) - 2 * products[:, bits]
