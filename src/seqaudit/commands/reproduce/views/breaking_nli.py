from typing import Any

from seqaudit.commands.stress.tables import score_blocks
from seqaudit.instruments.stress.result_types import Scores
from seqaudit.reporting.document import Section, Table, Text


def sections(result: dict[str, Any]) -> list[Section]:
    details, shared = result["details"], result["details"]["rule"]["shared"]
    rows = [[kind, f"{each['pairs']:,}", f"{each['agreed']:,}"] for kind, each in shared.items()]
    pairs, agreed = (sum(each[name] for each in shared.values()) for name in ("pairs", "agreed"))
    note = Text(
        f"From these premises `stress` can make {details['rule']['made']:,} pairs. The data set "
        f"holds {pairs:,} of them, and its annotators gave {agreed:,} the rule's label. Its "
        "authors filtered their sentences, so the rule may be right less often on the rest."
    )
    scores = score_blocks(Scores.model_validate(details["scores"])) if "scores" in details else []
    return [
        Section("The model", scores),
        Section("The labels of a rule", [note, Table(["Kind", "Pairs", "Same label"], rows, 20)]),
    ]
