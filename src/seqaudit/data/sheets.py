"""The one guess of a file's layout: JSON, a format of the field, a table, or a plain list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import MAX_TEXT_BYTES, existing_file, read_text
from seqaudit.data.columns import Roles, Wanted, are_labels, roles_by_content, roles_by_name
from seqaudit.data.conllu import looks_like_conllu, parse_conllu
from seqaudit.data.extra_rows import reads_as_a_total
from seqaudit.data.line_formats import marked_sheet, spaced_sheet
from seqaudit.data.records import (
    JSON_SUFFIXES,
    json_lines,
    json_rows,
    looks_like_json,
    sheet_of_records,
)
from seqaudit.data.sequence_formats import (
    fasta_sheet,
    flare_sheet,
    length_field,
    looks_like_fasta,
    trace_sheet,
)
from seqaudit.data.sheet import Sheet, limit_rows
from seqaudit.data.sources import flare_labels, suffix_of
from seqaudit.data.splits import SPLIT_NUMBERS
from seqaudit.data.tables import (
    OPENING_LINES,
    TABLE_SUFFIXES,
    Header,
    Table,
    find_header,
    headerless_table,
    opening_lines,
    table_under,
    usual_separator,
)

_TITLE_LINES = 10


def read_sheet(file: Path, wanted: Wanted) -> Sheet:
    if labels := flare_labels(file):
        return flare_sheet(file, labels, wanted)
    if file.suffix.lower() == ".jsonl" and existing_file(file).stat().st_size > MAX_TEXT_BYTES:
        # SNLI and MultiNLI come with parse trees that make up most of their half gigabyte.
        with file.open("rb") as stream:
            return sheet_of_records(json_lines(stream, file), wanted, str(file))
    return sheet_of_text(read_text(file), file, wanted)


def has_a_row_in_each_line(text: str, file: Path) -> bool:
    """Whether the file that begins with this text can be read a piece at a time."""
    head, suffix = opening_lines(text), suffix_of(file)
    if not head or suffix == ".json" or (text.lstrip().startswith("[") and suffix != ".jsonl"):
        return False
    if flare_labels(file) or looks_like_conllu(text) or looks_like_fasta(head, file):
        return False
    return length_field(head) is None


def sheet_of_text(text: str, file: Path, wanted: Wanted) -> Sheet:
    source, suffix = str(file), suffix_of(file)
    if not (head := opening_lines(text) or opening_lines(text.lstrip())):
        raise InputError(f"{file} is empty: it holds no words.")
    if suffix in JSON_SUFFIXES or looks_like_json(text, wanted.header_names):
        return sheet_of_records(json_rows(text, source), wanted, source)
    if suffix in (".conllu", ".conll") or looks_like_conllu(text):
        trees = parse_conllu(text, file)
        lines, texts = [tree.line for tree in trees], [tree.written()[0] for tree in trees]
        return replace(Sheet.of_texts(source, lines, texts), trees=trees)
    if looks_like_fasta(head, file):
        return fasta_sheet(text, file)
    limit_rows(text.count("\n"), source)
    if (at := length_field(head)) is not None:
        return trace_sheet(text, at, file, wanted)

    is_table = bool(wanted.names) or suffix in TABLE_SUFFIXES
    header = find_header(text, wanted.header_names)
    if header and (is_table or _is_certain(header)):
        return _sheet_of_table(table_under(header, text, source), wanted, source)
    if set(wanted.names) <= {"text", "label"} and (sheet := marked_sheet(text, head, source)):
        return sheet
    if is_table or _has_columns(text, head, wanted):
        return _sheet_of_table(headerless_table(text, source), wanted, source)
    if sheet := spaced_sheet(text, head, wanted, source):
        return sheet
    rows = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    return Sheet.of_texts(source, list(rows), list(rows.values()))


def _is_certain(header: Header) -> bool:
    """A line of a plain list may be "text" or "word, word", and is no header for that."""
    has_tabs = header.separator == "\t" and len(header.names) > 1
    return header.fits or (header.index < _TITLE_LINES and (header.known > 1 or has_tabs))


def _has_columns(text: str, head: Sequence[str], wanted: Wanted) -> bool:
    """Tabs show columns. Other separators do only if labels stand before or after them."""
    if not wanted.takes_literally("\t") and 2 * sum("\t" in line.strip() for line in head) > len(
        head
    ):
        return True
    separator, _, share = usual_separator(head)
    if share < 0.9 or wanted.takes_literally(separator):
        return False
    lines = text.split("\n")
    rows = [x.split(separator) for x in lines[:: 1 + len(lines) // OPENING_LINES] if separator in x]
    edges = [row[0] for row in rows], [row[-1] for row in rows]
    return sum(are_labels(cells) and len(set(cells)) > 1 for cells in edges) == 1


def _sheet_of_table(table: Table, wanted: Wanted, source: str) -> Sheet:
    if not table.rows:
        raise InputError(f"{source} holds no rows under its header.")
    notes = list(table.notes)
    roles = roles_by_name(table.columns, wanted, source)
    split = None if table.header else _split_column(table)
    if roles is None:
        roles = _guessed_roles(table, split, wanted, source)
        label = repr(roles.label) if roles.label else "none"
        notes.append(
            f"In {source}, the columns {listing(roles.texts)} were read as text, and {label} as "
            "the label."
        )
    if not table.header and (count := _rows_above_the_data(table, roles.label)):
        notes.append(f"Line {table.rows[count - 1][0]} of {source} was taken for a header.")
        table = replace(table, rows=table.rows[count:])
    if len(table.rows) > 1 and len(table.columns) > 1 and reads_as_a_total(table.rows[-1][1]):
        *others, last = map(str.strip, table.cells(roles.label)) if roles.label else [""]
        if last and last in others:
            notes.append(f"The last row of {source} may be a total. It has a label, and was kept.")
        else:
            notes.append(f"The last row of {source} is a total, and was left out.")
            table = replace(table, rows=table.rows[:-1])
    cells = {name: table.cells(name) for name in wanted.kept(table.columns, roles)}
    if split:
        cells["split"] = table.cells(split)
    return Sheet(source, roles, cells, [line for line, _ in table.rows], " ".join(notes) or None)


def _sample(table: Table) -> Table:
    """Rows from all over, since a table may be sorted by its labels."""
    return replace(table, rows=table.rows[:: 1 + len(table.rows) // OPENING_LINES])


def _split_column(table: Table) -> str | None:
    """In a table with no header, the column that holds only the names of splits."""
    for name in table.columns:
        splits = {SPLIT_NUMBERS.get(cell.strip().lower()) for cell in _sample(table).cells(name)}
        if None not in splits and len(table.columns) > 2:
            return name
    return None


def _guessed_roles(table: Table, split: str | None, wanted: Wanted, source: str) -> Roles:
    sample = _sample(table)
    cells = {name: [] if name == split else sample.cells(name) for name in table.columns}
    if (roles := roles_by_content(cells, wanted)) is None:
        raise InputError(
            f"{source}: it is not clear which columns hold the texts and the label. Its first row "
            f"is {listing(cell[:30] for cell in table.header or table.rows[0][1])}. Give it a "
            "header line that names them 'text' and 'label', or give --text-column and "
            "--label-column, by name or by number."
        )
    return roles


def _rows_above_the_data(table: Table, label: str | None) -> int:
    """A title fills one cell. A header with names of its own has a label that never comes again."""
    labels = [cell.strip() for cell in table.cells(label)] if label else [""] * len(table.rows)
    counts = Counter(labels)
    for at, (_, cells) in enumerate(table.rows[:_TITLE_LINES]):
        is_unique = counts[labels[at]] == 1 and not labels[at].lstrip("-").isdecimal()
        if labels[at] and is_unique and at + 1 < len(labels):
            are_digits = all(label.lstrip("-").isdecimal() for label in set(labels[at + 1 :]))
            return at + 1 if are_digits or len(counts) < len(labels) / 3 else at
        if labels[at] or sum(bool(cell.strip()) for cell in cells) > 1:
            return at
    return 0
