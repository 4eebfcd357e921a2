"""Files whose rows have named fields without a header: JSON, and SentEval's and fastText's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json
from seqaudit.data.columns import TEXT_COLUMNS

Records = Iterator[tuple[int, dict[str, Any]]]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_LOOKED_AT = 100  # lines
_LAYOUTS = {
    "tr, va or te, a label and a sentence, with tabs between them": re.compile(
        r"(?P<split>tr|va|te) *\t(?P<label>[^\t]+)\t(?:.*\t)?(?P<text>[^\t]+)"
    ),
    "one __label__ and a sentence": re.compile(
        r"__label__(?P<label>\S+)\s++(?!__label__)(?P<text>.+)"
    ),
}


def suffix_of(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def named_records(text: str, file: Path, names: Sequence[str] = TEXT_COLUMNS) -> Records | None:
    """Each row's line and fields, or None if the file is a table or a plain list.

    The words of a plain list may be JSON themselves, so under another suffix a file counts as JSON
    only if it has a field with one of `names`.
    """
    field = "|".join(map(re.escape, names))
    is_json = re.match(rf'(?i)\s*(\[\s*)?\{{[^{{}}]*"({field})"\s*:', text[:100_000])
    if is_json or suffix_of(file) in JSON_SUFFIXES:
        return _objects(json_rows(text, file), file)
    return marked_records(text, file)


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


def _objects(rows: Iterable[tuple[int, Any]], source: object) -> Records:
    for number, row in rows:
        fields = {"text": row} if isinstance(row, str) else row
        if not isinstance(fields, dict):
            raise InputError(f"{source}, line {number} is not a JSON object.")
        yield number, {name.strip().lower(): value for name, value in fields.items()}


def marked_records(text: str, source: object) -> Records | None:
    """None unless most lines begin with a split and a label, or with `__label__`."""
    head = [line.strip() for line in text.split("\n", _LOOKED_AT)[:_LOOKED_AT] if line.strip()]
    if head and set(map(str.strip, head[0].lower().split("\t")[1:])) & set(TEXT_COLUMNS):
        return None  # a table that happens to begin with its split
    for layout, pattern in _LAYOUTS.items():
        if 2 * sum(bool(pattern.fullmatch(line)) for line in head) > len(head):
            return _matched(text, layout, source)
    return None


def _matched(text: str, layout: str, source: object) -> Records:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := _LAYOUTS[layout].fullmatch(line):
            yield number, match.groupdict()
        elif line:
            raise InputError(
                f"{source}, line {number} is not like the others, which hold {layout}."
            )
