"""The fewest states that, with the counters, produce a behaviour graph.

Each state stands for a set of nodes, no two of which a word tells apart under the same zero
patterns (Paull and Unger, 1959). Sets of nodes are the bits of integers.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.instruments.extraction.counter_machines.behaviour import OUTSIDE, BehaviourGraph
from seqaudit.instruments.extraction.counter_machines.packing import Partial

MOST_STATES = 16

_BRANCHES = 1_000
_FIRST_RESTART = 100
_HEAD_START = 4
_SPARE_STATES = 4

_Cell = tuple[int, int]
"""A state, and `zero pattern * symbol classes + class`."""


@dataclass
class _Cover:
    """Attributes:
    members, barred: For each state, its nodes, and the nodes that clash with one of them.
    waiting: For each move that is still open, the nodes that it must lead to, and those that
        clash with them.
    """

    members: list[int]
    barred: list[int]
    moves: dict[_Cell, int]
    waiting: dict[_Cell, tuple[int, int]]

    def copy(self) -> "_Cover":
        return _Cover(self.members[:], self.barred[:], dict(self.moves), dict(self.waiting))


def smallest_cover(
    graph: BehaviourGraph, fewest: int, most: int, effort: int, budget: Budget
) -> Partial | None:
    """Tries ever more states, each number with a limited amount of backtracking."""
    search = _Search(graph, budget)
    fewest = max(fewest, search.lower_bound())
    for states in range(fewest, min(most, MOST_STATES, fewest + _SPARE_STATES) + 1):
        if (cover := search.run(states, effort * _BRANCHES // (1 + states - fewest))) is not None:
            moves = [
                {key: to for (q, key), to in cover.moves.items() if q == s} for s in range(states)
            ]
            answers = [
                {int(graph.patterns[node]): int(graph.labels[node]) for node in _nodes(members)}
                for members in cover.members
            ]
            return Partial(moves, answers)
    return None


class _Search:
    def __init__(self, graph: BehaviourGraph, budget: Budget) -> None:
        self._budget = budget
        self._clashes = _clashes(graph)
        self._failures: dict[_Cell, float] = defaultdict(float)
        self._roots = sum(1 << root for root in graph.roots)
        self._width = width = graph.successors.shape[1]
        self._edges = [
            [(pattern * width + letter, to) for letter, to in enumerate(row) if to != OUTSIDE]
            for pattern, row in zip(graph.patterns.tolist(), graph.successors.tolist(), strict=True)
        ]

    def lower_bound(self) -> int:
        """The size of a set of nodes that all clash, picked greedily."""
        sizes = []
        for node in range(min(len(self._clashes), 200)):
            candidates, size = self._clashes[node], 1
            while candidates:
                candidates, size = candidates & self._clashes[next(_nodes(candidates))], size + 1
            sizes.append(size)
        return max(sizes)

    def run(self, states: int, branches: int) -> _Cover | None:
        """Depth first, starting over now and then with what the failures have taught."""
        first = _Cover([0] * states, [0] * states, {}, {})
        if not self._admit(first, 0, self._roots):
            return None
        stack, restart = [iter([first])], _FIRST_RESTART
        for branch in range(branches):
            self._budget.check()
            if branch == restart:
                stack, restart = [iter([first])], _FIRST_RESTART + restart * 5 // 4
            while stack and (cover := next(stack[-1], None)) is None:
                stack.pop()
            if not stack or cover is None:
                return None
            if not cover.waiting:
                return cover
            stack.append(self._extensions(cover))
        return None

    def _extensions(self, cover: _Cover) -> Iterator[_Cover]:
        """Every way to fix one open move, likeliest first.

        The move has few choices for how often it has failed (Boussemart and others, 2004). Moves
        far from zero have a head start: they recur at every count, so a wrong one shows soon.
        """
        used = sum(map(bool, cover.members))
        states = list(enumerate(cover.barred[: used + 1]))
        choices = {
            cell: [state for state, barred in states if not nodes & barred]
            for cell, (nodes, _) in cover.waiting.items()
        }

        def urgency(cell: _Cell) -> tuple[float, ...]:
            size, zeros = len(choices[cell]), (cell[1] // self._width).bit_count()
            weight = self._failures[cell] + _HEAD_START / (1 + zeros) ** 3
            return min(size, 2), size / weight, -cover.waiting[cell][0].bit_count()

        cell = min(choices, key=urgency)
        nodes = cover.waiting[cell][0]
        self._failures[cell] += not choices[cell]
        for state in sorted(choices[cell], key=lambda s: -(nodes & cover.members[s]).bit_count()):
            extended = cover.copy()
            extended.moves[cell] = state
            if self._admit(extended, state, extended.waiting.pop(cell)[0]):
                yield extended
            else:
                self._failures[cell] += 1 / len(choices[cell])

    def _admit(self, cover: _Cover, state: int, nodes: int) -> bool:
        """Put nodes into a state, and their successors where the moves lead. False on a clash."""
        members, barred, moves, waiting = cover.members, cover.barred, cover.moves, cover.waiting
        clashes, pending = self._clashes, [(state, node) for node in _nodes(nodes)]
        for state, node in pending:
            if members[state] >> node & 1:
                continue
            if barred[state] >> node & 1:
                return False
            members[state] |= 1 << node
            barred[state] |= clashes[node]
            for key, successor in self._edges[node]:
                if (target := moves.get((state, key))) is not None:
                    pending.append((target, successor))
                    continue
                others, shunned = waiting.get((state, key), (0, 0))
                if shunned >> successor & 1:
                    return False
                waiting[state, key] = others | 1 << successor, shunned | clashes[successor]
        return True


def _clashes(graph: BehaviourGraph) -> list[int]:
    """For each node, those that cannot share its state."""
    same_pattern = graph.patterns[:, None] == graph.patterns
    clash = np.pad(same_pattern & (graph.labels[:, None] != graph.labels), (0, 1))  # for OUTSIDE
    known = -1
    while known < (known := int(clash.sum())):
        for column in graph.successors.T:
            clash[:-1, :-1] |= same_pattern & clash[column][:, column]
    rows = np.packbits(clash[:-1, :-1], axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def _nodes(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
