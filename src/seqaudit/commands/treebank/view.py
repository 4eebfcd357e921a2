from difflib import SequenceMatcher
from typing import Any

from seqaudit.commands.common.dict_provenance import provenance_sections
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Bullets,
    Document,
    Folded,
    Inline,
    Section,
    Span,
    Table,
    Text,
)

Fields = dict[str, Any]

_HEADINGS = {
    "condition": "Condition",
    "attractors": "Attractors",
    "last_intervening": "Last noun between",
    "relative_clause": "Relative clause",
    "subject_number": "Number of the subject",
}


def document(result: Fields) -> Document:
    conclusion, sections = _variant(result) if result["made"] == "variant" else _pairs(result)
    title = f"seqaudit treebank: {result['made']}"
    return Document(title, conclusion, "neutral", [*sections, *provenance_sections(result)])


def _variant(result: Fields) -> tuple[Inline, list[Section]]:
    conclusion = (
        "Rewrote {} with {order} word order, {agreement} agreement and {case} case: ".format(
            phrases.count(result["sentences"], "sentence"), **result["variant"]
        ).replace("none ", "no ")
        + f"{result['changed']:,} changed. The variant is in {', '.join(result['files'])}."
    )
    rows = [[row["original"], row["variant"]] for row in result["examples"]]
    table = [Table(["Original", "Variant"], rows, 5)] * bool(rows)
    return conclusion, [Section("Changed sentences, drawn at random", table)]


def _pairs(result: Fields) -> tuple[Inline, list[Section]]:
    pairs, counts = result["pairs"], result["counts"]
    attracted = sum(n for value, n in counts["attractors"].items() if value != "0")
    if result["made"] == "suite":
        origin = phrases.count(result["templates"], "template")
    else:
        origin = phrases.count(result["sentences"], "sentence")
    if result["made"] == "nonce":
        origin += f" ({result['originals']:,} original, {pairs - result['originals']:,} nonce)"
    conclusion: Inline = [
        f"Made {phrases.count(pairs, 'minimal pair')} from {origin}, {attracted:,} with an "
        "attractor. Score them with ",
        Span("seqaudit pairs MODEL --data pairs.tsv"),
        ", a file that lies beside the report.",
    ]
    tables = [
        Table([_HEADINGS[column], "Pairs"], [[value, f"{n:,}"] for value, n in values.items()], 20)
        for column, values in counts.items()
        if values
    ]
    examples = [
        [_contrast(row["good"], row["bad"]), row["condition"], str(row.get("attractors", ""))]
        for row in result["examples"]
    ]
    checks: list[Any] = [Table(["Good / bad", "Condition", "Attractors"], examples, 5)]
    if "forms" in result:
        forms: list[list[Inline]] = [
            [Span(good), Span(bad), f"{n:,}"] for good, bad, n in result["forms"]
        ]
        checks += [
            Text("The pairs are only as right as the treebank's annotation: read some."),
            Folded("Every pair of forms", [Table(["Good", "Bad", "Pairs"], forms)]),
        ]
    skipped = [[why.capitalize(), f"{n:,}"] for why, n in result.get("skipped", {}).items()]
    return conclusion, [
        Section("Pairs drawn at random", checks),
        Section("What the pairs cover", tables[:2]),
        Section("Further breakdowns", tables[2:], in_terminal=False),
        Section("Left out", [Table(["Because", "Candidates"], skipped)] * bool(skipped)),
        Section("Notes", [Bullets(result["notes"])] if result.get("notes") else []),
    ]


def _contrast(good: str, bad: str) -> Inline:
    left, right = good.split(" "), bad.split(" ")
    line: list[str | Span] = []
    for kind, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        kept = " ".join(left[a:b])
        changed = [Span(kept, "mark"), Span(f" / {' '.join(right[c:d])}", "faint")]
        line += [*([kept] if kind == "equal" else changed), " "]
    return line[:-1]
