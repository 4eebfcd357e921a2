"""Improving one line: the symbols in its sets, its length, where it applies and how often."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from seqaudit.automata.scorecard import Pattern, Slot, Tape
from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.surrogates.scorecard.gains import Gains
from seqaudit.instruments.surrogates.scorecard.prices import Prices
from seqaudit.instruments.surrogates.scorecard.symbols import SymbolClasses

_MOST_SLOTS = 8
_SINGLED_OUT = 16  # symbols of a large alphabet that may join or leave a set by themselves
_MOST_FLIPS = 40
_CAPS = (None, 1, 2, 3)


class Scored(NamedTuple):
    pattern: Pattern
    value: float
    """Its gain in nats, less its price."""


class Shaper:
    def __init__(self, tape: Tape, classes: SymbolClasses, prices: Prices, budget: Budget) -> None:
        self._tape, self._classes, self._budget = tape, classes, budget
        self.prices = prices
        self._runs = lru_cache(48)(tape.runs)
        self.counts = lru_cache(256)(self._counts)
        lengths = np.quantile(tape.lengths, np.linspace(0, 1, 21)[:-1]).astype(int)
        self.lengths = [Pattern(longer_than=n) for n in np.unique(lengths).tolist()]

    def scored(self, patterns: Sequence[Pattern], gains: Gains) -> list[Scored]:
        """The best first."""
        self._budget.check()
        patterns = list(dict.fromkeys(patterns))
        values = gains.of(np.array([self.counts(pattern) for pattern in patterns]))
        pairs = zip(patterns, values.tolist(), strict=True)
        found = [Scored(pattern, gain - self.prices.of(pattern)) for pattern, gain in pairs]
        return sorted(found, key=lambda each: -each.value)

    def improved(self, pattern: Pattern, gains: Gains) -> Scored:
        """After one try at each kind of change."""
        if pattern.longer_than is not None:
            near = [Pattern(longer_than=max(0, pattern.longer_than + x)) for x in (0, -1, 1, -2, 2)]
            return self.scored([*near, *self.lengths], gains)[0]
        for at in range(len(pattern.slots)):
            if at < len(pattern.slots):  # it may have lost one
                refilled = self._refilled(pattern, at, gains)
                pattern = self.scored([pattern, *refilled], gains)[0].pattern
        pattern = self.scored([pattern, *self._resized(pattern, gains)], gains)[0].pattern
        return self.scored([pattern, *self.conditioned(pattern)], gains)[0]

    def conditioned(self, pattern: Pattern) -> list[Pattern]:
        """With another limit on where it matches, or on how often it counts."""
        typical = int(np.median(self._tape.lengths))

        def reaches(now: int | None) -> list[int | None]:
            near = (now - 1, now + 1, now * 2 // 3, now * 3 // 2) if now else (3, typical // 2)
            return [None, 1, *(reach for reach in near if reach > 1)]

        return [
            *(replace(pattern, start=reach) for reach in reaches(pattern.start)),
            *(replace(pattern, end=reach) for reach in reaches(pattern.end)),
            *(replace(pattern, most=cap) for cap in _CAPS),
        ]

    def _counts(self, pattern: Pattern) -> Floats:
        return pattern.counts(self._tape, self._runs(pattern.slots)).astype(np.float32)

    def _resized(self, pattern: Pattern, gains: Gains) -> list[Pattern]:
        """With a set fewer at either end, or one more, perhaps after a gap."""
        slots, found = pattern.slots, []
        if len(slots) > 1:
            found += [_trimmed(pattern, (None, *slots[1:])), _trimmed(pattern, (*slots[:-1], None))]
        for added in ((None,), (None, None)):
            if len(slots) + len(added) <= _MOST_SLOTS:
                start, end = (x and max(1, x - len(added)) for x in (pattern.start, pattern.end))
                found += self._refilled(
                    replace(pattern, slots=added + slots, start=start), 0, gains
                )
                longer = replace(pattern, slots=slots + added, end=end)
                found += self._refilled(longer, len(longer.slots) - 1, gains)
        return found

    def _refilled(self, pattern: Pattern, at: int, gains: Gains) -> list[Pattern]:
        """With the sets that do best at one place, while the rest stays as it is."""
        self._budget.check()

        def filled(slot: Slot) -> Pattern:
            return replace(pattern, slots=(*pattern.slots[:at], slot, *pattern.slots[at + 1 :]))

        tape, opened = self._tape, filled(None)
        places = opened.places(tape, self._runs(opened.slots))
        if not len(places):
            return []
        symbols = tape.symbols[places + at]
        words, columns = _numbered(tape.owners[places])
        members = np.zeros(len(self._classes.groups), bool)
        members[list(pattern.slots[at] or ())] = True
        groups = self._grouped(members, symbols, tape.owners[places], gains)
        width = groups.max() + 1
        counts = np.bincount(groups[symbols] * len(words) + columns, minlength=width * len(words))
        counts = np.minimum(counts, pattern.most) if pattern.most else counts
        gains_of = gains.of_unions(counts.astype(np.float32).reshape(width, -1), words)
        prices_of = self.prices.of_unions(groups)

        def values_of(sets: Bools) -> Floats:
            return np.where(sets.any(1) & ~sets.all(1), gains_of(sets) - prices_of(sets), -np.inf)

        others = np.eye(width, dtype=bool)
        if self._classes.are_few:
            others = np.vstack([others, self._classes.named])
        starts = [np.bincount(groups, members) > 0, others[values_of(others).argmax()]]
        sets = [_climbed(start, values_of)[groups] for start in starts if start.any()]
        slots = [frozenset(np.flatnonzero(x).tolist()) for x in sets if x.any() and not x.all()]
        return [_trimmed(opened, opened.slots), *map(filled, slots)]

    def _grouped(self, members: Bools, symbols: Ints, owners: Ints, gains: Gains) -> Ints:
        """For each symbol, the group with which it joins or leaves a set."""
        if self._classes.are_few:
            return self._classes.groups
        shape = len(members), len(self._tape.lengths)
        counts = sparse.coo_array((np.ones(len(symbols), np.float32), (symbols, owners)), shape)
        rough = ((counts @ gains.residuals.T) ** 2 / (counts @ gains.curvatures.T + 1)).sum(1)
        groups = _SINGLED_OUT + 2 * self._classes.groups + members
        groups[np.argpartition(-rough, _SINGLED_OUT)[:_SINGLED_OUT]] = np.arange(_SINGLED_OUT)
        return _numbered(groups)[1]


def _climbed(chosen: Bools, values_of: Callable[[Bools], Floats]) -> Bools:
    """Add or remove whichever group helps the most, until none does."""
    flips = np.eye(len(chosen) + 1, len(chosen), -1, bool)  # the first changes nothing
    for _ in range(_MOST_FLIPS):
        if not (best := values_of(chosen ^ flips).argmax()):
            break
        chosen = chosen ^ flips[best]
    return chosen


def _numbered(values: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, and faster for small numbers."""
    is_seen = np.bincount(values) > 0
    return np.flatnonzero(is_seen), (is_seen.cumsum() - 1)[values]


def _trimmed(pattern: Pattern, slots: tuple[Slot, ...]) -> Pattern:
    """With these slots, less those for any symbol at an end that is not anchored."""
    while len(slots) > 1 and slots[0] is None and pattern.start is None:
        slots = slots[1:]
    while len(slots) > 1 and slots[-1] is None and pattern.end is None:
        slots = slots[:-1]
    return replace(pattern, slots=slots)
