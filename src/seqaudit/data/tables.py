"""Delimited tables, with or without a header. Every cell stays text: `0010` is a word, not ten."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.core.spreadsheets import restore_cells
from seqaudit.data.extra_rows import begins_with_units

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
OPENING_LINES = 500
"""How many lines are looked at to tell a file's layout."""

_SEPARATORS = "\t;|,"
_MAX_TITLE_LINES = 50
_MAX_CELL_CHARACTERS = 2**24
_LONGEST_NAME = 60
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")(?:[^"]++|"")*+"(?![^\t\n])')
_MARKDOWN_FENCES = frozenset(["```", "```csv", "```tsv", "```text"])
_ANNOTATOR = re.compile(r"(label|annotator|annotation|rating|vote)[ _]?\d")

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Attributes:
    columns: The header's names in lower case or, if there is no header, numbers from 1.
    rows: The line number and the cells of each row that is not empty.
    header: The names as they were written.
    notes: What was left out.
    """

    columns: tuple[str, ...]
    rows: Sequence[NumberedRow]
    header: tuple[str, ...] = ()
    notes: Sequence[str] = ()

    def cells(self, column: str) -> list[str]:
        index = self.columns.index(column)
        return [cells[index] for _, cells in self.rows]


@dataclass(frozen=True)
class Header:
    """Attributes:
    index: Of its line, from 0.
    known: How many of its names are among those that were looked for.
    fits: Whether it has several names, and most rows below have as many cells.
    """

    index: int
    separator: str
    names: tuple[str, ...]
    known: int
    fits: bool


def opening_lines(text: str) -> list[str]:
    return [line for line in text.split("\n", OPENING_LINES)[:OPENING_LINES] if line.strip()]


def parse_table(text: str, key_columns: Collection[str], source: object) -> Table | None:
    """The table under a line that names one of `key_columns`, or None if no line does."""
    header = find_header(text, key_columns)
    return None if header is None else table_under(header, text, source)


def find_header(text: str, key_columns: Collection[str]) -> Header | None:
    """The first line with such a name, unless it is a title and a later one fits the rows."""
    lines = text.split("\n", OPENING_LINES)[:OPENING_LINES]
    found = []
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            names = _names(_cells(line, separator))
            if known := len(set(names).intersection(key_columns)):
                below = [_cells(row, separator) for row in lines[index + 1 :] if row.strip()]
                alike = sum(len(cells) == len(names) for cells in below[:20])
                fits = len(names) > 1 and 2 * alike > len(below[:20])
                header = Header(index, separator, names, known, fits)
                if known > 1 or not _is_a_row(header, lines, below, key_columns):
                    found.append(header)
    for header in found:
        is_apart = header.index == found[0].index or _is_blank(lines[header.index - 1])
        if header.fits and (is_apart or header.known > found[0].known):
            return header
    return max(found[:8], key=lambda header: header.known, default=None)


def _is_a_row(
    header: Header, lines: list[str], below: list[list[str]], key_columns: Collection[str]
) -> bool:
    """Whether a line with one known name is data that happens to hold a word such as "text"."""
    names, index = header.names, header.index
    has_long_cells = max(map(len, names)) > _LONGEST_NAME
    if not header.fits and (has_long_cells or any("\t" in name for name in names)):
        return True
    # One line like it above shows that the rows have begun. In one column, that could be a title.
    needed = 1 if len(names) > 1 else 3
    above = [_names(_cells(line, header.separator)) for line in lines[:index][-needed:]]
    if len(above) == needed and all(len(row) == len(names) and all(row) for row in above):
        return True
    telling = [at for at, name in enumerate(names) if name in key_columns or name.isdecimal()]
    others = (row for row in map(_names, below) if len(row) == len(names) and row != names)
    return any(row[at] == names[at] for row in others for at in telling)


def table_under(header: Header, text: str, source: object) -> Table:
    lines, columns, separator = text.split("\n"), header.names, header.separator
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{source} has two columns named {repeated[0]!r}.")
    written = lines[header.index]
    rows = [
        (line, cells)
        for line, cells in split_rows(lines, header.index + 1, separator, source, written)
        if not (columns[0] in cells[0].lower() and _names(cells) == columns)
    ]
    if separator == "|" and rows and re.fullmatch(r"(\s*:?-{3,}:?\s*)+", "".join(rows[0][1])):
        # Markdown draws a rule under the header, and pads the cells.
        rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows[1:]]
    if written.startswith('"') and _has_row_names(rows, len(columns)):
        rows = [(line, cells[1:]) for line, cells in rows]
    _make_even(rows, columns, separator, source)
    notes = []
    if begins_with_units([cells for _, cells in rows[:OPENING_LINES]]):
        notes.append(f"Line {rows.pop(0)[0]} of {source} was taken for units, and was left out.")
    restore_cells([cells for _, cells in rows], Path(str(source)))
    return Table(columns, rows, _bare(_cells(written, separator)), notes)


def usual_separator(lines: Sequence[str]) -> tuple[str, int, float]:
    """The likeliest separator, the usual number of cells, and the share of lines with so many."""
    unquoted = [re.sub('"[^"\t]*"', "", line) for line in lines]
    best = "\t", 1, 0.0
    for separator in _SEPARATORS:
        marks, count = Counter(line.count(separator) for line in unquoted).most_common(1)[0]
        if marks and count / len(lines) > best[2]:
            best = separator, marks + 1, count / len(lines)
    return best


def headerless_table(text: str, source: object) -> Table:
    head = opening_lines(text)
    separator, width, _ = usual_separator(head)
    bare = (re.sub('"[^"\t]*"', "", line) for line in head if separator in line)
    is_quoted = width > 1 and all(re.fullmatch(r"[\s\d.-]*", line) for line in bare)
    rows = list(split_rows(text.split("\n"), 0, separator, source, '"' if is_quoted else ""))
    columns = tuple(str(number + 1) for number in range(width))
    _make_even(rows, columns, separator, source)
    return Table(columns, rows)


def _make_even(rows: list[NumberedRow], columns: Sequence[str], mark: str, source: object) -> None:
    """Gives each row one cell for each column.

    In GLUE's tables the annotators' labels vary in number, and the gold label comes after them.
    """
    width = len(columns)
    annotators = [at for at, name in enumerate(columns) if _ANNOTATOR.fullmatch(name)]
    gold_is_last = mark == "\t" and annotators[-1:] == [width - 2] and "gold" in columns[-1]
    for line, cells in rows:
        if len(cells) == width:
            continue
        if gold_is_last and len(cells) > annotators[0] + 1 and cells[-1].strip():
            cells[:] = [*(cells[:-1] + [""] * width)[: width - 1], cells[-1]]
        elif "".join(cells[width:]).strip():
            advice = f"Put cells that contain {mark!r} in double quotes."
            if mark == "\t":
                advice = "Take out the tabs inside its cells, or name every column."
            raise InputError(
                f"{source}, line {line} has {len(cells)} cells in {width} columns. {advice}"
            )
        else:
            cells[:] = (cells + [""] * width)[:width]


def _bare(cells: Sequence[str]) -> tuple[str, ...]:
    # Files that were joined keep their byte-order marks.
    return tuple(cell.strip().strip("\ufeff\"'").strip() for cell in cells)


def _names(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(cell.lower() for cell in _bare(cells))


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True))


def _is_blank(line: str) -> bool:
    return not line.strip(f" {_SEPARATORS}")


def _has_row_names(records: Sequence[NumberedRow], width: int) -> bool:
    """R's `write.table` numbers the rows, and gives that column no name."""
    numbers = {cells[0] for _, cells in records if len(cells) == width + 1 and cells[-1]}
    return len(numbers) == len(records) and all(map(str.isdecimal, numbers))


def split_rows(
    lines: list[str], first: int, separator: str, source: object, header: str = ""
) -> Iterator[NumberedRow]:
    """The rows that are not empty, from the line with the index `first`.

    The `header` shows whether cells come in quotes, and whether a space follows each separator.
    """
    lines = ["" if line in _MARKDOWN_FENCES else line for line in lines]
    body = "\n".join(lines[first:])
    if separator == "\t" and '"' not in header and not _uses_quoting(body):
        numbered = enumerate(lines[first:], first + 1)
        yield from ((number, line.split("\t")) for number, line in numbered if line.strip())
        return
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    is_spaced = f"{separator} " in header
    reader = csv.reader(
        io.StringIO(body), delimiter=separator, strict=True, skipinitialspace=is_spaced
    )
    line = first + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = first + reader.line_num + 1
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
        is_even = len({line.count("\t") for line in body.split("\n") if line.strip()}) == 1
        return not is_even and not _swallows_rows(body)
    if quoted and all("," in cell for cell in quoted) and "," not in _QUOTED_CELL.sub("", body):
        return True
    return any('"' in cell[1:-1] or cell == '""' for cell in quoted)


def _swallows_rows(body: str) -> bool:
    """Whether some quoted cell runs over lines that each have the cells of a whole row."""
    rows = [line for line in _QUOTED_CELL.sub('"', body).split("\n") if line.strip()]
    fewest_tabs = max(1, min(line.count("\t") for line in rows))
    for cell in _QUOTED_CELL.finditer(body):
        if "\n" in cell[0] and "\t" in cell[0]:
            before = body[body.rfind("\n", 0, cell.start()) + 1 : cell.start()]
            end = body.find("\n", cell.end())
            after = body[cell.end() : end if end >= 0 else None]
            lines = [line for line in (before + cell[0] + after).split("\n") if line.strip()]
            if all(line.count("\t") >= fewest_tabs for line in lines):
                return True
    return False
