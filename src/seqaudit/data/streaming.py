"""A data set a few thousand rows at a time, so that its size does not matter."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.files import read_text_in_pieces
from seqaudit.data.columns import Wanted
from seqaudit.data.reader import read_data
from seqaudit.data.records import sheet_of_records
from seqaudit.data.sheet import IN_MEMORY, Sheet
from seqaudit.data.sheets import has_a_row_in_each_line, read_sheet, sheet_of_text
from seqaudit.data.sources import DataSource, data_files
from seqaudit.data.tables import OPENING_LINES

_LONGEST_QUOTATION = 2**22  # characters; past this, an open quote is just a character

Progress = tuple[Sheet, float]
"""Some rows, and the share of the data that has been read with them."""


def files_of(data: DataSource) -> list[Path]:
    """Empty if the data is in memory. In a list, strings are texts unless all of them are files."""
    if isinstance(data, str | os.PathLike):
        return data_files([data])
    if not isinstance(data, list | tuple) or not data:
        return []
    if all(isinstance(x, os.PathLike) or (type(x) is str and os.path.isfile(x)) for x in data):  # noqa: PTH113
        return data_files(data)
    return []


def stream_sheets(data: DataSource, wanted: Wanted) -> Iterator[Progress]:
    if files := files_of(data):
        for number, file in enumerate(files):
            for sheet, share in _sheets_of_file(file, wanted):
                yield sheet, (number + share) / len(files)
    elif hasattr(data, "keys"):
        yield from ((sheet, 1.0) for sheet in read_data(data, wanted).sheets)
    else:
        rows: Any = data
        yield sheet_of_records(enumerate(rows, 1), wanted, IN_MEMORY), 1.0


def _sheets_of_file(file: Path, wanted: Wanted) -> Iterator[Progress]:
    """Each later piece is read below the file's opening lines, and so in the same layout."""
    pieces = read_text_in_pieces(file)
    text, share = next(pieces, ("", 1.0))
    if not has_a_row_in_each_line(text, file):
        yield read_sheet(file, wanted), 1.0
        return
    whole_rows = _in_whole_rows(chain([(text, share)], pieces))
    text, share = next(whole_rows)
    first = sheet_of_text(text, file, wanted)
    yield first, share
    opening, lines = _opening(text), text.count("\n")
    repeated = opening.count("\n")
    for text, share in whole_rows:
        try:
            sheet = sheet_of_text(opening + text, file, wanted)
        except InputError:  # read again in its true place, so that the message has the right line
            sheet_of_text(opening + "\n" * (lines - repeated) + text, file, wanted)
            raise
        if sheet.roles != first.roles:
            raise InputError(
                f"{file} changes its layout below line {lines:,}. Name the columns with "
                "--text-column and --label-column."
            )
        skipped = sum(line <= repeated for line in sheet.lines)
        cells = {name: column[skipped:] for name, column in sheet.cells.items()}
        numbers = [line + lines - repeated for line in sheet.lines[skipped:]]
        yield replace(sheet, cells=cells, lines=numbers, words={}), share
        lines += text.count("\n")


def _in_whole_rows(pieces: Iterator[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    """A quoted cell may have several lines, so no piece ends while a quote is open."""
    waiting = ""
    for text, share in pieces:
        waiting += text
        if waiting.count('"') % 2 == 0 or len(waiting) > _LONGEST_QUOTATION:
            yield waiting, share
            waiting = ""
        elif closed := _closed_length(waiting.split("\n")[:-1]):
            yield waiting[:closed], share
            waiting = waiting[closed:]
    if waiting:
        yield waiting, 1.0


def _opening(text: str) -> str:
    lines = text.split("\n", OPENING_LINES)[:-1]
    return text[: _closed_length(lines) or sum(len(line) + 1 for line in lines)]


def _closed_length(lines: list[str]) -> int:
    """The characters in the most of these first lines that leave no quote open."""
    quotes = accumulate(line.count('"') for line in lines)
    ends = accumulate(len(line) + 1 for line in lines)
    return max((end for end, count in zip(ends, quotes, strict=True) if count % 2 == 0), default=0)
