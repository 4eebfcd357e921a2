"""Delimited tables with a header. Every cell stays text: `0010` is a word, not ten."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seqaudit.core.errors import InputError
from seqaudit.core.files import restored_cell

_SEPARATORS = "\t,;|"
_MAX_TITLE_LINES = 50
_MAX_CELL_CHARACTERS = 2**24
_LOOKED_AT = 20  # rows below a header
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")(?:[^"]++|"")*+"(?![^\t\n])')


@dataclass(frozen=True)
class Table:
    """Attributes:
    columns: The header's names, in lower case.
    rows: The line number and the cells of each row that is not empty.
    header: The names as they were written.
    """

    columns: tuple[str, ...]
    rows: tuple[tuple[int, list[str]], ...]
    header: tuple[str, ...] = ()

    def cells(self, column: str) -> list[str]:
        index = self.columns.index(column)
        return [cells[index] for _, cells in self.rows]


def parse_table(
    text: str, key_columns: Sequence[str], source: object, first_line: int = 1
) -> Table | None:
    """The table under a line that names one of `key_columns`, or None if no line does.

    `first_line` is 0 where the caller has put a header above the file's own lines.
    """
    lines = text.split("\n")
    header = _find_header(lines, key_columns)
    if header is None:
        return None
    header_line, separator, columns = header
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{source} has two columns named {repeated[0]!r}.")

    records = [
        (line, cells)
        for line, cells in _records(lines, header_line + 1, separator, source, first_line)
        if "".join(cells).strip()
        and not (columns[0] in cells[0].lower() and _names(cells) == columns)
    ]
    if separator == "|" and records and re.fullmatch(r"(\s*:?-{3,}:?\s*)+", "".join(records[0][1])):
        del records[0]  # Markdown's rule
    if lines[header_line].startswith('"') and _has_row_names(records, len(columns)):
        records = [(line, cells[1:]) for line, cells in records]
    rows = []
    for line, cells in records:
        if "".join(cells[len(columns) :]).strip():
            raise InputError(
                f"{source}, line {line} has {len(cells)} cells under {len(columns)} column names. "
                f"Put cells that contain {separator!r} in double quotes."
            )
        if "'" in "".join(cells):
            cells = list(map(restored_cell, cells))
        rows.append((line, (cells + [""] * len(columns))[: len(columns)]))
    return Table(columns, tuple(rows), _bare(_cells(lines[header_line], separator)))


def _bare(cells: Sequence[str]) -> tuple[str, ...]:
    # Files that were joined keep their byte-order marks.
    return tuple(cell.strip().strip("\ufeff\"'").strip() for cell in cells)


def _names(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(cell.lower() for cell in _bare(cells))


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True))


def _find_header(
    lines: Sequence[str], key_columns: Sequence[str]
) -> tuple[int, str, tuple[str, ...]] | None:
    """The first line with such a name, unless it is a title and a later one fits the rows."""
    found = [
        (index, separator, columns)
        for index, line in enumerate(lines[:_MAX_TITLE_LINES])
        for separator in _SEPARATORS
        if set(columns := _names(_cells(line, separator))) & set(key_columns)
    ]

    def fits(index: int, separator: str, columns: tuple[str, ...]) -> bool:
        below = [line for line in lines[index + 1 : index + 1 + _LOOKED_AT] if line.strip()]
        widths = [len(_cells(line, separator)) for line in below]
        return len(columns) > 1 and 2 * widths.count(len(columns)) > len(widths)

    # A title is set off by an empty line. Otherwise a later candidate is a row of the data.
    apart = (one for one in found if one[0] == found[0][0] or _is_blank(lines[one[0] - 1]))
    return next((one for one in apart if fits(*one)), found[0] if found else None)


def _is_blank(line: str) -> bool:
    return not line.strip(f" {_SEPARATORS}")


def _has_row_names(records: Sequence[tuple[int, list[str]]], width: int) -> bool:
    """R's `write.table` numbers the rows, and gives that column no name."""
    numbers = {cells[0] for _, cells in records if len(cells) == width + 1 and cells[-1]}
    return len(numbers) == len(records) and all(map(str.isdecimal, numbers))


def _records(
    lines: list[str], first: int, separator: str, source: object, first_line: int = 1
) -> Iterator[tuple[int, list[str]]]:
    body = "\n".join(lines[first:])
    if separator == "\t" and '"' not in lines[first - 1] and not _uses_quoting(body):
        numbered = enumerate(lines[first:], first + first_line)
        yield from ((n, line.split("\t")) for n, line in numbered)
        return
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    is_spaced = first > 0 and f"{separator} " in lines[first - 1]
    reader = csv.reader(
        io.StringIO(body), delimiter=separator, strict=True, skipinitialspace=is_spaced
    )
    line = first + first_line
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num + first_line
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: a quoted cell is malformed ({error}).") from error


def _uses_quoting(body: str) -> bool:
    """Whether quotes in a tab-separated body are a CSV writer's, and not part of the words.

    Such a writer quotes every cell that holds a quote, a tab or a line break, and doubles the
    quotes inside. Excel also quotes every cell that holds a comma.
    """
    quoted = _QUOTED_CELL.findall(body) if '"' in body else []
    if sum(cell.count('"') for cell in quoted) != body.count('"'):
        return False
    if any("\t" in cell or "\n" in cell for cell in quoted):
        # One row may open a quotation that a later one closes. Then the lines are even as they are.
        return len({line.count("\t") for line in body.split("\n") if line.strip()}) > 1
    if quoted and all("," in cell for cell in quoted) and "," not in _QUOTED_CELL.sub("", body):
        return True
    return any('"' in cell[1:-1] or cell == '""' for cell in quoted)
