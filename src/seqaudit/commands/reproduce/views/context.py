from seqaudit.commands.context.curves import Fields, context_sections
from seqaudit.reporting.document import Section


def sections(result: Fields) -> list[Section]:
    return context_sections(result["details"], "word")
