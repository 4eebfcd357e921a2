"""Texts to train on, with or without labels: tables, JSON lines, or one file for each class."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, read_text
from seqaudit.data.columns import (
    LABEL_COLUMNS,
    TABLE_SUFFIXES,
    TEXT_COLUMNS,
    first_of,
    has_header,
    tidy_labels,
)
from seqaudit.data.records import JSON_SUFFIXES, Records, named_records, suffix_of
from seqaudit.data.splits import SPLIT_NUMBERS, split_in_name
from seqaudit.data.tables import parse_table

_SENTENCES_IN_PYTHON = "In Python, give sentences as {'text': [...]}."


class Row(NamedTuple):
    text: str
    label: str
    place: str
    """The file and line, for messages."""
    split: int | None = None


@dataclass(frozen=True)
class Columns:
    """The names of the columns to read or, in a table with no header, their numbers from 1."""

    word: str | None = None
    label: str | None = None


def as_list(data: Any) -> list[Any]:
    """One path, or the items of anything else that can be listed."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if not isinstance(data, Iterable):
        raise InputError(f"The data is {data!r:.80}, not a file. {_SENTENCES_IN_PYTHON}")
    return list(data)


def refuse_a_sentence(source: Any) -> None:
    """Where the name of a file belongs."""
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else repr(source)
    reads_as_one = name.count(" ") > 1 and not Path(name).suffix[1:].isalnum()
    if not is_path or (reads_as_one and not os.path.exists(name)):  # noqa: PTH110
        raise InputError(f"{name[:80]!r} is not a file. {_SENTENCES_IN_PYTHON}")


def data_files(sources: Sequence[PathLike]) -> list[Path]:
    """The files themselves, and those directly inside the folders."""
    files = []
    for source in map(Path, sources):
        if not source.is_dir():
            files.append(source)
            continue
        inside = [
            path
            for path in sorted(source.iterdir())
            if path.is_file() and not path.name.lower().startswith((".", "readme", "licen"))
        ]
        if not inside:
            raise InputError(f"The folder {source} holds no files.")
        files += inside
    return files


def read_labelled(files: Sequence[Path], columns: Columns, needs_labels: bool) -> list[Row]:
    """The rows of all files. Those of a plain list are labelled with the name of their file."""
    rows: list[Row] = []
    in_cells: list[int] = []  # the rows whose label is not the name of their file
    for file, own_label in zip(files, labels_by_name(files), strict=True):
        text, is_list = read_text(file), False
        by_number = (columns.word or "").isdecimal() and suffix_of(file) not in JSON_SUFFIXES
        names = [columns.word.lower()] if columns.word else TEXT_COLUMNS
        if not by_number and (records := named_records(text, file, names)) is not None:
            found = list(_record_rows(records, file, columns, needs_labels))
        elif (table := _table_rows(text, file, columns, needs_labels)) is not None:
            found = table
        elif needs_labels and len(files) == 1:
            raise InputError(
                f"{file} has no labels. Give a table with the columns 'word' and 'label', or one "
                "file of words for each class. To model the words, use --task language-model."
            )
        else:
            lines, is_list = enumerate(text.split("\n"), 1), True
            found = [Row(line, own_label, f"{file}, line {n}") for n, line in lines if line.strip()]
        if not found:
            raise InputError(f"{file} holds no words.")
        in_cells += [] if is_list else range(len(rows), len(rows) + len(found))
        named = None if is_list else split_in_name(file)
        rows += [
            Row(text.strip(), label.strip(), place, named if split is None else split)
            for text, label, place, split in found
        ]
    for at, label in zip(in_cells, tidy_labels([rows[at].label for at in in_cells]), strict=True):
        if label != rows[at].label:
            rows[at] = rows[at]._replace(label=label)
    if needs_labels and (bare := [row.place for row in rows if not row.label]):
        raise InputError(f"{bare[0]} has no label ({len(bare):,} of {len(rows):,} rows have none).")
    return rows


def labels_by_name(files: Sequence[Path]) -> list[str]:
    """The endings of such as reviews.pos and reviews.neg, and otherwise the stems."""
    names = [file.with_suffix("") if file.suffix.lower() == ".gz" else file for file in files]
    endings, stems = [name.suffix[1:] for name in names], [name.stem for name in names]
    by_ending = len(set(endings)) > 1 and min(Counter(stems).values()) > 1
    return endings if by_ending else stems


def _table_rows(text: str, file: Path, columns: Columns, needs_labels: bool) -> list[Row] | None:
    """None for a plain list."""
    numbered = [name for name in (columns.word, columns.label) if name and name.isdecimal()]
    if numbered:
        text = _numbers_as_header(text, file, columns)
    word_names = [columns.word.lower()] if columns.word else TEXT_COLUMNS
    label_names = [columns.label.lower()] if columns.label else LABEL_COLUMNS
    # A line of a plain list may be "text" or "word, word". A header also names a label.
    if not (suffix_of(file) in TABLE_SUFFIXES or columns != Columns() or has_header(text)):
        return None
    first = text.lstrip("\n").partition("\n")[0]
    table = parse_table(text, word_names, file)
    if table is None:
        raise InputError(
            f"{file} has no column named {' or '.join(map(repr, word_names[:3]))}; its first line "
            f"is {first[:80]!r}. Name the columns with --text-column and --label-column, by number "
            "if there is no header."
        )
    label = first_of(label_names, table.columns)
    if label is None and needs_labels:
        raise InputError(
            f"{file} has no column named {columns.label or 'label'!r}, only "
            f"{listing(table.columns)}. Name it with --label-column, or use --task language-model."
        )
    words = table.cells(next(name for name in word_names if name in table.columns))
    labels = table.cells(label) if label else [""] * len(words)
    lines = (line - bool(numbered) for line, _ in table.rows)
    splits = table.cells("split") if "split" in table.columns else [""] * len(words)
    rows = [
        Row(word, label, f"{file}, line {line}", _split_of(split))
        for word, label, line, split in zip(words, labels, lines, splits, strict=True)
    ]
    if numbered and label:
        _refuse_a_header(rows)
    return rows


def _numbers_as_header(text: str, file: Path, columns: Columns) -> str:
    given = [name for name in (columns.word, columns.label) if name]
    if not columns.word or not all(name.isdecimal() for name in given):
        raise InputError("Give --text-column and --label-column both by number, or both by name.")
    lines = [line for line in text.split("\n", 100)[:100] if line.strip()] or [""]
    separator = max("\t,;|", key=lambda mark: sum(mark in line for line in lines))
    unquoted = lines if separator == "\t" else [re.sub('"[^"]*"', "", line) for line in lines]
    width = Counter(line.count(separator) + 1 for line in unquoted).most_common(1)[0][0]
    if missing := [name for name in given if not 1 <= int(name) <= width]:
        raise InputError(f"{file} has the columns 1 to {width}, and no column {missing[0]}.")
    return separator.join(map(str, range(1, width + 1))) + "\n" + text


def _refuse_a_header(rows: Sequence[Row]) -> None:
    counts = Counter(row.label for row in rows)
    labels_recur = len(rows) > 10 and len(counts) < len(rows) / 3
    for row in rows:
        if counts[row.label] == 1 and (not row.text or (labels_recur and row is rows[0])):
            raise InputError(
                f"{row.place} looks like a header or a title: no other row has its label, "
                f"{row.label!r}. Give the columns by name, or delete the line."
            )


def _record_rows(
    records: Records, file: Path, columns: Columns, needs_labels: bool
) -> Iterator[Row]:
    for number, record in records:
        place = f"{file}, line {number}"
        fields = {name: value for name, value in record.items() if value is not None}
        word = _field(fields, columns.word, TEXT_COLUMNS, place)
        label = _field(fields, columns.label, LABEL_COLUMNS, place) if needs_labels else ""
        if not isinstance(word, str) or isinstance(label, list | dict):
            raise InputError(f"{place}: the word must be a string, and the label a single value.")
        yield Row(word, str(label), place, _split_of(fields.get("split")))


def _split_of(cell: object) -> int | None:
    return SPLIT_NUMBERS.get(str(cell).strip().lower())


def _field(
    fields: Mapping[str, object], given: str | None, usual: Sequence[str], place: str
) -> object:
    if (name := first_of([given.lower()] if given else usual, fields)) is None:
        lacking = given or ("label" if "label" in usual else "text")
        raise InputError(
            f"{place} has no field {lacking!r}, only {listing(fields)}. Name the fields with "
            "--text-column and --label-column."
        )
    return fields[name]
