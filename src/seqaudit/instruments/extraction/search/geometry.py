"""Where hidden states lie, as numbers that steer a search. The vectors stay on their device."""

from typing import TYPE_CHECKING

import numpy as np

from seqaudit.core.words import Floats, Ints

if TYPE_CHECKING:
    from torch import Tensor

_SETTLED_COUNT = 16


class Centres:
    """The mean vector of the first, and so the shortest, words to reach each automaton state."""

    def __init__(self, groups: int, like: "Tensor") -> None:
        self._counts = np.zeros(groups, np.int64)
        self._sums = like.new_zeros((groups, like.shape[1]))
        self._directions = self._sums.T
        self._offsets = like.new_zeros(groups)

    def belonging(self, vectors: "Tensor", groups: Ints) -> Floats:
        """How much nearer each vector is to its own centre than to any other; negative if not."""
        if self._counts[groups].min() < _SETTLED_COUNT:
            self._learn(vectors, groups)
        nearness = self._offsets.addmm(vectors, self._directions).cpu().numpy()
        rows = np.arange(len(groups))
        own = nearness[rows, groups]
        nearness[rows, groups] = -1e9
        return own - np.ascontiguousarray(nearness.T).max(0)

    def _learn(self, vectors: "Tensor", groups: Ints) -> None:
        young = self._counts < _SETTLED_COUNT
        members = (groups == np.arange(len(young))[:, None]) & young[:, None]
        self._counts += members.sum(1)
        self._sums = self._sums.addmm(vectors.new_tensor(members), vectors)
        centres = self._sums / vectors.new_tensor(np.maximum(self._counts, 1)[:, None])
        unseen = vectors.new_tensor(np.where(self._counts == 0, 1e9, 0))
        self._directions = centres.T.contiguous()
        self._offsets = -0.5 * centres.square().sum(1) - unseen


def cells_and_remoteness(
    vectors: "Tensor", bits: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Cut the vectors into 2^bits cells by random planes, and measure how far out each lies.

    Each plane lies across the line between two of the vectors, so cuts fall where the data is.
    """
    centred = vectors - vectors.mean(0)
    ends = centred[rng.integers(vectors.shape[0], size=2 * bits)]
    sides = (centred @ (ends[:bits] - ends[bits:]).T).cpu().numpy() > 0
    return sides @ (1 << np.arange(bits)), centred.norm(dim=1).cpu().numpy()
