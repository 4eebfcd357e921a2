"""Whether some rows hold more errors than the other rows with the same labels."""

from typing import Any

import numpy as np
from scipy import special, stats  # type: ignore[import-untyped]

from seqaudit.core.words import Bools, Floats, Ints

_SMALLEST_GAP = 0.02


def is_far_worse(rate: Any, expected: Any) -> Any:
    """Twice the errors, or half the right answers. Takes numbers or arrays."""
    return (rate >= np.minimum(2 * expected, (1 + expected) / 2)) & (
        rate >= expected + _SMALLEST_GAP
    )


def rate_outside(errors: Ints, rows: Ints, all_errors: Ints, all_rows: Ints) -> Floats:
    """For each label. One that has no rows outside is compared with itself."""
    others = all_rows - rows
    return np.where(others > 0, all_errors - errors, errors) / np.where(
        others > 0, others, np.maximum(rows, 1)
    )


def evidence(errors: Any, rows: Any, by_chance: Any, all_errors: Any, all_rows: Any) -> Floats:
    """The log-likelihood ratio of one error rate inside and another outside, for an excess."""
    rest, others = all_errors - errors, all_rows - rows
    rest_by_chance = np.clip(all_errors - by_chance, 0, others)
    cells = (
        (errors, by_chance),
        (rows - errors, rows - by_chance),
        (rest, rest_by_chance),
        (others - rest, others - rest_by_chance),
    )
    ratio = sum(special.rel_entr(seen, np.maximum(due, 1e-9)) for seen, due in cells)
    return np.where(errors > by_chance, ratio, 0.0)


def exact_p_value(inside: Bools, wrong: Bools, labels: Ints) -> float:
    """The chance of so many errors inside, were each label's errors spread over it at random.

    This is the one-sided exact Cochran-Mantel-Haenszel test, and with one label Fisher's.
    """
    chances, fewest = np.ones(1), 0
    for label in np.unique(labels[inside]):
        own = labels == label
        errors, drawn = int(wrong[own].sum()), int(inside[own].sum())
        counts = np.arange(min(errors, drawn) + 1)
        own_chances = np.exp(stats.hypergeom.logpmf(counts, own.sum(), errors, drawn))
        possible = np.flatnonzero(own_chances)
        chances = np.convolve(chances, own_chances[possible[0] : possible[-1] + 1])
        fewest += int(possible[0])
    return min(1.0, float(chances[max(0, int(wrong[inside].sum()) - fewest) :].sum()))
