"""Two finite automata: the shortest words on which they differ, or that there are none."""

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.check.result import CheckResult, Comparison
from seqaudit.core.errors import listing
from seqaudit.core.words import Label
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document, Inline, Section, Span, Table, Text, Tone

_METHOD = (
    "These were found exactly, by the product of the two automata. Words with a symbol that one of "
    "them lacks are shown only if no others differ. Of symbols that act alike, the first is used."
)


def exact_document(result: CheckResult, comparison: Comparison) -> Document:
    names, separator = result.model.class_names, phrases.separator_of(result.model.alphabet)

    def name(label: Label) -> str:
        return names[label] if names and isinstance(label, bool) else phrases.label(label)

    faults = sorted(result.faults, key=lambda fault: len(fault.word))
    rows: list[list[Inline]] = [
        [phrases.word(fault.word, separator), name(fault.model), name(fault.expected)]
        for fault in faults
    ]
    words = _words(result, comparison)
    conclusion: list[str | Span] = [f"The two automata are equal on every {words}."]
    sections = []
    if faults:
        conclusion = [
            "The two automata differ. On ",
            *phrases.quoted(faults[0].word, separator),
            f" the model says {name(faults[0].model)}, and the specification "
            f"{name(faults[0].expected)}.",
        ]
        table = Table(["Word", "The model", "The specification"], rows)
        sections.append(Section("The shortest differences", [table, Text(_METHOD)]))
        if comparison.equal_on_shared:
            conclusion.append(f" They are equal on every {words}.")
    conclusion.append(_alphabets(comparison))
    tone: Tone = "bad" if faults else "good"
    return Document(title_of(result), conclusion, tone, sections + provenance_sections(result))


def _words(result: CheckResult, comparison: Comparison) -> str:
    """Those for which the claim of equality holds."""
    options, shared = result.run.options, len(result.model.alphabet) - len(comparison.only_in_model)
    length = "any length"
    if options["max_length"] is not None:
        length = f"up to {phrases.count(options['max_length'], 'symbol')}"
    within = "" if options["within"] is None else " that --within accepts"
    return f"word of {length}{within}, over the {phrases.count(shared, 'symbol')} that both read"


def _alphabets(comparison: Comparison) -> str:
    said = ""
    if own := comparison.only_in_model:
        outcome = "so words with them were not compared"
        if comparison.spec_rejects_others:
            too = ", as the model does" if comparison.equal else ""
            outcome = f"and rejects every word with one of them{too}"
        said += f" The specification lacks {listing(own)}, {outcome}."
    if theirs := comparison.only_in_spec:
        said += f" The model lacks {listing(theirs)}, so words with them were not compared."
    return said
