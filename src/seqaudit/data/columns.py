"""The column names and the spellings of labels that mean the same to every command."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

TEXT_COLUMNS = (
    *("text", "sentence", "word", "sequence", "string", "input"),
    *("review", "tweet", "comment"),
)
LABEL_COLUMNS = (
    *("gold_label", "gold label", "label", "gold", "labels"),
    *("sentiment", "class", "target", "category"),
)
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")

_MISSING = ("nan", "n/a", "#n/a", "<na>", "null")
_TITLE_LINES = 5


def first_of(names: Sequence[str], columns: Collection[str]) -> str | None:
    return next((name for name in names if name in columns), None)


def names_in(line: str) -> list[str]:
    return [cell.strip(" \"'") for cell in re.split("[\t,;|]", line.lower())]


def has_header(text: str) -> bool:
    """Whether one of the first lines names a column of texts and one of labels."""
    lines = [line for line in text[:10_000].split("\n") if line.strip()][:_TITLE_LINES]
    return any(
        first_of(TEXT_COLUMNS, names) and first_of(LABEL_COLUMNS, names)
        for names in map(names_in, lines)
    )


def plain_label(cell: str) -> str:
    """Spreadsheets and data frames write the class 1 as 1.0."""
    cell = unicodedata.normalize("NFC", cell.strip())
    return cell[:-2] if cell.endswith((".0", ",0")) and cell[:-2].lstrip("-").isdecimal() else cell


def gaps_among(labels: Collection[str]) -> set[str]:
    """Those that stand for no label. A dash does, unless it is the opposite of a plus."""
    return {"", *["-"] * ("+" not in labels), *(x for x in labels if x.casefold() in _MISSING)}


def tidy_labels(cells: Sequence[str]) -> list[str]:
    """Each class in its commonest spelling, and gaps empty. A single letter keeps its case."""
    names = {cell: plain_label(cell) for cell, _ in Counter(cells).most_common()}
    spelling = {gap.casefold(): "" for gap in gaps_among(set(names.values()))}
    for cell, name in names.items():
        names[cell] = spelling.setdefault(name.casefold() if len(name) > 1 else name, name)
    return [names[cell] for cell in cells]
