"""The kinds of n-gram that one filter lets through: clusters of their slot activations."""

import numpy as np
from scipy.spatial.distance import cdist  # type: ignore[import-untyped]

from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.filters.network import Unit, rounded
from seqaudit.instruments.filters.result_types import Family

LEAST_NGRAMS = 100
LEAST_SHARE = 0.05  # Smaller clusters are stray n-grams, and no family.

_MOST_CLUSTERED = 1000
_NEIGHBOUR_SHARE = 0.3
# The least bandwidth, as a share of the vectors' mean length. The usual estimate shrinks with a
# family's spread, and so would split a tight family.
_LEAST_BANDWIDTH = 0.2
_MOST_STEPS = 300
_SHOWN = 5


def families_of(
    unit: Unit, passing: Ints, in_class: Bools, rng: np.random.Generator
) -> tuple[Family, ...]:
    """The largest first. `passing` has the winning n-gram of each text that passes."""
    if len(passing) < LEAST_NGRAMS or unit.width == 1:
        return ()
    vectors = unit.slots(passing)
    drawn = vectors[rng.permutation(len(vectors))[:_MOST_CLUSTERED]]
    size = float(np.linalg.norm(drawn, axis=1).mean())
    nearest = cdist(vectors, mean_shift(drawn, _LEAST_BANDWIDTH * size)).argmin(1)
    sizes = np.bincount(nearest)
    return tuple(
        Family(
            share=float(sizes[cluster] / len(nearest)),
            slots=rounded(vectors[nearest == cluster].mean(0)),
            purity=float(in_class[nearest == cluster].mean()),
            top=unit.strongest(passing[nearest == cluster], _SHOWN),
        )
        for cluster in np.argsort(-sizes, kind="stable")
        if sizes[cluster] >= LEAST_SHARE * len(nearest)
    )


def mean_shift(points: Floats, least_bandwidth: float = 0.0) -> Floats:
    """The centres that scikit-learn's `MeanShift()` finds, with all seeds moved at once."""
    neighbour = max(1, int(len(points) * _NEIGHBOUR_SHARE)) - 1
    bandwidth = np.partition(cdist(points, points), neighbour)[:, neighbour].mean()
    bandwidth = max(bandwidth, least_bandwidth, 1e-9)
    seeds = np.unique(points, axis=0)
    peaks: dict[tuple[float, ...], int] = {}
    for step in range(_MOST_STEPS + 1):
        near = cdist(seeds, points) <= bandwidth
        sizes = near.sum(1)
        moved = near @ points / sizes[:, None]
        done = (np.linalg.norm(moved - seeds, axis=1) <= 1e-3 * bandwidth) | (step == _MOST_STEPS)
        peaks |= dict(zip(map(tuple, moved[done]), sizes[done], strict=True))
        seeds = np.unique(moved[~done], axis=0)  # seeds that have met move as one
        if not len(seeds):
            break
    waiting = np.array(sorted(peaks, key=lambda peak: (peaks[peak], peak), reverse=True))
    centres = []
    while len(waiting):
        centres.append(waiting[0])
        waiting = waiting[np.linalg.norm(waiting - waiting[0], axis=1) > bandwidth]
    return np.array(centres)
