from typing import Any

from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.dict_provenance import provenance_sections, title_of
from seqaudit.reporting.document import Bullets, Document, Section


def document(result: dict[str, Any]) -> Document:
    given = result.get("given", {})
    advice = {
        "model": "The weights are the folder's own. --model checks those that you deploy.",
        "spec": "The specification is the folder's own. --spec checks yours.",
    }
    untied = [text for name, text in advice.items() if not given.get(name, True)]
    sections = [
        proof.proof_section(result["proof"]),
        Section("Taken from the folder", [Bullets(untied)] if untied else []),
        proof.spec_section(result),
        *provenance_sections(result),
    ]
    if result["outcome"] == "proved":
        holds = f"The proof holds: the model {proof.claim(result['proof'], 'the specification')}"
        return Document(title_of(result), holds, "good", sections)
    return Document(
        title_of(result), f"Invalid: nothing is proved. {result['reason']}", "bad", sections
    )
