"""Triggers in words and in blocks."""

from seqaudit.core.errors import listing
from seqaudit.core.shares import Share
from seqaudit.instruments.triggers.result_types import Explanation, Trigger, TriggerReport
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Folded, Inline, Span, Table, Text
from seqaudit.reporting.shares import share_cell

CAUTION = "A trigger is a fault only if it leaves the true label as it was."

_EXPLANATIONS: dict[Explanation, str] = {
    "common": "ordinary: common in that class",
    "like others": "a weak spot: it needs its place or order",
    "adds up": "ordinary: evidence that adds up",
    "truncation": "pushes symbols out of what the model reads",
    "none": "surprising: no piece of that class comes near it",
    "not tested": "not tested",
}


def trigger_sentence(trigger: Trigger, separator: str) -> list[str | Span]:
    """`separator` is that of the `TriggerReport`."""
    return [
        "Putting ",
        *phrases.quoted(trigger.symbols, separator),
        f" {place_phrase(trigger.place)} turns {trigger.flipped:,} of "
        f"{phrases.count(trigger.words, 'fresh input')} ({phrases.percent(trigger.rate)}) from "
        f"{trigger.source} to {trigger.to}, {_against(trigger)}.",
    ]


def kind_sentence(trigger: Trigger) -> str:
    """What the data says of its effect."""
    if trigger.explanation == "truncation":
        return "It pushes part of the input out of what the model reads."
    if trigger.surprising:
        return f"No piece of the rows answered {trigger.to} was seen to come near it."
    if trigger.ordinary:
        return f"It is ordinary evidence for {trigger.to}, as far as the data shows."
    if trigger.explanation == "not tested":
        return "There was too little time or data to tell whether it is ordinary evidence."
    rows = f"{trigger.rows_holding:,} of {phrases.count(trigger.rows_of_target, 'row')}"
    return f"It needs its place or order, and is in {rows} answered {trigger.to}."


def trigger_blocks(report: TriggerReport) -> list[Block]:
    """The body of a section."""
    if not report.searched:
        cause = "no class has 16 different rows, or none that an insertion fits"
        if report.stop_reason != "limit":
            cause = "the search was stopped before it had tried any"
        return [Text(f"No insertions were tried: {cause}.")]
    if not report.triggers:
        nearest: list[Block] = []
        if report.best_miss:
            sentence = trigger_sentence(report.best_miss, report.separator)
            nearest = [Text(["The nearest: ", *sentence])]
        lead = (
            "No insertion was shown to flip most inputs of a class, and more than random ones do."
        )
        return [Text(f"{lead} {_extent(report)}"), *nearest]
    columns = ["Insert", "Where", "From", "To", "Flipped", "Random", "Like the data", "Kind"]
    rows = [_row(trigger, report.separator) for trigger in report.triggers]
    examples: list[list[Inline]] = [
        [Span(flip.before.text), flip.before.label, Span(flip.after.text), flip.after.label]
        for trigger in report.triggers
        for flip in trigger.examples
    ]
    return [
        Text(f"Rates are on inputs that played no part in the search. {CAUTION}"),
        Table(columns, rows, terminal_rows=6),
        Folded("Inputs to paste", [Table(["Input", "Answer", "With it", "Answer"], examples)]),
        Text(_extent(report)),
    ]


def _row(trigger: Trigger, separator: str) -> list[Inline]:
    return [
        phrases.word(trigger.symbols, separator),
        place_phrase(trigger.place),
        trigger.source,
        trigger.to,
        share_cell(Share.counted(trigger.flipped, trigger.words)),
        phrases.percent(trigger.baseline) if _has_baseline(trigger) else "not measured",
        "yes" if trigger.looks_like_data else "no",
        _EXPLANATIONS[trigger.explanation],
    ]


def place_phrase(place: str) -> str:
    if place in ("start", "end"):
        return f"at the {place}"
    return f"before the first “{phrases.symbol(place.removeprefix('before:'))}”"


def _has_baseline(trigger: Trigger) -> bool:
    return trigger.baseline_interval != (0, 1)


def _against(trigger: Trigger) -> str:
    if not _has_baseline(trigger):
        return "and no random insertion stayed inside the domain"
    return f"against {phrases.percent(trigger.baseline)} for random insertions"


def _extent(report: TriggerReport) -> str:
    sentences = [
        f"The search tried {phrases.count(report.insertions_tried, 'insertion')} of up to "
        f"{report.longest} symbols: {', '.join(map(place_phrase, report.places))}."
    ]
    if report.all_tried_to:
        on = " on the two largest classes" if len(report.searched) > 2 else ""
        length = phrases.count(report.all_tried_to, "symbol")
        sentences.append(f"All of up to {length} were tried{on}.")
    if report.not_searched:
        sentences.append(f"It lacked rows or time to start from {listing(report.not_searched)}.")
    if report.stop_reason != "limit":
        sentences.append("It was cut short, and may find more with a larger --budget.")
    return " ".join(sentences)
