"""What all stages of a search for triggers share: the model, the classes and the symbols."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Ints, Words, firsts
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.rows import Rows, TypedExamples
from seqaudit.instruments.triggers.pieces import Likeness, most_telling, pieces_of
from seqaudit.instruments.triggers.places import END, START, Place, landmarks
from seqaudit.models.capabilities.tagger import Tagger

FEWEST_ROWS = 16
"""Of a class. Half are held back, and fewer than 8 could not show that most words flip."""

_MOST_ROWS, _MOST_SYMBOLS = 20_000, 300_000  # that are read for their pieces
_SEARCHED_WORDS, _FRESH_WORDS = 128, 1000
_LONGEST_OF_CHARACTERS, _LONGEST_OF_WORDS = 8, 4


@dataclass(frozen=True, eq=False)
class Source:
    """The words that get one answer, split into those that a search may see and the others."""

    label: int
    searched: Words
    fresh: TypedExamples


class Setting:
    """Attributes:
    words, answers: The different rows, up to a number that bounds the time spent on them.
    symbols: Those that a user can type, and so may be inserted.
    sources: The classes that have enough rows, the largest first.
    longest: The most symbols in an insertion.
    """

    def __init__(
        self, oracle: Oracle, domain: Domain, rows: Rows, rng: np.random.Generator
    ) -> None:
        self.oracle, self.domain, self.rng = oracle, domain, rng
        self.examples, alphabet = rows.examples, oracle.model.alphabet
        everything = rows.examples.words
        different = firsts(everything.hashes())
        different = different[everything.lengths[different] > 0]
        read = different[everything.lengths[different].cumsum() <= _MOST_SYMBOLS][:_MOST_ROWS]
        self.words, self.answers = everything[read], rows.answers[read]
        self._is_searchable = np.ones(len(everything), bool)
        self.sources = self._split(different, rows.answers[different])
        self._is_searchable = self._is_searchable[read]

        self._is_typeable = np.array([self._can_be_typed(symbol) for symbol in alphabet.symbols])
        self.symbols: Ints = np.flatnonzero(self._is_typeable)
        self.longest = _LONGEST_OF_WORDS if self.examples.glue else _LONGEST_OF_CHARACTERS
        self.places = [START, *landmarks(self.words, alphabet, self.symbols)]
        marks = [place.landmark for place in self.places if place.landmark is not None]
        self.likeness = Likeness(self.words, marks)
        if not isinstance(oracle.model, Tagger):  # which would answer for the insertion itself
            self.places.append(END)
        flat = self.words.flat()
        self._usual_symbols = flat[self._is_typeable[flat]]
        self._telling: dict[tuple[int, int, Place | None], Words] = {}
        if not len(self._usual_symbols):
            self.sources = []

    def keep_to_readable_lengths(self) -> None:
        """A network with a fixed length or few positions fails on a word that has grown."""
        if not self.sources:
            return
        words = self.examples.words
        longest = words[words.lengths.argmax().repeat(self.longest)]
        sizes = np.arange(1, self.longest + 1)
        insertions = self.random_insertions(self.longest, self.longest).before(sizes)
        try:
            self.logits(insertions + longest)
        except InputError:
            self.domain = self.domain.up_to(words.longest)

    def logits(self, words: Words) -> tuple[Floats, Bools]:
        """For the words inside the domain, and which those are."""
        inside = self.domain.contains(words)
        if not inside.any():
            return np.zeros((0, len(self.oracle.model.labels))), inside
        return self.oracle.logits(words[inside]), inside

    def typeable(self, insertions: Words) -> Bools:
        owners = np.arange(len(insertions)).repeat(insertions.lengths)
        strangers = owners[~self._is_typeable[insertions.flat()]]
        return np.bincount(strangers, minlength=len(insertions)) == 0

    def random_insertions(self, count: int, length: int) -> Words:
        """Each symbol is drawn as often as the data has it."""
        return Words.rows(self.rng.choice(self._usual_symbols, (count, length)))

    def telling(self, label: int, length: int, place: Place | None = None) -> Words:
        """Pieces of the other classes' rows, anywhere or in one place, the most telling first."""
        if (label, length, place) not in self._telling:
            sides = self.answers != label, (self.answers == label) & self._is_searchable
            theirs, own = (
                place.pieces(words, length) if place else pieces_of(words, length)[0]
                for words in (self.words[side] for side in sides)
            )
            ranked = most_telling(theirs[theirs.lengths == length], own)
            self._telling[label, length, place] = ranked[self.typeable(ranked)]
        return self._telling[label, length, place]

    def _split(self, rows: Ints, answers: Ints) -> list[Source]:
        sources, counts = [], np.bincount(answers)
        for label in np.argsort(-counts, kind="stable")[: (counts >= FEWEST_ROWS).sum()]:
            own = rows[answers == label]
            searched = min(len(own) // 2, _SEARCHED_WORDS)
            fresh = own[searched : searched + _FRESH_WORDS]
            self._is_searchable[fresh] = False
            words = self.examples.words[own[:searched]]
            sources.append(Source(int(label), words, self.examples.take(fresh)))
        return sources

    def _can_be_typed(self, symbol: str) -> bool:
        reader = self.examples.reader
        if symbol == reader.unknown_token or reader.unknown_symbols((symbol,)):
            return False
        return symbol.isprintable() and reader.split(symbol) == (symbol,)
