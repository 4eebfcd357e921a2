"""Which climbs there are, and how they share the work."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from seqaudit.core.words import Words
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.search.margin.climbing import (
    FIRST_LONGEST,
    GENERATION,
    LARGE_ALPHABET,
    Climb,
)
from seqaudit.instruments.extraction.search.margin.moves import Moves
from seqaudit.instruments.extraction.search.margin.paths import Paths, paths_for
from seqaudit.instruments.extraction.search.positions import EveryPosition
from seqaudit.instruments.extraction.variation import pick
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.tagger import Tagger

_LONGEST = 128  # symbols, unless the domain or the examples need more
_LABELS_A_RUN = 4


class MarginSearch:
    """Climbs among the words of each expected label in turn, and goes on where it stopped."""

    def __init__(self, lockstep: Lockstep, examples: Words, rng: np.random.Generator) -> None:
        self._lockstep = lockstep
        self._rng = rng
        self._examples = examples
        self._climbs: dict[int | None, Climb | None] = {}
        self._turn = 0
        within = lockstep.domain.within
        self._within_is_opaque = within is not None and within.automaton is None
        needed = max(2 * lockstep.shortest, examples.longest)
        self._longest = lockstep.domain.cap(max(_LONGEST, needed))

    def run(self, words: int) -> Iterator[Words]:
        """Judge about this many words."""
        lockstep = self._lockstep
        seeds = pick(self._examples, min(words // 4 + 1, GENERATION[1]), self._rng)
        seeds = seeds[seeds.lengths <= self._longest]
        if lockstep.reference.automaton is None or self._within_is_opaque:
            seeds = Words.stack([seeds, self._drawn(min(words // 4 + 1, GENERATION[1]))])
        seeds = lockstep.domain.restrict(seeds.distinct())
        if isinstance(lockstep, EveryPosition):  # a word then has no one label
            if climb := self._climb_for(None):
                climb.remember(seeds)
                yield from climb.run(words)
            return
        expected = lockstep.reference.classify(seeds)
        chosen = self._next_climbs(expected.tolist())
        for label, climb in chosen.items():
            climb.remember(seeds[expected == label])
            yield from climb.run(words // len(chosen))

    def _next_climbs(self, seen: list[int]) -> dict[int, Climb]:
        reference = self._lockstep.reference
        listed = reference.label_positions().tolist() if reference.automaton else []
        labels = sorted({*listed, *seen, *(label for label in self._climbs if label is not None)})
        chosen: dict[int, Climb] = {}
        for _ in labels:
            label, self._turn = labels[self._turn % len(labels)], self._turn + 1
            if climb := self._climb_for(label):
                chosen[label] = climb
            if len(chosen) == _LABELS_A_RUN:
                break
        return chosen

    def _climb_for(self, label: int | None) -> Climb | None:
        """None if no word that is short enough should get the label."""
        if label not in self._climbs:
            self._lockstep.oracle.budget.check()
            paths = paths_for(self._lockstep, label, self._longest)
            gradients = self._gradients if len(paths.symbols) > LARGE_ALPHABET else None
            climb = Climb(self._lockstep, label, paths, gradients, self._rng)
            self._climbs[label] = climb if paths.lengths.any() else None
        return self._climbs[label]

    def _drawn(self, count: int) -> Words:
        """Words of the domain, whatever their label."""
        paths = self._paths_of_domain
        if not paths.lengths.any():
            return Words.of([])
        longest = max(FIRST_LONGEST, 2 * self._lockstep.shortest)
        return paths.bent(Moves(paths, self._rng).fresh(count, longest), self._rng)

    @cached_property
    def _paths_of_domain(self) -> Paths:
        return paths_for(self._lockstep, None, self._longest)

    @cached_property
    def _gradients(self) -> Gradients | None:
        oracle = self._lockstep.oracle
        with oracle.budget.paused():  # they may be the first thing that needs torch
            return None if isinstance(oracle.model, Tagger) else oracle.model.gradients()
