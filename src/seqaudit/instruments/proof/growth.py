"""Growing boxes from the start state until every step lands inside one."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Ints
from seqaudit.instruments.proof.certificate import Boxes
from seqaudit.instruments.proof.checker.bounds import Array, Box
from seqaudit.instruments.proof.checker.induction import ANY, LEAST_MARGIN, Claim
from seqaudit.instruments.proof.checker.network import LARGEST_CELL, Network
from seqaudit.instruments.proof.graph import BoxGraph

MOST_NUMBERS = 2**22
"""Boxes times the width of a state. A certificate of this size takes 64 MB."""

_CHUNK = 256
_MOST_ROUNDS = 400  # of growth for any one box
_PATIENCE = 24  # pushes after which a bound is taken to be creeping
_ROOM = 1e-9  # so that a checker with another order of summation agrees


@dataclass(frozen=True, eq=False)
class Stuck:
    """Why boxes did not close.

    Attributes:
        steps: Rows (box, symbol) that spoiled the boxes that they lead to.
        reached: The boxes that had been reached by then.
    """

    steps: Ints
    reached: Bools


@np.errstate(invalid="ignore", over="ignore")
def grow(network: Network, claim: Claim, graph: BoxGraph, budget: Budget) -> Boxes | Stuck:
    """Nearly the smallest boxes that close. If they give a wrong answer, so would larger ones."""
    start = padded(network.start())
    # Lower bounds are kept negated beside the upper ones, so that all of them only ever rise.
    reach = np.full((len(graph), 2 * start.low.shape[1]), -np.inf)
    reach[0] = np.hstack([-start.low, start.high])
    pushes, rounds = np.zeros(reach.shape, np.int16), np.zeros(len(graph), np.int64)
    grown, answers = np.array([0]), claim.answers[graph.states]
    rounds[0], steps = 1, np.zeros((0, 2), np.int64)
    while len(grown):
        boxes = _as_box(reach)
        spoilt = unsafe(network, claim, boxes[grown], answers[grown])
        spoilt |= rounds[grown] > _MOST_ROUNDS
        if spoilt.any():
            culprits = steps[np.isin(graph.successors[tuple(steps.T)], grown[spoilt])]
            return Stuck(culprits, rounds > 0)
        rows, symbols = np.nonzero(graph.successors[grown] >= 0)
        sources = grown[rows]
        targets = graph.successors[sources, symbols]
        needed, outside = reach.copy(), np.zeros(len(rows), bool)
        for at in range(0, len(rows), _CHUNK):
            budget.check()
            part = slice(at, at + _CHUNK)
            images = padded(network.step(boxes, sources[part], symbols[part]))
            extents = np.hstack([-images.low, images.high])
            outside[part] = ~(extents <= reach[targets[part]]).all(1)
            raise_to(needed, targets[part], extents)
        steps, grown = np.column_stack([sources, symbols])[outside], np.unique(targets[outside])
        pushes[grown] += needed[grown] > reach[grown]
        reach[grown] = _widened(reach[grown], needed[grown], pushes[grown])
        rounds[grown] += 1
    return Boxes(_as_box(np.where(np.isfinite(reach), reach, 0)), graph.successors)


def unsafe(network: Network, claim: Claim, boxes: Box, answers: Ints) -> Bools:
    """The boxes on which the network may answer wrongly, or that have no bounds."""
    found, judged = ~np.all(np.isfinite(boxes.size), axis=1), answers != ANY
    margins = network.margins(boxes[judged], answers[judged], claim.offsets)
    found[judged] |= ~(margins >= 2 * LEAST_MARGIN)
    return found


def padded(box: Box) -> Box:
    return Box(box.low - _ROOM * (1 + np.abs(box.low)), box.high + _ROOM * (1 + np.abs(box.high)))


def raise_to(table: Array, rows: Ints, values: Array) -> None:
    """`np.maximum.at`, several times faster."""
    order = rows.argsort(kind="stable")
    distinct, firsts = np.unique(rows[order], return_index=True)
    table[distinct] = np.maximum(table[distinct], np.maximum.reduceat(values[order], firsts))


def _widened(old: Array, needed: Array, pushes: Array) -> Array:
    """A bound that keeps being pushed is put further out than it need be, to end the pushing."""
    pushed = needed > old
    growth = np.where(pushed & np.isfinite(old), needed - old, 0)
    extra = np.where(pushed, growth + 1e-5, 0) * np.maximum(pushes - 2, 0) / 4
    extra *= 1.2 ** np.maximum(pushes - 4 * _PATIENCE, 0)
    # The bound of a cell that counts without end is doubled, since tanh is flat out there anyway.
    runaway = pushed & (pushes > _PATIENCE) & (needed > 16) & (growth > 0.01)
    extra = np.where(runaway, needed, extra)
    return np.maximum(needed, np.minimum(needed + extra, 2 * LARGEST_CELL))


def _as_box(reach: Array) -> Box:
    low, high = np.split(reach, 2, 1)
    return Box(-low, high)
