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

    def runs(self, slots: Sequence[Slot]) -> Ints:
        """Where a run of symbols begins that fills the slots, within one word."""
        if not slots:
            return np.zeros(0, np.int64)
        named = [(offset, slot) for offset, slot in enumerate(slots) if slot is not None]
        named.sort(key=lambda pair: len(pair[1]))  # a small set rules out most places at once
        possible = self.after >= len(slots) - 1
        for offset, slot in named[:1]:
            filled = self._table(slot).take(self.symbols[offset:])
            possible[: len(filled)] &= filled
        places = np.flatnonzero(possible)
        for offset, slot in named[1:]:
            places = places.compress(self._table(slot).take(self.symbols[places + offset]))
        return places

    def _table(self, slot: frozenset[int]) -> Bools:
        members = np.fromiter(slot, np.int64, len(slot))
        table = np.zeros(self._largest + 1, bool)
        table[members[members <= self._largest]] = True
        return table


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

    @property
    def listed(self) -> frozenset[int]:
        """The symbols that it names."""
        return frozenset().union(*(slot for slot in self.slots if slot is not None))

    def places(self, tape: Tape, runs: Ints | None = None) -> Ints:
        """Where on the tape each match begins. `runs` are those of its slots, if they are known."""
        places = tape.runs(self.slots) if runs is None else runs
        if self.start is not None:
            places = places.compress(tape.before[places] < self.start)
        if self.end is not None:
            places = places.compress(tape.after[places] < self.end + len(self.slots) - 1)
        return places

    def counts(self, tape: Tape, runs: Ints | None = None) -> Ints:
        """How many times it counts in each word."""
        if self.longer_than is not None:
            return (tape.lengths > self.longer_than).astype(np.int64)
        counts = np.bincount(tape.owners[self.places(tape, runs)], minlength=len(tape.lengths))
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
        return frozenset().union(*(pattern.listed for pattern in self.patterns))

    def encode(self, words: Sequence[Sequence[str]]) -> Words:
        """A symbol outside the alphabet is read as `unknown`, or else is in no line's set."""
        positions = self.alphabet.positions
        other = positions.get(self.unknown or "", len(positions))
        return Words.of([[positions.get(symbol, other) for symbol in word] for word in words])

    def read(self, words: Words) -> Words:
        """The part of each word that counts."""
        return self.window.of(words) if self.window else words

    def matches(self, words: Words) -> Ints:
        """A row for each word, with the count of each line."""
        tape, counts = Tape(self.read(words)), np.zeros((len(words), self.size), np.int64)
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
