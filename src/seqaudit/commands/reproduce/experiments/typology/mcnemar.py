"""Whether two networks differ on the same items."""

from typing import Literal

from scipy.stats import binomtest  # type: ignore[import-untyped]

from seqaudit.commands.reproduce.experiments.typology.details import Contrast
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools

_LEVEL = 0.05


def contrast(what: str, first: Bools, second: Bools) -> Contrast:
    """McNemar's exact test. It allows for the draw of the items, not for that of the weights."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    p = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    verdict: Literal["higher", "lower", "unclear"] = "unclear"
    if p < _LEVEL:
        verdict = "higher" if wins > losses else "lower"
    return Contrast(
        what=what, first=Share.among(first), second=Share.among(second), p=p, verdict=verdict
    )


def spelt_contrast(found: Contrast) -> str:
    first, second = found.first, found.second
    if not first.of:
        return "no items"
    verdict = "no clear difference" if found.verdict == "unclear" else found.verdict
    p = "p < 0.001" if found.p < 0.001 else f"p = {found.p:.2g}"
    return f"{first.share:.1%} against {second.share:.1%} of {first.of:,}: {verdict} ({p})"
