"""Finite automata with counters that can be tested against zero."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.automata.machine import VERDICTS, Machine, are_verdicts
from seqaudit.automata.partition import equivalent_states, first_equal_rows
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Ints, Label

MAX_COUNTERS = 8
MAX_STEP = 1_000

_SIZES = np.array([0, 1, 2, 3, 5, 9, 17, 33, 65])


@dataclass(frozen=True, eq=False)
class CounterMachine(Machine):
    """A simplified k-counter machine (Weiss, Goldberg and Yahav, 2018).

    A configuration is a state followed by k counters, all starting at 0. A *zero pattern* is the
    number whose bit j is set when counter j is zero.

    Attributes:
        steps: `steps[symbol, j]` is what the symbol adds to counter j.
        transitions: The next state, by state, zero pattern before the symbol, and symbol.
        outputs: A position in `labels`, by state and zero pattern.
        resets: `resets[symbol, j]` says that the symbol sets counter j to zero. None if none does.
    """

    alphabet: Alphabet
    steps: Ints
    transitions: Ints
    outputs: Ints
    labels: tuple[Label, ...] = VERDICTS
    resets: Bools | None = None
    start: int = 0

    def __post_init__(self) -> None:
        symbols, patterns = len(self.alphabet), 2**self.counters
        if len(self.steps) != symbols or self.keeps.shape != self.steps.shape:
            raise InputError("The machine needs one step for each symbol and counter.")
        if (self.steps * (1 - self.keeps)).any():
            raise InputError("A symbol cannot both reset a counter and add to it.")
        if self.transitions.shape != (self.size, patterns, symbols):
            raise InputError("The machine needs a transition for each state, pattern and symbol.")
        if self.outputs.shape != (self.size, patterns):
            raise InputError("The machine needs an answer for each state and zero pattern.")
        if self.transitions.min() < 0 or max(self.transitions.max(), self.start) >= self.size:
            raise InputError(f"A transition leads outside the states 0 to {self.size - 1}.")

    @classmethod
    def without_counters(cls, automaton: Automaton) -> "CounterMachine":
        return cls(
            automaton.alphabet,
            np.zeros((len(automaton.alphabet), 0), np.int64),
            automaton.transitions[:, None],
            automaton.outputs[:, None],
            automaton.labels,
            start=automaton.start,
        )

    @property
    def counters(self) -> int:
        return self.steps.shape[1]

    @property
    def size(self) -> int:
        return len(self.outputs)

    @property
    def is_acceptor(self) -> bool:
        return are_verdicts(self.labels)

    @cached_property
    def keeps(self) -> Ints:
        """What each symbol multiplies each counter by: 0 to reset it, else 1."""
        return np.ones_like(self.steps) if self.resets is None else 1 - self.resets.astype(np.int64)

    def initial(self, count: int = 1) -> Ints:
        configurations = np.zeros((count, 1 + self.counters), np.int64)
        configurations[:, 0] = self.start
        return configurations

    def step(self, configurations: Ints, symbols: Ints) -> Ints:
        moved = np.empty_like(configurations)
        moved[:, 0] = self.transitions[configurations[:, 0], self.zeros(configurations), symbols]
        counts = configurations[:, 1:]
        kept = counts if self.resets is None else counts * self.keeps[symbols]
        moved[:, 1:] = kept + self.steps[symbols]
        return moved

    def output(self, configurations: Ints) -> Ints:
        return self.outputs[configurations[:, 0], self.zeros(configurations)]

    def situations(self, configurations: Ints) -> Ints:
        # Counts are told apart near zero and by order of magnitude beyond, so that a search keeps
        # both words that climb and words that are about to come back.
        counts = configurations[:, 1:]
        sizes = np.where(counts < 0, 10, 0) + _SIZES.searchsorted(np.abs(counts), "right")
        sizes[~self.live[configurations[:, 0]]] = 0
        return configurations[:, 0] * 20**self.counters + sizes @ 20 ** np.arange(self.counters)

    def zeros(self, configurations: Ints) -> Ints:
        """The zero pattern of each configuration."""
        return (configurations[:, 1:] == 0) @ self._bits

    @cached_property
    def symbol_classes(self) -> Ints:
        """For each symbol, the first symbol that acts like it on states and counters."""
        moves = self.transitions.reshape(-1, len(self.alphabet)).T
        return first_equal_rows(np.hstack([moves, self.steps, self.keeps]))

    @cached_property
    def live(self) -> Bools:
        """The states from which some counts would let an acceptor accept."""
        return self._skeleton(self.outputs.max(1)).live

    def minimized(self) -> "CounterMachine":
        """States that act alike under every zero pattern made one, and numbered breadth first."""
        answers = np.unique(self.outputs, axis=0, return_inverse=True)[1].ravel()
        blocks = equivalent_states(self.transitions.reshape(self.size, -1), answers)
        members = np.unique(blocks, return_index=True)[1]
        merged = replace(
            self,
            transitions=blocks[self.transitions[members]],
            outputs=self.outputs[members],
            start=int(blocks[self.start]),
        )
        kept = np.fromiter(merged._skeleton(np.zeros(merged.size, np.int64)).spanning_tree, int)
        numbers = np.zeros(merged.size, np.int64)
        numbers[kept] = np.arange(len(kept))
        table = numbers[merged.transitions[kept]]
        return replace(merged, transitions=table, outputs=merged.outputs[kept], start=0)

    def unrolled(self, bound: int) -> Automaton:
        """A finite automaton that agrees on every word that keeps its counts within ±`bound`.

        A count that passes the bound stays there until it is reset, so the two also agree on all
        words too short to come back from there.
        """
        classes, of_symbol = np.unique(self.symbol_classes, return_inverse=True)
        frontier = self.initial()
        numbers, rows = {tuple(frontier[0].tolist()): 0}, []
        while len(frontier):
            old, symbols = frontier.repeat(len(classes), 0), np.tile(classes, len(frontier))
            new = self.step(old, symbols)
            stuck = (np.abs(old[:, 1:]) > bound) & (self.keeps[symbols] == 1)
            new[:, 1:] = np.where(stuck | (np.abs(new[:, 1:]) > bound), bound + 1, new[:, 1:])
            new[~self.live[new[:, 0]], 1:] = 0
            known = len(numbers)
            targets = np.array([numbers.setdefault(tuple(c), len(numbers)) for c in new.tolist()])
            check_size(len(numbers), len(self.alphabet))
            rows.append(targets.reshape(-1, len(classes)))
            found, places = np.unique(targets, return_index=True)
            frontier = new[places[found >= known]]
        table = np.ascontiguousarray(np.concatenate(rows)[:, of_symbol])
        return Automaton(self.alphabet, table, self.output(np.array(list(numbers))), 0, self.labels)

    def over(self, alphabet: Alphabet) -> "CounterMachine":
        """The same machine on another alphabet. Symbols that it does not know lead to a sink."""
        if alphabet == self.alphabet:
            return self
        columns = [self.alphabet.positions.get(symbol, -1) for symbol in alphabet.symbols]
        table = np.pad(self.transitions, ((0, 1), (0, 0), (0, 1)), constant_values=self.size)
        return replace(
            self,
            alphabet=alphabet,
            steps=np.pad(self.steps, ((0, 1), (0, 0)))[columns],
            resets=None if self.resets is None else np.pad(self.resets, ((0, 1), (0, 0)))[columns],
            transitions=table[:, :, columns],
            outputs=np.pad(self.outputs, ((0, 1), (0, 0))),
        ).minimized()

    @cached_property
    def _bits(self) -> Ints:
        return 1 << np.arange(self.counters)

    def _skeleton(self, outputs: Ints) -> Automaton:
        """The states alone, with a symbol for each pair of zero pattern and symbol."""
        table = self.transitions.reshape(self.size, -1)
        pairs = Alphabet.of(map(str, range(table.shape[1])))
        return Automaton(pairs, table, outputs, self.start, self.labels)
