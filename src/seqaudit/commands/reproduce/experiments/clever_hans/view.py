from seqaudit.commands.cues.tables import baseline_blocks, cue_blocks
from seqaudit.commands.reproduce.experiments.clever_hans.details import Details
from seqaudit.reporting.document import Section, Text


def sections(details: Details) -> list[Section]:
    found = []
    for name, audit in (("original", details.original), ("adversarial", details.adversarial)):
        if audit:
            tried = f"{audit.search.tried:,} words and bigrams of the training split"
            cues = cue_blocks(audit.cues, audit.data) or [Text(f"No cue among the {tried}.")]
            found.append(Section(f"The {name} set", cues + baseline_blocks(audit.baselines)))
    if shuffles := details.shuffles:
        control = (
            f"The search reported something in {shuffles.alarms:,} of {shuffles.runs:,} "
            "shuffles of the original labels. It is meant to in at most 5%."
        )
        found.append(Section("With shuffled labels", [Text(control)]))
    return found
