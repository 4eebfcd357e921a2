from dataclasses import replace
from typing import Any

from seqaudit.automata.formats.json_table import from_dict
from seqaudit.commands.common.counter_machine_view import (
    counter_rule_section,
    size_phrase,
    sweep_caveat,
    sweep_section,
)
from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.commands.common.faults_view import case_blocks, first_case, search_summary, tally
from seqaudit.commands.common.positions_view import judged_sentences, with_tag_names
from seqaudit.commands.common.rule_view import (
    fidelity_section,
    hypotheses_section,
    rule_section,
    size_section,
)
from seqaudit.commands.common.state_map_view import state_map_section
from seqaudit.commands.extract.probabilistic_view import probabilistic_document
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Section, Span, Text, Tone

_SMALL = 100  # states
_FEW_WORDS = 100
_ENDINGS = {
    "budget": " Learning ran out of time, so a larger --budget may do better.",
    "limit": " Learning stopped at its limit of size.",
}


def document(result: dict[str, Any]) -> Document:
    if result["automaton"]["kind"] == "probabilistic":
        return probabilistic_document(result)
    result = result | {"exceptions": with_tag_names(result["exceptions"], result["model"])}
    conclusion, tone = _conclusion(result)
    separator = phrases.separator_of(result["model"]["alphabet"])
    conclusion += sweep_caveat(result.get("sweeps", []), separator)
    conclusion += filter(None, [judged_sentences(result)])
    sections = extraction_sections(result) + provenance_sections(result)
    return Document(title_of(result), conclusion, tone, sections)


def extraction_sections(result: dict[str, Any]) -> list[Section]:
    separator = phrases.separator_of(result["automaton"]["alphabet"])
    cases = case_blocks(result["exceptions"], result["families"], separator)
    exceptions = Section("Exceptions", [*cases, Text(search_summary(result["search"]))])
    fidelity, by_size = fidelity_section(result), size_section(result)
    if result["automaton"]["kind"] == "counter":
        failures = sweep_section(result["sweeps"], separator)
        return [counter_rule_section(result), failures, exceptions, fidelity]
    automaton = from_dict(result["automaton"])
    title = f"{_noun(result).capitalize()} ({phrases.count(automaton.size, 'state')})"
    rule = rule_section(title, automaton, result["regex"])
    if result["fits"]:
        first = [rule, exceptions, fidelity, by_size]
    else:
        first = [by_size, fidelity, *(replace(s, in_terminal=False) for s in (rule, exceptions))]
    last = [
        state_map_section(result, automaton, "exception"),
        hypotheses_section(result, separator),
    ]
    return first + last


def _noun(result: dict[str, Any]) -> str:
    is_rule = result["run"]["options"]["method"] == "rule" and result["fits"]
    return "the rule" if is_rule else "the automaton"


def _conclusion(result: dict[str, Any]) -> tuple[list[str | Span], Tone]:
    fidelity, cases, stop = result["fidelity"], result["exceptions"], result["stop_reason"]
    size = len(result["automaton"]["transitions"])
    states, noun = size_phrase(result["automaton"]), _noun(result)
    separator = phrases.separator_of(result["model"]["alphabet"])
    opening = "Interrupted. " if stop == "interrupted" else ""
    where = "on"
    if "positions" in fidelity:
        where = f"at the {phrases.count(fidelity['positions'], 'position')} of"
    agreement = (
        f"{phrases.percent(fidelity['balanced'])} balanced fidelity {where} "
        f"{phrases.count(fidelity['words'], 'fresh word')}"
    )
    if whole := fidelity.get("whole_domain"):
        agreement = (
            f"agreement on {whole['agreeing']:,} of all {whole['words']:,} words of the domain"
        )
    elif fidelity["words"] < _FEW_WORDS:
        agreement += f" (95% interval: {phrases.interval(fidelity['interval'])})"
    unmeasured = [row["label"] for row in fidelity["by_label"] if not row["words"]]
    if stop == "exhausted":
        lead = f"An automaton of {states} agrees with the model on every word of the given domain."
        return [lead, " Other words were not examined."], "good"
    if not fidelity["words"] and not whole:
        lead = (
            f"Found an automaton of {states}. No fresh word was left, or no time, to measure it on."
        )
    elif not result["fits"]:
        verdict = "No small rule fits this model"
        if (most := result["run"]["options"].get("max_states", _SMALL)) < _SMALL:
            verdict = f"No rule of up to {phrases.count(most, 'state')} fits this model"
        if result["run"]["options"]["method"] != "rule" or stop in ("budget", "interrupted"):
            verdict = "No automaton found so far fits this model"
        chance = phrases.percent(fidelity["baseline"])
        best = f"the best has {states} and {agreement}" + (
            "." if whole else f", where chance is {chance}."
        )
        advice = _ENDINGS.get(stop, "")
        if not result["examples"]["given"] and not whole:
            advice += " With --examples it would be learned and measured on realistic words."
        return [f"{opening}{verdict}: {best}{advice}"], "neutral"
    elif size == 1 and not whole and len(unmeasured) == len(fidelity["by_label"]) - 1:
        lead = (
            f"The model gave one answer to all {phrases.count(fidelity['words'], 'fresh word')}, "
            "so no rule could be seen. Give --examples with words that get another answer."
        )
    else:
        article = "a rule" if noun == "the rule" else "an automaton"
        lead = f"The model follows {article} of {states}, with {agreement}"
        if unmeasured and not whole:
            lead += f" (none of them labelled {' or '.join(map(phrases.label, unmeasured[:3]))})"
        lead += "." + (_ENDINGS.get(stop, "") if noun != "the rule" or stop == "budget" else "")
    if cases:
        found = f" It departs from it: found {tally(cases)}. "
        return [opening + lead + found, *first_case(cases, separator, noun)], "bad"
    if result["search"]["stop_reason"] == "exhausted":
        return [
            f"{opening}{lead} It has no exception in the given domain, which was tried in full."
        ], "good"
    return [
        f"{opening}{lead} No exception was found, which does not prove that there is none."
    ], "neutral"
