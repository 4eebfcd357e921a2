"""Weighted automata: a start vector, a matrix for each symbol, and a read-out of logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqaudit.automata.probabilistic import Predictor
from seqaudit.automata.scorecard import Window
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Words

MAX_STATES = 128
MAX_WEIGHTS = 2**25
"""Symbols times states squared."""

_LARGEST_STATE = 1e12
_BATCH_FLOATS = 2**22


@dataclass(frozen=True, eq=False)
class WeightedAutomaton:
    """The logits of the word `ab` are `start @ moves[a] @ moves[b] @ readout`.

    Attributes:
        labels: The name of each column of `readout`.
        matrices: One for each symbol or, with `mixtures`, a few that all symbols share.
        mixtures: How much of each matrix goes into each symbol's own.
        window: What it reads of a long word, if its model cut such words.
        predicts_next: Whether the labels are the next symbol and, if words end, last the end.
    """

    alphabet: Alphabet
    labels: tuple[str, ...]
    start: Floats
    matrices: Floats
    readout: Floats
    mixtures: Floats | None = None
    window: Window | None = None
    predicts_next: bool = False

    @property
    def size(self) -> int:
        return len(self.start)

    @cached_property
    def moves(self) -> Floats:
        """The matrix of each symbol."""
        own = self.matrices.astype(np.float32)
        if self.mixtures is None:
            return own
        return np.tensordot(self.mixtures.astype(np.float32), own, 1)

    def initial(self, count: int = 1) -> Floats:
        return np.tile(self.start.astype(np.float32), (count, 1))

    def step(self, states: Floats, symbols: Ints) -> Floats:
        moved, most = np.empty_like(states), _BATCH_FLOATS // self.size**2
        for at in range(0, len(states), most):
            rows = slice(at, at + most)
            moved[rows] = (states[rows, None] @ self.moves[symbols[rows]])[:, 0]
        # Scaling a whole vector down keeps the answer, where overflow would lose it.
        if np.abs(moved).max(initial=0) > _LARGEST_STATE:
            moved /= np.maximum(np.abs(moved).max(1, keepdims=True) / _LARGEST_STATE, 1)
        return moved

    def read_part(self, words: Words) -> Words:
        return words if self.window is None else self.window.of(words)

    def run(self, words: Words) -> Floats:
        """The vector after each word."""
        order, columns = self.read_part(words).columns()
        states = self.initial(len(words))
        for symbols in columns:
            states[: len(symbols)] = self.step(states[: len(symbols)], symbols)
        return states[order.argsort()]

    def trace(self, words: Words) -> Floats:
        """The vector after every prefix, as `Words.prefix_starts` lays them out. Cuts no word."""
        order, columns = words.columns()
        slots, states = words.prefix_starts()[order], self.initial(len(words))
        visited = self.initial(len(words) + int(words.lengths.sum()))
        for length, symbols in enumerate(columns, 1):
            states = self.step(states[: len(symbols)], symbols)
            visited[slots[: len(symbols)] + length] = states
        return visited

    def scores(self, words: Words) -> Floats:
        """Logits, with a column for each label."""
        return self.run(words) @ self.readout.astype(np.float32)

    def __call__(self, word: Sequence[str]) -> str:
        return self.labels[int(self.scores(self.alphabet.encode([word]))[0].argmax())]


class WeightedPredictor(Predictor):
    """A weighted automaton whose logits are those of the next symbol."""

    def __init__(self, automaton: WeightedAutomaton) -> None:
        self.automaton, self.alphabet, self.size = automaton, automaton.alphabet, automaton.size
        self.ends = len(automaton.labels) > len(automaton.alphabet)

    def initial(self, count: int = 1) -> Floats:
        return self.automaton.initial(count)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.automaton.step(states, symbols)

    def predict(self, states: Floats) -> Floats:
        chances = softmax(states @ self.automaton.readout.astype(np.float32))
        return chances if self.ends else np.pad(chances, ((0, 0), (0, 1)))


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def check_size(states: int, symbols: int) -> None:
    if states > MAX_STATES or symbols * states**2 > MAX_WEIGHTS:
        most = min(MAX_STATES, int((MAX_WEIGHTS / symbols) ** 0.5))
        raise InputError(
            f"A weighted automaton over {symbols:,} symbols can have up to {most} states, not "
            f"{states:,}."
        )
