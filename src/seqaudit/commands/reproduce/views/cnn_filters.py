from typing import Any

from seqaudit.commands.filters.sections import sections_of
from seqaudit.instruments.filters.result_types import FilterFindings
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    return sections_of(FilterFindings.model_validate(result["details"]))
