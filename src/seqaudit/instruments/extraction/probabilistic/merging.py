"""Merging away the states that do not earn their price."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Floats, Ints, spans
from seqaudit.instruments.extraction.probabilistic.sample import Sample, cross_entropy, safe_log

_PARTNERS = 5  # states tried in place of each
# Other merges are assumed to lower the cost of merging a state by at most this factor.
_STALE = 3


class Merger:
    """Attributes:
    skeleton: The smallest automaton so far. It is valid whenever time runs out.
    """

    def __init__(self, skeleton: Automaton, sample: Sample, budget: Budget) -> None:
        self._sample, self._budget = sample, budget
        self._table, self._start = skeleton.transitions, skeleton.start
        self._first = skeleton
        self._visited = skeleton.trace(sample.words)
        self._totals = sample.totals(self._visited, skeleton.size)
        self._worth = np.zeros(skeleton.size)  # in nats, when last tried
        self._fresh = np.zeros(skeleton.size, bool)

    @property
    def skeleton(self) -> Automaton:
        return replace(self._first, transitions=self._table, start=self._start).trimmed()

    def merge(self, price: float) -> None:
        """From the least visited state up, until a whole round changes nothing."""
        changed, price = True, price * len(self._sample)
        while changed:
            changed = False
            report_progress(f"Merging states: {self.skeleton.size} left")
            for state in np.argsort(self._totals.sum(1), kind="stable").tolist():
                is_dear = self._worth[state] > price * (1 if self._fresh[state] else _STALE)
                if not is_dear and (state == self._start or (self._table == state).any()):
                    changed |= self._try_without(state, price)

    def _try_without(self, state: int, price: float) -> bool:
        sample, used = self._sample, self._used(self._totals)
        # Only the words that pass through the state change, and only from there on.
        hits = np.flatnonzero(self._visited == state)
        owners, firsts = np.unique(sample.places[0][hits], return_index=True)
        tails = sample.words[owners].after(sample.places[1][hits[firsts]])
        slots = spans(hits[firsts], tails.lengths + 1)
        order, columns = tails.columns()
        symbols, places = list(columns), tails.prefix_starts()[order]

        best, before = None, cross_entropy(self._totals)
        gain = 0.0 if len(hits) else -np.inf
        self._worth[state], self._fresh[state] = np.inf, True
        for partner in self._partners(state, slots):
            self._budget.check()
            table = np.where(self._table == state, partner, self._table)
            visited, current = np.full(len(slots), partner), np.full(len(tails), partner)
            for length, column in enumerate(symbols, 1):
                current = table[current[: len(column)], column]
                visited[places[: len(column)] + length] = current
            moved = np.flatnonzero(visited != self._visited[slots])
            totals = self._totals + sample.totals(visited[moved], len(table), slots[moved])
            totals -= sample.totals(self._visited[slots[moved]], len(table), slots[moved])
            totals = totals.clip(0)
            fewer, cost = used - self._used(totals), cross_entropy(totals) - before
            self._worth[state] = min(self._worth[state], cost / max(1, fewer))
            if (saved := price * fewer - cost) > gain:
                best, gain = (partner, table, visited, totals), saved
        if best is None:
            return False
        partner, self._table, self._visited[slots], self._totals = best
        self._fresh[:] = False
        self._start = partner if self._start == state else self._start
        return True

    def _partners(self, state: int, slots: Ints) -> list[int]:
        """The visited states that predict most like this one, now and after the next symbol."""
        means = self._totals / np.maximum(self._totals.sum(1, keepdims=True), 1e-9)
        logs = safe_log(means)
        gaps = means[state] @ (logs[state] - logs).T
        for symbol in np.argsort(-means[state, :-1], kind="stable")[:8]:
            own, theirs = self._table[state, symbol], self._table[:, symbol]
            onward = (logs[own] - logs[theirs]) @ means[own] + np.where(theirs != own, 0.01, 0)
            gaps += means[state, symbol] * onward
        gaps[state] = gaps[self._totals.sum(1) < 0.5] = np.inf
        nearest = np.argsort(gaps, kind="stable")[: _PARTNERS if len(slots) else 1]
        return nearest[np.isfinite(gaps[nearest])].tolist()

    @staticmethod
    def _used(totals: Floats) -> int:
        return int(np.count_nonzero(totals.sum(1) > 0.5))
