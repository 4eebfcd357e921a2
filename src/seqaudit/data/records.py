"""Rows with named fields, from JSON or from Python."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import parse_json
from seqaudit.core.words import Word
from seqaudit.data.columns import TAGS_COLUMN, Roles, Wanted, roles_by_name
from seqaudit.data.sheet import Sheet, limit_rows
from seqaudit.data.tables import OPENING_LINES

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def looks_like_json(text: str, names: Collection[str]) -> bool:
    """The words of a plain list may be JSON themselves, so a field must have one of the names."""
    field = "|".join(map(re.escape, sorted(names)))
    return bool(re.match(rf'(?i)\s*(\[\s*)?\{{[^{{}}]*"({field})"\s*:', text[:100_000]))


def json_rows(text: str, source: object) -> Iterator[tuple[int, Any]]:
    """From a list, from one value a line, or from an object of columns as pandas writes it."""
    lines = text.strip().split("\n", 1)
    is_one_line = len(lines) == 1
    if lines[0][:1] == "[" and (is_one_line or not lines[0].rstrip().endswith("]")):
        return enumerate(parse_json(text, source), 1)
    if lines[0][:1] == "{" and (is_one_line or lines[0].strip() == "{"):
        whole = parse_json(text, source if len(lines) > 1 else f"{source}, line 1")
        return enumerate(_rows_of_columns(whole) or [whole], 1)
    return json_lines(text.split("\n"), source)


def json_lines(lines: Iterable[Any], source: object) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, parse_json(line, f"{source}, line {number}")


def _rows_of_columns(whole: dict[str, Any]) -> list[dict[str, Any]]:
    kinds = {type(column) for column in whole.values()}
    if len(whole) < 2 or kinds not in ({list}, {dict}):
        return []
    columns = [c if isinstance(c, dict) else dict(enumerate(c)) for c in whole.values()]
    if any(column.keys() != columns[0].keys() for column in columns):
        return []
    return [dict(zip(whole, (c[row] for c in columns), strict=True)) for row in columns[0]]


def sheet_of_records(records: Iterable[tuple[int, Any]], wanted: Wanted, source: str) -> Sheet:
    """From numbered mappings, texts, pairs of texts, or texts with their labels."""
    rows = ((line, _fields(record, wanted, source, line)) for line, record in records)
    first = list(islice(rows, OPENING_LINES))
    if not first:
        raise InputError(f"{source} holds no rows.")
    columns = dict.fromkeys(name for _, record in first for name in record)
    roles = _roles(columns, wanted, source)
    cells: dict[str, list[str]] = {name: [] for name in wanted.kept(columns, roles)}
    lines: list[int] = []
    words: dict[int, Word] = {}
    for row, (line, record) in enumerate(chain(first, rows)):
        limit_rows(row + 1, source)
        if not record.keys() <= columns.keys():  # A late row may have more candidates or fields.
            columns |= dict.fromkeys(record)
            later = _roles(columns, wanted, source)
            roles = Roles(roles.texts, later.choices, roles.label or later.label, roles.category)
            cells |= {x: [""] * row for x in wanted.kept(columns, roles) if x not in cells}
        lines.append(line)
        for name, column in cells.items():
            value = record.get(name)
            if isinstance(value, tuple):
                if roles.texts == (name,):
                    words[row] = value
                elif name == roles.label and name not in (TAGS_COLUMN, *wanted.usual_labels):
                    raise InputError(f"{source}, line {line}: {name!r} is a list, not one value.")
            elif wanted.needs_strings and name in roles.texts and not isinstance(value, str):
                raise InputError(
                    f"{source}, line {line}: {name!r} must be a string or a list of symbols, but "
                    f"is {value!r:.40}."
                )
            column.append(value if type(value) is str else _as_text(value))
    return Sheet(source, roles, cells, lines, words=words)


def _roles(columns: Collection[str], wanted: Wanted, source: str) -> Roles:
    if (roles := roles_by_name(list(columns), wanted, source)) is None:
        raise InputError(
            f"{source} has no field named 'text' or 'premise', only {listing(columns, 20)}. Name "
            "that of the texts with --text-column."
        )
    return roles


def _fields(record: Any, wanted: Wanted, source: str, line: int) -> dict[str, Any]:
    """With names in lower case, lists as tuples of strings, and a field for each candidate."""
    if isinstance(record, str):
        return {"text": record}
    if not isinstance(record, Mapping):
        items = list(record) if isinstance(record, Iterable) else None
        if items is not None and list(map(type, items)) in ([str, int], [str, bool]):
            record = dict(zip(("text", "label"), items, strict=True))
        elif items is not None and len(items) == 2 and not wanted.one_text:
            record = dict(zip(("premise", "hypothesis"), items, strict=True))
        elif items is not None and wanted.one_text:
            record = {"text": items}
        else:
            raise InputError(
                f"{source}, line {line} is {record!r:.40}, which is not a word, a text or an "
                "object with named fields."
            )
    fields: dict[str, Any] = {}
    for key, value in record.items():
        name = str(key).strip().lower()
        if type(value) is not str:
            if isinstance(value, Mapping):
                value = value.get("text", ())  # ARC has its candidates under "text".
            if hasattr(value, "tolist"):
                value = value.tolist()
            if isinstance(value, list | tuple):
                value = tuple(map(str, value))
                if wanted.lists_candidates(name):
                    fields |= {f"{name} {at}": item for at, item in enumerate(value)}
                    continue
        fields[name] = value
    return fields


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(value)
    text = str(value)
    is_missing = not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT")
    return "" if is_missing else text
