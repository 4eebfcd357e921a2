"""A share with its 95% interval. Every accuracy and rate is one of these."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from seqaudit.core.records import Record
from seqaudit.core.words import Bools, Floats, Ints

Interval = tuple[float, float]

FEWEST_FOR_A_CLAIM = 30
"""Targets behind an interval of a mean loss. Losses have long tails, which fewer do not show."""

_Z95 = 1.959964


class Share(Record):
    """How many items have some property."""

    count: int
    of: int
    share: float | None
    """Weighted, if the items are. Null if there are none."""
    interval: Interval
    method: Literal["wilson", "wilson at the effective size", "cluster bootstrap"] = "wilson"
    """How the interval was found. The last two allow for items that tend to fail together."""

    @classmethod
    def counted(cls, count: int, of: int) -> "Share":
        """Of independent items."""
        share = count / of if of else None
        return cls(count=count, of=of, share=share, interval=wilson_interval(count, of))

    @classmethod
    def among(
        cls, hits: Bools, weights: Floats | None = None, groups: Ints | None = None
    ) -> "Share":
        """A Wilson interval, at the number of independent items that would give as much certainty.

        Args:
            weights: How many items of the whole each sampled one stands for.
            groups: Shared by items that tend to fail together, such as variants of one sentence.
        """
        count = int(hits.sum())
        if not len(hits) or (weights is None and groups is None):
            return cls.counted(count, len(hits))
        weight: Any = np.ones(len(hits)) if weights is None else weights
        share = 1.0 if hits.all() else float(weight[hits].sum() / weight.sum())
        size = _effective_size(weight)
        if groups is not None:
            group = np.unique(groups, return_inverse=True)[1]
            spread = (np.bincount(group, weight * (hits - share)) ** 2).sum() / weight.sum() ** 2
            if spread > 1e-18:
                size = min(size, share * (1 - share) / spread)
            else:  # nothing shows how alike a group's items are, so take them to be quite alike
                size = _effective_size(np.bincount(group, weight))
        interval = wilson_interval(share * size, size)
        method: Any = "wilson at the effective size"
        return cls(count=count, of=len(hits), share=share, interval=interval, method=method)


class _ByRows(Record):
    count: int
    """On how many rows it was measured."""
    value: float | None
    interval: Interval
    hits: int | None = None
    method: str = "wilson"


def _from_rows(data: Any) -> Any:
    if not isinstance(data, dict) or "value" not in data:
        return data
    rows = _ByRows.model_validate(data)
    hits = round((rows.value or 0) * rows.count) if rows.hits is None else rows.hits
    return rows.model_dump() | {"count": hits, "of": rows.count, "share": rows.value}


def _to_rows(share: Share) -> _ByRows:
    return _ByRows(
        count=share.of,
        value=share.share,
        interval=share.interval,
        hits=share.count,
        method=share.method,
    )


ShareOfRows = Annotated[Share, BeforeValidator(_from_rows), PlainSerializer(_to_rows)]
"""A `Share` in the results that store it as `count` (of all rows), `value` and `interval`."""


def wilson_interval(successes: float, trials: float) -> Interval:
    """The 95% Wilson score interval of a proportion; with no trials, all of [0, 1]."""
    if trials == 0:
        return 0.0, 1.0
    share, spread = successes / trials, _Z95**2 / trials
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return 0.0 if successes == 0 else centre - half, 1.0 if successes == trials else centre + half


def _effective_size(weights: Any) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())
