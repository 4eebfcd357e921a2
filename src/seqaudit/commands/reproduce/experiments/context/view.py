from seqaudit.commands.context.curves import context_sections
from seqaudit.commands.reproduce.experiments.context.details import Details
from seqaudit.reporting.document import Section


def sections(details: Details) -> list[Section]:
    return context_sections(details, "word")
