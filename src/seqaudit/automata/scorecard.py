"""A rule that adds up evidence: a bias, and a weight for each match of each of a few patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqaudit.automata.machine import are_verdicts
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Bools, Floats, Ints, Label, Words, spans

Slot = frozenset[int] | None
"""The symbols that may stand at one place of a pattern. None stands for any symbol."""


class Tape:
    """Words laid end to end, so that a pattern is tried at all places at once.

    Attributes:
        owners: The word of each symbol.
        before, after: How many symbols of its word stand before each symbol, and after it.
    """

    def __init__(self, words: Words) -> None:
        self.lengths = words.lengths
        self.symbols = words.flat()
        self.owners = np.arange(len(words)).repeat(words.lengths)
        self.before = spans(np.zeros_like(words.lengths), words.lengths)
        self.after = words.lengths[self.owners] - self.before - 1
        self._largest = int(self.symbols.max(initial=0))

    def holds(self, slot: frozenset[int], places: Ints | slice) -> Bools:
        """Whether the symbol at each of the places is one of the slot's."""
        members = np.fromiter(slot, np.int64, len(slot))
        table = np.zeros(self._largest + 1, bool)
        table[members[members <= self._largest]] = True
        return table.take(self.symbols[places])


@dataclass(frozen=True)
class Pattern:
    """Symbols in a row, each from its own set. Matches may overlap.

    Attributes:
        start: If given, a match must begin in the first so many symbols. 1 is the very start.
        end: If given, a match must end in the last so many symbols.
        most: If given, no more matches than this are counted.
        longer_than: For a pattern with no slots, which matches a longer word once.
    """

    slots: tuple[Slot, ...] = ()
    start: int | None = None
    end: int | None = None
    most: int | None = None
    longer_than: int | None = None

    def places(self, tape: Tape) -> Ints:
        """Where on the tape each match begins."""
        if not self.slots:
            return np.zeros(0, np.int64)
        possible = tape.after >= len(self.slots) - 1
        if self.start is not None:
            possible &= tape.before < self.start
        if self.end is not None:
            possible &= tape.after < self.end + len(self.slots) - 1
        places = np.flatnonzero(possible)
        named = [(offset, slot) for offset, slot in enumerate(self.slots) if slot is not None]
        for offset, slot in sorted(named, key=lambda pair: len(pair[1])):
            places = places.compress(tape.holds(slot, places + offset))
        return places

    def counts(self, tape: Tape) -> Ints:
        """How many times it counts in each word."""
        if self.longer_than is not None:
            return (tape.lengths > self.longer_than).astype(np.int64)
        counts = np.bincount(tape.owners[self.places(tape)], minlength=len(tape.lengths))
        return counts if self.most is None else np.minimum(counts, self.most)


@dataclass(frozen=True)
class Window:
    """The part of a long word that is read: its first so many symbols, or its last."""

    size: int
    from_end: bool = False

    def of(self, words: Words) -> Words:
        if self.from_end:
            return words.after(np.maximum(0, words.lengths - self.size))
        return words.before(np.full(len(words), self.size))


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A word's logits are the bias, plus each line's weights times the count of its pattern.

    Attributes:
        labels: As the model has them. An acceptor's are False and True.
        names: The model's name for each label.
        weights: A row for each pattern and a column for each label.
        unknown: The symbol that is read in place of one outside the alphabet, if there is one.
        window: Set if the model cuts long words short.
    """

    alphabet: Alphabet
    labels: tuple[Label, ...]
    names: tuple[str, ...]
    bias: Floats
    patterns: tuple[Pattern, ...]
    weights: Floats
    unknown: str | None = None
    window: Window | None = None

    @property
    def size(self) -> int:
        """The number of lines."""
        return len(self.patterns)

    @property
    def is_acceptor(self) -> bool:
        return are_verdicts(self.labels)

    @cached_property
    def listed(self) -> frozenset[int]:
        """The symbols that any line names."""
        return frozenset().union(*(x for p in self.patterns for x in p.slots if x is not None))

    def encode(self, words: Sequence[Sequence[str]]) -> Words:
        """A symbol outside the alphabet is read as `unknown`, or else is in no line's set."""
        positions = self.alphabet.positions
        other = positions.get(self.unknown or "", len(positions))
        return Words.of([[positions.get(symbol, other) for symbol in word] for word in words])

    def tape(self, words: Words) -> Tape:
        return Tape(self.window.of(words) if self.window else words)

    def matches(self, words: Words) -> Ints:
        """A row for each word, with the count of each line."""
        tape, counts = self.tape(words), np.zeros((len(words), self.size), np.int64)
        for line, pattern in enumerate(self.patterns):
            counts[:, line] = pattern.counts(tape)
        return counts

    def scores(self, words: Words) -> Floats:
        """Logits, with a column for each label."""
        # Rounding keeps an exact tie a tie, in whatever order the terms are added.
        return (self.bias + self.matches(words) @ self.weights).round(9)

    def classify(self, words: Words) -> Ints:
        return self.scores(words).argmax(1)

    def __call__(self, word: Sequence[str]) -> Label:
        return self.labels[self.classify(self.encode([word]))[0]]
