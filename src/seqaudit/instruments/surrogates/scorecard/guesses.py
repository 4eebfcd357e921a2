"""First guesses at a line: the n-grams, of symbols or of their classes, that explain the most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from seqaudit.automata.scorecard import Pattern, Tape
from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints
from seqaudit.instruments.surrogates.scorecard.gains import Gains

_LONGEST = 4
_FEWEST_PLACES = 3
_MOST_CELLS = 400_000  # n-grams of one kind, times labels
_CAUTION = 1.0  # added to each curvature, against n-grams that are too rare to judge


class _Kind(NamedTuple):
    """All n-grams of one length, over one level of classes, with one anchor."""

    classes: Ints
    shape: Pattern
    samples: Ints
    """A place on the tape at which each occurs."""
    counts: sparse.csc_array
    """A row for each, and a column for each word."""


class Guesses:
    def __init__(self, tape: Tape, levels: list[Ints], labels: int, budget: Budget) -> None:
        """`tape` may hold just the first of the words that are learned from."""
        self._tape, self._most = tape, _MOST_CELLS // labels
        self._kinds: list[_Kind] = []
        for classes in levels:
            budget.check()
            self._kinds += self._count(classes)

    def best(self, gains: Gains, count: int) -> list[Pattern]:
        """By a rough gain that ignores the other lines. No kind gives more than two."""
        words, labels = len(self._tape.lengths), len(gains.residuals)
        columns = np.vstack([gains.residuals[:, :words], gains.curvatures[:, :words]]).T.copy()
        scored = []
        for kind in self._kinds:
            sums = kind.counts @ columns
            rough = (sums[:, :labels] ** 2 / (sums[:, labels:] + _CAUTION)).sum(1)
            best = np.argpartition(-rough, min(2, len(rough) - 1))[:2]
            scored += [(rough[row], kind, row) for row in best]
        scored.sort(key=lambda entry: -entry[0])
        return [self._pattern(kind, row) for _, kind, row in scored[:count]]

    def _pattern(self, kind: _Kind, row: int) -> Pattern:
        place, shape = kind.samples[row], kind.shape
        found = kind.classes[self._tape.symbols[place : place + len(shape.slots)]]
        slots = (frozenset(np.flatnonzero(kind.classes == each).tolist()) for each in found)
        return Pattern(tuple(slots), shape.start, shape.end)

    def _count(self, classes: Ints) -> Iterator[_Kind]:
        tape = self._tape
        places, grams = np.arange(len(tape.symbols)), np.zeros(len(tape.symbols), np.int64)
        for length in range(1, _LONGEST + 1):
            fits = tape.after[places] >= length - 1
            places, grams = places[fits], grams[fits]
            grams = grams * (classes.max() + 1) + classes[tape.symbols[places + length - 1]]
            kept, grams = self._common(grams)
            places, slots = places[kept], (None,) * length
            for shape, chosen in (
                (Pattern(slots), np.ones(len(places), bool)),
                (Pattern(slots, start=1), tape.before[places] == 0),
                (Pattern(slots, end=1), tape.after[places] == length - 1),
            ):
                kept, rows = self._common(grams[chosen])
                if len(rows):
                    yield self._kind(classes, shape, places[chosen][kept], rows)

    def _common(self, grams: Ints) -> tuple[Ints, Ints]:
        """Which entries hold one of the commonest n-grams, and those n-grams numbered from 0."""
        if grams.max(initial=0) > 10 * len(grams):
            grams = np.unique(grams, return_inverse=True)[1]
        counts = np.bincount(grams)
        common = np.flatnonzero(counts >= _FEWEST_PLACES)
        common = common[np.argsort(-counts[common], kind="stable")[: self._most]]
        numbers = np.full(len(counts), -1)
        numbers[common] = np.arange(len(common))
        kept = np.flatnonzero(numbers[grams] >= 0)
        return kept, numbers[grams[kept]]

    def _kind(self, classes: Ints, shape: Pattern, places: Ints, rows: Ints) -> _Kind:
        words = len(self._tape.lengths)
        samples = np.zeros(rows.max() + 1, np.int64)
        samples[rows] = places
        bounds = self._tape.owners[places].searchsorted(np.arange(words + 1))
        entries = np.ones(len(rows), np.float32), rows.astype(np.int32), bounds.astype(np.int32)
        return _Kind(classes, shape, samples, sparse.csc_array(entries, (len(samples), words)))
