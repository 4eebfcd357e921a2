from collections.abc import Sequence

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common.graft_view import graft_section, graft_sentences, left_out_sentences
from seqaudit.commands.common.kept_view import cost_sentences, kept_section, refusal
from seqaudit.commands.common.proof_view import properties_proved, property_blocks
from seqaudit.commands.common.properties_view import (
    fault_sentence,
    outcome_cell,
    properties_conclusion,
    properties_sections,
    rate_text,
)
from seqaudit.commands.repair_properties.result import RepairPropertiesResult
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Span, Table, Text, Tone

_MOST_NAMED = 3


def document(result: RepairPropertiesResult) -> Document:
    separator = phrases.separator_of(result.network.alphabet)
    is_tuned, after = result.outcome != "unchanged", result.attempt or result.properties
    sections = properties_sections(after)
    if is_tuned:
        sections[:1] = [
            Section("Before and after", [_comparison(result.properties_before, after)]),
            graft_section(result.graft),
            kept_section(result.kept, separator),
        ]
    sections += [
        Section(f"The proof of “{name}”", property_blocks(facts), in_terminal=False)
        for name, facts in result.proofs.items()
    ]
    sections.append(
        Section("The new file", [Text(result.written.sentence)] if result.written else [])
    )
    conclusion, tone = _conclusion(result)
    title = title_of(result).replace(result.command, "repair", 1)
    return Document(title, conclusion, tone, sections + provenance_sections(result))


def _conclusion(result: RepairPropertiesResult) -> tuple[str, Tone]:
    sentences = ["Interrupted."] if result.stop_reason == "interrupted" else []
    before, after = result.properties_before, result.attempt or result.properties
    if result.outcome == "unchanged":
        found, tone = properties_conclusion(after)
        opening = "Nothing to repair, so the saved weights are those given."
        if any(each.outcome == "fails" for each in after):
            opening = "Not repaired: no better weights were found, so those given are saved."
        return " ".join([*sentences, opening, found.removeprefix("Interrupted. ")]), tone
    if result.outcome == "refused":
        if gains := _gains(before, after):
            gains = f"It would have given this: {gains}."
        return " ".join([*sentences, *refusal(result.kept), gains]).strip(), "bad"
    if result.graft:
        sentences += properties_proved(list(result.proofs.values()), "Grafted and proved:")
        mended = [each for each in before if each.name in result.proofs and each.faults]
        sentences += [f"A fault before: {fault_sentence(each.faults[0])}" for each in mended[:1]]
        sentences += graft_sentences(result.graft) + left_out_sentences(result.not_grafted)
        sentences += _remaining(before, after) + cost_sentences(result.kept)
        return " ".join(sentences), "good" if result.outcome == "repaired" else "bad"
    opening = "Repaired" if result.outcome == "repaired" else "Tuned, but not all properties pass"
    sentences.append(f"{opening}: {_gains(before, after)}.")
    sentences += _remaining(before, after)
    sentences += cost_sentences(result.kept)
    sentences += [
        f"The edit of “{name}” now turns {share.count:,} of {phrases.count(share.of, 'word')} with "
        "another label that it did not turn before."
        for name, share in result.turned.items()
        if share.count
    ]
    if result.stop_reason == "budget":
        sentences.append("The time ran out, so a larger --budget may do better.")
    sentences.append("Tuning proves nothing: other faults may remain, and new ones may have come.")
    return " ".join(sentences), "neutral" if result.outcome == "repaired" else "bad"


def _gains(before: Sequence[PropertyVerdict], after: Sequence[PropertyVerdict]) -> str:
    mended = [(old, new) for old, new in zip(before, after, strict=True) if old.outcome == "fails"]
    if len(mended) > _MOST_NAMED:
        old, new = (max(pair[side].rate or 0 for pair in mended) for side in (0, 1))
        return (
            f"{len(mended):,} properties failed in up to {rate_text(old)} of their cases, and now "
            f"in up to {rate_text(new)} of fresh ones"
        )
    return "; ".join(
        f"“{new.name}” failed {_extent(old)}, and now in {new.failures:,} of "
        f"{phrases.count(new.cases, 'fresh case')}"
        for old, new in mended
    )


def _extent(verdict: PropertyVerdict) -> str:
    if not verdict.failures:
        return "on a word that a search found"
    return f"in {rate_text(verdict.rate)} of its cases"


def _remaining(before: Sequence[PropertyVerdict], after: Sequence[PropertyVerdict]) -> list[str]:
    """Those that the tuning broke come first."""
    open_ones = [(old, new) for old, new in zip(before, after, strict=True) if not new.passes]
    open_ones.sort(key=lambda pair: not pair[0].passes)
    sentences = []
    for old, new in open_ones[:_MOST_NAMED]:
        if new.outcome == "unknown":
            sentences.append(f"Nothing can be said of “{new.name}”. {new.notes[0]}")
            continue
        how = "passed before, and now fails" if old.passes else "still fails"
        where = "" if new.failures else " on a word that a search found"
        sentences.append(f"“{new.name}” {how}{where}: {fault_sentence(new.faults[0])}")
    if rest := open_ones[_MOST_NAMED:]:
        broken = sum(old.passes for old, _ in rest)
        also = f", of which {broken:,} passed before" if broken else ""
        sentences.append(f"Not passing either: {len(rest):,} more{also}.")
    return sentences


def _comparison(before: Sequence[PropertyVerdict], after: Sequence[PropertyVerdict]) -> Table:
    def rate(verdict: PropertyVerdict) -> Inline:
        bounds = " to ".join(map(rate_text, verdict.interval))
        detail = f" of {verdict.cases:,} ({bounds})" if verdict.cases else ""
        return [rate_text(verdict.rate), Span(detail, "faint")]

    rows: list[list[Inline]] = [
        [new.name, rate(old), rate(new), outcome_cell(new)]
        for old, new in zip(before, after, strict=True)
    ]
    return Table(["Property", "Failing before", "After, on fresh cases", "Outcome"], rows, 40)
