from dataclasses import replace
from typing import Any

from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.commands.common.faults_view import case_blocks, search_summary
from seqaudit.commands.extract import view as extract
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Listing, Section, Span, Text

_OWN_TURN = """\
seqaudit extract model.pt --vocab vocab.txt --examples test.tsv
seqaudit check model.pt --vocab vocab.txt --spec 'regex:PATTERN'"""


def document(result: dict[str, Any]) -> Document:
    if "check" not in result:
        return extract.document(result)
    checked = result["check"]
    faults = Section(
        "Where it is wrong",
        [
            Text(["It was trained to accept ", Span(checked["spec"]), " and nothing else."]),
            *case_blocks(result["faults"], checked["families"], ""),
            Text(search_summary(checked["search"])),
        ],
    )
    extracted = extract.extraction_sections(result)
    rule, *rest = (replace(s, in_terminal=s.title != "Exceptions") for s in extracted)
    closing = [replace(section, in_terminal=False) for section in provenance_sections(result)]
    own_turn = Section("Now with your own model", [Listing(_OWN_TURN)])
    sections = [rule, faults, *rest[:-1], replace(rest[-1], in_terminal=False), own_turn, *closing]
    return Document(title_of(result), _conclusion(result), "bad", sections)


def _conclusion(result: dict[str, Any]) -> list[str | Span]:
    examples, states = result["examples"], len(result["automaton"]["transitions"])
    parts: list[str | Span] = [
        f"This network gets {examples['model_correct']:,} of its {examples['labelled']:,} test "
        f"words right. It follows a rule of {phrases.count(states, 'state')}, with "
        f"{phrases.percent(result['fidelity']['balanced'])} balanced fidelity on fresh words. "
    ]
    accepted = [case for case in result["faults"] if case["model"]]
    if not accepted:
        return [*parts, "No non-address that it accepts was found in the time."]
    parts.append("Yet it accepts these non-addresses: ")
    for case in sorted(accepted, key=lambda case: -case["margin"])[:3]:
        parts += [*phrases.quoted(case["word"], ""), ", "]
    return [*parts[:-1], "."]
