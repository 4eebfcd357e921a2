"""Edit search: keep changing the words on which the model is least sure."""

from collections.abc import Iterator

import numpy as np

from seqaudit.core.words import Words
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.variation import edited, pick, spliced

GENERATIONS = 4


class EditSearch:
    """For a model that is slow to ask, a run goes on from the survivors of the one before."""

    def __init__(self, lockstep: Lockstep, rng: np.random.Generator) -> None:
        self._lockstep = lockstep
        self._rng = rng
        self._survivors = Words.of([])

    def run(self, seeds: Words, count: int, generations: int = GENERATIONS) -> Iterator[Words]:
        """Judge `count` words a generation. Each expected label keeps its own survivors."""
        lockstep, rng = self._lockstep, self._rng
        parents = seeds
        if len(self._survivors) and not lockstep.oracle.stepper.recurrent:
            parents = Words.stack([self._survivors, pick(seeds, len(self._survivors), rng)])
        for _ in range(generations if len(parents) else 0):
            mutants = edited(pick(parents, count - count // 4, rng), lockstep.symbols, rng)
            children = Words.stack([mutants, spliced(parents, count // 4, rng)]).distinct()
            children = lockstep.domain.restrict(children)
            if not len(children):
                return
            judgement = lockstep.judge_words(children)
            if judgement.wrong.any():
                yield children[judgement.wrong]
            by_doubt = np.argsort(judgement.margins + 1e3 * judgement.wrong)
            labels = np.unique(judgement.expected)
            places = max(1, count // (8 * len(labels)))
            kept = [by_doubt[judgement.expected[by_doubt] == label][:places] for label in labels]
            self._survivors = children[np.concatenate(kept)]
            parents = Words.stack([self._survivors, pick(seeds, places, rng)])
