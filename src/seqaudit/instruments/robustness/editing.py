"""Edits of one symbol, drawn so that they look like the data and are likely to matter.

A word of n symbols is laid out in 2n + 1 slots: a gap, a symbol, a gap, and so on. Every edit
then sets one slot, so edits never shift each other, and each can be counted and undone.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqaudit.core.words import Code, Ints, Words
from seqaudit.instruments.rows import Rows, lead_of

EMPTY = -1

_MOST_SYMBOLS = 100_000
_FEWEST_ROWS_FOR_ONE_LENGTH = 20
_STRONG_SYMBOLS = 12
_SHRINKAGE = 5  # occurrences
_EDGE = -2
_NEARLY_ALL = 0.9
_RUNS_AT_A_PLACE = 5


def slots_of(code: Code) -> Ints:
    slots = np.full(2 * len(code) + 1, EMPTY)
    slots[1::2] = code
    return slots


def words_in(variants: Ints) -> Words:
    """One for each row of slots."""
    return Words.packed(variants[variants != EMPTY], (variants != EMPTY).sum(1))


def with_edits(slots: Ints, edits: Ints) -> Ints:
    """A copy of the slots for each edit, which is a slot and the symbol to put there."""
    variants = np.tile(slots, (len(edits), 1))
    variants[np.arange(len(edits)), edits[:, 0]] = edits[:, 1]
    return variants


class Editor:
    """Knows from the rows which symbols are usual, and which speak against each answer."""

    def __init__(self, rows: Rows, untypable: Ints, rng: np.random.Generator) -> None:
        lengths = rows.examples.words.lengths
        self.keeps_length = len(rows) >= _FEWEST_ROWS_FOR_ONE_LENGTH and not np.ptp(lengths)
        count = int(lengths.cumsum().searchsorted(_MOST_SYMBOLS)) + 1
        words, self._logits, self._rng = rows.examples.words[:count], rows.logits[:count], rng
        is_typable = ~np.isin(words.flat(), untypable)
        self._symbols = words.flat()[is_typable]
        self._owners = np.arange(len(words)).repeat(words.lengths)[is_typable]
        self._seen = {run for code in words for run in _runs(code)}
        holders = Counter(symbol for code in words for symbol in set(code))
        self._usual = {x for x, held in holders.items() if held >= _NEARLY_ALL * len(words)}
        self._strong: dict[int, Ints] = {}

    @property
    def has_symbols(self) -> bool:
        return len(self._symbols) > 0

    def random_edits(self, slots: Ints, count: int) -> Ints:
        """Replacements, insertions and deletions in equal parts, of symbols as in the data."""
        rng, length = self._rng, len(slots) // 2
        kinds = np.zeros(count) if self.keeps_length else rng.integers(3, size=count)
        gaps, places = (
            2 * rng.integers(length + 1, size=count),
            2 * rng.integers(length, size=count),
        )
        symbols = np.where(kinds == 2, EMPTY, rng.choice(self._symbols, count))
        return np.stack([np.where(kinds == 1, gaps, places + 1), symbols], axis=1)

    def first_edits(self, slots: Ints, answer: int, count: int) -> Ints:
        """Random ones, of which half put in a symbol that speaks against the answer."""
        edits, strong = self.random_edits(slots, count), self._strong_symbols(answer)
        chosen = np.flatnonzero(edits[:, 1] != EMPTY)[::2]
        edits[chosen, 1] = strong[(len(strong) * self._rng.random(len(chosen)) ** 2).astype(int)]
        return edits

    def crossed_edits(self, slots: Ints, answer: int, ranked: Ints, count: int) -> Ints:
        """The places of the best edits so far, or those next to them, with the best symbols."""
        rng, best = self._rng, ranked[: max(2, len(ranked) // 8)]
        places = rng.choice(best[:, 0], count)
        if not self.keeps_length:
            places = (places + rng.choice([-1, 0, 0, 1], count)).clip(0, len(slots) - 1)
        pools = best[:, 1], self._strong_symbols(answer), self._symbols
        symbols = np.choose(np.arange(count) % 3, [rng.choice(pool, count) for pool in pools])
        return np.stack([places, symbols], axis=1)

    def oddness(self, code: Code) -> int:
        """How many of its runs of two or three symbols the data never shows.

        To lack a symbol that nearly all rows have, such as a name's dot, is as odd as can be.
        """
        lacking = len(self._usual.difference(code))
        return sum(run not in self._seen for run in _runs(code)) + _RUNS_AT_A_PLACE * lacking

    def _strong_symbols(self, answer: int) -> Ints:
        if answer not in self._strong:
            leads = lead_of(self._logits, np.full(len(self._logits), answer))[self._owners]
            symbols, which, counts = np.unique(
                self._symbols, return_inverse=True, return_counts=True
            )
            effects = np.bincount(which, leads - leads.mean()) / (counts + _SHRINKAGE)
            self._strong[answer] = symbols[np.argsort(effects, kind="stable")[:_STRONG_SYMBOLS]]
        return self._strong[answer]


def _runs(code: Code) -> Iterator[Code]:
    marked = (_EDGE, *code, _EDGE)
    yield from pairwise(marked)
    yield from zip(marked, marked[1:], marked[2:], strict=False)
