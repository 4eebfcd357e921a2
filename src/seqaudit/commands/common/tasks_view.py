"""What the reports of `stress`, `cues` and `filters` share."""

from collections.abc import Mapping, Sequence
from typing import Any

from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.core.shares import Share
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, GREY, Chart
from seqaudit.reporting.document import Bullets, Figure, Inline, Section, Span


def share(measured: Share, counted: bool = False) -> Inline:
    """A share with its interval."""
    if measured.share is None:
        return Span("no rows", "faint")
    rows = f"; {measured.of:,}" if counted else ""
    bounds = Span(f" ({phrases.interval(measured.interval)}{rows})", "faint")
    return [phrases.percent(measured.share), bounds]


def spoken(measured: Share) -> str:
    """A share with its interval, inside a sentence."""
    return f"{phrases.percent(measured.share)} ({phrases.interval(measured.interval)})"


def left_out(skipped: Mapping[str, int], why: str = "for having") -> list[str]:
    return [f"Left out {why} {reason}: {phrases.count(n, 'row')}." for reason, n in skipped.items()]


def data_section(data: DataFacts, more: Sequence[str] = ()) -> Section:
    columns = ", ".join([*data.texts, *data.choices])
    facts = [f"{phrases.count(data.rows, 'row')}, with the texts: {columns}."]
    if labels := list(data.labels.items()):
        shown = ", ".join(f"{name} {count:,}" for name, count in labels[:12])
        if len(labels) > 12:
            shown += ", …"
        kind = "Right answers" if data.choices else "Labels"
        facts.append(f"{kind}: {shown}.")
    if data.is_split:
        facts.append(f"Splits: {', '.join(f'{k} {n:,}' for k, n in data.parts.items())}.")
    return Section("The data", [Bullets([*facts, *data.notes, *left_out(data.skipped), *more])])


def share_chart(rows: Sequence[tuple[str, Share, float | None]], axis: str, caption: str) -> Figure:
    """For each name a share with its interval, and a grey mark at its baseline."""
    shown = [row for row in rows if row[1].share is not None][:40]

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        for at, (_, measured, baseline) in enumerate(shown):
            axes.plot([100 * bound for bound in measured.interval], [at, at], color=BLUE)
            axes.plot(100 * (measured.share or 0), at, "o", color=BLUE, clip_on=False)
            if baseline is not None:
                axes.plot(100 * baseline, at, "|", color=GREY, ms=13, mew=2, clip_on=False)
        axes.set_yticks(range(len(shown)), [phrases.symbol(name[:40]) for name, _, _ in shown])
        axes.set(xlim=(0, 100), ylim=(len(shown) - 0.4, -0.6), xlabel=axis)
        axes.grid(axis="x", alpha=0.25)

    return Figure(lambda: Chart(paint, 8, 0.8 + 0.25 * len(shown)), caption)
