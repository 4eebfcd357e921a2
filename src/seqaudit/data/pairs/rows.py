"""Tables, JSON and Python's own containers as numbered rows of named text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import parse_json
from seqaudit.data.pairs.pair import NotPairs
from seqaudit.data.tables import Table

Row = tuple[int, Mapping[str, str]]
"""The number of a line, and its cells by column."""


def filled_lines(text: str, blanks: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number, unless it holds only white space, or only `blanks` if given."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(blanks))


def table_rows(table: Table) -> Iterator[Row]:
    return ((line, dict(zip(table.columns, cells, strict=True))) for line, cells in table.rows)


def require_columns(row: Mapping[str, str], names: Sequence[str], source: str, whose: str) -> None:
    if missing := [name for name in names if name not in row]:
        raise InputError(f"{source} looks like {whose}, but lacks {listing(missing)}.")


def json_rows(text: str, source: str) -> Iterator[Row]:
    if text.lstrip().startswith("["):
        yield from rows_of_objects(parse_json(text, source), f"{source}, item")
        return
    if text.lstrip().partition("\n")[0].strip() == "{":
        raise NotPairs(f"{source} is one JSON object. Give a list of them, or one on each line.")
    for number, line in filled_lines(text):
        if not isinstance(record := parse_json(line, f"{source}, line {number}"), dict):
            raise InputError(f"{source}, line {number} is not a JSON object.")
        yield number, _texts(record)


def rows_of_objects(objects: Iterable[Any], unit: str = "the data, item") -> Iterator[Row]:
    for number, row in enumerate(objects, 1):
        if isinstance(row, list | tuple) and len(row) == 2:
            row = dict(zip(("good", "bad"), row, strict=True))
        if not isinstance(row, Mapping):
            raise NotPairs(f"{unit} {number} is not a good and a bad sentence.")
        yield number, _texts(row)


def rows_of_columns(data: Any) -> Iterator[Row]:
    columns = {name: list(data[name]) for name in data}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("The columns of the data differ in length.")
    rows = zip(*columns.values(), strict=True)
    return rows_of_objects(dict(zip(columns, values, strict=True)) for values in rows)


def _texts(record: Mapping[Any, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, list | tuple):  # a sentence as its words
            return " ".join(map(str, value))
        return "" if value is None or value != value else str(value)  # a data frame's NaN

    return {str(name): text(value) for name, value in record.items()}
