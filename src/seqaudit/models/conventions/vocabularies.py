"""The vocabularies that a network may have, and how each is made to fit its rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary import MAX_ROWS, Vocabulary
from seqaudit.data.vocabulary_files import read_vocabulary

_USUAL_NAMES = (
    *("*vocab*", "*alphabet*", "*stoi*", "*itos*", "*token*", "*char*"),
    *("*word*ind*", "*2id*", "*2ix*", "*dict*"),
)
_USUAL_SUFFIXES = (".txt", ".json", ".csv", ".tsv", ".pkl", ".pickle", ".vocab", "")
_MOST_FILES = 12
_MOST_FILE_BYTES = 64 * 2**20
_MOST_LEADING_ROWS = 4
_SURELY_A_WORD_INDEX = 20  # entries; a smaller mapping that is too long is more likely a slip


class WrongVocabulary(InputError):
    """The architecture is known, but the user's tokens are not its own."""


class Candidate(NamedTuple):
    """A vocabulary to try.

    Attributes:
        doubt: What is a guess about it, as a sentence without its full stop.
        file: Where it was found, if the user did not name it.
    """

    vocabulary: Vocabulary
    doubt: str | None = None
    file: Path | None = None


def numbered(rows: int, prefix: str = "") -> Vocabulary:
    """Names each token after its row."""
    return Vocabulary(tuple(f"{prefix}{row}" for row in range(min(rows, MAX_ROWS))))


def from_row(vocabulary: Vocabulary, first: int) -> Vocabulary:
    if type(first) is not int or not 0 <= first < MAX_ROWS:
        raise InputError(f"--first-row must be a whole number from 0 to {MAX_ROWS:,}.")
    return replace(vocabulary, tokens=(None,) * first + vocabulary.tokens)


def sized(vocabulary: Vocabulary, rows: Sequence[int]) -> Candidate:
    """In the reading that fits the embedding. A word index that goes on past it is cut there."""
    tokens = vocabulary.tokens
    if not rows or len(tokens) == rows[0]:
        return Candidate(vocabulary)
    for other in vocabulary.other_readings:
        if len(other) == rows[0]:
            fate = (
                "empty lines are taken to hold rows"
                if None in other
                else "first line is taken for a header"
            )
            doubt = None if other == (None, *tokens) else f"The vocabulary's {fate}"
            return Candidate(replace(vocabulary, tokens=other), doubt)
    if any(map(vocabulary.fits, rows)):
        if None in tokens or len(tokens) in rows:
            return Candidate(vocabulary)
        spare = next(each for each in rows if vocabulary.fits(each)) - len(tokens)
        return Candidate(vocabulary, f"The embedding's last {spare:,} rows are taken to be spare")
    is_index = tokens[0] is None and None not in tokens[1:] and len(tokens) > rows[0] > 2
    is_plain = not (vocabulary.conventions or vocabulary.alphabet.separator)
    if not is_index or (is_plain and len(tokens) < _SURELY_A_WORD_INDEX):
        return Candidate(vocabulary)
    cut = replace(vocabulary, tokens=tokens[: rows[0]])
    if not cut.looking_like("unk"):
        cut = replace(cut, conventions={"unknown": "drop", **vocabulary.conventions})
    past = len(tokens) - rows[0]
    return Candidate(cut, f"The {past:,} tokens past the embedding's end are taken to be unknown")


def shifted(vocabulary: Vocabulary, rows: Sequence[int]) -> Iterator[Candidate]:
    """With each number of rows before its first token that the embedding leaves room for."""
    if rows and None not in vocabulary.tokens and len(vocabulary) != rows[0]:
        for first in range(min(rows[0] - len(vocabulary), _MOST_LEADING_ROWS) + 1):
            moved = from_row(vocabulary, first).extended_to(rows[0])
            yield Candidate(moved, f"The first symbol is taken to have row {first}")


def beside(model: Path, rows: Sequence[int]) -> list[Candidate]:
    """The different vocabularies in the model's folder that fit its embedding."""
    files = [
        file
        for file in sorted(model.parent.iterdir())
        if file != model
        and file.suffix.lower() in _USUAL_SUFFIXES
        and any(fnmatch(file.stem.lower(), pattern) for pattern in _USUAL_NAMES)
        and file.is_file()
        and file.stat().st_size <= _MOST_FILE_BYTES
    ]
    found: dict[tuple[str | None, ...], Candidate] = {}
    for file in files[:_MOST_FILES]:
        with suppress(InputError):
            vocabulary = sized(read_vocabulary(file), rows).vocabulary
            if any(map(vocabulary.fits, rows)):
                doubt = f"Its symbols are taken to be those of {file}, which fits in size"
                found.setdefault(vocabulary.tokens, Candidate(vocabulary, doubt, file))
    return list(found.values())
