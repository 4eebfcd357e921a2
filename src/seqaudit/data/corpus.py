"""Sentences with what is known of them, from plain text, CoNLL-U, SentEval files or tables."""

import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, read_text
from seqaudit.data.columns import (
    LABEL_COLUMNS,
    TABLE_SUFFIXES,
    TEXT_COLUMNS,
    first_of,
    has_header,
    names_in,
    tidy_labels,
)
from seqaudit.data.conllu import Tree, looks_like_conllu, parse_conllu
from seqaudit.data.labelled import as_list, data_files, refuse_a_sentence
from seqaudit.data.records import named_records, suffix_of
from seqaudit.data.sentence import Sentence
from seqaudit.data.splits import SPLIT_NUMBERS, split_in_name
from seqaudit.data.tables import parse_table

Tokens = Literal["words", "characters"]
CorpusSource = PathLike | Sequence[PathLike] | Mapping[str, Sequence[Any]]

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?=[\"“(]?\s?[^\W\d_])")
_PARAGRAPH_WORDS = 70


class Entry(NamedTuple):
    """Attributes:
    split: TRAIN, DEV or TEST, if the data says.
    """

    sentence: Sentence
    source: str
    line: int
    split: int | None = None
    cells: Mapping[str, str] = {}
    tree: Tree | None = None

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


@dataclass(frozen=True)
class Corpus:
    """Attributes:
    notes: How the files were read, where that was a choice.
    """

    entries: Sequence[Entry]
    files: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def sentences(self) -> list[Sentence]:
        return [entry.sentence for entry in self.entries]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.cells))

    @property
    def is_unspaced(self) -> bool:
        return sum(len(entry.sentence) > 1 for entry in self.entries) < len(self.entries) / 10

    def as_characters(self) -> "Corpus":
        if any(entry.tree for entry in self.entries):
            raise InputError("A treebank has its own words, so it cannot be read as characters.")
        entries = [
            entry._replace(
                sentence=Sentence(tuple(entry.sentence.text), "", row=entry.sentence.row)
            )
            for entry in self.entries
        ]
        return replace(self, entries=entries)


def read_corpus(data: CorpusSource, text_column: str | None = None) -> Corpus:
    """`data` is files and folders, or a mapping from column names to their values."""
    names = [text_column.lower()] if text_column else TEXT_COLUMNS
    notes: list[str] = []
    files = []
    if getattr(data, "ndim", None) == 1 and hasattr(data, "keys"):  # one column of a data frame
        data = {names[0]: as_list(data)}
    if hasattr(data, "keys"):  # a data frame is no Mapping
        entries = list(_from_columns(data, names))
    else:
        for source in (sources := as_list(data)):
            refuse_a_sentence(source)
        files = [file for source in sources for file in _files_of(Path(source))]
        entries = [e for file in files for e in _read(file, names, bool(text_column), notes)]
    if not any(len(entry.sentence) for entry in entries):
        raise InputError("The data holds no sentences.")
    entries = _with_tidy_labels(entries)
    numbered = [e._replace(sentence=replace(e.sentence, row=row)) for row, e in enumerate(entries)]
    return Corpus(numbered, files, notes)


def _files_of(source: Path) -> list[Path]:
    """A treebank's folder also holds its statistics and its plain text, which are passed over."""
    files = data_files([source])
    return [file for file in files if suffix_of(file) == ".conllu"] or files


def _with_tidy_labels(entries: list[Entry]) -> list[Entry]:
    for name in LABEL_COLUMNS:
        rows = [at for at, entry in enumerate(entries) if name in entry.cells]
        labels = tidy_labels([entries[at].cells[name] for at in rows])
        for at, label in zip(rows, labels, strict=True):
            if label != entries[at].cells[name]:
                entries[at] = entries[at]._replace(cells={**entries[at].cells, name: label})
    return entries


def _sentence(text: str) -> Sentence:
    return Sentence(tuple(map(sys.intern, unicodedata.normalize("NFC", text).split())))


def _read(file: Path, names: Sequence[str], is_table: bool, notes: list[str]) -> Iterator[Entry]:
    text, source, suffix = read_text(file), str(file), suffix_of(file)
    split = split_in_name(file)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if suffix in (".conllu", ".conll") or looks_like_conllu(text):
        for tree in parse_conllu(text, file):
            words = tuple(word.form for word in tree.words)
            yield Entry(Sentence(words, " ", tree.written()), source, tree.line, split, {}, tree)
    elif (records := named_records(text, file, names)) is not None:
        yield from (_row(record, names, source, number, split) for number, record in records)
    elif is_table or suffix in TABLE_SUFFIXES or _has_header(text):
        if (table := parse_table(text, names, file)) is None:
            raise InputError(
                f"{file} has no column named {' or '.join(map(repr, names[:3]))}; its first line "
                f"is {text.lstrip()[:80].splitlines()[:1]}. Name the sentences' with --text-column."
            )
        for number, cells in table.rows:
            yield _row(dict(zip(table.columns, cells, strict=True)), names, source, number, split)
    else:
        if 2 * sum("\t" in line.strip() for _, line in lines) > len(lines):
            notes.append(
                f"The tabs in {file} were read as spaces. If it is a table, give it a header line "
                "with a column named 'text'."
            )
        if sum(len(line.split()) > _PARAGRAPH_WORDS for _, line in lines) > len(lines) / 5:
            lines = [(n, part) for n, line in lines for part in _cut(line)]
            notes.append(f"The lines of {file} are paragraphs, and were cut at sentence ends.")
        yield from (Entry(_sentence(line), source, number, split) for number, line in lines)


def _cut(paragraph: str) -> list[str]:
    return _SENTENCE_END.split(paragraph.strip())


def _has_header(text: str) -> bool:
    first = text[:10_000].lstrip().partition("\n")[0]
    return has_header(text) or bool("\t" in first and first_of(TEXT_COLUMNS, names_in(first)))


def _from_columns(data: Any, names: Sequence[str]) -> Iterator[Entry]:
    columns = {str(name): list(data[name]) for name in data}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("The columns of the data differ in length.")
    for number, values in enumerate(zip(*columns.values(), strict=True), 1):
        yield _row(dict(zip(columns, values, strict=True)), names, "the data", number, None)


def _row(
    record: Mapping[str, Any], names: Sequence[str], source: str, line: int, split: int | None
) -> Entry:
    # A value that differs from itself is a data frame's NaN.
    values = {k.lower(): "" if v is None or v != v else v for k, v in record.items() if k}
    if (name := first_of(names, values)) is None:
        raise InputError(
            f"{source}, line {line} has no {names[0]!r}, only {listing(values, 20)}. Name the "
            "sentences' column with --text-column."
        )
    text = values.pop(name)
    is_split = isinstance(text, list | tuple)
    sentence = Sentence(tuple(map(str, text))) if is_split else _sentence(str(text))
    cells = {key: str(value).strip() for key, value in values.items()}
    if (given := cells.pop("split", None)) is not None:
        if given.lower() not in SPLIT_NUMBERS:
            raise InputError(
                f"{source}, line {line}: the split {given!r} is not train, dev or test."
            )
        split = SPLIT_NUMBERS[given.lower()]
    return Entry(sentence, source, line, split, cells)
