"""The tables of a report on stress tests."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from seqaudit.commands.common.tasks_view import left_out, share, share_chart
from seqaudit.instruments.stress.result_types import (
    Case,
    CategoryScore,
    Consistency,
    Flip,
    Flips,
    LabelScore,
    Scores,
)
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Bullets, Folded, Inline, Span, Table, Text

RULE_LABELLED = (
    "These labels come from a rule, and no person has checked them. A word can have another sense "
    "in its sentence, so read the cases before you count them as faults."
)

_FIRST = 10
_WORDS_AROUND = 12
_MOST_WORDS = 400


def score_blocks(scores: Scores) -> list[Block]:
    majority, asked = scores.majority, scores.accuracy.of
    always = f"Always {majority.label}"
    by_label: list[list[Inline]] = [
        [
            *_measured(each.label, each),
            ", ".join(f"{label} {n:,}" for label, n in list(each.answers.items())[:4]),
        ]
        for each in scores.by_label
    ]
    blocks: list[Block] = [Table(["Label", "Rows", "Asked", "Accuracy", "Its answers"], by_label)]
    if categories := scores.by_category:
        rows: list[list[Inline]] = [
            [*_measured(each.category, each), phrases.percent(each.majority)] for each in categories
        ]
        points = [(each.category, each.accuracy, each.majority) for each in categories]
        blocks += [
            Table(["Category", "Rows", "Asked", "Accuracy", always], rows, 20),
            share_chart(points, "accuracy (%)", f"Grey marks always answering {majority.label}."),
        ]
    notes = [*scores.notes, *left_out(scores.skipped, "as")]
    if len(by_label) > 1:
        notes.append(
            f"The mean over the labels is {phrases.percent(scores.balanced)}, where a constant "
            f"answer has {phrases.percent(1 / len(by_label))}."
        )
    if asked < scores.rows:
        notes.append(
            f"{asked:,} of {scores.rows:,} rows were asked, drawn from "
            f"{phrases.count(scores.strata, 'stratum', 'strata')}. Shares are weighted to stand "
            "for all, and counts are not."
        )
    if scores.rule_labelled:
        notes.append(RULE_LABELLED)
    return [*blocks, Bullets(notes), *case_blocks(scores.failures, scores.failed)]


def _measured(name: str, each: LabelScore | CategoryScore) -> list[Inline]:
    accuracy = each.accuracy
    return [name or "(none)", f"{each.rows:,}", f"{accuracy.of:,}", share(accuracy)]


def consistency_blocks(found: Consistency) -> list[Block]:
    rows: list[list[Inline]] = [
        [
            each.category,
            f"{each.changed.of:,}",
            share(each.changed),
            "the same answer" if each.is_test else Span("no rule", "faint"),
        ]
        for each in found.by_category
    ]
    if not rows:
        return [Bullets(left_out(found.skipped, "as"))] if found.skipped else []
    others = [case for each in found.by_category for case in each.examples]
    return [
        Table(["Replaced", "Texts", "Answer changes", "Expected"], rows, 20),
        Bullets([RULE_LABELLED, *left_out(found.skipped, "as")]),
        *case_blocks(found.failures, found.failed),
        *([Folded("Changes by other words", [case_table(others, "Before")])] if others else []),
    ]


def flip_blocks(flips: Flips) -> list[Block]:
    searched = flips.flipped.of
    notes = [
        f"{phrases.count(searched, 'text')} searched, of {flips.rows:,}, with "
        f"{phrases.count(flips.queries, 'query', 'queries')}.",
        *left_out(flips.skipped, "as"),
    ]
    if rest := searched - flips.failed:
        notes.append(
            f"On {flips.withstood_all:,} of the {rest:,} that did not flip, every set of up to "
            f"{phrases.count(flips.max_edits, 'edit')} was tried. Other wordings may flip them."
        )
    if not flips.failed:
        return [Bullets(notes)]
    sizes = [f"{n:,} by {phrases.count(int(k), 'edit')}" for k, n in flips.by_size.items()]
    kinds = [f"{kind} {n:,}" for kind, n in flips.by_category.items()]
    notes.append(f"Flipped: {', '.join(sizes)}. By kind: {', '.join(kinds)}.")
    notes += ["Each flip was confirmed by running its two texts alone.", RULE_LABELLED]
    return [Bullets(notes), *case_blocks(flips.failures, flips.failed, "the smallest")]


def case_blocks(cases: Sequence[Case], total: int, first: str = "") -> list[Block]:
    if not cases:
        return []
    rest = cases[_FIRST:]
    more = f"{len(rest):,} more"
    if total > len(cases):
        more += "; failures.jsonl has all"
    if not first and cases[0].margin is not None:
        first = "the surest"
    order = f", {first} first" if first and total > 1 else ""
    return [
        Text(f"{phrases.count(total, 'failure')}{order}:"),
        case_table(cases[:_FIRST]),
        *([Folded(more, [case_table(rest)])] if rest else []),
    ]


def case_table(cases: Sequence[Case], expected: str = "Expected") -> Table:
    columns: dict[str, list[Inline]] = {"Text": list(map(_texts, cases))}
    if any(case.category for case in cases):
        columns["Kind"] = [case.category or "" for case in cases]
    columns[expected] = [case.expected for case in cases]
    if cases[0].model is not None:
        columns["Answer"] = [case.model or "" for case in cases]
    if all(case.margin is not None for case in cases):
        columns["Margin"] = [f"{case.margin:.1f}" for case in cases]
    are_smallest = [case.is_smallest for case in cases if isinstance(case, Flip)]
    if not all(are_smallest):
        columns["Fewest"] = ["yes" if each else "not shown" for each in are_smallest]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), 5)


def _texts(case: Case) -> Inline:
    """An edit, or a hypothesis that is nearly its premise, is shown inside one sentence."""
    *premise, last = case.texts
    lead: list[str | Span] = [_cut(premise[0]), Span(" ⟹ ", "faint")] if premise else []
    if case.original:
        return [*lead, *_changes(case.original.split(), last.split())]
    if premise and len(set(premise[0].split()) ^ set(last.split())) <= 4 < len(last.split()):
        return _changes(premise[0].split(), last.split())
    return [*lead, _cut(last)]


def _cut(text: str) -> str:
    return text if len(text) <= 400 else f"{text[:400]}…"


def _changes(old: list[str], new: list[str]) -> list[str | Span]:
    parts: list[str | Span] = []
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) > _MOST_WORDS)
    for verb, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before, after = old[old_start:old_end], new[new_start:new_end]
        if verb != "equal":
            parts.append(
                Span(_cut(f"{' '.join(before) or '∅'} → {' '.join(after) or '∅'}"), "mark")
            )
        elif len(before) > 2 * _WORDS_AROUND + 3:
            parts.append(" ".join([*before[:_WORDS_AROUND], "…", *before[-_WORDS_AROUND:]]))
        else:
            parts.append(" ".join(before))
        parts.append(" ")
    return parts[:-1]
