"""The words that one climb has reached, and when it is time to start again."""

from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Floats, Ints, Words

_GAIN = 1e-4  # in logits; a smaller one may be rounding
_FLAT_GENERATIONS = 4
_AVOIDED_AT_ONCE = 2


class Temper(NamedTuple):
    """Attributes:
    kept: The share of a generation that becomes parents.
    lifetime: For how many generations a parent can stay.
    """

    kept: float
    lifetime: int


GREEDY = Temper(1 / 24, 12)
"""For a margin that can be trusted."""

PATIENT = Temper(1 / 6, 1)
"""For a rough margin, where the best word so far was mostly lucky."""


class Population:
    """Attributes:
    parents: The best first.
    avoided: Symbols that count against a word, since earlier climbs got stuck on them.
    is_flat: Whether all margins so far were equal, as those of bare labels are.
    """

    def __init__(self, temper: Temper, avoided: Ints, rng: np.random.Generator) -> None:
        self.parents = Words.of([])
        self.avoided = avoided
        self.is_flat = True
        self._temper = temper
        self._rng = rng
        self._margins: Floats = np.zeros(0)
        self._ages = np.zeros(0, np.int64)
        self._record = np.inf
        self._generations = self._tried = self._tried_at_record = 0

    def select(self, children: Words, margins: Floats, tried: int) -> None:
        """Keep the best of the children and of the parents that are young enough."""
        self._generations, self._tried = self._generations + 1, self._tried + tried
        if not len(children):
            return
        stays = self._ages < self._temper.lifetime
        words = Words.stack([children, self.parents[stays]])
        margins = np.concatenate([margins, self._margins[stays]])
        ages = np.concatenate([np.zeros(len(children), np.int64), self._ages[stays] + 1])
        self.is_flat &= bool(np.ptp(margins) < _GAIN)
        # Of equals the younger wins, so that the words drift across a plateau.
        keys = self._rng.random(len(words)), ages, margins, self._avoided_in(words)
        kept = np.lexsort(keys)[: max(3, int(self._temper.kept * tried))]
        self.parents, self._margins, self._ages = words[kept], margins[kept], ages[kept]
        if (level := float(self._margins.mean())) < self._record - _GAIN:
            self._record, self._tried_at_record = level, self._tried

    @property
    def is_barren(self) -> bool:
        """Whether words were tried, and none was of the language."""
        return self._generations > 0 and not len(self.parents)

    def is_stuck(self, patience: int) -> bool:
        """`patience` is the number of tries in which a better neighbour should have turned up."""
        if self.is_flat:
            return self._generations > _FLAT_GENERATIONS
        return self._tried - self._tried_at_record > max(patience, self._tried_at_record // 4)

    def commonest(self) -> Ints:
        """The symbols that the parents lean on most, beside those that were avoided."""
        symbols = self.parents.flat()
        symbols, counts = np.unique(symbols[~np.isin(symbols, self.avoided)], return_counts=True)
        order = np.argsort(-counts, kind="stable")[:_AVOIDED_AT_ONCE]
        return symbols[order[2 * counts[order] >= counts.max(initial=0)]]

    def _avoided_in(self, words: Words) -> Ints:
        if not len(self.avoided):
            return np.zeros(len(words), np.int64)
        owners = np.arange(len(words)).repeat(words.lengths)
        return np.bincount(owners[np.isin(words.flat(), self.avoided)], minlength=len(words))
