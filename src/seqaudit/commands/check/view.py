from typing import Any

from seqaudit.automata.formats.json_table import from_dict
from seqaudit.commands.common.counter_machine_view import (
    sweep_caveat,
    sweep_section,
    sweep_sentence,
)
from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.commands.common.faults_view import (
    case_blocks,
    coverage,
    first_case,
    search_summary,
    tally,
)
from seqaudit.commands.common.positions_view import judged_sentences, with_tag_names
from seqaudit.commands.common.rule_view import automaton_blocks
from seqaudit.commands.common.state_map_view import state_map_section
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Text, Tone, spans_of


def document(result: dict[str, Any]) -> Document:
    result = result | {"faults": with_tag_names(result["faults"], result["model"])}
    separator = phrases.separator_of(result["model"]["alphabet"])
    faults = case_blocks(result["faults"], result["families"], separator)
    sweeps = result.get("sweeps", [])
    sections = [
        sweep_section(sweeps, separator),
        Section("Faults", faults),
        Section("Search", [Text(search_summary(result["search"]))]),
    ]
    if "spec_automaton" in result:
        automaton = from_dict(result["spec_automaton"])
        sections.append(Section("The specification", automaton_blocks(automaton), False))
        sections.append(state_map_section(result, automaton, "fault"))
    conclusion, tone = _conclusion(result, separator)
    conclusion = [*spans_of(conclusion), *sweep_sentence(sweeps, separator)]
    conclusion += sweep_caveat(sweeps, separator)
    conclusion += filter(None, [judged_sentences(result)])
    return Document(title_of(result), conclusion, tone, sections + provenance_sections(result))


def _conclusion(result: dict[str, Any], separator: str) -> tuple[Inline, Tone]:
    faults, search = result["faults"], result["search"]
    is_release = result["run"]["options"]["spec"].startswith("model:")
    authority = "the other model" if is_release else "the specification"
    opening = "Interrupted. " if result["stop_reason"] == "interrupted" else ""
    if faults:
        families = phrases.count(len(result["families"]), "family", "families")
        verdict = "The two models differ" if is_release else "The model is wrong"
        found = f"{opening}{verdict}: found {tally(faults)}, in {families}. "
        return [found, *first_case(faults, separator, authority)], "bad"
    if result["stop_reason"] == "exhausted" and not search["exhaustive_wrong"]:
        return (
            f"The model agrees with {authority} on all "
            f"{phrases.count(search['exhaustive_words'], 'word')} of the given domain, the longest "
            f"of up to {search['exhaustive_length']} symbols. Other words were not examined.",
            "good",
        )
    took = phrases.seconds(result["run"]["seconds"])
    return (
        f"{opening}No fault was found in {took}. {coverage(search)} Longer words were only "
        "searched, so this is not a proof.",
        "neutral",
    )
