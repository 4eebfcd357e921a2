from seqaudit.commands.filters.sections import sections_of
from seqaudit.commands.reproduce.experiments.cnn_filters.details import Details
from seqaudit.reporting.document import Section


def sections(details: Details) -> list[Section]:
    return sections_of(details)
