from typing import Any

from seqaudit.commands.pairs.tables import breakdown_blocks
from seqaudit.instruments.syntax.result_types import Group
from seqaudit.reporting.document import Section


def sections(result: dict[str, Any]) -> list[Section]:
    tables: dict[tuple[str, str], dict[str, list[Group]]] = {}
    for run in result["details"]["runs"]:
        for by, rows in run["breakdowns"].items():
            tables.setdefault((run["set"], by), {})[run["model"]] = [Group(**x) for x in rows]
    return [
        Section(f"{name}, by {by}", breakdown_blocks(by.capitalize(), by_model), name == "Linzen")
        for (name, by), by_model in tables.items()
    ]
