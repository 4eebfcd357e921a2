"""A data set of sentences, pairs or multiple-choice questions, held column by column."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike
from seqaudit.core.words import Ints
from seqaudit.data.labelled import as_list, data_files, labels_by_name, refuse_a_sentence
from seqaudit.data.splits import SPLIT_NUMBERS
from seqaudit.data.task_columns import Roles, Wanted
from seqaudit.data.task_files import MAX_ROWS, SUITE_FORMAT, Sheet, read_sheet, sheet_of_records
from seqaudit.data.task_labels import NO_LABEL, classes_of, positions_of

SPLITS = ("train", "dev", "test")

TaskSource = PathLike | Mapping[str, Any] | Iterable[Any]
"""Files and folders, each perhaps as `train=FILE`; a mapping of columns; or a list of records."""


@dataclass(frozen=True)
class TaskData:
    """Attributes:
    texts: By column: a sentence, the two of a pair, or the context of a question.
    choices: By column, the candidate answers. A row with fewer has empty ones.
    labels: Each row's class, or the position of its right candidate. None if there are none.
    extras: By name, those of `category`, `labelled_by` and `original` that the data has.
    part: Each row's position in `parts`: the splits if `is_split`, or else the files.
    skipped: How many rows were left out, by reason.
    other_labels: What a model answered on an exported suite, whose rows may lack those labels.
    """

    texts: Mapping[str, list[str]]
    choices: Mapping[str, list[str]]
    labels: Ints | None
    classes: tuple[str, ...]
    extras: Mapping[str, list[str]]
    part: Ints
    parts: tuple[str, ...]
    is_split: bool = False
    files: Sequence[Path] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    other_labels: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.part)

    @property
    def gold(self) -> Ints:
        if self.labels is None:
            raise InputError(
                "The data has no labels. Give a table with a 'label' column or name it with "
                "--label-column, or give one file of sentences for each class."
            )
        return self.labels

    @property
    def test_rows(self) -> Ints:
        """Those of the last split, or all if the data has no splits."""
        return self.rows_of(self.parts[-1]) if self.is_split else np.arange(len(self))

    def rows_of(self, part: str) -> Ints:
        return np.flatnonzero(self.part == self.parts.index(part))

    def text(self, row: int) -> str | tuple[str, str]:
        """As a classifier takes it: a sentence, or a pair whose second text is the last column."""
        *first, last = (column[row] for column in self.texts.values())
        return (" ".join(first), last) if first else last


def read_task(
    data: TaskSource, wanted: Wanted | None = None, renamed: Mapping[str, str] | None = None
) -> TaskData:
    sheets, splits, files = read_sheets(data, wanted or Wanted())
    if sum(len(sheet.lines) for sheet in sheets) > MAX_ROWS:
        raise InputError(f"The data is over the limit of {MAX_ROWS:,} rows.")
    if len(files) > 1 and all(sheet.is_plain for sheet in sheets):
        sheets = _labelled_by_name(sheets, files)
    first = max(sheets, key=lambda sheet: len(sheet.roles.choices))
    for sheet in sheets:
        _check_alike(sheet, first)
    sizes = [len(sheet.lines) for sheet in sheets]
    origin = np.repeat(np.arange(len(sheets)), sizes)

    def joined(names: Sequence[str | None]) -> list[str]:
        columns = (s.cells.get(n or "", [""] * len(s.lines)) for s, n in zip(sheets, names))  # noqa: B905
        return [cell.strip() for column in columns for cell in column]

    def place(row: int) -> str:
        sheet = sheets[origin[row]]
        return f"{sheet.source}, line {sheet.lines[row - sum(sizes[: origin[row]])]}"

    roles = [sheet.roles for sheet in sheets]
    texts = {
        f"column {name}" if name.isdecimal() else name: joined([r.texts[at] for r in roles])
        for at, name in enumerate(first.roles.texts)
    }
    choices = {
        name: joined([(r.choices[at:] or (None,))[0] for r in roles])
        for at, name in enumerate(first.roles.choices)
    }
    labels, classes, lacks = None, tuple(choices), {}
    if first.roles.label:
        cells = joined([r.label for r in roles])
        if choices:
            labels = positions_of(cells, choices, place)
        else:
            labels, classes = classes_of(cells, renamed or {}, "suite_format" in first.cells)
        lacks["no label"] = labels == NO_LABEL
    present = sum(np.array(list(map(bool, c)), np.int8) for c in (choices or texts).values())
    lacks["an empty text"] = present < (2 if choices else len(texts))
    kept, skipped = np.ones(len(origin), bool), {}
    for reason, lacking in lacks.items():
        if count := int((kept & lacking).sum()):
            skipped[reason], kept = count, kept & ~lacking
    if not kept.any():
        raise InputError(f"Every row of the data has {' or '.join(skipped) or 'nothing in it'}.")

    notes = [sheet.note for sheet in sheets if sheet.note]
    if labels is not None and not choices and kept.sum() >= 10 * len(classes):
        counts = np.bincount(labels[kept], minlength=len(classes))
        if rare := list(compress(classes, counts == 1)):
            notes.append(f"Labels that occur once, and may be misspelt: {listing(rare)}.")
    extras = {"category": joined([r.category for r in roles])}
    extras |= {name: joined([name] * len(sheets)) for name in ("labelled_by", "original")}
    named = [splits[at] or cell for at, cell in zip(origin, joined(["split"] * len(sheets)))]  # noqa: B905
    parts, part = tuple(sheet.source for sheet in sheets), origin
    if is_split := any(named):
        if odd := [
            r for r in np.flatnonzero(kept).tolist() if named[r].lower() not in SPLIT_NUMBERS
        ]:
            raise InputError(
                f"{place(odd[0])} is in the split {named[odd[0]]!r}, but each row must be in "
                "train, dev or test. Name every file, as in train=FILE, or none."
            )
        numbers = np.array([SPLIT_NUMBERS.get(name.lower(), 0) for name in named])
        used = np.unique(numbers[kept])
        parts, part = tuple(SPLITS[number] for number in used), np.searchsorted(used, numbers)

    def only_kept(columns: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {name: list(compress(c, kept)) for name, c in columns.items() if any(c)}

    return TaskData(
        texts=only_kept(texts),
        choices={name: list(compress(column, kept)) for name, column in choices.items()},
        labels=None if labels is None else labels[kept],
        classes=classes,
        extras=only_kept(extras),
        part=part[kept],
        parts=parts,
        is_split=is_split,
        files=files,
        skipped=skipped,
        notes=notes,
        other_labels=frozenset(joined(["answered"] * len(sheets))) - {""},
    )


def read_sheets(data: Any, wanted: Wanted) -> tuple[list[Sheet], list[str], list[Path]]:
    """Each sheet, the split that it was named as, and the files."""
    if getattr(data, "ndim", None) == 1 and hasattr(data, "keys"):  # one column of a data frame
        data = {"text": list(data)}
    if hasattr(data, "keys"):  # a data frame is no Mapping
        if all(key in SPLIT_NUMBERS for key in data):
            found = {key: read_sheets(data[key], wanted) for key in data}
            sheets = [sheet for own, _, _ in found.values() for sheet in own]
            splits = [key for key, (own, _, _) in found.items() for _ in own]
            return sheets, splits, [file for _, _, files in found.values() for file in files]
        columns = {name: list(data[name]) for name in data}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError("The columns of the data differ in length.")
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return [sheet_of_records(enumerate(rows, 1), wanted, "The data")], [""], []
    given = as_list(data)
    if not given or not all(isinstance(item, str | os.PathLike) for item in given):
        return [sheet_of_records(enumerate(given, 1), wanted, "The data")], [""], []
    files: list[Path] = []
    splits = []
    for source in map(os.fspath, given):
        name, is_named, path = source.partition("=")
        if not (is_named and name.lower() in SPLIT_NUMBERS) or os.path.exists(source):  # noqa: PTH110
            name, path = "", source
        refuse_a_sentence(path)
        inside = data_files([Path(path).expanduser()])
        files, splits = files + inside, splits + [name] * len(inside)
    return [read_sheet(file, wanted) for file in files], splits, files


def _labelled_by_name(sheets: list[Sheet], files: list[Path]) -> list[Sheet]:
    return [
        replace(
            sheet,
            roles=Roles(("text",), (), "label", None),
            cells={**sheet.cells, "label": [label] * len(sheet.lines)},
            note="Each sentence's label is the name of its file." if sheet is sheets[0] else None,
        )
        for sheet, label in zip(sheets, labels_by_name(files), strict=True)
    ]


def _check_alike(sheet: Sheet, first: Sheet) -> None:
    ours, theirs = sheet.roles, first.roles
    if newer := set(sheet.cells.get("suite_format", ())) - {"", str(SUITE_FORMAT)}:
        raise InputError(f"{sheet.source} is a suite of format {min(newer)}. Update seqaudit.")
    if len(ours.texts) != len(theirs.texts) or bool(ours.choices) != bool(theirs.choices):
        raise InputError(
            f"{sheet.source} has the texts {listing(ours.texts + ours.choices)}, but "
            f"{first.source} has {listing(theirs.texts + theirs.choices)}. Give files of one kind."
        )
    if bool(ours.label) != bool(theirs.label):
        labelled, bare = (sheet, first) if ours.label else (first, sheet)
        raise InputError(f"{labelled.source} has labels, but {bare.source} has none.")
