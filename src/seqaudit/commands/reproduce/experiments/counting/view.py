from typing import Any

from seqaudit.commands.counters.traces_view import paint_units
from seqaudit.commands.reproduce.experiments.counting.details import Details, Trained
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import Chart
from seqaudit.reporting.document import Block, Figure, Inline, Section, Table, Text

_TITLES = {
    "anbn": "a^n b^n",
    "anbncn": "a^n b^n c^n",
    "parens": "A contrast that one counter solves: parentheses",
    "palindromes": "A contrast that no counter solves: palindromes",
}


def sections(details: Details) -> list[Section]:
    found = []
    for language, title in _TITLES.items():
        if rows := [row for row in details.networks if row.language == language]:
            note = "Accuracy is balanced, so chance is 50%."
            if rows[0].accuracy:
                note += " Test words are members and near misses, of 1, 2 and 4 times the lengths."
            else:
                note += f" Trained up to n = {rows[0].trained_to}."
            blocks: list[Block] = [_table(rows), Text(note), _figure(rows)]
            found.append(Section(title, blocks))
    return found


def _table(rows: list[Trained]) -> Table:
    kinds = () if rows[0].language == "palindromes" else ("false accept", "false reject")
    columns = ["Cell", "Seed", "Training", "Counts", *(f"First {kind}" for kind in kinds)]
    if rows[0].accuracy:
        columns += ["Test x1", "x2", "x4"]
    lines = [
        [
            row.cell,
            str(row.seed),
            phrases.percent(row.training_accuracy),
            _counts(row),
            *(_failure(row, kind) for kind in kinds),
            *map(phrases.percent, row.accuracy),
        ]
        for row in rows
    ]
    return Table(columns, lines, len(lines))


def _failure(row: Trained, kind: str) -> str:
    found = row.first_failure
    if kind not in found:
        return f"none to {found['tried_to']:,}"
    remark = ", a near-tie" if kind in row.near_ties else ""
    return f"{found[kind]:,}{remark}"


def _counts(row: Trained) -> str:
    if row.counters:
        return phrases.count(len(row.counters), "counter")
    ranges = [imitation.range for imitation in row.imitations]
    return f"imitates to {max(ranges)}" if ranges else "no"


def _figure(rows: list[Trained]) -> Figure:
    firsts = list({row.cell: row for row in reversed(rows)}.values())[::-1]

    def paint(canvas: Any) -> None:
        for axes, row in zip(canvas.subplots(2, 2, sharex=True).flat, firsts, strict=False):
            paint_units(axes, row.trace, row.trace.layers[0])
            axes.set_title(f"{row.cell}, seed {row.seed}", loc="left", fontsize=9)
        canvas.supxlabel("symbols read", fontsize=9)

    word = [symbol for symbol, times in firsts[0].trace.runs for _ in range(times)]
    caption: Inline = [
        phrases.word(word, "")[0],
        ": every unit. Those that carry a count are in colour.",
    ]
    return Figure(lambda: Chart(paint, 8, 4.4), caption)
