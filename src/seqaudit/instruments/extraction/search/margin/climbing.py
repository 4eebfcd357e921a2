"""An evolutionary search for the words of a language on which the model is least sure."""

from collections.abc import Iterator

import numpy as np

from seqaudit.core.words import Words, among
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.search.margin.moves import Moves
from seqaudit.instruments.extraction.search.margin.paths import Paths
from seqaudit.instruments.extraction.search.margin.population import GREEDY, PATIENT, Population
from seqaudit.instruments.extraction.search.margin.slopes import suggested
from seqaudit.instruments.extraction.variation import pick
from seqaudit.models.capabilities.gradients import Gradients

GENERATION = (24, 384)  # words
_GENERATIONS_TO_GROW = 12
FIRST_LONGEST = 32
LARGE_ALPHABET = 128
_STEERED_PARENTS = 4
_NEIGHBOURHOODS = 4  # tried in vain before a climb starts again
_REMEMBERED = 256  # words
_FLAT_COST = 4


class Climb:
    """Among the words that should get one label, or any. It starts afresh when stuck or done."""

    def __init__(
        self,
        lockstep: Lockstep,
        label: int | None,
        paths: Paths,
        gradients: Gradients | None,
        rng: np.random.Generator,
    ) -> None:
        self._lockstep = lockstep
        self._label = label
        self._paths = paths
        self._gradients = gradients
        self._rng = rng
        self._moves = Moves(paths, rng)
        self._population = Population(GREEDY, np.zeros(0, np.int64), rng)
        self._members = Words.of([])
        self._tried = self._starts = 0
        self._has_slope = False

    def remember(self, members: Words) -> None:
        """Words to start from, which random ones may never resemble."""
        pool = Words.stack([members, self._members]).distinct()
        self._members = pool[self._rng.permutation(len(pool))[:_REMEMBERED]]

    def run(self, words: int) -> Iterator[Words]:
        lockstep = self._lockstep
        while words > 0:
            lockstep.oracle.budget.check()
            # A slow model gets through many small generations, and a quick one soon has large ones.
            count = int(np.clip(self._tried // _GENERATIONS_TO_GROW, *GENERATION))
            children = self._children(count)
            wrong, margins, _, expected = lockstep.judge_words(children)
            is_own = (expected == self._label) | (self._label is None)
            is_fit = is_own & ~wrong & np.isfinite(margins)
            self._population.select(children[is_fit], margins[is_fit], count)
            self._has_slope |= not self._population.is_flat
            self._tried += count
            # With bare labels this is only sampling, which leaves most time to other searches.
            words -= count * (1 if self._has_slope else _FLAT_COST)
            if wrong.any():
                yield children[wrong]
            if (wrong & is_own).any() or self._is_stuck():
                self._start_again()

    def _children(self, count: int) -> Words:
        parents, rng = self._population.parents, self._rng
        if not len(parents):
            drafts = [self._moves.fresh(count, self._starting_length())]
            # Known words would draw every climb to the same place, so some start without them.
            if self._starts % 3 == 0 or self._population.is_barren:
                drafts.append(pick(self._members, count // 2, rng))
        elif self._gradients is None:
            drafts = [self._moves.varied(parents, count)]
        else:
            best, symbols = parents[:_STEERED_PARENTS], self._paths.symbols
            oracle, half = self._lockstep.oracle, count // 2
            steered = suggested(oracle, self._gradients, best, symbols, half, rng)
            drafts = [self._moves.varied(parents, half), steered]
        children = self._paths.bent(Words.stack(drafts), rng).distinct()
        return children[(children.lengths > 0) & ~among(children.hashes(), parents.hashes())]

    def _starting_length(self) -> int:
        """Now and then a climb starts from words as long as any that it may reach."""
        if self._starts % 4 == 3:
            return int(self._paths.lengths[-1])
        return max(FIRST_LONGEST, 2 * int(self._paths.lengths[0]))

    def _is_stuck(self) -> bool:
        parents = self._population.parents
        neighbours = parents.longest * min(len(self._paths.symbols), LARGE_ALPHABET)
        return self._population.is_stuck(_NEIGHBOURHOODS * neighbours)

    def _start_again(self) -> None:
        """In another temper, and every other time without the symbols that it was drawn to."""
        old, self._starts = self._population, self._starts + 1
        avoided = old.avoided[:0]
        if not old.is_flat and self._rng.random() < 0.5:
            avoided = np.concatenate([old.avoided, old.commonest()])
        if 2 * len(avoided) > len(self._paths.symbols):
            avoided = avoided[:0]
        self._population = Population(PATIENT if self._starts % 2 else GREEDY, avoided, self._rng)
