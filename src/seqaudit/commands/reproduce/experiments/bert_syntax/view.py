from collections.abc import Sequence

from seqaudit.commands.pairs.tables import breakdown_blocks
from seqaudit.commands.reproduce.experiments.bert_syntax.details import Details
from seqaudit.instruments.syntax.result_types import Group
from seqaudit.reporting.document import Section


def sections(details: Details) -> list[Section]:
    tables: dict[tuple[str, str], dict[str, Sequence[Group]]] = {}
    for run in details.runs:
        for by, rows in run.breakdowns.items():
            tables.setdefault((run.set, by), {})[run.model] = rows
    return [
        Section(f"{name}, by {by}", breakdown_blocks(by.capitalize(), by_model), name == "Linzen")
        for (name, by), by_model in tables.items()
    ]
