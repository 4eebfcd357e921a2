"""Predictors of the next symbol, and the finite ones among them: probabilistic automata."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Word, Words

END = "<end>"
"""How results name the last column of probabilities."""

_SUM_TOLERANCE = 1e-4


class Predictor(ABC):
    """Reads from left to right. States come in batches, one a row, that callers may index."""

    alphabet: Alphabet

    @abstractmethod
    def initial(self, count: int = 1) -> Any:
        """`count` copies of the state of the empty word."""

    @abstractmethod
    def step(self, states: Any, symbols: Ints) -> Any: ...

    @abstractmethod
    def predict(self, states: Any) -> Floats:
        """For each state the probability of each symbol, and last that of ending the word."""

    def run(self, words: Words) -> Any:
        """The state after each word."""
        order, columns = words.columns()
        states = self.initial(len(words))
        for symbols in columns:
            states[: len(symbols)] = self.step(states[: len(symbols)], symbols)
        return states[order.argsort()]

    def along(self, words: Words) -> Floats:
        """The prediction after every prefix, laid out as `Words.prefix_starts` says."""
        order, columns = words.columns()
        slots, states = words.prefix_starts()[order], self.initial(len(words))
        found = np.empty((len(words) + words.lengths.sum(), len(self.alphabet) + 1), np.float32)
        found[slots] = self.predict(states)
        for length, symbols in enumerate(columns, 1):
            states = self.step(states[: len(symbols)], symbols)
            found[slots[: len(symbols)] + length] = self.predict(states)
        return found

    def log_probabilities(self, words: Words) -> Floats:
        """The natural logarithm of each word's probability, its ending included."""
        following = next_symbols(words, len(self.alphabet))
        with np.errstate(divide="ignore"):
            logs = np.log(self.along(words)[np.arange(len(following)), following], dtype=float)
        return np.bincount(words.prefix_owners()[0], logs, len(words)).astype(float)

    def sample(self, count: int, longest: int, rng: np.random.Generator) -> Words:
        """Words drawn symbol by symbol. Those that reach `longest` symbols are cut there."""
        states, going = self.initial(count), np.arange(count)
        drawn, lengths = np.zeros((count, longest), np.int64), np.zeros(count, np.int64)
        for position in range(longest):
            ladder = self.predict(states).cumsum(1, dtype=float)
            symbols = (ladder <= rng.random((len(going), 1)) * ladder[:, -1:]).sum(1)
            rows = np.flatnonzero(symbols < len(self.alphabet))
            if not len(rows):
                break
            going, states = going[rows], self.step(states[rows], symbols[rows])
            drawn[going, position], lengths[going] = symbols[rows], position + 1
        return Words.packed(drawn[np.arange(longest) < lengths[:, None]], lengths)

    def generate(self, count: int = 10, *, max_length: int = 100, seed: int = 0) -> list[Word]:
        """As `sample`, in symbols."""
        words = self.sample(count, max_length, np.random.default_rng(seed))
        return [self.alphabet.decode(code) for code in words]

    def __call__(self, word: Sequence[str]) -> float:
        return float(np.exp(self.log_probabilities(self.alphabet.encode([word]))[0]))


def next_symbols(words: Words, end: int) -> Ints:
    """The symbol that follows each prefix, with `end` after a whole word."""
    return (words + Words.rows(np.full((len(words), 1), end))).flat()


@dataclass(frozen=True, eq=False)
class ProbabilisticAutomaton(Predictor):
    """A complete deterministic automaton whose states each predict the next symbol.

    Attributes:
        probabilities: For each state that of each symbol, and last that of ending the word.
    """

    alphabet: Alphabet
    transitions: Ints
    probabilities: Floats
    start: int = 0

    def __post_init__(self) -> None:
        if self.probabilities.shape != (self.skeleton.size, len(self.alphabet) + 1):
            raise InputError("Each state needs a probability for each symbol and one of ending.")
        sums = self.probabilities.sum(1)
        sound = (self.probabilities >= 0).all(1) & (np.abs(sums - 1) < _SUM_TOLERANCE)
        if not sound.all():
            state = int(sound.argmin())
            raise InputError(
                f"The probabilities of state {state}, that of ending included, must not be "
                f"negative and must add up to 1. They add up to {sums[state]:.6g}."
            )

    @property
    def size(self) -> int:
        return len(self.transitions)

    @cached_property
    def skeleton(self) -> Automaton:
        """The transitions alone, as an acceptor that accepts nothing."""
        return Automaton(self.alphabet, self.transitions, np.zeros(self.size, np.int64), self.start)

    def initial(self, count: int = 1) -> Ints:
        return self.skeleton.initial(count)

    def step(self, states: Ints, symbols: Ints) -> Ints:
        return self.skeleton.step(states, symbols)

    def predict(self, states: Ints) -> Floats:
        return self.probabilities[states]
