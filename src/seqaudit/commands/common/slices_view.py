"""Slices in a sentence, and as blocks."""

from seqaudit.instruments.slices.result_types import Slice, SliceReport
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Folded, Inline, Listing, Span, Table, Text
from seqaudit.reporting.shares import share_cell

_FEW_ROWS = 500
_GAP_WORTH_SAYING = 0.02


def slice_sentence(found: Slice) -> str:
    others = "the other rows" if found.label is None else "the other rows with that label"
    opening = "Outside the earlier slices, the" if found.overlaps else "The"
    text = (
        f"{opening} model is wrong on {phrases.percent(found.inside.share)} of {found.description} "
        f"({found.inside.count:,} of {found.inside.of:,} held back), against "
        f"{phrases.percent(found.outside.share)} of {others}"
    )
    if found.expected > (found.outside.share or 0) + _GAP_WORTH_SAYING:
        text += f"; their labels alone would explain {phrases.percent(found.expected)}"
    return f"{text}."


def slices_sentence(report: SliceReport) -> str:
    if report.skipped:
        return f"No slices were sought: {report.skipped}."
    if report.slices:
        return slice_sentence(report.slices[0])
    rows = report.searched_rows + report.held_back_rows
    text = f"No slice with far more errors was confirmed on {phrases.count(rows, 'distinct row')}"
    if report.stop_reason != "exhausted":
        return f"{text}, but the search was cut short."
    return f"{text}; so few can show only a large one." if rows < _FEW_ROWS else f"{text}."


def slices_blocks(report: SliceReport) -> list[Block]:
    if not report.slices:
        return [Text(slices_sentence(report))]
    columns = ["Slice", "Rows", "Of all errors", "Wrong inside", "Wrong outside", "Mostly answers"]
    rows = [
        [
            found.description,
            f"{found.rows:,}",
            phrases.percent(found.errors.share),
            share_cell(found.inside),
            share_cell(found.outside),
            found.answer,
        ]
        for found in report.slices
    ]
    method = (
        f"Slices were chosen on {phrases.count(report.searched_rows, 'distinct row')}, and "
        f"{report.tested} tested on {report.held_back_rows:,} others. Error rates are of those "
        "held-back rows, less the rows of the slices above. Rows are compared within their label, "
        "so a class that is merely harder makes no slice. A slice shows where errors gather, not "
        "why: its labels may be wrong too."
    )
    return [Table(columns, rows), Text(method), *map(_details, report.slices)]


def _details(found: Slice) -> Block:
    chance = "below 1e-12" if found.p_value < 1e-12 else f"{found.p_value:.2g}"
    rows: list[list[Inline]] = [
        [Span(x.text), x.expected, x.label, f"{x.margin:.2f}"] for x in found.examples
    ]
    blocks: list[Block] = [
        Text(f"{slice_sentence(found)} Corrected for the number tested, p is {chance}."),
        Table(["Text", "Label", "Answer", "Margin"], rows),
    ]
    if found.regex is not None:
        blocks.append(Listing(f"regex:{found.regex}" if found.is_spec else found.regex))
    return Folded(f"Examples of {found.description}", blocks)
