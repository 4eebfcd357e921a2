"""Shares of a sample, with intervals that allow for weights and for rows that belong together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqaudit.core.shares import wilson_interval
from seqaudit.core.words import Bools, Floats, Ints


@dataclass(frozen=True)
class Share:
    """Attributes:
    count: On how many rows it was measured.
    value: None if there were none.
    """

    count: int
    value: float | None
    interval: tuple[float, float]


def share_of(hits: Bools, weights: Floats | None = None, groups: Ints | None = None) -> Share:
    """A Wilson interval, at the number of independent rows that would give as much certainty.

    Args:
        weights: How many rows of the whole each sampled row stands for.
        groups: Shared by rows that tend to fail together, such as the variants of one sentence.
    """
    if not len(hits):
        return Share(0, None, (0.0, 1.0))
    weight: Any = np.ones(len(hits)) if weights is None else weights
    value = float(weight[hits].sum() / weight.sum()) if not hits.all() else 1.0
    size = _effective_size(weight)
    if groups is not None:
        group = np.unique(groups, return_inverse=True)[1]
        spread = (np.bincount(group, weight * (hits - value)) ** 2).sum() / weight.sum() ** 2
        if spread > 1e-18:
            size = min(size, value * (1 - value) / spread)
        else:  # nothing shows how alike a group's rows are, so take them to be quite alike
            size = _effective_size(np.bincount(group, weight))
    low, high = wilson_interval(value * size, size)
    return Share(len(hits), value, (float(low), float(high)))


def _effective_size(weights: Any) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())
