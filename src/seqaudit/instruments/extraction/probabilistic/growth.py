"""Growing an automaton outward from the empty word, the most used transitions first.

A transition is judged by the sampled words that first leave the known automaton there. The rest
of each such word is also read from every state's own prefixes, and the model's predictions on the
two ways are compared. The transition leads to the state that differs least, or to a new state if
even that one would cost more than a price. Only continuations that the model itself produces are
compared, so what it says after impossible symbols splits no state.
"""

from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.probabilistic import Predictor
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.extraction.probabilistic.sample import Sample, safe_log

_TRIALS = 32  # continuations that a transition is judged on
_PROTOTYPES = 8  # prefixes that stand for a state
_PAIRS = 512  # of a transition and a state, compared in one batch
# A state stays a candidate while its divergence is at most twice the smallest, plus this.
_SLACK = 0.05  # nats
_UNKNOWN = -1


class Grower:
    """Attributes:
    is_full: Whether a state was wanted when there was no room for one.
    """

    def __init__(
        self, model: Predictor, sample: Sample, price: float, max_states: int, budget: Budget
    ) -> None:
        """`price` is in nats for each prefix of the sample."""
        self._model, self._sample, self._budget = model, sample, budget
        self._price, self._max_states = price * len(sample), max_states
        self._symbols = len(model.alphabet)
        self._table = np.full((max_states, self._symbols), _UNKNOWN)
        self._prototypes = model.initial(max_states * _PROTOTYPES)
        self._log_predictions = np.tile(safe_log(sample.predictions[0]), (max_states, 1))
        self._size = 1
        self.is_full = False
        # How far each word has been read, and the state that it has reached.
        self._slots = sample.words.prefix_starts()
        self._states = np.zeros(len(self._slots), np.int64)

    def grow(self) -> Automaton:
        while len(edges := self._advance()):
            report_progress(f"Growing an automaton: {self._size} states")
            found, counts = np.unique(edges, return_counts=True)
            order = np.argsort(-counts, kind="stable")
            chosen = order[: min(256, np.count_nonzero(2 * counts >= counts.max()))]
            trials = [self._slots[edges == edge][:_TRIALS] + 1 for edge in found[chosen]]
            self._settle(found[chosen], counts[chosen], trials)
        return self._completed()

    def _advance(self) -> Ints:
        """Read every word as far as the table goes. Returns the edge at which each one waits."""
        while True:
            going = self._sample.following[self._slots] < self._symbols
            self._slots, self._states = self._slots[going], self._states[going]
            edges = self._states * self._symbols + self._sample.following[self._slots]
            targets = self._table.take(edges)
            if (targets == _UNKNOWN).all():
                return edges
            self._slots = self._slots + (targets != _UNKNOWN)
            self._states = np.where(targets == _UNKNOWN, self._states, targets)

    def _settle(self, edges: Ints, counts: Ints, trials: list[Ints]) -> None:
        allowed = self._price / counts
        costs, targets = self._nearest(trials, np.arange(self._size), allowed)
        while len(misfits := np.flatnonzero(costs > allowed)):
            first, others = misfits[0], misfits[1:]
            if self._size == self._max_states:
                self.is_full = True
                break
            costs[first], targets[first] = 0, self._add_state(trials[first])
            if len(others):
                rivals = [trials[at] for at in others]
                new_costs, _ = self._nearest(rivals, targets[first, None], allowed[others])
                better = new_costs < costs[others]
                costs[others[better]], targets[others[better]] = new_costs[better], targets[first]
        self._table.put(edges, targets)

    def _add_state(self, slots: Ints) -> int:
        state, chosen = self._size, np.resize(slots, _PROTOTYPES)
        rows = slice(state * _PROTOTYPES, (state + 1) * _PROTOTYPES)
        self._prototypes[rows] = self._model.run(self._sample.prefixes(chosen))
        self._log_predictions[state] = safe_log(self._sample.predictions[slots].mean(0))
        self._size += 1
        return state

    def _nearest(self, trials: list[Ints], states: Ints, allowed: Floats) -> tuple[Floats, Ints]:
        """For each set of slots, the state whose future is most like theirs, and by how much."""
        means = np.stack([self._sample.predictions[slots].mean(0) for slots in trials])
        logs = self._log_predictions[states]
        at_once = (means * safe_log(means)).sum(1)[:, None] - means @ logs.T
        contenders = at_once <= 2 * at_once.min(1, keepdims=True).clip(0) + _SLACK
        costs = np.full(at_once.shape, np.inf)
        batch = contenders.sum(1).cumsum() // _PAIRS
        for number in np.unique(batch):
            owners, rivals = np.nonzero(contenders & (batch == number)[:, None])
            first = at_once[owners, rivals].astype(float)
            costs[owners, rivals] = self._race(trials, owners, states[rivals], first, allowed)
        return costs.min(1), states[costs.argmin(1)]

    def _race(
        self, trials: list[Ints], owners: Ints, states: Ints, costs: Floats, allowed: Floats
    ) -> Floats:
        """Add up the divergence along the continuations, dropping states that fall behind."""
        sample, sizes = self._sample, np.array([len(trials[owner]) for owner in owners])
        pairs = np.arange(len(owners)).repeat(sizes)
        slots = np.concatenate([trials[owner] for owner in owners])
        vectors: Any = self._prototypes
        rows = states[pairs] * _PROTOTYPES + np.arange(len(pairs)) % _PROTOTYPES
        room = self._size < self._max_states
        while True:
            self._budget.check()
            leaders = np.full(len(trials), np.inf)
            np.minimum.at(leaders, owners, costs)
            costs[costs > 2 * leaders[owners].clip(0) + _SLACK] = np.inf
            racing = np.isfinite(costs)
            if room:  # read on until even the best state diverges more than a new one would cost
                undecided = leaders <= allowed
            else:  # no state can be added, so read on until only one candidate is left
                undecided = np.bincount(owners[racing], minlength=len(trials)) > 1
            going = racing[pairs] & undecided[owners[pairs]]
            going &= sample.following[slots] < self._symbols
            if not going.any():
                return costs
            pairs, slots = pairs[going], slots[going] + 1
            vectors = self._model.step(vectors[rows[going]], sample.following[slots - 1])
            rows = np.arange(len(slots))
            theirs = safe_log(self._model.predict(vectors))
            gaps = (
                -np.einsum("ij,ij->i", sample.predictions[slots], theirs) - sample.entropies[slots]
            )
            costs += np.bincount(pairs, gaps, len(owners)) / sizes

    def _completed(self) -> Automaton:
        """A transition that no word took leads where its symbol most often does."""
        table = self._table[: self._size].copy()
        for column in table.T:
            known = column[column != _UNKNOWN]
            column[column == _UNKNOWN] = np.bincount(known, minlength=1).argmax()
        return Automaton(self._model.alphabet, table, np.zeros(self._size, np.int64))
