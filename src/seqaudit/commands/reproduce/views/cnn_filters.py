from typing import Any

from seqaudit.commands.filters.sections import sections_of
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    return sections_of(result["details"])
