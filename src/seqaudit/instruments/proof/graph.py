"""Which words share a box, and how to tell more of them apart."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Bools, Ints
from seqaudit.instruments.proof.checker.induction import Claim


@dataclass(frozen=True, eq=False)
class BoxGraph:
    """A finer copy of a claim's automaton. Box 0 is for the empty word alone.

    Attributes:
        states: The automaton's state for each box.
        successors: By box and symbol; -1 where no word of the claim goes on.
    """

    states: Ints
    successors: Ints

    @classmethod
    def by_last_symbol(cls, claim: Claim, groups: Ints) -> "BoxGraph":
        """A box for each state and each group of symbols that leads to it."""
        width = int(groups.max()) + 1
        depths, level, length = np.full(len(claim.answers), np.inf), np.array([0]), 0
        while len(level):
            depths[level], length = length, length + 1
            level = np.unique(claim.transitions[level])
            level = level[np.isinf(depths[level])]
        matters = claim.matters(claim.transitions, depths[:, None] + 1)
        keys = claim.transitions * width + groups
        kept = np.unique(keys[matters])
        states = np.concatenate([[0], kept // width])
        return cls(states, np.where(matters, kept.searchsorted(keys) + 1, -1)[states])

    def __len__(self) -> int:
        return len(self.states)

    @property
    def edges(self) -> tuple[Ints, Ints, Ints]:
        """The source, symbol and target of each step."""
        sources, symbols = np.nonzero(self.successors >= 0)
        return sources, symbols, self.successors[sources, symbols]

    def split_towards(self, failing: Ints, reached: Bools) -> "BoxGraph":
        """Give each step into a box a copy of its own, starting nearest before the failing boxes.

        The graph at most doubles, unless the first box to be split alone takes more.
        """
        sources, symbols, targets = self.edges
        used = np.flatnonzero(reached[sources])
        arrivals = np.bincount(targets[used], minlength=len(self))
        order = self._ancestors(failing)
        order = order[arrivals[order] > 1]
        chosen = order[: max(1, int(arrivals[order].cumsum().searchsorted(len(self), "right")))]
        moved = used[np.isin(targets[used], chosen)]
        successors = self.successors.copy()
        successors[sources[moved], symbols[moved]] = len(self) + np.arange(len(moved))
        copied = np.concatenate([np.arange(len(self)), targets[moved]])
        return BoxGraph(self.states[copied], successors[copied])._trimmed()

    def _ancestors(self, boxes: Ints) -> Ints:
        """The boxes that lead to these, nearest first."""
        sources, _, targets = self.edges
        levels, seen = [np.unique(boxes)], np.zeros(len(self), bool)
        while len(levels[-1]):
            seen[levels[-1]] = True
            levels.append(np.unique(sources[seen[targets] & ~seen[sources]]))
        return np.concatenate(levels)

    def _trimmed(self) -> "BoxGraph":
        seen, level = np.zeros(len(self), bool), np.array([0])
        while len(level):
            seen[level] = True
            level = np.unique(self.successors[level])
            level = level[(level >= 0) & ~seen[level]]
        numbers = np.append(seen.cumsum() - 1, -1)
        return BoxGraph(self.states[seen], numbers[self.successors[seen]])
