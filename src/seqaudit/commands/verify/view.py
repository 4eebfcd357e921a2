from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.commands.verify.result import VerifyResult
from seqaudit.reporting.document import Bullets, Document, Section


def document(result: VerifyResult, figures: SearchFigures | None) -> Document:
    untied = []
    if result.given and not result.given.model:
        untied.append("The weights are the folder's own. --model checks those that you deploy.")
    if result.given and not result.given.spec:
        untied.append("The specification is the folder's own. --spec checks yours.")
    sections = [
        proof.proof_section(result.proof),
        Section("Taken from the folder", [Bullets(untied)] if untied else []),
        proof.spec_section(figures),
        *provenance_sections(result),
    ]
    if result.proof:
        holds = f"The proof holds: the model {proof.claim(result.proof, 'the specification')}"
        return Document(title_of(result), holds, "good", sections)
    return Document(
        title_of(result), f"Invalid: nothing is proved. {result.reason}", "bad", sections
    )
