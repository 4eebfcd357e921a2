"""A whole study of a network's filters as JSON data, with the figures that sum it up."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from seqaudit.core.shares import wilson_interval
from seqaudit.instruments.filters.records import Dropping, Explanation, Filter
from seqaudit.instruments.filters.study import Study


def findings_of(study: Study, explanations: Sequence[Explanation], changes: int) -> dict[str, Any]:
    """After Ctrl-C, with the filters that were finished."""
    dropping = study.dropping()
    filters: list[Filter] = []
    stop_reason = "settled"
    try:
        for each in study.filters(changes):
            filters.append(each)
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return {
        "stop_reason": stop_reason,
        "purity": study.purity,
        "texts": {
            "fitted": len(study.fitted),
            "held_out": len(study.held_out),
            "searched_for_negatives": study.searched,
        },
        "summary": _summary(study, filters),
        "accuracy": _accuracy(study),
        "dropping": [asdict(row) for row in dropping],
        "no_cost": _no_cost(dropping),
        "filters": [asdict(each) for each in filters],
        "explanations": [asdict(each) for each in explanations],
    }


def _summary(study: Study, filters: Sequence[Filter]) -> dict[str, Any]:
    seen = [each for each in filters if each.top and each.best_possible.activation > 0]
    reached = [each.top[0].activation / each.best_possible.activation for each in seen]
    return {
        "filters": len(study.thresholds),
        "with_threshold": int(np.isfinite(study.thresholds).sum()),
        "trivial": sum(bool(f.fitted and f.fitted.baseline >= study.purity) for f in filters),
        "clustered": sum(bool(each.families) for each in filters),
        "with_several_families": sum(len(each.families) > 1 for each in filters),
        "with_negatives": sum(bool(each.negatives) for each in filters),
        "best_possible_seen": sum(each.best_possible.count > 0 for each in filters),
        "best_seen_share": float(np.mean(reached)) if reached else None,
        "slot_error": study.slot_error,
    }


def _no_cost(dropping: Sequence[Dropping]) -> dict[str, Any] | None:
    """The most that can go while accuracy holds; with no labels, while every prediction does."""
    free = [
        row for row in dropping if (row.agreement == 1 if row.change is None else row.change >= 0)
    ]
    best = max(
        (row for row in free if 0 < row.dropped < 1), key=lambda row: row.dropped, default=None
    )
    return None if best is None else asdict(best)


def _accuracy(study: Study) -> dict[str, Any] | None:
    reading = study.held_out
    if reading.gold is None:
        return None
    correct = int((reading.predicted == reading.gold).sum())
    return {
        "accuracy": correct / len(reading),
        "interval": wilson_interval(correct, len(reading)),
        "baseline": float(np.bincount(reading.gold).max() / len(reading)),
    }
