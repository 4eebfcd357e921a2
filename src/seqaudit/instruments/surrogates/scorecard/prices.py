"""What a line must gain to be worth reading, in nats: about the length of its description.

Without a price, the search fills lines with arbitrary sets that fit only the words it has seen.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from seqaudit.automata.scorecard import Pattern
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.surrogates.scorecard.symbols import SymbolClasses

_WORDS_AT_PAR = 16  # times the square of the lines: up to so many, the prices hold as they stand
_SHORT_CARD = 15  # lines. Higher prices would keep a rare but plain line out of a shorter one.
_LINE = 1.0
_SLOT = 0.5
_CONDITION = 1.5
_CLASS = 1.0
_STRAY = 0.3  # times the logarithm of the alphabet's size
_LISTED = 0.01  # for each symbol of a large alphabet that a set lists


class Prices:
    """A set is cheap if few symbols stray from a learned class, or from a union of word classes."""

    def __init__(self, classes: SymbolClasses, words: int, lines: int) -> None:
        # Gains grow with the number of words, so prices must too, or lines become unreadable.
        # A short card is there to be read, and a long one to be faithful.
        lines = max(lines, _SHORT_CARD)
        scale = max(1.0, words / (_WORDS_AT_PAR * lines**2)) if classes.are_few else 1.0
        self._classes = classes
        self._stray = scale * _STRAY * math.log(len(classes.groups) + 1)
        self._slot, self._class = scale * _SLOT, scale * _CLASS
        self._of_set = lru_cache(4_096)(self._priced)

    def of(self, pattern: Pattern) -> float:
        conditions = sum(x is not None for x in (pattern.start, pattern.end, pattern.most))
        sets = sum(self._of_set(slot) for slot in pattern.slots if slot is not None)
        return _LINE + self._slot * len(pattern.slots) + _CONDITION * conditions + sets

    def of_unions(self, groups: Ints) -> Callable[[Bools], Floats]:
        """A function for sets that are given as rows, with a column for each group of symbols."""
        classes, sizes = self._classes, np.bincount(groups).astype(float)
        if classes.are_few:
            overlaps = np.eye(len(sizes))[groups].T @ classes.named.T
            whole = classes.named.sum(1)
            naming = np.where(whole > 0, self._class, 0)

            def nearest(chosen: Bools) -> Floats:
                strays = (chosen @ sizes)[:, None] + whole - 2 * chosen @ overlaps
                return (naming + self._stray * strays).min(1)

            return nearest

        whole = np.bincount(classes.groups)
        cells = np.bincount(groups * len(whole) + classes.groups, minlength=len(sizes) * len(whole))
        overlaps = cells.reshape(len(sizes), len(whole)).astype(float)

        def summed(chosen: Bools) -> Floats:
            inside = chosen @ overlaps
            each = np.minimum(self._stray * inside, _CLASS + self._stray * (whole - inside))
            return each.sum(1) + _LISTED * inside.sum(1)

        return summed

    def _priced(self, slot: frozenset[int]) -> float:
        groups = np.ones(len(self._classes.groups), np.int64)
        groups[list(slot)] = 0
        return float(self.of_unions(groups)(np.arange(groups.max() + 1)[None] == 0)[0])
