from seqaudit.commands.reproduce.experiments.breaking_nli.details import Details
from seqaudit.commands.stress.tables import score_blocks
from seqaudit.reporting.document import Section, Table, Text


def sections(details: Details) -> list[Section]:
    shared = details.rule.shared
    rows = [[kind, f"{each.pairs:,}", f"{each.agreed:,}"] for kind, each in shared.items()]
    pairs = sum(each.pairs for each in shared.values())
    agreed = sum(each.agreed for each in shared.values())
    note = Text(
        f"From these premises `stress` can make {details.rule.made:,} pairs. The data set "
        f"holds {pairs:,} of them, and its annotators gave {agreed:,} the rule's label. Its "
        "authors filtered their sentences, so the rule may be right less often on the rest."
    )
    return [
        Section("The model", score_blocks(details.scores) if details.scores else []),
        Section("The labels of a rule", [note, Table(["Kind", "Pairs", "Same label"], rows, 20)]),
    ]
