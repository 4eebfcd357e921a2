"""Counts with their intervals, and differences between two networks on the same items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest  # type: ignore[import-untyped]

from seqaudit.core.shares import wilson_interval

Bools = NDArray[np.bool_]
Share = dict[str, Any]

_LEVEL = 0.05


def share(holds: Bools) -> Share:
    count, total = int(holds.sum()), len(holds)
    return {
        "count": count,
        "of": total,
        "share": count / total if total else None,
        "interval": list(wilson_interval(count, total)),
    }


def majority(labels: NDArray[np.int64]) -> Share:
    """The accuracy of always giving the commonest of these labels."""
    return share(labels == np.bincount(labels, minlength=1).argmax())


def spelt(found: Share) -> str:
    """Such as `4.0% (3 of 75)`."""
    if not found["of"]:
        return "no items"
    return f"{found['share']:.1%} ({found['count']:,} of {found['of']:,})"


def contrast(first: Bools, second: Bools) -> dict[str, Any]:
    """McNemar's exact test. It allows for the draw of the items, not for that of the weights."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    chance = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return {
        "first": share(first),
        "second": share(second),
        "p": chance,
        "verdict": "unclear" if chance >= _LEVEL else "higher" if wins > losses else "lower",
    }


def spelt_contrast(found: dict[str, Any]) -> str:
    first, second = found["first"], found["second"]
    if not first["of"]:
        return "no items"
    verdict = "no clear difference" if found["verdict"] == "unclear" else found["verdict"]
    verdict += " (p < 0.001)" if found["p"] < 0.001 else f" (p = {found['p']:.2g})"
    return f"{first['share']:.1%} against {second['share']:.1%} of {first['of']:,}: {verdict}"
