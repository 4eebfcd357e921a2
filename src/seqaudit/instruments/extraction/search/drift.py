"""Drift search: a beam that follows the hidden states least like what they should be."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.sampling import MANY_SYMBOLS, SymbolClasses
from seqaudit.instruments.extraction.search.geometry import Centres, cells_and_remoteness
from seqaudit.instruments.extraction.search.lockstep import Frontier, Judgement, Lockstep
from seqaudit.instruments.extraction.search.selection import lowest_in_each_group

_MAX_CENTRES = 128
_REPORTS_PER_LEVEL = 64
_FEWEST_SYMBOLS = 32
_NARROW_BEAM = 8


class DriftSearch:
    """Expands every symbol at every level, and keeps a few words for each state of the reference:
    those that look most like another state, those with the least margin, and some at random.

    Of a large vocabulary it tries a new sample at each level, until the work allows for all.
    """

    def __init__(self, lockstep: Lockstep, rng: np.random.Generator) -> None:
        self._lockstep = lockstep
        self._rng = rng
        automaton, stepper = lockstep.reference.automaton, lockstep.oracle.stepper
        self._centres = None
        if stepper.has_vectors and automaton is not None and 1 < automaton.size <= _MAX_CENTRES:
            self._centres = Centres(automaton.size, lockstep.vectors(lockstep.start()).shape[1])

    def run(self, rows: int, depth: int, *, explore: bool = False) -> Iterator[Words]:
        """Judge about `rows` words a level.

        With `explore`, or a reference that has no states to go by, the beam spreads over regions of
        hidden space instead, and so finds behaviour that the reference knows nothing of.
        """
        lockstep = self._lockstep
        if lockstep.domain.cap(depth) < lockstep.shortest:
            return
        rows = min(rows, lockstep.most_rows)
        branching = lockstep.symbols
        if branching > MANY_SYMBOLS:
            branching = min(branching, max(_FEWEST_SYMBOLS, rows // _NARROW_BEAM))
        width = max(3, rows // branching)
        frontier = lockstep.start()
        trail: list[Ints] = []
        next_report = 0
        for level in range(lockstep.domain.cap(depth)):
            frontier, edges = lockstep.expand(frontier, self._some_symbols(branching))
            if not frontier.size:
                return
            judgement = lockstep.judge(frontier)
            if level >= next_report and np.count_nonzero(judgement.wrong):
                next_report = level + level // 16  # spelling a word out costs its whole length
                wrong = np.flatnonzero(judgement.wrong)
                clearest = wrong[np.argsort(-judgement.margins[wrong])[:_REPORTS_PER_LEVEL]]
                yield self._spell(trail, edges[clearest])
            if frontier.size > width:
                kept = self._choose(frontier, judgement, width, explore)
                frontier, edges = lockstep.take(frontier, kept), edges[kept]
            trail.append(edges)

    def _some_symbols(self, count: int) -> Ints | None:
        """About `count`, and with them those that the automata tell apart. None for all."""
        lockstep, rng = self._lockstep, self._rng
        if count == lockstep.symbols:
            return None
        chosen = [rng.integers(lockstep.symbols, size=count)]
        for classes in self._symbol_classes:
            total = len(classes.leaders)
            chosen.append(classes.members(rng.choice(total, min(count, total), replace=False), rng))
        return np.unique(np.concatenate(chosen))

    @cached_property
    def _symbol_classes(self) -> list[SymbolClasses]:
        return [SymbolClasses(automaton) for automaton in self._lockstep.automata]

    def _choose(self, frontier: Frontier, judgement: Judgement, width: int, explore: bool) -> Ints:
        lockstep = self._lockstep
        machine, within = lockstep.reference.machine, lockstep.domain.within
        if machine is not None:
            groups = machine.situations(frontier.reference)
        else:
            groups = judgement.expected - judgement.expected.min()
        # Words that are wrong already would fill the beam with more of the same.
        scores = [judgement.margins + 1e3 * judgement.wrong, self._rng.random(frontier.size)]
        if self._centres is not None and not explore:
            scores.append(self._centres.belonging(lockstep.vectors(frontier), groups))
        elif lockstep.oracle.stepper.has_vectors:
            spread = explore or machine is None or not groups.any()
            bits = max(1, (width // 3).bit_length() - 1) if spread else 0
            cells, remoteness = cells_and_remoteness(lockstep.vectors(frontier), bits, self._rng)
            groups = (groups << bits) + cells
            scores.append(-remoteness)
        if within is not None and within.machine is not None:
            places = within.machine.situations(frontier.within)
            groups = groups * (places.max() + 1) + places
        return lowest_in_each_group(groups, scores, width, self._rng)

    def _spell(self, trail: list[Ints], edges: Ints) -> Words:
        matrix = np.empty((len(edges), len(trail) + 1), np.int64)
        for level in range(len(trail), -1, -1):
            parents, matrix[:, level] = np.divmod(edges, self._lockstep.symbols)
            edges = trail[level - 1][parents] if level else parents
        return Words.rows(matrix)
