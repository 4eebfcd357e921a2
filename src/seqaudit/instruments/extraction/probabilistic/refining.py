"""Improving an automaton by what the model predicts right after each transition.

This never looks further ahead, so it cannot find states that differ only in their future. But it
is quick, and gets furthest on models of natural text, which follow no small automaton.
"""

from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.extraction.probabilistic.sample import Sample, cross_entropy, safe_log

_ATTEMPTS = 3


class Refiner:
    """Attributes:
    skeleton: The best automaton so far. It is valid whenever time runs out.
    """

    def __init__(self, skeleton: Automaton, sample: Sample, price: float, budget: Budget) -> None:
        self._sample, self._price, self._budget = sample, price * len(sample), budget
        self._later = np.flatnonzero(sample.places[1] > 0)
        self._adopt(skeleton, *self._measure(skeleton))

    def split(self, max_states: int) -> bool:
        """Give the worst served transitions copies of their targets. Says whether any paid.

        A copy leads on as its original does, so nothing after it changes.
        """
        report_progress(f"Refining an automaton: {self.skeleton.size} states")
        edges, sums = self._edge_sums()
        table, size = self.skeleton.transitions.copy(), self.skeleton.size
        targets = table.take(edges)
        own = (sums * safe_log(sums / sums.sum(1, keepdims=True))).sum(1)
        gains = own - (sums * self._log_means()[targets]).sum(1)
        order = np.argsort(-gains, kind="stable")
        # Each state is copied at most once a round. Other transitions can move to the copy later.
        order = order[np.sort(np.unique(targets[order], return_index=True)[1])]
        chosen = order[gains[order] > max(self._price, gains.max(initial=0) / 8)]
        if not len(chosen := chosen[: max_states - size]):
            return False
        table.put(edges[chosen], size + np.arange(len(chosen)))
        table = np.concatenate([table, table[targets[chosen]]])
        larger = replace(self.skeleton, transitions=table, outputs=np.zeros(len(table), np.int64))
        self._adopt(larger, *self._measure(larger))
        return True

    def redirect(self) -> bool:
        """Lead transitions to the states that predict best after them, if that pays overall."""
        edges, sums = self._edge_sums()
        fits, table = sums @ self._log_means().T, self.skeleton.transitions
        gains = fits.max(1) - fits[np.arange(len(edges)), table.take(edges)]
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > self._price / 100)]
        for attempt in range(_ATTEMPTS if len(order) else 0):
            moved, changed = order[: 1 + len(order) // 4**attempt], table.copy()
            changed.put(edges[moved], fits[moved].argmax(1))
            candidate = replace(self.skeleton, transitions=changed)
            visited, totals = self._measure(candidate)
            if cross_entropy(totals) < cross_entropy(self._totals) - self._price / 10:
                self._adopt(candidate, visited, totals)
                return True
        return False

    def _measure(self, skeleton: Automaton) -> tuple[Ints, Floats]:
        visited = skeleton.trace(self._sample.words)
        return visited, self._sample.totals(visited, skeleton.size)

    def _adopt(self, skeleton: Automaton, visited: Ints, totals: Floats) -> None:
        self.skeleton, self._visited, self._totals = skeleton, visited, totals

    def _log_means(self) -> Floats:
        return safe_log(self._totals / np.maximum(self._totals.sum(1, keepdims=True), 1e-9))

    def _edge_sums(self) -> tuple[Ints, Floats]:
        """The transitions in use, and for each the sum of the predictions right after it."""
        self._budget.check()
        before, symbols = self._later - 1, len(self.skeleton.alphabet)
        taken = self._visited[before] * symbols + self._sample.following[before]
        edges, numbers = np.unique(taken, return_inverse=True)
        return edges, self._sample.totals(numbers, len(edges), self._later)
