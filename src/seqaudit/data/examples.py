"""Example words: a list with one word a line, or a table with a `word` column."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, read_text
from seqaudit.core.words import Word
from seqaudit.data.columns import (
    LABEL_COLUMNS,
    TABLE_SUFFIXES,
    TEXT_COLUMNS,
    first_of,
    has_header,
)
from seqaudit.data.records import JSON_SUFFIXES, named_records, suffix_of
from seqaudit.data.tables import parse_table

MAX_WORD_LENGTH = 100_000
TAGS_COLUMN = "tags"

ExampleSource = PathLike | Iterable[str | Sequence[str]]
_Row = tuple[int, str | Sequence[str], str, tuple[str, ...]]

_VERDICTS = {
    **dict.fromkeys(["true", "t", "yes", "y", "accept", "accepted"], True),
    **dict.fromkeys(["false", "f", "no", "n", "reject", "rejected"], False),
    **dict.fromkeys(["pos", "positive", "valid"], True),
    **dict.fromkeys(["neg", "negative", "invalid"], False),
}


@dataclass(frozen=True)
class Examples:
    """Attributes:
    labels: The text of each word's label, empty where it has none.
    """

    words: tuple[Word, ...]
    labels: tuple[str, ...]


def parse_verdict(label: str) -> bool | None:
    """Whether a label says accept or reject; None if it says neither."""
    try:
        return {1.0: True, 0.0: False, -1.0: False}.get(float(label.replace(",", ".")))
    except ValueError:
        return _VERDICTS.get(label.strip().lower())


class Written(NamedTuple):
    """An example as it was given: a text, or a word that is split already.

    Attributes:
        place: For messages, such as "words.txt, line 3".
        tags: One for each symbol, or none. A file has them in a column `tags`, with spaces between.
    """

    place: str
    word: str | Word
    label: str
    tags: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.word if isinstance(self.word, str) else " ".join(map(str, self.word))

    def symbols(self, split: Callable[[str], Word]) -> Word:
        word = split(self.word) if isinstance(self.word, str) else self.word
        if len(word) > MAX_WORD_LENGTH:
            raise InputError(f"{self.place} is longer than {MAX_WORD_LENGTH:,} symbols.")
        return word


def read_examples(source: ExampleSource, alphabet: Alphabet | None = None) -> list[Written]:
    """From a file or a Python sequence. Blanks around a word are kept if the alphabet has them."""
    if isinstance(source, str | os.PathLike):
        origin, rows = f"{source}, line", _file_rows(source, alphabet or Alphabet((" ",)))
    else:
        origin, rows = "Example", [(number, word, "", ()) for number, word in enumerate(source, 1)]
    if not rows:
        raise InputError("The examples hold no words.")
    examples = []
    for number, word, label, tags in rows:
        if not isinstance(word, Iterable):
            raise InputError(f"{origin} {number} is {word!r}, which is not a word.")
        kept = word if isinstance(word, str) else tuple(word)
        examples.append(Written(f"{origin} {number}", kept, label, tags))
    return examples


def open_examples(
    source: ExampleSource, alphabet: Alphabet, unknown: str | None = None
) -> Examples:
    """Read words over an alphabet. Other symbols become `unknown`, if given."""
    examples, known = read_examples(source, alphabet), frozenset(alphabet.symbols)
    words = []
    for example in examples:
        word = example.symbols(alphabet.split_composing)
        if not known.issuperset(word):
            if unknown is None:
                raise InputError(f"{example.place}: {alphabet.complaint_about(word)}")
            word = tuple(symbol if symbol in known else unknown for symbol in word)
        words.append(word)
    return Examples(tuple(words), tuple(example.label for example in examples))


def _file_rows(path: PathLike, alphabet: Alphabet) -> list[_Row]:
    text = read_text(path)
    if suffix_of(Path(path)) in JSON_SUFFIXES:
        return [_record_row(*row, path) for row in named_records(text, Path(path)) or ()]
    is_named_a_table = suffix_of(Path(path)) in TABLE_SUFFIXES
    names = TEXT_COLUMNS if is_named_a_table or has_header(text) else ["word"]
    table = parse_table(text, names, path)
    # In a plain list, a line "word" is an example like any other if the model can read it.
    could_be_a_word = all(symbol in alphabet.positions for symbol in alphabet.split("word"))
    if table is None or (len(table.columns) == 1 and could_be_a_word and not is_named_a_table):
        if is_named_a_table:
            raise InputError(
                f"{path} has no column named 'word'. Add a header line, or save a plain list "
                "of words as .txt."
            )
        lines = enumerate(text.split("\n"), 1)
        return [(number, _trim(line, alphabet), "", ()) for number, line in lines if line.strip()]
    column = first_of(LABEL_COLUMNS, table.columns)
    labels = table.cells(column) if column else [""] * len(table.rows)
    words = table.cells(first_of(names, table.columns) or "word")
    tags = table.cells(TAGS_COLUMN) if TAGS_COLUMN in table.columns else [""] * len(table.rows)
    return [
        (line, _trim(word, alphabet), label.strip(), tuple(own.split()))
        for (line, _), word, label, own in zip(table.rows, words, labels, tags, strict=True)
    ]


def _record_row(line: int, record: Mapping[str, Any], path: PathLike) -> _Row:
    word, label = (record.get(first_of(n, record) or "") for n in (TEXT_COLUMNS, LABEL_COLUMNS))
    if not isinstance(word, str | list):
        raise InputError(f"{path}, line {line} needs a 'word': a string, or a list of symbols.")
    symbols = word if isinstance(word, str) else list(map(str, word))
    tags = record.get(TAGS_COLUMN) or []
    tags = tags if isinstance(tags, list) else str(tags).split()
    return line, symbols, "" if label is None else str(label), tuple(map(str, tags))


def _trim(text: str, alphabet: Alphabet) -> str:
    return text.strip("".join(blank for blank in " \t\xa0" if blank not in alphabet.positions))
