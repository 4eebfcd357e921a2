"""The data set as rows to train on, with or without labels."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from seqaudit.core.errors import InputError
from seqaudit.core.words import Word
from seqaudit.data.columns import Wanted
from seqaudit.data.labels import plain_label
from seqaudit.data.reader import Data, read_data
from seqaudit.data.sources import DataSource


class Row(NamedTuple):
    """Attributes:
    place: The file and line, for messages.
    symbols: Those of the text, if it came split already.
    """

    text: str
    label: str
    place: str
    split: int | None = None
    symbols: Word | None = None


@dataclass(frozen=True)
class Columns:
    """The names of the columns to read, or their numbers from 1."""

    word: str | None = None
    label: str | None = None


def read_labelled(files: DataSource, columns: Columns, needs_labels: bool) -> list[Row]:
    """What had to be guessed is given as a warning."""
    data = read_words(files, columns)
    rows = rows_of(data, needs_labels, None)
    for note in data.notes:
        warnings.warn(note, stacklevel=2)
    return rows


def read_words(files: DataSource, columns: Columns) -> Data:
    wanted = Wanted(
        (columns.word.lower(),) if columns.word else (),
        label=columns.label and columns.label.lower(),
        reads_numbers=True,
        one_text=True,
        needs_strings=True,
    )
    return read_data(files, wanted)


def rows_of(data: Data, needs_labels: bool, renamed: Mapping[str, str] | None) -> list[Row]:
    labels = [""] * len(data)
    if needs_labels:
        data = data.labelled_by_name()
        if bare := [sheet.source for sheet in data.sheets if not sheet.roles.label]:
            raise InputError(
                f"{bare[0]} has no labels. Give a table with a 'label' column or name it with "
                "--label-column, or give one file of words for each class. To model the words, "
                "use --task language-model."
            )
        labels = data.labels(renamed)
    rows = list(map(Row, data.texts(), labels, data.places(), data.splits(), data.words()))
    if needs_labels and not all(labels):
        cells = zip(rows, data.label_cells(), strict=True)
        rows = [row for row, cell in cells if row.label or plain_label(cell) != "-1"]
        if bare := [row.place for row in rows if not row.label]:
            raise InputError(
                f"{bare[0]} has no label ({len(bare):,} of {len(rows):,} rows have none)."
            )
    return rows
