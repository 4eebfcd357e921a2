"""The data set as sentences, each with what is known of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from seqaudit.core.errors import InputError
from seqaudit.data.columns import LABEL_COLUMNS, Wanted
from seqaudit.data.conllu import Tree
from seqaudit.data.labels import LabelMap, parse_label_map, tidy_labels
from seqaudit.data.reader import Data, read_data
from seqaudit.data.sentence import Sentence, symbols_of, usual_tokens
from seqaudit.data.sheet import Sheet
from seqaudit.data.sources import DataSource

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
    def is_unspaced(self) -> bool:
        sample = self.entries[:: 1 + len(self.entries) // 1000]
        return usual_tokens([entry.sentence.text for entry in sample]) == "characters"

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


def read_corpus(
    data: DataSource,
    text_column: str | None = None,
    *,
    label_column: str | None = None,
    label_map: LabelMap = None,
) -> Corpus:
    """Whatever its own name, the column of the labels is also in the cells as `label`."""
    wanted = Wanted(
        (text_column.lower(),) if text_column else (),
        label=label_column and label_column.lower(),
        kept_prefix="",
        reads_numbers=True,
        one_text=True,
    )
    found = read_data(data, wanted)
    if all(sheet.is_plain and not sheet.trees for sheet in found.sheets):
        found = found.labelled_by_name()
    columns = _columns(found, wanted, parse_label_map(label_map))
    splits, entries, start = found.splits(), list[Entry](), 0
    for sheet in found.sheets:
        for row, sentence in _sentences(sheet, len(entries), found.notes):
            cells = {name: column[start + row] for name, column in columns.items()}
            tree = sheet.trees[row] if sheet.trees else None
            split = splits[start + row]
            entries.append(Entry(sentence, sheet.source, sheet.lines[row], split, cells, tree))
        start += len(sheet)
    if not any(len(entry.sentence) for entry in entries):
        raise InputError("The data holds no sentences.")
    return Corpus(entries, found.files, found.notes)


def _columns(data: Data, wanted: Wanted, renamed: Mapping[str, str]) -> dict[str, list[str]]:
    """All but the texts and the split, with the labels tidied."""
    names = (x for s in data.sheets for x in s.cells if x not in (*s.roles.texts, "split"))
    columns = {name: data.column(name) for name in dict.fromkeys(names)}
    label = next((sheet.roles.label for sheet in data.sheets if sheet.roles.label), None)
    for name in columns.keys() & set(LABEL_COLUMNS) - {label}:
        columns[name] = tidy_labels(columns[name], {}, data.notes)
    if label is None and renamed:
        raise InputError("--label-map renames labels, but the data has none.")
    if label is not None:
        columns[label] = data.labels(renamed)
        if label.isdecimal():
            columns["label"] = columns.pop(label)
        elif wanted.label or "label" not in columns:
            columns["label"] = columns[label]
    return columns


def _sentences(sheet: Sheet, first: int, notes: list[str]) -> Iterator[tuple[int, Sentence]]:
    """Each with its row in the sheet. They are numbered from `first`."""
    if sheet.trees:
        for row, tree in enumerate(sheet.trees):
            words = tuple(word.form for word in tree.words)
            yield row, Sentence(words, " ", tree.written(), first + row)
        return
    texts = list(enumerate(sheet.column(sheet.roles.texts[0])))
    long = sum(len(text.split()) > _PARAGRAPH_WORDS for _, text in texts)
    if sheet.is_plain and not sheet.words and long > len(texts) / 5:
        texts = [(row, x) for row, text in texts for x in _SENTENCE_END.split(text.strip())]
        notes.append(f"The lines of {sheet.source} are paragraphs, and were cut at sentence ends.")
    are_characters = bool(sheet.words) and not any(" " in text for _, text in texts)
    are_characters = are_characters and all(len(x) == 1 for w in sheet.words.values() for x in w)
    for number, (row, text) in enumerate(texts, first):
        words = sheet.words.get(row) or symbols_of(text, "words")
        yield row, Sentence(words, "" if are_characters else " ", row=number)
