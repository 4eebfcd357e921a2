"""Boxes for each length in turn: a proof up to the length at which they grow too wide."""

from collections.abc import Iterator

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints
from seqaudit.instruments.proof.certificate import Boxes
from seqaudit.instruments.proof.checker.bounds import Box
from seqaudit.instruments.proof.checker.induction import Claim
from seqaudit.instruments.proof.checker.network import Network
from seqaudit.instruments.proof.growth import MOST_NUMBERS, padded, raise_to, unsafe

_CHUNK = 256
_LONGEST_HISTORY = 16


class Unrolling:
    """Words of one length share a box if they share their state and their last few symbols."""

    def __init__(self, network: Network, claim: Claim, breadth: int, budget: Budget) -> None:
        """`breadth` is the most boxes for one length, unless there are more states than that."""
        self._network, self._claim, self._breadth, self._budget = network, claim, breadth, budget
        self._levels: list[Box] = []
        self._successors: list[Ints] = []
        self.merged = False
        """Whether words shared a box, so that more breadth could do better."""
        self.complete = False
        """Whether the lengths so far are all that the claim has."""

    def lengths(self) -> Iterator[int]:
        """Yields each length up to which the claim is proved."""
        claim, boxes = self._claim, padded(self._network.start())
        states, histories = np.array([0]), np.zeros((1, 0), np.int64)
        count, room = 1, MOST_NUMBERS // boxes.low.shape[1]
        while (
            count <= room and not unsafe(self._network, claim, boxes, claim.answers[states]).any()
        ):
            table = np.full((len(states), claim.transitions.shape[1]), -1)
            self._levels.append(boxes)
            self._successors.append(table)
            rows, symbols = np.nonzero(claim.matters(claim.transitions[states], len(self._levels)))
            self.complete = not len(rows)
            yield len(self._levels) - 1
            if self.complete:
                return
            states = claim.transitions[states[rows], symbols]
            histories = np.column_stack([symbols, histories[rows, : _LONGEST_HISTORY - 1]])
            groups, firsts, remembered = self._grouped(states, histories)
            boxes = self._images(boxes, rows, symbols, groups)
            states, histories = states[firsts], histories[firsts, :remembered]
            table[rows, symbols] = count + groups
            count += len(firsts)

    def boxes(self) -> Boxes:
        low, high = (np.vstack([vars(box)[end] for box in self._levels]) for end in ("low", "high"))
        return Boxes(Box(low, high), np.vstack(self._successors))

    def _grouped(self, states: Ints, histories: Ints) -> tuple[Ints, Ints, int]:
        """The finest groups that fit, a member of each, and how many symbols they go by."""
        _, firsts, groups = np.unique(states, return_index=True, return_inverse=True)
        for remembered, column in enumerate(histories.T):
            keys = groups * self._claim.transitions.shape[1] + column
            _, members, finer = np.unique(keys, return_index=True, return_inverse=True)
            if len(members) > self._breadth:
                self.merged = True
                return groups, firsts, remembered
            groups, firsts = finer, members
        return groups, firsts, histories.shape[1]

    def _images(self, boxes: Box, rows: Ints, symbols: Ints, groups: Ints) -> Box:
        shape = groups.max() + 1, boxes.low.shape[1]
        below, above = np.full(shape, -np.inf), np.full(shape, -np.inf)
        for at in range(0, len(rows), _CHUNK):
            self._budget.check()
            part = slice(at, at + _CHUNK)
            images = padded(self._network.step(boxes, rows[part], symbols[part]))
            raise_to(below, groups[part], -images.low)
            raise_to(above, groups[part], images.high)
        return Box(-below, above)
