"""A few words with what a model's owner got for each: logits, probabilities, labels or tags."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, parse_json, read_text
from seqaudit.core.words import Floats
from seqaudit.data.columns import LABEL_COLUMNS, TAGS_COLUMN, TEXT_COLUMNS, first_of
from seqaudit.data.examples import Written, read_examples
from seqaudit.data.tables import Table, parse_table

OutputSource = PathLike | Mapping[Any, Any]

_CLASS_PREFIX = "p:"
_PREFERRED_COLUMNS = ("logit", "margin", "prob|p_?\\d*$", "score", "out")
_OTHER_COLUMNS = re.compile(
    "|".join([*TEXT_COLUMNS, *LABEL_COLUMNS, TAGS_COLUMN, "id|index|len(gth)?|unnamed.*|"]),
)


@dataclass(frozen=True)
class KnownOutputs:
    """Attributes:
    values: One row a word; None if there are only labels or tags.
    rounding: Half a unit of the last digit that was written, for each value.
    classes: Their names, if each has a column `p:NAME`.
    """

    examples: list[Written]
    values: Floats | None = None
    rounding: Floats | None = None
    classes: tuple[str, ...] | None = None

    @property
    def are_tags(self) -> bool:
        return self.values is None and any(example.tags for example in self.examples)


def open_outputs(source: OutputSource, alphabet: Alphabet | None = None) -> KnownOutputs:
    """From a table with a `word` column, or from a mapping or JSON object of word to outputs."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json":
        source = parse_json(read_text(source), source)
    filled: list[list[str]] = []
    classes = None
    if isinstance(source, Mapping):
        examples = read_examples(list(source), alphabet)
        rows = [(f"The word {word!r:.40}", _printed(value)) for word, value in source.items()]
    elif isinstance(source, str | os.PathLike):
        table = parse_table(read_text(source), TEXT_COLUMNS, source)
        columns = _output_columns(table) if table else []
        if table is None or not (columns or first_of([*LABEL_COLUMNS, TAGS_COLUMN], table.columns)):
            raise InputError(
                f"{source} needs a header line, with a column named 'word' and one for each logit."
            )
        examples = read_examples(source, alphabet)
        if not columns:
            return KnownOutputs(examples)
        filled = [cells for cells in map(table.cells, columns) if "".join(cells).strip()]
        if columns[0].startswith(_CLASS_PREFIX) and len(columns) > 1:
            spelt = dict(zip(table.columns, table.header, strict=True))
            classes = tuple(spelt[name][len(_CLASS_PREFIX) :].strip() for name in columns)
        by_row = islice(zip(table.rows, *filled, strict=True), len(examples))  # without a total
        rows = [(f"{source}, line {row[0]}", _split(cells)) for row, *cells in by_row]
    else:
        raise InputError("--logits takes a table, or a mapping from each word to its logits.")

    numbers = [[_number(text, place) for text in texts] for place, texts in rows]
    most = max(1, len(filled), *map(len, numbers))
    for (place, _), row in zip(rows, numbers, strict=True):
        if len(row) < most:
            raise InputError(f"{place} has only {len(row)} of {most} outputs.")
    rounding = [[0.5 * 10.0 ** int(n.as_tuple().exponent) for n in row] for row in numbers]
    return KnownOutputs(examples, np.array(numbers, np.float64), np.array(rounding), classes)


def _output_columns(table: Table) -> list[str]:
    if named := [name for name in table.columns if name.startswith(_CLASS_PREFIX)]:
        return named
    if TAGS_COLUMN in table.columns:
        return []
    names = [name for name in table.columns if not _OTHER_COLUMNS.fullmatch(name)]
    for pattern in _PREFERRED_COLUMNS:
        if preferred := [name for name in names if re.match(pattern, name)]:
            names = preferred
            break
    numbered = {int(match[0]): name for name in names if (match := re.search(r"\d{1,9}$", name))}
    return [numbered[n] for n in sorted(numbered)] if len(numbered) == len(names) else names


def _printed(value: Any) -> list[str]:
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, list | tuple):
        return [text for item in plain for text in _printed(item)]
    return [str(plain)]


def _split(cells: Sequence[str]) -> list[str]:
    """A cell is a number, perhaps with a decimal comma, or a list as Python and torch print it."""
    texts: list[str] = []
    for cell in cells:
        if 0 <= (start := cell.find("[")) < (end := cell.rfind("]")):
            texts += re.sub(r"[\[\],]|np\.float\d\d\(|\)", " ", cell[start:end]).split()
        elif wrapped := re.match(r"\s*(?:tensor|array|np\.float\d\d)\(([^,)]*)", cell):
            texts.append(wrapped[1])
        elif cell.strip():
            texts.append(cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    return texts


def _number(text: str, place: str) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or abs(number.adjusted()) > 99:
        raise InputError(f"{place}: {listing([text[:40]])} is not a logit or a probability.")
    return number
