from collections.abc import Sequence

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.common import proof_view as proof
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.commands.verify.result import Checked, Given, Limit, VerifyResult
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Bullets, Document, Section, Span, Text, Tone

_ORIGINS = {
    "option": "from this call",
    "properties": "from your properties file",
    "model": "from your model's card",
    "folder": "from the folder",
    "spec": "since the claim says nothing of them",
}


def document(result: VerifyResult, figures: SearchFigures | None) -> Document:
    sections = [
        Section("Limits", [] if result.properties else _limits(result.limits)),
        proof.proof_section(result.proof),
        *map(_property_section, result.properties or ()),
        Section("Taken from the folder", _untied(result.given, result.properties is not None)),
        proof.spec_section(figures),
        *provenance_sections(result),
    ]
    tone: Tone = "bad" if result.failed else "good"
    return Document(title_of(result), _conclusion(result), tone, sections)


def _conclusion(result: VerifyResult) -> str:
    proved = [each.proof for each in result.properties or () if each.proof]
    if result.failed:
        return f"Invalid: {'not all' if proved else 'nothing'} is proved. {result.reason}"
    if result.proof:
        sentences = [f"The proof holds: the model {proof.claim(result.proof, 'the specification')}"]
    else:
        sentences = proof.properties_proved(proved, "The proof holds for")
    if taken := dict.fromkeys(each.kind for each in result.limits if each.origin == "folder"):
        sentences.append(
            f"Its limit of {' and '.join(taken)} came from the folder, not from you, which "
            "--strict would refuse."
        )
    if others := sum(each.outcome == "not provable" for each in result.properties or ()):
        count = phrases.count(others, "property", "properties")
        sentences.append(f"That leaves {count} of a kind that only `check` can test.")
    return " ".join(sentences)


def _limits(limits: Sequence[Limit]) -> list[Block]:
    return [
        Text([f"{limit.kind.capitalize()}, {_ORIGINS[limit.origin]}: ", Span(limit.value)])
        for limit in limits
    ]


def _property_section(checked: Checked) -> Section:
    title = f"“{checked.name}”"
    if checked.proof is None:
        text = f"Invalid. {checked.reason}" if checked.reason else "Its kind cannot be proved."
        return Section(title, [Text(text), *_limits(checked.limits)])
    return Section(title, [*_limits(checked.limits), *proof.property_blocks(checked.proof)])


def _untied(given: Given | None, has_properties: bool) -> list[Block]:
    untied = []
    if given and not given.model:
        untied.append("The weights are the folder's own. --model checks those that you deploy.")
    if given and not given.card:
        untied.append(
            "Your weights were read as the folder's card says: its symbols, padding and cutting. "
            "--card or --vocab gives your own."
        )
    if given and not given.spec and has_properties:
        untied.append("The properties are the folder's own. --properties checks yours.")
    elif given and not given.spec:
        untied.append("The specification is the folder's own. --spec checks yours.")
    return [Bullets(untied)] if untied else []
