from typing import Any

from seqaudit.commands.counters.trials_view import drawing_of, fault_table, network_section
from seqaudit.reporting.document import Section, Span, Text


def sections(result: dict[str, Any]) -> list[Section]:
    details = result["details"]
    found = [network_section(details["network"])]
    if "rule" in details:
        found.append(Section("The best small rule", [drawing_of(details["rule"])], False))
    if "faults" in details:
        note = Text(["Names of the form ", Span(details["within"]), " that it does not flag."])
        found.append(Section("What fools it", [note, fault_table(details["faults"])]))
    return found
