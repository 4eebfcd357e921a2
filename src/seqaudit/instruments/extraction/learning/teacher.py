"""Membership queries, answered from stored states so that no prefix is run twice."""

from typing import Any

import numpy as np

from seqaudit.core.words import HASH_BASE, Bools, Hashes, Ints, Words, among
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.models.capabilities.stepper import States

_STORE_BYTES = 192 * 2**20
_MOST_ROWS = 2_000_000


class Teacher:
    """Keeps the model's state for each *row*, a prefix that a learner has asked for.

    Row 0 is the empty word. A word outside `--within` gets the first label, which for an acceptor
    is reject, because the model's answer there means nothing.

    Attributes:
        capacity: How many rows fit into memory.
        exhausted_length: A search for counterexamples has tried every word up to this length.
    """

    def __init__(self, oracle: Oracle, domain: Domain) -> None:
        self.oracle = oracle
        self.capacity = min(_MOST_ROWS, _STORE_BYTES // oracle.stepper.state_bytes)
        self.rows = 1
        self.exhausted_length = -1
        self._stepper = oracle.stepper
        self._within = domain.within
        self._states = self._stepper.empty(256)
        self._states[:1] = self._stepper.start()
        self._spelling = np.array([[0, 1]], np.uint64)  # each row's hash and hash shift
        self._links = np.array([[0, 0, 0]])  # each row's parent, last symbol and length
        self._asked: list[Hashes] = [np.zeros(0, np.uint64)]

    def lengths(self, rows: Ints) -> Ints:
        return self._links[rows, 2]

    def words(self, rows: Ints) -> Words:
        lengths = self.lengths(rows)
        words = Words.packed(np.empty(lengths.sum(), np.int64), lengths)
        slots = words.starts + lengths
        while len(rows := rows[(going := rows > 0)]):
            slots = slots[going] - 1
            rows, words.symbols[slots] = self._links[rows, 0], self._links[rows, 1]
        return words

    def extend(self, rows: Ints, symbols: Ints) -> Ints:
        """A new row for each of `rows` followed by each of `symbols`: [rows, symbols]."""
        parents, last = rows.repeat(len(symbols)), np.tile(symbols, len(rows))
        states = self._stepper.step_from(self._states, parents, last)
        first, end = self.rows, self.rows + len(parents)
        if end > self._states.shape[0]:
            # Untouched memory costs nothing, so growth can be steep and copies rare.
            grown = self._stepper.empty(max(end, min(8 * end, self.capacity)))
            grown[:first] = self._states[:first]
            self._states = grown
        self._states[first:end] = states

        hashes, shifts = self._spelling[parents].T
        spelling = np.array([hashes + shifts * (last + 1).astype(np.uint64), shifts * HASH_BASE])
        links = np.array([parents, last, self.lengths(parents) + 1])
        self._spelling = appended(self._spelling, first, spelling.T)
        self._links = appended(self._links, first, links.T)
        self.rows = end
        return np.arange(first, end).reshape(len(rows), len(symbols))

    def ask(self, rows: Ints, suffixes: Words, hashes: Hashes | None = None) -> Ints:
        """The label of each row's word followed by its suffix. `hashes` are the suffixes' own."""
        hashes = suffixes.hashes() if hashes is None else hashes
        self._asked.append(self._spelling[rows, 0] + self._spelling[rows, 1] * hashes)
        if self._within is None:
            return self.oracle.ask_from(self._states, rows, suffixes).labels
        labels = np.zeros(len(rows), np.int64)
        inside = self._within.classify(self.words(rows) + suffixes) == 1
        labels[inside] = self.oracle.ask_from(self._states, rows[inside], suffixes[inside]).labels
        return labels

    def note(self, words: Words) -> None:
        """Record words that guided learning in some other way than as a query."""
        self._asked.append(words.hashes())

    def unseen(self, words: Words) -> Bools:
        """Which words have played no part in learning."""
        asked = among(words.hashes(), np.concatenate(self._asked))
        return ~asked & (words.lengths > self.exhausted_length)


def appended(array: States, used: int, rows: Any) -> States:
    """Put `rows` after the first `used` rows of an array, in a larger copy if they do not fit."""
    if used + len(rows) > len(array):
        grown = np.zeros((2 * (used + len(rows)), *array.shape[1:]), array.dtype)
        grown[:used] = array[:used]
        array = grown
    array[used : used + len(rows)] = rows
    return array
