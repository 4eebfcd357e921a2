"""Where an insertion goes."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Ints, Word, Words

NOWHERE = -1

_MOST_LANDMARKS = 2
_NEARLY_ALL = 0.85  # of the rows


@dataclass(frozen=True)
class Place:
    """The start, the end, or before the first `landmark`."""

    name: str
    landmark: int | None = None

    def positions(self, words: Words) -> Ints:
        """`NOWHERE` for a word that lacks the landmark."""
        if self.landmark is None:
            return words.lengths if self == END else np.zeros_like(words.lengths)
        starts = words.lengths.cumsum() - words.lengths
        marks = np.append(np.flatnonzero(words.flat() == self.landmark), words.lengths.sum())
        first = marks[marks.searchsorted(starts)] - starts
        return np.where(first < words.lengths, first, NOWHERE)

    def position_in(self, typed: Word) -> int:
        """In a word as it was typed, which may hold symbols that the model drops."""
        if self.landmark is None:
            return len(typed) if self == END else 0
        return typed.index(self.name.removeprefix("before:"))

    def pieces(self, words: Words, length: int) -> Words:
        """What stands in this place already, in each word. It may be shorter than `length`."""
        if self == START:
            return words.before(np.full(len(words), length))
        ends = np.maximum(self.positions(words), 0)
        return words.before(ends).after(np.maximum(ends - length, 0))


START, END = Place("start"), Place("end")


def landmarks(words: Words, alphabet: Alphabet, allowed: Ints) -> list[Place]:
    """Symbols that nearly every word holds, and that are punctuation or stand there about once."""
    flat, owners = words.flat(), np.arange(len(words)).repeat(words.lengths)
    held = np.unique(owners * len(alphabet) + flat) % len(alphabet)
    rows, times = (np.bincount(each, minlength=len(alphabet)) for each in (held, flat))
    found = []
    for symbol in np.intersect1d(np.flatnonzero(rows >= _NEARLY_ALL * len(words)), allowed):
        text = alphabet.symbols[symbol]
        place = Place(f"before:{text}", int(symbol))
        stands_out = not text.isalnum() or times[symbol] < 1.5 * rows[symbol]
        if stands_out and np.mean(place.positions(words) > 0) > 0.5:
            found.append((times[symbol] / rows[symbol], place))
    return [place for _, place in sorted(found, key=lambda pair: pair[0])[:_MOST_LANDMARKS]]


def inserted(words: Words, positions: Ints, insertions: Words) -> Words:
    """Each word with its own insertion."""
    return words.before(positions) + insertions + words.after(positions)


def copies(words: Words, times: int) -> Words:
    """Each word so many times in a row."""
    return words[np.arange(len(words)).repeat(times)]
