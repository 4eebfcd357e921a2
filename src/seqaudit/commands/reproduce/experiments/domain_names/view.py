from seqaudit.commands.reproduce.experiments.domain_names.details import Details
from seqaudit.commands.reproduce.support.acceptors_view import (
    drawing_of,
    fault_table,
    network_section,
)
from seqaudit.reporting.document import Section, Span, Text


def sections(details: Details) -> list[Section]:
    found = [network_section(details.network)]
    if details.rule:
        found.append(Section("The best small rule", [drawing_of(details.rule)], False))
    if details.faults is not None:
        note = Text(["Names of the form ", Span(details.within), " that it does not flag."])
        found.append(Section("What fools it", [note, fault_table(details.faults)]))
    return found
