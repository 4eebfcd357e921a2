from collections.abc import Sequence

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.faults_view import case_blocks, first_case, search_summary
from seqaudit.commands.common.graft_view import graft_section, graft_sentences
from seqaudit.commands.common.kept_view import cost_sentences, kept_section, refusal
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.commands.repair.result import RepairResult
from seqaudit.instruments.extraction.faults.report import Fault
from seqaudit.instruments.keeping.outcome import Kept
from seqaudit.instruments.proof.outcome import Errors
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Block,
    Document,
    Folded,
    Inline,
    Section,
    Span,
    Table,
    Text,
    Tone,
    spans_of,
)

_GROUPS = {"examples": "The examples", "typical": "Drawn words", "long": "Longer drawn words"}
_REPLACED = (
    "Replaced: tuning found no proof, so the specification's automaton was compiled into the "
    "network's own shape, and nothing of the old weights is left."
)


def document(result: RepairResult, figures: SearchFigures | None) -> Document:
    separator = phrases.separator_of(result.network.alphabet)
    before = case_blocks(result.faults_before, result.families_before, separator)
    after = case_blocks(result.faults, result.families, separator)
    if result.outcome != "proved":
        after.append(Text(search_summary(result.search)))
    sections = [
        Section("Before and after", _comparison(result, separator)),
        kept_section(_cost(result), separator),
        proof.proof_section(result.proof),
        graft_section(result.graft),
        Section("How far the weights moved", _movement(result)),
        Section("The new file", [Text(result.written.sentence)] if result.written else []),
        Section("Faults after" if result.faults else "Search", after),
        proof.attempt_section(result, separator),
        Section("Faults before", [] if result.method == "unchanged" else before, in_terminal=False),
        proof.spec_section(figures, result.automaton is not None),
    ]
    conclusion, tone = _conclusion(result, separator)
    return Document(title_of(result), conclusion, tone, sections + provenance_sections(result))


def _cost(result: RepairResult) -> Kept | None:
    """None if there is none to tell of, since no weights were changed or refused."""
    is_idle = result.method == "unchanged" and result.kept and result.kept.is_acceptable
    return None if is_idle else result.kept


def _conclusion(result: RepairResult, separator: str) -> tuple[Inline, Tone]:
    if (kept := _cost(result)) is None:
        return _outcome(result, separator)
    if not kept.is_acceptable:
        opening = ["Interrupted."] if result.stop_reason == "interrupted" else []
        return " ".join([*opening, *refusal(kept)]), "bad"
    outcome, tone = _outcome(result, separator)
    sentences = cost_sentences(kept) + ([] if result.proof else ["Tuning proves nothing."])
    return [*spans_of(outcome), " ", " ".join(sentences)], tone


def _outcome(result: RepairResult, separator: str) -> tuple[Inline, Tone]:
    authority, unchanged = proof.authority_of(result), result.method == "unchanged"
    if result.outcome == "proved" and result.proof:
        opening = "Proved with no change: the" if unchanged else "Repaired and proved: the new"
        if result.method == "compiled":
            opening = f"{_REPLACED} Proved: the new"
        elif result.graft:
            opening = "Grafted and proved: the new"
        claim = f"{opening} model {proof.claim(result.proof, authority)}"
        return " ".join([claim, *(graft_sentences(result.graft) if result.graft else [])]), "good"
    opening = "Interrupted. " if result.stop_reason == "interrupted" else ""
    if unchanged:
        opening += "Not repaired: no better weights were found, so the saved ones are those given. "
    else:
        opening += f"Improved, but not proved: {_gain(result)}. "
    if result.not_compiled:
        opening += f"Nor could the automaton be compiled into its shape: {result.not_compiled}. "
    reason = proof.attempt_summary(result)
    if result.faults:
        fault = first_case(result.faults, separator, authority)
        return [f"{opening}The model is still wrong. ", *fault, f" {reason}".rstrip()], "bad"
    return f"{opening}A search finds no fault in it. {reason}".rstrip(), "neutral"


def _gain(result: RepairResult) -> str:
    groups = result.agreement
    before = sum(group.before.wrong for group in groups)
    after = sum(group.after.wrong for group in groups)
    if after < before:
        total = sum(group.words for group in groups)
        return f"of {total:,} test words, the wrong ones went from {before:,} to {after:,}"
    if not result.faults_before:
        return "drawn words that were wrong are now right"
    shortest = min(len(case.word) for case in result.faults_before)
    if any(len(case.word) <= shortest for case in result.faults):
        return "fewer drawn words are wrong"
    return f"no fault of {phrases.count(shortest, 'symbol')} or fewer is found any more"


def _comparison(result: RepairResult, separator: str) -> list[Block]:
    def shortest(cases: Sequence[Fault], otherwise: str) -> Inline:
        words = [case.word for case in cases]
        return phrases.word(min(words, key=len), separator) if words else otherwise

    def score(errors: Errors, words: int) -> Inline:
        right = 1 - errors.wrong / words
        bounds = phrases.interval(errors.interval)
        return [phrases.percent(right), Span(f" ({bounds})", "faint")]

    none = "there is none" if result.outcome == "proved" else "none found"
    faults = shortest(result.faults_before, "none found"), shortest(result.faults, none)
    rows: list[list[Inline]] = [["Shortest fault", *faults, ""]]
    for group in result.agreement:
        sizes = f" ({group.words:,}, length {group.lengths[0]} to {group.lengths[1]})"
        name: Inline = [_GROUPS[group.group], Span(sizes, "faint")]
        baseline = phrases.percent(group.majority)
        before, after = score(group.before, group.words), score(group.after, group.words)
        rows.append([name, before, after, baseline])
    return [Table(["Right on", "Before", "After", "Commonest answer"], rows)]


def _movement(result: RepairResult) -> list[Block]:
    moved = result.movement
    if result.method == "unchanged" or moved.relative is None:
        return []
    rows: list[list[Inline]] = [
        [Span(row.name), f"{row.norm:.3g}", f"{row.distance:.3g}", f"{row.largest:.3g}"]
        for row in moved.tensors
    ]
    steps = phrases.count(result.steps, "step")
    how = (
        f"The weight matrices moved by {moved.relative:.0%} of their own norm, in {steps} of "
        "tuning."
    )
    if result.method == "compiled":
        how = f"All weights were written anew, after {steps} of tuning had given no proof."
    summary = (
        f"{how} Keys and shapes are the same. Logits and hidden vectors are not, so test whatever "
        "else relies on them."
    )
    table = Table(["Tensor", "Norm before", "Distance moved", "Largest change"], rows)
    return [Text(summary), Folded("Each tensor", [table])]
