from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.faults_view import case_blocks, first_case, search_summary
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.commands.prove.result import ProveResult
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Text, Tone


def document(result: ProveResult, figures: SearchFigures | None) -> Document:
    separator = phrases.separator_of(result.network.alphabet)
    searched = [] if result.outcome == "proved" else [Text(search_summary(result.search))]
    sections = [
        proof.proof_section(result.proof),
        Section("Faults", case_blocks(result.faults, result.families, separator)),
        proof.attempt_section(result, separator),
        Section("Search", searched),
        proof.spec_section(figures, result.automaton is not None),
    ]
    conclusion, tone = _conclusion(result, separator)
    return Document(title_of(result), conclusion, tone, sections + provenance_sections(result))


def _conclusion(result: ProveResult, separator: str) -> tuple[Inline, Tone]:
    authority = proof.authority_of(result)
    opening = "Interrupted. " if result.stop_reason == "interrupted" else ""
    if result.outcome == "proved" and result.proof:
        return f"Proved: the model {proof.claim(result.proof, authority)}", "good"
    if result.outcome == "refuted":
        fault = first_case(result.faults, separator, authority)
        return [f"{opening}Refuted: the model is wrong. ", *fault], "bad"
    sentences = [
        f"{opening}Unknown: neither a proof nor a fault was found in "
        f"{phrases.seconds(result.run.seconds)}.",
        proof.attempt_summary(result),
    ]
    if result.regular:
        sentences.append("`repair` tunes the weights until a proof closes.")
    return " ".join(filter(None, sentences)), "neutral"
