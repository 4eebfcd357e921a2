"""Tables whose text stays text in a spreadsheet, and reads back as it was."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from seqaudit.core.ledger import Ledger

_FORMULA = re.compile(r"'* *[-=+@\t\r]")
_QUOTATION = re.compile(r"'[-=+@].*'(?!\w)", re.DOTALL)
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]\d+)?", re.ASCII)


def table_lines(rows: Iterable[Iterable[object]], separator: str) -> Iterator[str]:
    """The lines of a CSV or TSV file, none of whose cells runs in a spreadsheet."""
    # The writer quotes the line breaks of its own line end, so it is given both kinds.
    writer = csv.writer(SimpleNamespace(write=str), delimiter=separator, lineterminator="\r\n")
    for row in rows:
        line = writer.writerow(map(inert_cell, row)).removesuffix("\r\n") + "\n"
        yield line.encode(errors="backslashreplace").decode()  # a file's name may be no Unicode


def inert_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front.

    Text that has such apostrophes already gets one more, so that `restored_cell` can undo it.
    """
    if not isinstance(value, str) or not _FORMULA.match(value):
        return value
    if _NEGATIVE_NUMBER.fullmatch(value) or _QUOTATION.match(value):
        return value
    return f"''{value}" if _QUOTATION.match(f"'{value}") else f"'{value}"


def restored_cell(cell: str) -> str:
    """The text that `inert_cell` was given. A quotation such as `'+'` is the user's, and stays."""
    if not cell.startswith("'") or not _FORMULA.match(cell) or _QUOTATION.match(cell):
        return cell
    return cell[2:] if _QUOTATION.match(cell, 1) else cell[1:]


def restore_cells(rows: Sequence[list[str]], file: Path) -> None:
    """Undo `inert_cell` in place, but only in a file that seqaudit is known to have written."""
    marked = (cell for cells in rows if "'" in "".join(cells) for cell in cells)
    example = next((cell for cell in marked if restored_cell(cell) != cell), None)
    if example is None:
        return
    if Ledger(file.parent).lists(file.name):
        for cells in rows:
            cells[:] = map(restored_cell, cells)
    elif all(inert_cell(restored_cell(cell)) == cell for cells in rows for cell in cells):
        # No cell of this table would run, so it may be a copy of one that seqaudit wrote.
        warnings.warn(
            f"In {file}, cells such as {example[:30]!r} keep their first apostrophe. If seqaudit "
            "added it for spreadsheets, read the file in the folder where it was written.",
            stacklevel=2,
        )
