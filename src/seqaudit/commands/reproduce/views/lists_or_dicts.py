from typing import Any

from seqaudit.commands.counters.trials_view import drawing_of, network_section, trial_sections
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    (trial,) = result["details"]["trials"]
    rule = Section("The rule of the default method", [drawing_of(trial["rule"])], in_terminal=False)
    return [network_section(trial["network"]), rule, *trial_sections([trial])]
