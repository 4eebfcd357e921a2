from seqaudit.commands.pairs.tables import Fields, breakdown_blocks
from seqaudit.reporting.document import Section


def sections(result: Fields) -> list[Section]:
    tables: dict[tuple[str, str], dict[str, list[Fields]]] = {}
    for run in result["details"]["runs"]:
        for by, rows in run["breakdowns"].items():
            tables.setdefault((run["set"], by), {})[run["model"]] = rows
    return [
        Section(f"{name}, by {by}", breakdown_blocks(by.capitalize(), by_model), name == "Linzen")
        for (name, by), by_model in tables.items()
    ]
