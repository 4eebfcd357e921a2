"""One file of a data set as columns: tables with or without a header, JSON, or plain lines."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import MAX_TEXT_BYTES, existing_file, read_text
from seqaudit.data.columns import TABLE_SUFFIXES, names_in
from seqaudit.data.conllu import looks_like_conllu, parse_conllu
from seqaudit.data.records import JSON_SUFFIXES, json_lines, json_rows, marked_records, suffix_of
from seqaudit.data.tables import Table, parse_table
from seqaudit.data.task_columns import (
    KNOWN_NAMES,
    Roles,
    Wanted,
    roles_by_content,
    roles_by_name,
)

MAX_ROWS = 5_000_000
SUITE_FORMAT = 1

EXTRAS = ("split", "labelled_by", "original", "answered", "suite_format")
"""Columns that are kept wherever they occur."""

_LOOKED_AT = 500  # rows
_LABEL_FIRST = re.compile(r"\s*(-?\d)\s+(.*)")


@dataclass(frozen=True)
class Sheet:
    """Attributes:
    cells: The columns that have a role, and the `EXTRAS` that there are.
    is_plain: A list of sentences, whose label could be the name of its file.
    note: How it was read, if that was a guess.
    """

    source: str
    roles: Roles
    cells: Mapping[str, list[str]]
    lines: Sequence[int]
    is_plain: bool = False
    note: str | None = None


def read_sheet(file: Path, wanted: Wanted) -> Sheet:
    if file.suffix.lower() == ".jsonl" and existing_file(file).stat().st_size > MAX_TEXT_BYTES:
        # SNLI and MultiNLI come with parse trees that make up most of their half gigabyte.
        with file.open("rb") as stream:
            return sheet_of_records(json_lines(stream, file), wanted, str(file))
    return sheet_of_text(read_text(file), file, wanted)


def sheet_of_text(text: str, file: Path, wanted: Wanted) -> Sheet:
    source, suffix = str(file), suffix_of(file)
    if not text.strip():
        raise InputError(f"{file} is empty.")
    if suffix in JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return sheet_of_records(json_rows(text, source), wanted, source)
    if not wanted.names and (records := marked_records(text, source)) is not None:
        return sheet_of_records(records, wanted, source)
    if suffix in (".conllu", ".conll") or looks_like_conllu(text):
        trees = parse_conllu(text, file)
        return _list(source, [tree.written()[0] for tree in trees], [tree.line for tree in trees])
    head = [line for line in text.split("\n", _LOOKED_AT)[:_LOOKED_AT] if line.strip()]
    is_table = bool(wanted.names) or suffix in TABLE_SUFFIXES
    is_table |= 2 * sum("\t" in line.strip() for line in head) > len(head)
    is_table |= any(sum(n in KNOWN_NAMES for n in names_in(line)) > 1 for line in head[:5])
    return _table(text, head, wanted, source) if is_table else _lines(text, source, wanted)


def sheet_of_records(records: Iterable[tuple[int, Any]], wanted: Wanted, source: str) -> Sheet:
    """From numbered mappings, pairs of texts, or texts."""
    rows = ((line, _flat(record, f"{source}, line {line}")) for line, record in records)
    first = list(islice(rows, _LOOKED_AT))
    if not first:
        raise InputError(f"{source} holds no rows.")
    columns = list(dict.fromkeys(name for _, record in first for name in record))
    if (roles := roles_by_name(columns, wanted, source)) is None:
        raise InputError(
            f"{source} has no field named 'text' or 'premise', only {listing(columns, 20)}. Name "
            "the texts' with --text-column."
        )
    cells: dict[str, list[str]] = {name: [] for name in _kept(roles, columns, wanted)}
    beyond = re.sub(r" \d+$", f" {len(roles.choices)}", roles.choices[0]) if roles.choices else ""
    lines: list[int] = []
    for line, record in chain(first, rows):
        if len(lines) == MAX_ROWS:
            raise InputError(f"{source} is over the limit of {MAX_ROWS:,} rows.")
        if beyond in record and beyond not in cells:
            cells[beyond] = [""] * len(lines)
            roles = Roles(roles.texts, (*roles.choices, beyond), roles.label, roles.category)
            beyond = re.sub(r" \d+$", f" {len(roles.choices)}", beyond)
        if listed := [name for name in (*roles.texts, roles.label) if f"{name} 0" in record]:
            raise InputError(f"{source}, line {line}: {listed[0]!r} is a list, not one value.")
        lines.append(line)
        for name, values in cells.items():
            values.append(record.get(name, ""))
    return Sheet(source, roles, cells, lines)


def _flat(record: Any, place: str) -> dict[str, str]:
    if isinstance(record, str):
        return {"text": record}
    if isinstance(record, list | tuple) and len(record) == 2:
        record = dict(zip(("premise", "hypothesis"), record, strict=True))
    if not isinstance(record, Mapping):
        raise InputError(f"{place} is not an object with named fields.")
    flat = {}
    for key, value in record.items():
        name = str(key).strip().lower()
        if type(value) is str:
            flat[name] = value
            continue
        value = value.get("text", ()) if isinstance(value, Mapping) else value  # as ARC has them
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | tuple):
            flat |= {f"{name} {at}": str(item) for at, item in enumerate(value)}
        else:  # a value that differs from itself is a data frame's NaN
            flat[name] = "" if value is None or value != value else str(value)
    return flat


def _kept(roles: Roles, columns: Sequence[str], wanted: Wanted) -> list[str]:
    prefixed = [x for x in columns if wanted.kept_prefix and x.startswith(wanted.kept_prefix)]
    names = (*roles.texts, *roles.choices, roles.label, roles.category, *EXTRAS, *prefixed)
    return [name for name in dict.fromkeys(names) if name and name in columns]


def _table(text: str, head: list[str], wanted: Wanted, source: str) -> Sheet:
    if text.count("\n") > MAX_ROWS:
        raise InputError(f"{source} is over the limit of {MAX_ROWS:,} rows.")
    keys: Sequence[str] = [name for name in wanted.names if not name.isdecimal()]
    if not any(name in keys for line in head[:50] for name in names_in(line)):
        keys = KNOWN_NAMES
    # A header is short in every cell, and a row that merely holds the word "text" is not.
    headers = [
        line
        for line in head[:50]
        if any(name in keys for name in names_in(line)) and max(map(len, names_in(line))) <= 60
    ]
    table, note = None, None
    if headers and not any(name.isdecimal() for name in wanted.names):
        names = names_in(max(headers[:3], key=lambda line: sum(n in keys for n in names_in(line))))
        table = parse_table(text, [next(name for name in names if name in keys)], source)
    has_header = table is not None
    table = table or _numbered(text, head, source)
    if not table.rows:
        raise InputError(f"{source} holds no rows.")
    roles = roles_by_name(table.columns, wanted, source)
    if roles is None:
        sample = [cells for _, cells in table.rows[:: 1 + len(table.rows) // _LOOKED_AT]]
        roles = roles_by_content(table.columns, sample, wanted, source)
        label = f", and {roles.label!r} as the label" if roles.label else ""
        note = f"In {source}, the columns {listing(roles.texts)} were read as text{label}."
    if not has_header and roles.label:
        whole, table = table, _without_header(table, roles.label)
        if dropped := len(whole.rows) - len(table.rows):
            line = whole.rows[dropped - 1][0]
            note = f"{note or ''} Line {line} of {source} was taken for a header.".strip()
    cells = {name: table.cells(name) for name in _kept(roles, table.columns, wanted)}
    return Sheet(source, roles, cells, [line for line, _ in table.rows], note=note)


def _numbered(text: str, head: list[str], source: str) -> Table:
    unquoted = [re.sub('"[^"\t]*"', "", line) for line in head]

    def usual(mark: str) -> tuple[int, int]:
        count, lines = Counter(line.count(mark) for line in unquoted).most_common(1)[0]
        return lines if count else 0, count

    separator = max("\t;|,", key=lambda mark: usual(mark)[0])
    # The reader tells from a header whether tab-separated cells come in quotes.
    quote = '"' * all(re.fullmatch(r"[\s\d.-]*", line) for line in unquoted if "\t" in line)
    header = separator.join(f"{quote}{n + 1}{quote}" for n in range(usual(separator)[1] + 1))
    table = parse_table(f"{header}\n{text}", ["1"], source, first_line=0)
    assert table is not None
    return table


def _without_header(table: Table, label: str) -> Table:
    """A header with names of its own shows as a first label that never comes again."""
    labels = [cell.strip() for cell in table.cells(label)]
    first = next((at for at, cell in enumerate(labels) if cell), 0)
    is_odd = labels.count(labels[first]) == 1 and not labels[first].lstrip("-").isdecimal()
    if is_odd and len(set(labels)) < len(labels) / 3:
        return Table(table.columns, table.rows[first + 1 :])
    return table


def _lines(text: str, source: str, wanted: Wanted) -> Sheet:
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(numbered) > MAX_ROWS:
        raise InputError(f"{source} is over the limit of {MAX_ROWS:,} rows.")
    lines = [number for number, _ in numbered]
    found = [_LABEL_FIRST.fullmatch(line) for _, line in numbered]
    matches = [match for match in found if match]
    is_trace = wanted.reads_numbers and all(m[2].replace(" ", "").isdecimal() for m in matches)
    if is_trace or len(matches) < 0.9 * len(found) or len(matches) < 2:
        return _list(source, [line for _, line in numbered], lines)
    if None in found:
        raise InputError(
            f"{source}, line {lines[found.index(None)]} does not begin with a label and a space, "
            "as the other lines do."
        )
    cells = {"label": [m[1] for m in matches], "text": [m[2] for m in matches]}
    note = f"In {source}, the first word of each line was read as its label."
    return Sheet(source, Roles(("text",), (), "label", None), cells, lines, note=note)


def _list(source: str, texts: list[str], lines: list[int]) -> Sheet:
    return Sheet(source, Roles(("text",), (), None, None), {"text": texts}, lines, is_plain=True)
