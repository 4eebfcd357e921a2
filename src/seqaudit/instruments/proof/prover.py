"""Looking for a proof about weights as they are, from the cheapest argument to the dearest."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.words import Ints
from seqaudit.instruments.proof.certificate import Boxes, Proof
from seqaudit.instruments.proof.checker.induction import MOST_STEPS, Invalid
from seqaudit.instruments.proof.checker.network import Network
from seqaudit.instruments.proof.graph import BoxGraph
from seqaudit.instruments.proof.growth import MOST_NUMBERS, Stuck, grow
from seqaudit.instruments.proof.loose import boxes_by_switches
from seqaudit.instruments.proof.outcome import OpenTransition
from seqaudit.instruments.proof.statement import Statement
from seqaudit.instruments.proof.unrolling import Unrolling

_MOST_GRAPH_STEPS = 2**18
_BREADTHS = (16, 128, 1024)
_LONGEST_UNROLLED = 1_000  # where the claim sets no length


class Prover:
    """What it has shown so far stays readable when time runs out.

    Attributes:
        proved_length: The claim holds for words up to this length; -1 if not even for length 0, or
            if words are padded or cut.
        most_boxes: The size of the finest graph that was tried.
    """

    def __init__(self, network: Network, statement: Statement, budget: Budget) -> None:
        self._network, self._statement, self._budget = network, statement, budget
        self.proved_length = -1
        self.most_boxes = 0
        self.open_transitions: list[OpenTransition] = []

    def prove(self, share: float) -> Proof | None:
        """Works until `share` of the budget is spent."""
        began = self._budget.elapsed / self._budget.seconds
        bounded = self._statement.claim.max_length < np.inf
        # Unbounded, there is nothing to enumerate, and unrolling only tells how far the proof got.
        plan = (
            [
                (self._unroll, 0.25),
                (self._close, 0.4),
                (self._run_every_word, 0.9),
                (self._close, 1),
            ]
            if bounded
            else [(self._close, 0.85), (self._unroll, 1)]
        )
        for attempt, part in [(self._follow_switches, 0.8), *plan]:
            with suppress(OutOfTime, Invalid), self._budget.until(began + part * (share - began)):
                if proof := attempt():
                    return proof
        return None

    def close(self, graph: BoxGraph) -> Proof | Stuck:
        """One attempt at an invariant with these boxes."""
        found = grow(self._network, self._statement.claim, graph, self._budget)
        self.most_boxes = max(self.most_boxes, len(graph))
        if isinstance(found, Boxes):
            return self._checked(found)
        self.open_transitions = self._described(graph, found.steps)
        return found

    def _close(self) -> Proof | None:
        graph, stuck = None, None
        for graph in first_graphs(self._statement):
            if not self._fits(graph):
                return None
            if isinstance(stuck := self.close(graph), Proof):
                return stuck
        while graph is not None and isinstance(stuck, Stuck) and len(stuck.steps):
            finer = graph.split_towards(graph.successors[tuple(stuck.steps.T)], stuck.reached)
            if len(finer) == len(graph) or not self._fits(finer):
                break
            report_progress(f"looking for an invariant of {len(finer):,} boxes")
            graph, stuck = finer, self.close(finer)
        return stuck if isinstance(stuck, Proof) else None

    def _follow_switches(self) -> Proof | None:
        """For grafted and compiled networks. On any other it gives up at the first answer."""
        boxes = boxes_by_switches(self._network, self._statement.claim, self._budget)
        return None if boxes is None else self._checked(boxes)

    def _unroll(self) -> Proof | None:
        claim = self._statement.claim
        for breadth in _BREADTHS:
            unrolling = Unrolling(self._network, claim, breadth, self._budget)
            with np.errstate(invalid="ignore", over="ignore"):
                for length in unrolling.lengths():
                    if not self._statement.is_framed:
                        self.proved_length = max(self.proved_length, length)
                        report_progress(f"proved up to length {self.proved_length}")
                    if length == _LONGEST_UNROLLED and claim.max_length == np.inf:
                        return None
            if unrolling.complete:
                return self._checked(unrolling.boxes())
            if not unrolling.merged:
                break
        return None

    def _run_every_word(self) -> Proof | None:
        if not self._statement.claim.is_enumerable():
            return None
        report_progress("running every word")
        return self._checked(None)

    def _checked(self, boxes: Boxes | None) -> Proof:
        return Proof.checked(self._network, self._statement, boxes, self._budget)

    def _fits(self, graph: BoxGraph) -> bool:
        width = self._network.start().low.shape[1]
        return len(graph) * width <= MOST_NUMBERS and graph.successors.size <= MOST_STEPS // 4

    def _described(self, graph: BoxGraph, steps: Ints) -> list[OpenTransition]:
        automaton, found = self._statement.fed, dict[tuple[int, int], set[int]]()
        for box, symbol in steps.tolist():
            state = int(graph.states[box])
            found.setdefault((state, int(automaton.transitions[state, symbol])), set()).add(symbol)
        decode = automaton.alphabet.decode
        return [
            OpenTransition(
                state=state,
                after=decode(automaton.access_word(state)),
                symbols=decode(tuple(sorted(symbols))),
                target=target,
            )
            for (state, target), symbols in sorted(found.items())
        ]


def first_graphs(statement: Statement) -> Iterator[BoxGraph]:
    """A box for each state; then also for each class of last symbols; then for each last symbol."""
    claim, classes = statement.claim, statement.fed.symbol_classes
    size = 0
    for groups in (np.zeros_like(classes), classes, np.arange(len(classes))):
        keys = np.unique(claim.transitions * len(groups) + groups)
        if len(keys) > size and (not size or len(keys) * len(groups) <= _MOST_GRAPH_STEPS):
            size = len(keys)
            yield BoxGraph.by_last_symbol(claim, groups)
