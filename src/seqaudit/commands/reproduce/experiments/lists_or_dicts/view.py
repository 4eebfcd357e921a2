from seqaudit.commands.reproduce.experiments.lists_or_dicts.details import Details
from seqaudit.commands.reproduce.support.acceptors_view import (
    drawing_of,
    network_section,
    trial_sections,
)
from seqaudit.reporting.document import Section


def sections(details: Details) -> list[Section]:
    (trial,) = details.trials
    rule = Section("The rule of the default method", [drawing_of(trial.rule)], in_terminal=False)
    return [network_section(trial.network), rule, *trial_sections([trial])]
