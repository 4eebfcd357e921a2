"""The sections that show what spoiling the context does to perplexity."""

from collections.abc import Iterator, Sequence
from typing import Any

from seqaudit.instruments.context.result_types import ContextUse, Copying, Curve, Point
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import COLOURS, GREY, Chart
from seqaudit.reporting.document import Block, Figure, Folded, Inline, Section, Span, Table, Text

_MEANINGS = {
    "truncate": "truncate removes the rest",
    "shuffle": "shuffle puts it in random order",
    "reverse": "reverse turns it round",
    "drop": "drop removes a random half of it",
    "local-shuffle": "local-shuffle shuffles only its nearest 20",
    "local-reverse": "local-reverse turns those round",
    "replace": "replace puts other text in its place",
}


def rise(share: float) -> str:
    if share >= 10:
        return f"{share + 1:,.0f}-fold" if share < 1e6 else f"{share + 1:.0e}-fold"
    return f"{share:+.0%}" if abs(share) >= 0.1 else f"{share:+.1%}".replace("-0.0%", "+0.0%")


def rise_with_interval(point: Point) -> str:
    return f"{rise(point.rise)} ({' to '.join(map(rise, point.interval))})"


def context_sections(found: ContextUse, unit: str) -> list[Section]:
    simple = [curve for curve in found.curves if curve.ablation in _MEANINGS]
    classes = [curve for curve in found.curves if curve.ablation == "classes"]
    meanings = "; ".join(_MEANINGS[curve.name] for curve in simple)
    about = f"The nearest {unit}s are kept as they are; {meanings}."
    kinds = f"Dropped beyond the nearest {unit}s, beside a control that drops as many at random."
    by_target = "Truncation, for each kind of target."
    return [
        Section("Rise in perplexity", list(_blocks(simple, unit, about))),
        Section(f"Which {unit}s matter", list(_blocks(classes, unit, kinds))),
        Section("Which targets need context", list(_blocks(found.by_target, unit, by_target))),
        Section("Is the target copied?", list(_copying(found.copying, unit))),
        Section("Targets that gain most from far context", _examples(found, unit), False),
    ]


def _blocks(curves: Sequence[Curve], unit: str, about: str) -> Iterator[Block]:
    if not curves:
        return
    yield Figure(lambda: _chart(curves, unit), "Bands are 95% intervals. The dashed line is 1%.")
    distances = [f"{point.distance:,}" for point in curves[0].points]
    rows: list[list[Inline]] = [[curve.name, *map(_cell, curve.points)] for curve in curves]
    yield Table([f"{unit.capitalize()}s kept", *distances], rows)
    yield Text(f"{about} A rise in brackets has a 95% interval that includes zero.")
    rows = [
        [distance, *(rise_with_interval(curve.points[at]) for curve in curves)]
        for at, distance in enumerate(distances)
    ]
    names = [f"{curve.name} ({curve.targets:,} targets)" for curve in curves]
    yield Folded("The intervals", [Table(["Kept", *names], rows)])


def _cell(point: Point) -> Inline:
    low, high = point.interval
    return Span(f"({rise(point.rise)})", "faint") if low <= 0 <= high else rise(point.rise)


def _chart(curves: Sequence[Curve], unit: str) -> Chart:
    named = [curve.name for curve in curves if not curve.control_of]

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        for curve in curves:
            colour = COLOURS[named.index(curve.control_of or curve.name) % len(COLOURS)]
            at = [point.distance for point in curve.points]
            rises = [100 * point.rise for point in curve.points]
            looks = ".:" if curve.control_of else ".-"
            axes.plot(at, rises, looks, color=colour, label=f" {curve.name}")
            ends = ([100 * point.interval[side] for point in curve.points] for side in (0, 1))
            axes.fill_between(at, *ends, color=colour, alpha=0.1, linewidth=0)
        axes.axhline(1, color=GREY, linestyle="--", linewidth=1)
        axes.set_yscale("symlog", linthresh=10)
        axes.set(xscale="log", xlabel=f"Nearest {unit}s kept", ylabel="Rise in perplexity, %")
        axes.set_xticks(at)
        least = min(100 * point.interval[0] for curve in curves for point in curve.points)
        axes.set_ylim(bottom=1.2 * min(-1, least))
        canvas.legend(loc="outside right upper")

    return Chart(paint, height=3.2)


def _copying(groups: Sequence[Copying], unit: str) -> Iterator[Block]:
    if groups:
        spans = [
            f"{x.nearest_copy[0]} to {x.nearest_copy[1]} {unit}s back "
            f"({phrases.count(x.targets, 'target')})"
            for x in groups
        ]
        rows = [
            [name, *(rise_with_interval(group.rises[name]) for group in groups)]
            for name in groups[0].rises
        ]
        yield Table(["Its nearest copy is", *spans], rows)


def _examples(found: ContextUse, unit: str) -> list[Block]:
    rows: list[list[Inline]] = []
    glue = " " if unit == "word" else ""
    for example in found.examples:
        *before, target = example.words
        far, near = before[: -example.kept], before[-example.kept :]
        line: list[str | Span] = [Span(glue.join([*far, ""]), "faint"), glue.join([*near, ""])]
        rows.append([[*line, Span(target, "mark")], *(f"{bits:.1f}" for bits in example.bits)])
    if not rows:
        return []
    kept = phrases.count(found.examples[0].kept, unit)
    return [Table(["The end of the window", "Bits, with all", f"With {kept}"], rows)]
