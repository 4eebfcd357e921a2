"""Predictions, each as a shaded text and the n-grams that the filters picked in it."""

from seqaudit.commands.filters.ngrams import Line, link_to, numbers, words_of
from seqaudit.instruments.filters.result_types import Explanation, FilterFindings
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Folded, Inline, Section, Span, Table, Text, shaded

_LEADING = 3


def explanations_section(result: FilterFindings) -> Section:
    blocks: list[Block] = []
    for each in result.explanations:
        full = max(map(abs, each.shares), default=0)
        heat = shaded(each.words, each.shares, full, result.separator)
        blocks += [Text(heat), Text(_verdict(each)), _reasons(each)]
    legend = "Orange words speak for the model's answer, and blue ones for the runner-up."
    return Section("Predictions explained", [Text(Span(legend, "faint")), *blocks])


def _verdict(each: Explanation) -> Line:
    line: Line = ["→ ", Span(each.predicted, "strong"), f" by {each.margin:.2f}"]
    if each.expected not in (None, each.predicted):
        line.append(f", but the label is {each.expected}")
    by_ngram: dict[str, float] = {}
    for reason in each.reasons:
        ngram = " ".join(words_of(reason.ngram))
        by_ngram[ngram] = by_ngram.get(ngram, 0) + reason.contribution
    leading = sorted(by_ngram, key=lambda ngram: -abs(by_ngram[ngram]))[:_LEADING]
    for at, ngram in enumerate(leading):
        line += [", " if at else ": ", Span(ngram), f" {by_ngram[ngram]:+.2f}"]
    return line


def _reasons(each: Explanation) -> Folded:
    reasons = each.reasons
    full = max((abs(x) for reason in reasons for x in reason.ngram.slots), default=0)
    rows: list[list[Inline]] = [
        [
            link_to(reason.filter),
            reason.label,
            shaded(words_of(reason.ngram), reason.ngram.slots, full),
            numbers(reason.ngram.slots),
            "passes" if reason.passes else Span("fails", "faint"),
            f"{reason.contribution:+.2f}",
        ]
        for reason in reasons
    ]
    rest = f"With no filter, the margin over {each.runner_up} is {each.base:+.2f}."
    if abs(each.unexplained) >= 0.005:
        rest += f" The contributions leave {each.unexplained:+.2f} unexplained."
    passing = sum(reason.passes for reason in reasons)
    columns = ["Filter", "Its class", "Winning n-gram", "By slot", "Threshold", "Contribution"]
    return Folded(
        f"{phrases.count(len(reasons), 'filter')} fired, {passing:,} over the threshold",
        [Table(columns, rows), Text(rest)],
    )
