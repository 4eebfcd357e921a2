from collections.abc import Sequence

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.faults_view import case_blocks, first_case, search_summary
from seqaudit.commands.common.properties_view import properties_conclusion, properties_sections
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.commands.prove.result import ProvedProperties, ProveResult
from seqaudit.core.words import Word
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Span, Text, Tone


def document(
    result: ProveResult | ProvedProperties, figures: SearchFigures | None = None
) -> Document:
    if isinstance(result, ProvedProperties):
        return _properties_document(result)
    separator = phrases.separator_of(result.network.alphabet)
    is_searched = result.outcome != "proved" and result.search.work > 0
    searched = [Text(search_summary(result.search))] if is_searched else []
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
        alike = _read_alike(result.read_alike, separator) if result.read_alike else []
        return [f"{opening}Refuted: the model is wrong. ", *fault, *alike], "bad"
    sentences = [
        f"{opening}Unknown: neither a proof nor a fault was found in "
        f"{phrases.seconds(result.run.seconds)}.",
        proof.attempt_summary(result),
    ]
    if result.regular and not (result.code and result.code.differs_at is not None):
        sentences.append("`repair` tunes the weights until a proof closes.")
    return " ".join(filter(None, sentences)), "neutral"


def _read_alike(words: Sequence[Word], separator: str) -> list[str | Span]:
    one, other = (phrases.quoted(word, separator) for word in words[:2])
    ending = (
        " as the same tokens, so no weights can be right on both. See --max-length and --within."
    )
    return [" The network is fed ", *one, " and ", *other, ending]


def _properties_document(result: ProvedProperties) -> Document:
    proved = proof.properties_proved(list(result.proofs.values()), "Proved:")
    sentences = proved if result.proofs else ["Nothing is proved."]
    tone: Tone = "good"
    if any(each.outcome == "fails" for each in result.properties):
        said, tone = properties_conclusion(result.properties)
        sentences.insert(0, said)
    elif rest := [each for each in result.properties if each.outcome != "proved"]:
        said, tone = properties_conclusion(rest)
        sentences.append(f"Of the others: {said}" if result.proofs else said)
    proofs = [
        Section(f"The proof of “{name}”", proof.property_blocks(facts))
        for name, facts in result.proofs.items()
    ]
    sections = properties_sections(result.properties) + proofs + provenance_sections(result)
    return Document(title_of(result), " ".join(sentences), tone, sections)
