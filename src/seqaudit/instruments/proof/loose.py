"""Boxes that follow only some units, and let the others be anywhere in their range.

That is enough where a few units act as switches and outvote the rest, as grafted ones do.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools
from seqaudit.instruments.proof.certificate import Boxes
from seqaudit.instruments.proof.checker.bounds import Array, Box
from seqaudit.instruments.proof.checker.induction import Claim
from seqaudit.instruments.proof.checker.network import LARGEST_CELL, LARGEST_MIX, Layer, Network
from seqaudit.instruments.proof.graph import BoxGraph
from seqaudit.instruments.proof.growth import MOST_NUMBERS, grow, unsafe

_ROUNDED_UP = 1.001
_WALKS, _WALK_LENGTH = 32, 8
_SWITCH_LEVELS = 3  # on, off, and the start


def ranges_of(layer: Layer) -> list[Array]:
    """Sizes that h, and then an LSTM's c, never pass, and that the checker finds to be kept."""
    start = np.abs(layer.initial[0])
    if layer.cell == "relu":
        return [np.full(len(start), np.inf)]
    if layer.cell.startswith("gru"):
        return [np.where(start <= LARGEST_MIX, LARGEST_MIX, np.inf)]
    shown = 1 if layer.projection is None else np.abs(layer.projection).sum(1)
    cells = [np.full(len(part), LARGEST_CELL) for part in layer.initial[1:]]
    return [_ROUNDED_UP * np.maximum(start, shown), *cells]


@dataclass(frozen=True, eq=False)
class LooseNetwork(Network):
    """Some numbers of its state are taken to be anywhere in their range, so no box grows in them.

    Attributes:
        ranges: For each number of a state, its greatest size, or NaN if it is to be followed.
    """

    ranges: Array | float = np.nan

    @classmethod
    def of(cls, network: Network, ranges: Array | float) -> "LooseNetwork":
        return cls(**{f.name: getattr(network, f.name) for f in fields(network)}, ranges=ranges)

    def start(self) -> Box:
        return self.loosened(super().start())

    def step(self, boxes: Box, sources: Array, symbols: Array) -> Box:
        return self.loosened(super().step(boxes, sources, symbols))

    def loosened(self, box: Box) -> Box:
        followed, size = np.isnan(self.ranges), np.asarray(self.ranges)
        return Box(np.where(followed, box.low, -size), np.where(followed, box.high, size))

    def grown(self, claim: Claim, graph: BoxGraph, budget: Budget) -> Boxes | None:
        if not isinstance(found := grow(self, claim, graph, budget), Boxes):
            return None
        # Growth leaves a little room around each box, but a GRU's range is only kept if exact.
        return replace(found, bounds=self.loosened(found.bounds))


@np.errstate(invalid="ignore", over="ignore")
def boxes_by_switches(network: Network, claim: Claim, budget: Budget) -> Boxes | None:
    """A box for each state of the claim and each setting of the switches. Not yet checked."""
    is_switch = _switches(network, claim.transitions.shape[1])
    if not is_switch.any():
        return None
    ranges = np.concatenate([part for layer in network.layers for part in ranges_of(layer)])
    loose = LooseNetwork.of(network, np.where(is_switch, np.nan, ranges))
    graph = _by_setting(loose, claim, is_switch, budget)
    return None if graph is None else loose.grown(claim, graph, budget)


def _switches(network: Network, symbols: int) -> Bools:
    """The numbers of a state that take only a few values on random words."""
    rng, points, seen = np.random.default_rng(0), network.start()[np.zeros(_WALKS, int)], []
    for _ in range(_WALK_LENGTH):
        seen.append(network.step(points, np.arange(_WALKS), rng.integers(symbols, size=_WALKS)).low)
        points = Box(seen[-1], seen[-1])
    gaps = np.diff(np.sort(np.concatenate(seen).round(3), axis=0), axis=0)
    return (gaps != 0).sum(0) < _SWITCH_LEVELS


def _by_setting(
    network: LooseNetwork, claim: Claim, is_switch: Bools, budget: Budget
) -> BoxGraph | None:
    """Breadth first, from the first word to reach each box. None if the switches do not decide."""
    boxes, states, lengths, successors = [network.start()], [0], [0], []
    numbers: dict[tuple[int, bytes], int] = {}
    for box, state, length in zip(boxes, states, lengths, strict=True):
        budget.check()
        is_too_large = len(boxes) * max(len(is_switch), claim.transitions.shape[1]) > MOST_NUMBERS
        if is_too_large or unsafe(network, claim, box, claim.answers[[state]]).any():
            return None
        row = np.full(claim.transitions.shape[1], -1)
        successors.append(row)
        symbols = np.flatnonzero(claim.matters(claim.transitions[state], length + 1))
        if not len(symbols):
            continue
        images = network.step(box, np.zeros_like(symbols), symbols)
        settings = images.low[:, is_switch].round().astype(np.int8)
        for at, symbol in enumerate(symbols.tolist()):
            target = int(claim.transitions[state, symbol])
            row[symbol] = numbers.setdefault((target, settings[at].tobytes()), len(boxes))
            if row[symbol] == len(boxes):
                boxes.append(images[[at]])
                states.append(target)
                lengths.append(length + 1)
    return BoxGraph(np.array(states), np.array(successors))
