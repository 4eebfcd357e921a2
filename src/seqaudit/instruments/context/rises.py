"""From the targets' losses to rises in perplexity, and to the distances at which they vanish."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

import numpy as np
from scipy.stats import t as student  # type: ignore[import-untyped]

from seqaudit.core.shares import FEWEST_FOR_A_CLAIM
from seqaudit.instruments.context.ablations import Mask, Series
from seqaudit.instruments.context.result_types import ContextUse, Copying, Curve, Example, Point
from seqaudit.instruments.context.target_losses import Doubles, TargetLosses

NEGLIGIBLE = 0.01
"""A rise in perplexity of no more than this share does not count."""

_NEAR = 50
_EXAMPLES, _EXAMPLE_WORDS = 8, 60
_LARGEST_EXPONENT = 700


def context_use(study: TargetLosses) -> ContextUse:
    losses = study.losses
    words = study.stream.text[study.targets[: len(losses)]]
    everyone = np.ones(len(losses), bool)
    curves = {series.name: _curve(study, losses, series, everyone) for series in study.series}
    cut = next((series for series in study.series if series.name == "truncate"), None)
    return ContextUse(
        window=study.window,
        targets=len(losses),
        perplexity=_exp(losses[:, 0].mean()),
        effective_context=curves[cut.name].negligible_from if cut else None,
        curves=list(curves.values()),
        by_target=[
            _curve(study, losses, cut, members[words]).model_copy(update={"name": name})
            for name, members in study.classes.items()
            if cut and members[words].sum() > 1
        ],
        copying=list(_copying(study, losses)),
        examples=list(_examples(study, losses, cut)) if cut else [],
    )


def _point(distance: int, changes: Doubles) -> Point:
    """`changes` holds each target's loss in a condition, less its loss with the whole window."""
    mean = float(changes.mean())
    half = student.ppf(0.975, len(changes) - 1) * changes.std(ddof=1) / math.sqrt(len(changes))
    interval = _exp(mean - half) - 1, _exp(mean + half) - 1
    return Point(distance=distance, rise=_exp(mean) - 1, interval=interval)


def _exp(exponent: float) -> float:
    return math.exp(min(exponent, _LARGEST_EXPONENT))


def _curve(study: TargetLosses, losses: Doubles, series: Series, own: Mask) -> Curve:
    points = [
        _point(distance, losses[own, column] - losses[own, 0])
        for distance, column in zip(series.distances, study.columns_of(series), strict=True)
    ]
    for_claims = points if own.sum() >= FEWEST_FOR_A_CLAIM else []
    felt = [point.distance for point in for_claims if point.interval[0] > NEGLIGIBLE]
    return Curve(
        name=series.name,
        ablation=series.ablation,
        control_of=series.control_of,
        targets=int(own.sum()),
        points=points,
        matters_beyond=max(felt, default=None),
        negligible_from=_onwards(points, lambda x: x.rise <= NEGLIGIBLE),
        surely_negligible_from=_onwards(for_claims, lambda x: x.interval[1] <= NEGLIGIBLE),
    )


def _onwards(points: Sequence[Point], holds: Callable[[Point], bool]) -> int | None:
    """The least distance from which it holds at every distance tried."""
    return min((point.distance for point in takewhile(holds, reversed(points))), default=None)


def _copying(study: TargetLosses, losses: Doubles) -> Iterator[Copying]:
    """Targets are grouped by how far back their nearest copy lies."""
    if not (own := [series for series in study.series if series.ablation == "copy"]):
        return
    window, text, near = study.window, study.stream.text, min(_NEAR, study.window // 2)
    gaps = np.zeros(len(losses), int)
    for k, target in enumerate(study.targets[: len(losses)].tolist()):
        copies = study.ablations.copies(text[target - window : target], target)[::-1]
        gaps[k] = copies.argmax() + 1 if copies.any() else 0
    for least, most in ((1, near), (near + 1, window)):
        if (members := (least <= gaps) & (gaps <= most)).sum() > 1:
            rises = {x.name: _curve(study, losses, x, members).points[0] for x in own}
            yield Copying(nearest_copy=(least, most), targets=int(members.sum()), rises=rises)


def _examples(study: TargetLosses, losses: Doubles, cut: Series) -> Iterator[Example]:
    """The targets that lose most when only about ten words are kept."""
    at = int(np.abs(np.array(cut.distances) - 10).argmin())
    column, stream = study.columns_of(cut)[at], study.stream
    gains = losses[:, column] - losses[:, 0]
    for k in np.argsort(-gains, kind="stable")[:_EXAMPLES].tolist():
        if gains[k] > math.log(2):
            target = int(study.targets[k])
            shown = stream.text[target - min(study.window, _EXAMPLE_WORDS) : target + 1]
            yield Example(
                words=[stream.words[word].text for word in shown],
                kept=cut.distances[at],
                bits=(losses[k, 0] / math.log(2), losses[k, column] / math.log(2)),
            )
