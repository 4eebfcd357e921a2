from typing import Any

from seqaudit.commands.common.data_facts import DataLayout
from seqaudit.commands.cues.tables import baseline_blocks, cue_blocks
from seqaudit.instruments.cues.result_types import CueAudit
from seqaudit.reporting.document import Section, Text


def sections(result: dict[str, Any]) -> list[Section]:
    details, found = result["details"], []
    for name in ("original", "adversarial"):
        if study := details.get(name):
            audit, data = CueAudit.model_validate(study), DataLayout.model_validate(study["data"])
            tried = f"{audit.search.tried:,} words and bigrams of the training split"
            cues = cue_blocks(audit.cues, data) or [Text(f"No cue among the {tried}.")]
            found.append(Section(f"The {name} set", cues + baseline_blocks(audit.baselines)))
    if shuffles := details.get("shuffles"):
        control = (
            f"The search reported something in {shuffles['alarms']:,} of {shuffles['runs']:,} "
            "shuffles of the original labels. It is meant to in at most 5%."
        )
        found.append(Section("With shuffled labels", [Text(control)]))
    return found
