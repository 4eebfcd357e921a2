"""The verdicts on a file's properties: a conclusion, a table, and a section for each."""

from collections.abc import Sequence

from seqaudit.commands.common.faults_view import search_summary
from seqaudit.instruments.properties.result_types import PropertyFault, PropertyVerdict, Skip
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Inline, Section, Span, Table, Text, Tone

_MOST_NAMED = 3
_DETAILED_IN_TERMINAL = 4
_LONGEST_TEXT = 200  # characters
_SKIPS: dict[Skip, str] = {
    "unchanged": "that the edit does not change",
    "unreadable": "that a model cannot read",
    "outside": "that the edit takes outside --within or --max-length",
    "other label": "with another answer",
}


def properties_conclusion(verdicts: Sequence[PropertyVerdict]) -> tuple[str, Tone]:
    failing = [each for each in verdicts if each.outcome == "fails"]
    unknown = [each for each in verdicts if each.outcome == "unknown"]
    total = phrases.count(len(verdicts), "property", "properties")
    sentences = ["Interrupted."] if any(x.stop_reason == "interrupted" for x in verdicts) else []
    if failing:
        verb = "fails" if len(failing) == 1 else "fail"
        first = failing[0]
        sentences.append(f"{len(failing):,} of {total} {verb}.")
        sentences.append(f"{_named([first])} {_extent(first)}: {fault_sentence(first.faults[0])}")
    elif all(each.outcome == "proved" for each in verdicts):
        return f"Proved: {total}.", "good"
    elif len(unknown) < len(verdicts):
        judged = phrases.count(len(verdicts) - len(unknown), "property", "properties")
        beyond = " beyond the tolerance" if any(each.failures for each in verdicts) else ""
        sentences.append(f"No failure{beyond} was found in {judged}. This is not a proof.")
    if unknown:
        sentences.append(f"Nothing can be said of {_named(unknown)}, so the check does not pass.")
    if close := [each for each in verdicts if each.straddles]:
        sentences.append(f"For {_named(close)}, the rate's interval holds the tolerance.")
    if cut := [each for each in verdicts if each.not_reached and each.outcome != "unknown"]:
        sentences.append(f"Time ran out before every case of {_named(cut)} was tried.")
    return " ".join(sentences), "bad" if failing else "neutral"


def properties_sections(verdicts: Sequence[PropertyVerdict]) -> list[Section]:
    sections, shown = [Section("Properties", [properties_table(verdicts)])], 0
    for verdict in verdicts:
        is_notable = not verdict.passes or verdict.straddles or bool(verdict.notes)
        shown += is_notable
        in_terminal = is_notable and shown <= _DETAILED_IN_TERMINAL
        sections.append(Section(verdict.name, _blocks(verdict), in_terminal))
    return sections


def properties_table(verdicts: Sequence[PropertyVerdict]) -> Table:
    rows: list[list[Inline]] = [
        [
            each.name,
            outcome_cell(each),
            f"{each.failures:,} of {each.cases:,}",
            [rate_text(each.rate), Span(f" ({_interval(each)})" if each.cases else "", "faint")],
            rate_text(each.tolerance),
        ]
        for each in verdicts
    ]
    return Table(["Property", "Outcome", "Failing", "Rate (95% interval)", "Tolerance"], rows, 40)


def outcome_cell(verdict: PropertyVerdict) -> Inline:
    if verdict.outcome == "fails" and not verdict.failures:
        return Span("fails, by search", "strong")
    if not verdict.passes:
        return Span(verdict.outcome, "strong")
    return "within tolerance" if verdict.faults or verdict.failures else verdict.outcome


def verdict_sentences(verdict: PropertyVerdict) -> list[str]:
    """All that is known of it, but for its faults."""
    sentences = list(verdict.notes)
    if verdict.cases:
        sentences.append(
            f"{verdict.failures:,} of {phrases.count(verdict.cases, 'case')} failed: "
            f"{rate_text(verdict.rate)} ({_interval(verdict)}), with a tolerance of "
            f"{rate_text(verdict.tolerance)}."
        )
    sentences.append(f"Its cases are {verdict.measured_on}.")
    if verdict.straddles:
        sentences.append("The interval holds the tolerance, so other cases may turn the outcome.")
    if verdict.skipped:
        counts = [f"{phrases.count(n, 'row')} {_SKIPS[why]}" for why, n in verdict.skipped.items()]
        sentences.append(f"Left out: {'; '.join(counts)}.")
    if verdict.not_reached:
        sentences.append(f"{verdict.not_reached:,} more were not reached in time.")
    if verdict.search:
        sentences.append(f"Faults were also searched for. {search_summary(verdict.search)}")
    return sentences


def fault_sentence(fault: PropertyFault) -> str:
    """It begins with the row of the data, if there is one."""
    shrunk, tie = _quoted(fault.text), " It is a near-tie." if fault.near_tie else ""
    if fault.row is None or fault.row == fault.text or fault.position is not None:
        return f"{shrunk} is {fault.model}{_place(fault)}, not {fault.expected}.{tie}"
    if fault.before is None or fault.row_edited is None:
        return (
            f"{_quoted(fault.row)} is {fault.model}, not {fault.expected}, and so is {shrunk}.{tie}"
        )
    smaller = "" if fault.before == fault.row else f" (shrunk: {_quoted(fault.before)}, {shrunk})"
    return (
        f"{_quoted(fault.row)} is {fault.expected}, but {_quoted(fault.row_edited)} is "
        f"{fault.model}{smaller}.{tie}"
    )


def _blocks(verdict: PropertyVerdict) -> list[Block]:
    blocks: list[Block] = [Text(" ".join(verdict_sentences(verdict)))]
    if verdict.faults:
        columns = {
            "words": ["Word", "Answer", "Expected", "Margin"],
            "replace": ["Edited", "Answer", "Before the edit", "Margin", "Shrunk from"],
            "same_as": ["Text", "Answer", "The other release", "Margin", "Shrunk from"],
        }
        blocks.append(Table(columns[verdict.kind], [*map(_fault_row, verdict.faults)], 3))
    return blocks


def _fault_row(fault: PropertyFault) -> list[Inline]:
    before: list[str | Span] = [] if fault.before is None else [_code(fault.before), ": "]
    margin = f"{fault.margin:.2f}" + (", a near-tie" if fault.near_tie else "")
    row = [] if fault.row is None else [_code(fault.row)]
    return [_code(fault.text), fault.model + _place(fault), [*before, fault.expected], margin, *row]


def _extent(verdict: PropertyVerdict) -> str:
    if not verdict.failures:
        return "fails on a word that a search found"
    return f"fails in {rate_text(verdict.rate)} of {phrases.count(verdict.cases, 'case')}"


def _named(verdicts: Sequence[PropertyVerdict]) -> str:
    if len(verdicts) > _MOST_NAMED:
        return f"{len(verdicts):,} properties"
    return " and ".join(f"'{each.name}'" for each in verdicts)  # names often hold “ and ”


def rate_text(share: float | None) -> str:
    """A rare failure must not be rounded to none."""
    return f"{100 * share:.2g}%" if share and share < 0.01 else phrases.percent(share)


def _interval(verdict: PropertyVerdict) -> str:
    return " to ".join(map(rate_text, verdict.interval))


def _place(fault: PropertyFault) -> str:
    return "" if fault.position is None else f" at symbol {fault.position + 1}"


def _code(text: str) -> Span:
    return Span(_cut(text)) if text else Span("the empty word", "faint")


def _cut(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]} … {text[-half:]}"


def _quoted(text: str) -> str:
    return f"“{_cut(text)}”"
