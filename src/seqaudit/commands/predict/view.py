from collections.abc import Sequence

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common.accuracy_view import (
    accuracy_sentence,
    confusion_blocks,
    label_blocks,
    shortened,
)
from seqaudit.commands.predict.result import PredictResult
from seqaudit.instruments.prediction.outcome import (
    Agreement,
    Answer,
    EventScore,
)
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Block,
    Bullets,
    Document,
    Inline,
    Section,
    Span,
    Table,
    Text,
    Tone,
)
from seqaudit.reporting.shares import share_cell

_SHOWN_SYMBOLS = 14


def document(result: PredictResult) -> Document:
    sections = [
        Section("Answers", _first_answers(result)),
        Section("By label", label_blocks(result.accuracy, result.answers)),
        Section("Commonest mistakes", confusion_blocks(result.accuracy)),
        Section("Traces", _traces(result.next_events)),
        Section("Notes", [Bullets(result.notes)] if result.notes else []),
        *provenance_sections(result),
    ]
    return Document(title_of(result), _conclusion(result), _tone(result), sections)


def _tone(result: PredictResult) -> Tone:
    if (comparison := result.comparison) is None:
        return "neutral"
    if comparison.differing:
        return "bad"
    return "neutral" if result.skipped.rows else "good"


def _conclusion(result: PredictResult) -> str:
    skipped = result.skipped.rows
    sentences = ["Interrupted."] if result.stop_reason == "interrupted" else []
    sentences.append(f"The model answered {phrases.count(result.rows - skipped, 'row')}.")
    if comparison := result.comparison:
        sentences.append(_comparison(comparison))
    if accuracy := result.accuracy:
        sentences.append(accuracy_sentence(accuracy, "tag" if result.per_symbol else "label"))
    if (events := result.next_events) and (expected := events.expected).of:
        rank = "its likeliest" if events.top == 1 else f"among its {events.top} likeliest"
        sentences.append(
            f"Of {phrases.count(expected.of, 'next event')}, "
            f"{phrases.percent(expected.share)} were {rank} (95% interval: "
            f"{phrases.interval(expected.interval)}), where going by frequency alone would "
            f"give {phrases.percent(events.baseline)}."
        )
    if result.has_labels and not accuracy and not events:
        sentences.append("The data's labels could not be matched to its answers: see the notes.")
    if result.cut:
        sentences.append(f"It read only part of {phrases.count(result.cut, 'long row')}.")
    if skipped:
        first = result.skipped.first
        sentences.append(f"It cannot read {phrases.count(skipped, 'other')}, such as {first}")
    return " ".join(sentences)


def _comparison(comparison: Agreement) -> str:
    rows, largest = comparison.rows, comparison.largest
    if not comparison.differing:
        return f"Its probabilities are those of the data on all {rows:,}, within {largest:.0e}."
    return (
        f"Its probabilities differ from the data's by over 0.0001 on {comparison.differing:,} "
        f"of {rows:,}, and by {largest:.2g} on “{shortened(comparison.worst)}”. So it is not run "
        "as the data's author ran it: give that file as --logits, to find out why."
    )


def _first_answers(result: PredictResult) -> list[Block]:
    shown = result.first_predictions
    has_labels = any(row.expected is not None for row in shown)
    rows: list[list[Inline]]
    if result.next_events:
        columns = ["Trace", "Expected next", "Surprises at"]
        rows = [[Span(shortened(row.word)), *_next_event(row)] for row in shown]
    elif result.per_symbol:
        columns, rows, has_labels = ["Tags"], [[_tagged(row)] for row in shown], False
    else:
        columns = ["Text", "Answer", "Probability"]
        rows = [[Span(shortened(row.word)), *_answer(row, result.labels)] for row in shown]
    if has_labels:
        columns.append("In the data")
        rows = [[*cells, row.expected or ""] for cells, row in zip(rows, shown, strict=True)]
    where: Inline = ["All are in ", Span("predictions.tsv"), " and ", Span("result.json"), "."]
    return [Table(columns, rows, terminal_rows=8), Text(where)]


def _answer(row: Answer, labels: Sequence[str]) -> list[Inline]:
    if not isinstance(row.label, str) or row.probabilities is None:
        return [Span("not read", "faint"), ""]
    return [row.label, f"{row.probabilities[labels.index(row.label)]:.4f}"]


def _next_event(row: Answer) -> list[Inline]:
    if row.label is None:
        return [Span("not read", "faint"), ""]
    return [row.label[-1] or "", shortened(", ".join(map(str, row.surprises)))]


def _tagged(row: Answer) -> Inline:
    if row.label is None:
        return [Span(shortened(row.word)), Span(" not read", "faint")]
    parts: list[str | Span] = []
    for symbol, tag in list(zip(row.symbols, row.label, strict=True))[:_SHOWN_SYMBOLS]:
        parts += [Span(symbol), Span(f"/{tag or ''} ", "faint")]
    return [*parts, "…"] if len(row.symbols) > _SHOWN_SYMBOLS else parts


def _traces(events: EventScore | None) -> list[Block]:
    if not events or not events.traces:
        return []
    rows: list[list[Inline]] = [
        [each.label or "all", f"{each.of:,}", share_cell(each)] for each in events.traces
    ]
    rule = (
        f"A surprise is an event outside the model's {events.top} likeliest. The first "
        f"{phrases.count(events.after, 'event')} of a trace, and traces with no more, are not "
        "judged."
    )
    return [Table(["In the data", "Traces", "With a surprise"], rows), Text(rule)]
