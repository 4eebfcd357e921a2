"""A count out of a total, with its interval, in a table's cell or on a chart."""

from collections.abc import Mapping, Sequence
from typing import Any

from seqaudit.reporting.document import Inline, Span

Share = Mapping[str, Any]


def share_cell(found: Share | None) -> Inline:
    if not found or not found["of"]:
        return Span("no items", "faint")
    low, high = (f"{100 * bound:.0f}" for bound in found["interval"])
    return [f"{found['share']:.1%}", Span(f" ({low} to {high})", "faint")]


def plot_shares(axes: Any, places: Sequence[float], shares: Sequence[Share], **looks: Any) -> None:
    """In percent, with error bars."""
    shown = [(place, found) for place, found in zip(places, shares, strict=True) if found["of"]]
    errors = [[100 * abs(x["interval"][side] - x["share"]) for _, x in shown] for side in (0, 1)]
    values = [100 * found["share"] for _, found in shown]
    axes.errorbar([place for place, _ in shown], values, errors, marker="o", capsize=2, **looks)
