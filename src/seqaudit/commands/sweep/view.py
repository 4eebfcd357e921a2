from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

from seqaudit.commands.base.provenance_view import provenance_sections
from seqaudit.commands.sweep.result import Failure, SweepResult
from seqaudit.commands.sweep.table import Columns
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, ORANGE, Chart
from seqaudit.reporting.document import (
    Block,
    Document,
    Figure,
    Folded,
    Inline,
    Listing,
    Section,
    Span,
    Table,
    Text,
    Tone,
)
from seqaudit.reporting.phrases import headline

_MOST_ROWS, _MOST_FAILURES = 2_000, 50
_MOST_GROUPS, _MOST_PANELS = 30, 6


def document(result: SweepResult) -> Document:
    table, axes = result.columns, result.axes
    measured = {
        name: values
        for name, values in table.items()
        if name not in axes
        and not name.endswith((".folder", ".status"))
        and any(value is not None for value in values)
    }
    varied = [axis for axis in axes if 1 < len(set(table[axis])) <= _MOST_GROUPS]
    sections = [
        Section("Failed jobs", _failures(result.failures)),
        *(Section(f"By {axis}", _by_axis(axis, table[axis], measured)) for axis in varied),
        Section("Every point", _points(result), in_terminal=not varied),
        *provenance_sections(result),
    ]
    title = f"seqaudit sweep: {result.run.options['file']}"
    return Document(title, *_conclusion(result), sections)


def _conclusion(result: SweepResult) -> tuple[str, Tone]:
    jobs, points = result.jobs, len(next(iter(result.columns.values())))
    text = f"{jobs.done:,} of {phrases.count(jobs.total, 'job')} done"
    text += f" over {phrases.count(points, 'point')} of the grid"
    text += f", {jobs.reused:,} of them in earlier runs." if jobs.reused else "."
    if jobs.failed:
        text += f" {jobs.failed:,} failed"
        text += f", so {jobs.skipped:,} could not start." if jobs.skipped else "."
    if jobs.waiting:
        text = f"Interrupted. {text} Run the sweep again to go on."
    return text, "bad" if jobs.failed else "neutral"


def _failures(failures: Sequence[Failure]) -> list[Block]:
    """Jobs that failed alike come together."""
    jobs: dict[str, list[str]] = {}
    for failure in failures:
        jobs.setdefault(failure.error.strip(), []).append(failure.job)
    blocks: list[Block] = []
    for error, names in list(jobs.items())[:_MOST_FAILURES]:
        others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        blocks.append(Text([Span(names[0]), f"{others}: {error.splitlines()[-1]}"]))
        if "\n" in error:
            blocks.append(Folded("The whole error", [Listing(error)]))
    return blocks


def _by_axis(axis: str, keys: Sequence[Any], measured: Columns) -> list[Block]:
    groups: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(str(key), []).append(row)
    split = {
        name: [[values[at] for at in rows if values[at] is not None] for rows in groups.values()]
        for name, values in measured.items()
    }
    rows: list[list[Inline]] = [
        [Span(name), *(_summary(name, values) for values in parts)] for name, parts in split.items()
    ]
    plotted = {
        name: parts
        for name, parts in split.items()
        if not name.endswith(".seconds")
        and len(set(measured[name]) - {None}) > 1
        and not any(isinstance(value, str | bool) for value in measured[name])
    }
    blocks: list[Block] = [Table(["Median (range)", *groups], rows, 30)] if rows else []
    if plotted := dict(list(plotted.items())[:_MOST_PANELS]):
        paint = partial(_paint, list(groups), plotted)
        caption = f"Each dot is a point of the grid, and each bar the median for that {axis}."
        blocks.append(Figure(lambda: Chart(paint, 9, 0.9 + 0.25 * len(groups)), caption))
    return blocks


def _summary(name: str, values: list[Any]) -> str:
    kinds = list(dict.fromkeys(values))
    if len(kinds) <= 1:
        return headline(name, kinds[0] if kinds else None)
    if isinstance(kinds[0], str | bool):
        counts = [
            f"{headline(name, kind)} ({values.count(kind)} of {len(values)})" for kind in kinds[:3]
        ]
        return ", ".join([*counts, "…"] if len(kinds) > 3 else counts)
    low, middle, high = (headline(name, v) for v in (min(values), median(values), max(values)))
    return f"{middle} ({low} to {high})"


def _paint(labels: list[str], plotted: dict[str, list[list[Any]]], canvas: Any) -> None:
    panels = canvas.subplots(1, len(plotted), sharey=True, squeeze=False)[0]
    for axes, (name, parts) in zip(panels, plotted.items(), strict=True):
        for at, values in enumerate(parts):
            offsets = [at + 0.5 * ((i + 0.5) / len(values) - 0.5) for i in range(len(values))]
            axes.plot(values, offsets, ".", color=BLUE, alpha=0.6)
            axes.vlines([median(values)] if values else [], at - 0.4, at + 0.4, color=ORANGE)
        axes.set_xlabel(name)
    panels[0].set_yticks(range(len(labels)), [label[-30:] for label in labels])
    panels[0].invert_yaxis()


def _points(result: SweepResult) -> list[Block]:
    table, axes = result.columns, result.axes
    rows = [
        [
            Span(str(value)) if name in axes else headline(name, value)
            for name, value in zip(table, row, strict=True)
        ]
        for row in list(zip(*table.values(), strict=True))[:_MOST_ROWS]
    ]
    note = "All of it is in table.csv and table.parquet. Each job's folder has its own report."
    return [Table(list(table), rows), Text(note)]
