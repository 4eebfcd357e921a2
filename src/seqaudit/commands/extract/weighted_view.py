"""The report of `extract --method weighted`."""

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common.weighted_view import weighted_sections
from seqaudit.commands.extract.probabilistic_view import (
    departures_section,
    scores_section,
    scores_sentence,
)
from seqaudit.commands.extract.result import SurrogateResult, WeightedLanguageResult
from seqaudit.instruments.surrogates.weighted.result_types import WeightedFit
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Span, Table, Text

_ENDINGS = {
    "budget": " Learning was short of time, so a larger --budget may do better.",
    "interrupted": " Learning was interrupted.",
}


def weighted_document(result: SurrogateResult, fit: WeightedFit) -> Document:
    fidelity, states = fit.fidelity, phrases.count(fit.states, "state")
    conclusion = f"A weighted automaton of {states} was fitted, but no word was left to measure it."
    if fidelity.words:
        conclusion = (
            f"A weighted automaton of {states} agrees with the model on "
            f"{phrases.percent(fidelity.overall)} of {fidelity.words:,} "
            f"{' and '.join(fidelity.origins)}."
        )
    rows: list[list[Inline]] = [
        [Span(case.text), case.model, case.expected, f"{case.margin:.2f}"]
        for case in fit.exceptions
    ]
    table = Table(["Word", "The model", "The automaton", "Margin"], rows, 5)
    sections = [
        *weighted_sections(fit),
        Section("Exceptions", [table] if rows else [Text("None.")]),
    ]
    conclusion += _ENDINGS.get(fit.stop_reason, "")
    return Document(title_of(result), conclusion, "neutral", sections + provenance_sections(result))


def weighted_language_document(result: WeightedLanguageResult) -> Document:
    fit = result.weighted
    states = phrases.count(fit.states, "state")
    lead = f"The language model follows a weighted automaton of {states}."
    if not result.fits:
        lead = f"A weighted automaton of {states} follows this language model only roughly."
    conclusion = f"{lead} {scores_sentence(result)}{_ENDINGS.get(fit.stop_reason, '')}"
    sections = [
        *weighted_sections(fit),
        scores_section(result),
        departures_section(result, fit.glue),
        *provenance_sections(result),
    ]
    return Document(title_of(result), conclusion, "neutral", sections)
