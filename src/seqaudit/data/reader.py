"""The one reader behind every `--data` and `--examples`, and the data set that it gives.

`corpus`, `examples`, `labelled` and `task_data` are views of it, each for one kind of command.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Word
from seqaudit.data.columns import Wanted
from seqaudit.data.labels import tidy_labels
from seqaudit.data.records import sheet_of_records
from seqaudit.data.sheet import IN_MEMORY, Sheet, limit_rows
from seqaudit.data.sheets import read_sheet
from seqaudit.data.sources import SENTENCES_IN_PYTHON, DataSource, flare_labels, named_files
from seqaudit.data.splits import SPLIT_NUMBERS, split_in_name, split_number, without_split


@dataclass(frozen=True)
class Data:
    """The rows of all sheets, one after another. Every list has an item for each row.

    Attributes:
        files: All that were read.
        notes: How they were read, where that was a guess. `labels` adds to them.
    """

    sheets: Sequence[Sheet]
    files: Sequence[Path]
    notes: list[str]

    def __len__(self) -> int:
        return sum(map(len, self.sheets))

    def column(self, names: str | Iterable[str | None]) -> list[str]:
        """The column of this name, or of one name for each sheet, without blanks at the ends."""
        each = [names] * len(self.sheets) if isinstance(names, str) else names
        columns = (sheet.column(name) for sheet, name in zip(self.sheets, each, strict=True))
        return [cell.strip() for column in columns for cell in column]

    def texts(self, at: int = 0) -> list[str]:
        return self.column(sheet.roles.texts[at] for sheet in self.sheets)

    def words(self) -> list[Word | None]:
        """The symbols of the texts that came split already."""
        return [sheet.words.get(row) for sheet in self.sheets for row in range(len(sheet))]

    def label_cells(self) -> list[str]:
        return self.column(sheet.roles.label for sheet in self.sheets)

    def labels(self, renamed: Mapping[str, str] | None = None) -> list[str]:
        """Empty where a row has none."""
        are_exact = all(sheet.is_plain or "suite_format" in sheet.cells for sheet in self.sheets)
        return tidy_labels(self.label_cells(), renamed or {}, self.notes, are_exact)

    def places(self) -> list[str]:
        return [f"{sheet.source}, line {line}" for sheet in self.sheets for line in sheet.lines]

    def splits(self, by_file_name: bool = True) -> list[int | None]:
        """By `train=FILE`, or else a `split` column, or else the name of the file."""
        named = [split_in_name(Path(sheet.source).name) for sheet in self.sheets]
        # Among lists that are named for their classes, "train.txt" may be a class.
        are_classes = None in named and all(s.is_plain and s.roles.label for s in self.sheets)
        if are_classes or not by_file_name:
            named = [None] * len(named)
        return list(chain.from_iterable(map(_splits_of, self.sheets, named)))

    def labelled_by_name(self) -> "Data":
        """Of several files, those that are plain lists take their labels from their names."""
        labels = _labels_by_name([Path(sheet.source) for sheet in self.sheets])
        if len(set(labels)) < 2:
            return self
        sheets = list(self.sheets)
        for at, (sheet, label) in enumerate(zip(self.sheets, labels, strict=True)):
            if sheet.is_plain:
                cells = {**sheet.cells, "label": [label] * len(sheet)}
                sheets[at] = replace(sheet, cells=cells, roles=replace(sheet.roles, label="label"))
        return replace(self, sheets=sheets)


def read_data(source: DataSource, wanted: Wanted) -> Data:
    sheets = _sheets(source, wanted)
    limit_rows(sum(map(len, sheets)), IN_MEMORY)
    for sheet in sheets:
        if wanted.one_text and len(sheet.roles.texts) != 1:
            raise InputError(
                f"{sheet.source} has the texts {listing(sheet.roles.texts)} in each row, but one "
                "is needed. Choose it with --text-column."
            )
    files = [Path(sheet.source) for sheet in sheets if sheet.source != IN_MEMORY]
    files += list(filter(None, map(flare_labels, files)))
    return Data(sheets, files, [sheet.note for sheet in sheets if sheet.note])


def _sheets(source: Any, wanted: Wanted) -> list[Sheet]:
    if getattr(source, "ndim", None) == 1 and hasattr(source, "keys"):  # a column of a data frame
        source = {next(iter(wanted.texts), "text"): list(source)}
    if hasattr(source, "keys"):  # A data frame is no Mapping.
        keys = {str(key).lower() for key in source}
        if keys & SPLIT_NUMBERS.keys() and keys.isdisjoint(wanted.header_names):
            return [
                replace(sheet, split=split_number(str(key), IN_MEMORY))
                for key in source
                for sheet in _sheets(source[key], wanted)
            ]
        given = _rows_of_columns(source)
    elif isinstance(source, str | os.PathLike):
        given = [source]
    elif isinstance(source, Iterable):
        given = list(source)
    else:
        raise InputError(f"The data is {source!r:.80}, not a file. {SENTENCES_IN_PYTHON}")
    if (files := named_files(given)) is None:
        return [sheet_of_records(enumerate(given, 1), wanted, IN_MEMORY)]
    companions = {flare_labels(file) for file, _ in files}
    return [
        replace(read_sheet(file, wanted), split=split)
        for file, split in files
        if file not in companions
    ]


def _rows_of_columns(frame: Any) -> list[Any]:
    columns = {name: frame[name] for name in frame}
    for name, values in columns.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"The column {name!r} is not a list. {SENTENCES_IN_PYTHON}")
    lists = list(map(list, columns.values()))
    if len(set(map(len, lists))) > 1:
        raise InputError("The columns of the data differ in length.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _splits_of(sheet: Sheet, by_name: int | None) -> list[int | None]:
    if sheet.split is not None:
        return [sheet.split] * len(sheet)
    cells = sheet.column("split")
    numbers = {
        cell: split_number(cell, sheet.place(cells.index(cell))) if cell.strip() else by_name
        for cell in dict.fromkeys(cells)
    }
    return list(map(numbers.__getitem__, cells))


def _labels_by_name(files: Sequence[Path]) -> list[str]:
    """The endings of such as reviews.pos and reviews.neg, and otherwise the stems."""
    names = [file.with_suffix("") if file.suffix.lower() == ".gz" else file for file in files]
    endings, stems = [name.suffix[1:] for name in names], [name.stem for name in names]
    by_ending = len(set(endings)) > 1 and min(Counter(stems).values()) > 1
    labels = endings if by_ending else stems
    splits = set(map(split_in_name, labels))
    return list(map(without_split, labels)) if None not in splits and len(splits) > 1 else labels
