"""The data set as sentences, pairs or multiple-choice questions, held column by column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Bools, Ints
from seqaudit.data.columns import Wanted
from seqaudit.data.labels import NO_LABEL, class_numbers, positions_of
from seqaudit.data.reader import Data, read_data
from seqaudit.data.sheet import SUITE_FORMAT, Sheet
from seqaudit.data.sources import DataSource
from seqaudit.data.splits import SPLITS, TRAIN

TaskSource = DataSource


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
    data: DataSource, wanted: Wanted | None = None, renamed: Mapping[str, str] | None = None
) -> TaskData:
    found = read_data(data, wanted or Wanted())
    if all(sheet.is_plain for sheet in found.sheets):
        found = found.labelled_by_name()
        if found.sheets[0].roles.label:
            found.notes.append("Each sentence's label is the name of its file.")
    first = max(found.sheets, key=lambda sheet: len(sheet.roles.choices))
    for sheet in found.sheets:
        _check_alike(sheet, first)
    roles = [sheet.roles for sheet in found.sheets]
    texts = {
        f"column {name}" if name.isdecimal() else name: found.texts(at)
        for at, name in enumerate(first.roles.texts)
    }
    choices = {
        name: found.column(own.choices[at] if at < len(own.choices) else None for own in roles)
        for at, name in enumerate(first.roles.choices)
    }
    labels, classes = None, tuple(choices)
    if first.roles.label and choices:
        labels = positions_of(found.label_cells(), choices, lambda row: found.places()[row])
    elif first.roles.label:
        most = len(found) if "suite_format" in first.cells else len(found) / 2
        labels, classes = class_numbers(found.labels(renamed), max(10, most))
    kept, skipped = _usable_rows(texts, choices, labels)
    if labels is not None and not choices and kept.sum() >= 10 * len(classes):
        counts = np.bincount(labels[kept], minlength=len(classes))
        if rare := list(compress(classes, counts == 1)):
            found.notes.append(f"Labels that occur once, and may be misspelt: {listing(rare)}.")
    extras = {"category": found.column(own.category for own in roles)}
    extras |= {name: found.column(name) for name in ("labelled_by", "original")}
    part, parts, is_split = _parts(found, kept)

    def only_kept(columns: Mapping[str, list[str]]) -> dict[str, list[str]]:
        return {name: list(compress(c, kept)) for name, c in columns.items() if any(c)}

    return TaskData(
        texts=only_kept(texts),
        choices={name: list(compress(column, kept)) for name, column in choices.items()},
        labels=None if labels is None else labels[kept],
        classes=classes,
        extras=only_kept(extras),
        part=part,
        parts=parts,
        is_split=is_split,
        files=found.files,
        skipped=skipped,
        notes=found.notes,
        other_labels=frozenset(found.column("answered")) - {""},
    )


def _usable_rows(
    texts: Mapping[str, list[str]], choices: Mapping[str, list[str]], labels: Ints | None
) -> tuple[Bools, dict[str, int]]:
    """Also how many of the others there are, by reason."""
    present = np.array([list(map(bool, column)) for column in (choices or texts).values()]).sum(0)
    lacks = {} if labels is None else {"no label": labels == NO_LABEL}
    lacks["an empty text"] = present < (2 if choices else len(texts))
    kept, skipped = np.ones(len(present), bool), {}
    for reason, lacking in lacks.items():
        if count := int((kept & lacking).sum()):
            skipped[reason], kept = count, kept & ~lacking
    if not kept.any():
        raise InputError(f"Every row of the data has {' or '.join(skipped)}.")
    return kept, skipped


def _parts(data: Data, kept: Bools) -> tuple[Ints, tuple[str, ...], bool]:
    """The splits that the data states or that the files are named for, or else the files."""
    splits = data.splits(by_file_name=False)
    if set(splits) == {None}:
        splits = _splits_by_file_name(data) or splits
    if set(splits) == {None}:
        origin = np.repeat(np.arange(len(data.sheets)), list(map(len, data.sheets)))
        return origin[kept], tuple(sheet.source for sheet in data.sheets), False
    if bare := [row for row, split in enumerate(splits) if split is None and kept[row]]:
        raise InputError(
            f"{data.places()[bare[0]]} is in no split, but each row must be in train, dev or "
            "test. Name every file, as in train=FILE, or none."
        )
    used, part = np.unique(np.array(list(compress(splits, kept))), return_inverse=True)
    return part, tuple(SPLITS[number] for number in used), True


def _splits_by_file_name(data: Data) -> list[int | None] | None:
    """Only if the names leave no doubt, since a split withholds rows from part of the work."""
    splits = data.splits()
    kinds = set(splits)
    if len(kinds) < 2:
        return None
    if None in kinds or TRAIN not in kinds:
        data.notes.append(
            "The files' names were not taken for splits. To split them, name each, as in "
            "train=FILE test=FILE."
        )
        return None
    data.notes.append(
        "The files were taken for the splits that they are named after. To pool them, give each "
        "as train=FILE."
    )
    return splits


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
