from typing import Any

from seqaudit.commands.context.curves import context_sections
from seqaudit.instruments.context.result_types import ContextUse
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    return context_sections(ContextUse.model_validate(result["details"]), "word")
