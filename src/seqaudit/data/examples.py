"""The data set as example words, perhaps with labels or tags."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Word
from seqaudit.data.columns import TAGS_COLUMN, TEXT_COLUMNS, Wanted
from seqaudit.data.reader import Data, read_data
from seqaudit.data.sheet import IN_MEMORY
from seqaudit.data.sources import DataSource

MAX_WORD_LENGTH = 100_000

ExampleSource = DataSource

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
    is_file = isinstance(source, str | os.PathLike)
    data = read_data(source if is_file else _as_records(source), one_text_a_row(alphabet))
    return examples_in(data, alphabet)


def one_text_a_row(alphabet: Alphabet | None) -> Wanted:
    return Wanted(reads_numbers=True, one_text=True, needs_strings=True, alphabet=alphabet)


def examples_in(
    data: Data, alphabet: Alphabet | None, renamed: Mapping[str, str] | None = None
) -> list[Written]:
    """Blanks around a word in a file are kept if the alphabet has them."""
    data = data.labelled_by_name()
    kept_blanks = alphabet.positions if alphabet else " "
    blanks = "".join(blank for blank in " \t\xa0" if data.files and blank not in kept_blanks)
    texts = [x.strip(blanks) for sheet in data.sheets for x in sheet.column(sheet.roles.texts[0])]
    words = [text if word is None else word for text, word in zip(texts, data.words(), strict=True)]
    places = [place.replace(f"{IN_MEMORY}, line", "Example") for place in data.places()]
    tags = (tuple(cell.split()) for cell in data.column(TAGS_COLUMN))
    examples = list(map(Written, places, words, data.labels(renamed), tags))
    # In a plain list, a first line "word" is a header unless the model can read it.
    is_readable = alphabet and set(alphabet.split("word")) <= set(alphabet.symbols)
    if data.sheets[0].is_plain and texts[0].strip().lower() == "word" and not is_readable:
        del examples[0]
    if not examples:
        raise InputError("The examples hold no words.")
    for note in data.notes:
        warnings.warn(note, stacklevel=2)
    return examples


def _as_records(source: DataSource) -> DataSource:
    """The strings in a list of examples are words, even where files have those names."""
    if not isinstance(source, Iterable):
        return source
    has_columns = isinstance(source, Mapping) and any(
        str(x).lower() in TEXT_COLUMNS for x in source
    )
    if has_columns or hasattr(source, "columns"):
        return source
    records = [{"text": word} if isinstance(word, str) else word for word in source]
    if not records:
        raise InputError("The examples hold no words.")
    return records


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
