"""Flipping edits, repeats and discarded input: each in a sentence, and as blocks."""

import re

from seqaudit.automata.notation import visible
from seqaudit.instruments.robustness.result_types import (
    DiscardReport,
    Failure,
    FlipReport,
    Loss,
    RepeatReport,
    RepeatTrial,
    Truncation,
)
from seqaudit.instruments.rows import Case
from seqaudit.reporting.document import Block, Folded, Inline, Listing, Span, Table, Text
from seqaudit.reporting.phrases import count, interval, percent
from seqaudit.reporting.shares import share_cell

_PAIR_COLUMNS = ("Text", "Answer (margin)", "Changed text", "Answer (margin)")
_LONGEST_IN_A_CELL = 300  # characters
_NAMED_SYMBOLS = 5


def flips_sentence(report: FlipReport) -> str:
    if report.skipped:
        return f"No edits were measured: {report.skipped}."
    rows = count(report.rows, "rightly answered row" if report.rightly_answered else "row")
    one, most = report.flipped[0], report.flipped[-1]
    if not most.count:
        return f"No change of answer was found within {len(report.flipped)} edits of {rows}."
    at_random = percent(report.baseline.share if report.baseline else None)
    more = f", and up to {len(report.flipped)} on {percent(most.share)}" if most != one else ""
    return (
        f"One chosen edit was found to change the answer on {percent(one.share)} of {rows} (a "
        f"random edit: {at_random}){more}; an edit may change the true label too."
    )


def flips_blocks(report: FlipReport) -> list[Block]:
    if report.skipped:
        return [Text(flips_sentence(report))]
    shares: list[list[Inline]] = [["1, at random", share_cell(report.baseline)]]
    for most, share in enumerate(report.flipped, 1):
        shares.append([f"up to {most}, chosen" if most > 1 else "1, chosen", share_cell(share)])
    kinds = "inserts, deletes or replaces one symbol"
    if report.keeps_length:
        kinds = "replaces one symbol, since all the data has one length"
    limits = (
        f"An edit {kinds}. The numbers of edits are upper bounds: a longer search may need fewer. "
        "A flip is a fault only if the true label stays the same."
    )
    if report.stop_reason != "exhausted":
        limits += " This search was cut short."
    by_answer = [[name, f"{x.of:,}", share_cell(x)] for name, x in report.by_answer.items()]
    pairs = [_pair_row(flip.before, flip.after) for flip in report.examples]
    return [
        Text(flips_sentence(report)),
        Table(["Edits", "Answers changed"], shares),
        *([Table(_PAIR_COLUMNS, pairs)] if pairs else []),
        Text(limits),
        Folded("By answer", [Table(["Answer", "Rows", "Changed by one edit"], by_answer)]),
    ]


def failure_sentence(failure: Failure) -> str:
    return f"The model fails on an input of {count(failure.length, 'symbol')}: {failure.message}"


def trial_sentence(trial: RepeatTrial) -> str:
    action = _action(trial)
    text = (
        f"{action[0].upper()}{action[1:]} changes {percent(trial.changed.share)} of "
        f"{count(trial.changed.of, 'answer')} ({interval(trial.changed.interval)})"
    )
    if trial.collapses:
        text += f", and {percent(trial.with_answer.share)} of such inputs get {trial.answer}"
    return f"{text}."


def repeats_sentence(report: RepeatReport) -> str:
    if report.failure:
        return failure_sentence(report.failure)
    if report.skipped:
        return f"No repeats were measured: {report.skipped}."
    if report.worst:
        return trial_sentence(report.worst)
    inputs = count(sum(trial.changed.of for trial in report.trials), "repeated or lengthened input")
    return f"No answer changed on {inputs}."


def repeats_blocks(report: RepeatReport) -> list[Block]:
    blocks: list[Block] = [Text(repeats_sentence(report))]
    if report.failure:
        blocks.append(Folded("The input that it fails on", [Listing(report.failure.text)]))
    if not report.trials:
        return blocks
    columns = ["Change", "Inputs", "Median length", "Answers changed", "Commonest answer"]
    rows = [
        [
            _action(trial),
            f"{trial.changed.of:,}",
            f"{trial.length:,}",
            share_cell(trial.changed),
            f"{trial.answer} ({percent(trial.with_answer.share)})",
        ]
        for trial in report.trials
    ]
    note = (
        "Rows were drawn evenly from the model's answers. The data's longest has "
        f"{count(report.longest_row, 'symbol')}. A repeat may change the true label too."
    )
    if report.outside_domain:
        note += f" Left out for lying outside the domain: {count(report.outside_domain, 'input')}."
    pairs = [
        [_action(trial), *_pair_row(change.before, change.after)]
        for trial in report.trials
        for change in trial.examples
    ]
    blocks += [Table(columns, rows), Text(note)]
    return blocks + (
        [Folded("Examples", [Table(["Change", *_PAIR_COLUMNS], pairs)])] if pairs else []
    )


def loss_sentence(loss: Loss, report: DiscardReport) -> str:
    rows = f"{loss.rows.count:,} of {count(loss.rows.of, 'row')} ({percent(loss.rows.share)})"
    named = ", ".join(
        f"“{visible(symbol)}”" if symbol else "an empty token"
        for symbol in list(loss.commonest)[:_NAMED_SYMBOLS]
    )
    fate = "leaves out" if report.drops_unknown else "reads all alike"
    if loss.kind == "truncation" and report.truncation:
        text = f"{_reads_only(report.truncation)}, which cuts {rows}"
    elif loss.kind == "unknown":
        text = f"In {rows} there are symbols that the model does not know and {fate} ({named})"
    elif loss.kind == "case":
        text = f"Letter case is thrown away, which changes {rows}"
    elif loss.kind == "deletion":
        text = f"Characters are deleted or replaced before the model reads {rows}, such as {named}"
    else:
        text = f"The model reads {rows} exactly as it reads a different text with another label"
    if loss.accuracy and loss.accuracy_elsewhere:
        text += (
            f"; accuracy is {percent(loss.accuracy.share)} on those rows and "
            f"{percent(loss.accuracy_elsewhere.share)} on the rest"
        )
    return f"{text}."


def discards_sentence(report: DiscardReport) -> str:
    if report.losses:
        return loss_sentence(report.losses[0], report)
    return f"The preprocessing was not seen to drop anything from {count(report.rows, 'row')}."


def discards_blocks(report: DiscardReport) -> list[Block]:
    blocks: list[Block] = [] if report.losses else [Text(discards_sentence(report))]
    for loss in report.losses:
        blocks.append(Text(loss_sentence(loss, report)))
        details: list[Block] = []
        if loss.examples:
            pairs = [
                [*_pair_row(twins.first, twins.second), *(twins.labels or ())]
                for twins in loss.examples
            ]
            labels = ["Label of the first", "Of the second"] if loss.kind == "collision" else []
            details.append(Table(["Text", "Answer", "Text read alike", "Answer", *labels], pairs))
        if loss.accuracy and loss.accuracy_elsewhere:
            shares = [share_cell(loss.accuracy), share_cell(loss.accuracy_elsewhere)]
            details.append(Table(["Accuracy on those rows", "On the rest"], [shares]))
        blocks += [Folded("Details", details)] if details else []
    if report.truncation and report.stop_reason == "exhausted":
        if all(loss.kind != "truncation" for loss in report.losses):
            blocks.append(Text(f"{_reads_only(report.truncation)}. No row is longer."))
    elif not report.truncation_checked:
        blocks.append(Text("It could not be told whether the model cuts long inputs."))
    if report.stop_reason != "exhausted":
        blocks.append(Text("These checks were cut short."))
    return blocks


def _reads_only(truncation: Truncation) -> str:
    about = "" if truncation.is_exact else "about "
    source = " (found by queries)" if truncation.source == "queries" else ""
    symbols = count(truncation.length, "symbol")
    return f"The model reads only {about}the {truncation.keeps} {symbols} of an input{source}"


def _action(trial: RepeatTrial) -> str:
    times = "twice" if trial.factor == 2 else f"{trial.factor} times"
    if trial.kind == "joined":
        length = "the" if trial.factor == 1 else f"{times} the"
        return f"joining rows of one answer (to {length} longest row's length)"
    part = {"whole": "the whole text", "symbol": "one symbol", "stretch": "a short stretch"}
    return f"writing {part[trial.kind]} {times}"


def _pair_row(first: Case, second: Case) -> list[Inline]:
    return [
        marked(first.text, second.text),
        f"{first.label} ({first.margin:.2f})",
        marked(second.text, first.text),
        f"{second.label} ({second.margin:.2f})",
    ]


def marked(text: str, other: str, longest: int = _LONGEST_IN_A_CELL) -> Inline:
    """With the part that differs highlighted. Only the result holds a very long text in full."""
    is_spaced = " " in text + other
    own, theirs = (re.findall(r"\S+|\s", x) if is_spaced else list(x) for x in (text, other))
    first = _shared_length(own, theirs)
    last = len(own) - _shared_length(own[first:][::-1], theirs[first:][::-1])
    begin, end = len("".join(own[:first])), len("".join(own[:last]))
    start = max(0, min(begin - longest // 2, len(text) - longest))
    shown, begin, end = text[start : start + longest], begin - start, end - start
    parts = [Span("…" if start else "", "faint"), Span(shown[:begin])]
    parts += [Span(shown[begin:end], "mark"), Span(shown[end:])]
    if shown != text:
        parts.append(Span(f"… ({len(text):,} characters)", "faint"))
    return [part for part in parts if part.text]


def _shared_length(text: list[str], other: list[str]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differences, min(len(text), len(other)))
