"""The activation above which a filter's n-grams tell the prediction, and the cost of the rest."""

import math
from collections.abc import Sequence

import numpy as np

from seqaudit.core.shares import Interval, Share
from seqaudit.core.words import Bools, Floats
from seqaudit.instruments.filters.network import Network, Reading
from seqaudit.instruments.filters.result_types import Dropping, Passing

LEAST_PASSING = 6

_RANDOM_DRAWS = 5


def lowest_thresholds(values: Floats, in_class: Bools, purities: Sequence[float]) -> Floats:
    """For each purity, the lowest value that gives it; infinite if too few texts reach that.

    Purity does not rise steadily with the value, so every cut between unequal values is tried.
    """
    order = np.argsort(-values)
    ranked, passing = values[order], np.arange(1, len(values) + 1)
    reached = in_class[order].cumsum() / passing
    can_cut = (np.diff(ranked, append=-np.inf) < 0) & (passing >= LEAST_PASSING)
    return np.array([ranked[can_cut & (reached >= p)].min(initial=np.inf) for p in purities])


def passing_of(passes: Bools, in_class: Bools) -> Passing:
    pure = Share.among(in_class[passes])
    return Passing(
        texts=pure.of,
        coverage=pure.of / len(passes),
        purity=pure.share,
        interval=pure.interval,
        baseline=float(in_class.mean()),
    )


def dropping_at(
    network: Network, reading: Reading, purity: float, passes: Bools, rng: np.random.Generator
) -> Dropping:
    """`passes` is [texts, filters]. An n-gram is dropped by setting its activation to zero."""
    fires, gold = network.fires(reading.values), reading.gold

    def predictions(kept: Bools) -> np.ndarray:
        return network.weights.logits(reading.values * kept).argmax(1)

    def shuffled() -> Bools:
        kept = passes.copy()
        for column, firing in zip(kept.T, fires.T, strict=True):
            column[firing] = rng.permutation(column[firing])
        return kept

    after = predictions(passes)
    by_chance = np.stack([predictions(shuffled()) for _ in range(_RANDOM_DRAWS)])
    row = Dropping(
        purity=purity,
        dropped=float((fires & ~passes).sum() / max(1, fires.sum())),
        agreement=float((after == reading.predicted).mean()),
        random_agreement=float((by_chance == reading.predicted).mean()),
    )
    if gold is None:
        return row
    was_right, is_right = reading.predicted == gold, after == gold
    gained, lost = int((is_right & ~was_right).sum()), int((was_right & ~is_right).sum())
    return Dropping(
        **row.model_dump(exclude_none=True),
        accuracy=float(is_right.mean()),
        random_accuracy=float((by_chance == gold).mean()),
        change=(gained - lost) / len(gold),
        change_interval=change_interval(gained, lost, len(gold)),
    )


def change_interval(gained: int, lost: int, texts: int) -> Interval:
    """The 95% interval of a difference between paired proportions (Bonett and Price 2012)."""
    up, down = (gained + 1) / (texts + 2), (lost + 1) / (texts + 2)
    half = 1.96 * math.sqrt((up + down - (up - down) ** 2) / (texts + 2))
    return max(-1.0, up - down - half), min(1.0, up - down + half)
