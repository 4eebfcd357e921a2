from typing import Any

from seqaudit.commands.counters.trials_view import trial_sections
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    return trial_sections(result["details"]["trials"])
