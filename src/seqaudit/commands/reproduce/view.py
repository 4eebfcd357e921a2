from importlib import import_module
from typing import Any

from seqaudit.commands.common.dict_provenance import provenance_sections
from seqaudit.reporting.document import Bullets, Document, Section, Table, Text


def document(result: dict[str, Any]) -> Document:
    view = import_module(
        f"seqaudit.commands.reproduce.views.{result['experiment'].replace('-', '_')}"
    )
    conclusion = result["conclusion"]
    if result["stop_reason"] == "interrupted":
        conclusion = f"Interrupted before the experiment ended. {conclusion}".strip()
    rows = [[row["what"], row["published"], row["ours"]] for row in result["comparisons"]]
    table = [Table(["", "Published", f"Ours ({result['scale']} scale)"], rows, 30)] * bool(rows)
    notes = [*result["differences"], *(f"Data: {credit}" for credit in result["credits"])]
    sections = [
        Section(result["question"], [*table, Text(f"Published in: {result['source']}")]),
        *(view.sections(result) if result["details"] else []),
        Section("How this run differs from the source", [Bullets(notes)] if notes else []),
        *provenance_sections(result),
    ]
    return Document(f"seqaudit reproduce: {result['experiment']}", conclusion, "neutral", sections)
