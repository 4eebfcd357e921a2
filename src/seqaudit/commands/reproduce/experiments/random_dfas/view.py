from seqaudit.commands.reproduce.experiments.random_dfas.details import Details
from seqaudit.commands.reproduce.support.acceptors_view import trial_sections
from seqaudit.reporting.document import Section


def sections(details: Details) -> list[Section]:
    return trial_sections(details.trials)
