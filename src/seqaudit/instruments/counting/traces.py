"""Every unit's memory along a long word, at a bounded number of places."""

from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from seqaudit.core.words import Code, Floats, Ints
from seqaudit.instruments.counting.network import Network
from seqaudit.instruments.counting.records import Count

MOST_POINTS = 240


class UnitTrace(NamedTuple):
    positions: Ints
    memories: Floats
    """[positions, units]"""


@torch.inference_mode()
def trace_units(network: Network, word: Code) -> UnitTrace:
    """The places are evenly spread, and include the ends of long runs, where counts turn."""
    symbols = np.array(word, np.int64)
    turns = np.flatnonzero(np.diff(symbols)) + 1
    even = np.linspace(0, len(word), min(len(word) + 1, MOST_POINTS)).round().astype(np.int64)
    positions = np.union1d(even, turns[: 16 * (len(turns) <= 16)])
    state = network.start(1)
    memories = [network.memory(state)[0]]
    for begin, end in pairwise(positions.tolist()):
        for symbol in symbols[begin:end, None]:
            state = network.step(state, symbol)
        memories.append(network.memory(state)[0])
    return UnitTrace(positions, np.array(memories))


def trace_fields(network: Network, word: Code, counts: list[Count]) -> dict[str, Any]:
    """A trace as JSON data. For each unit, `counts` says which count it carries, or is -1."""
    positions, memories = trace_units(network, word)
    owners = np.full(len(network.units), -1)
    for number, count in enumerate(counts):
        owners[count.weights != 0] = number
    layers = np.array([unit.layer for unit in network.units])
    symbols = network.model.alphabet.symbols
    return {
        "runs": [[symbols[symbol], sum(1 for _ in run)] for symbol, run in groupby(word)],
        "positions": positions.tolist(),
        "layers": [
            {
                "cell": layer.cell,
                "counts": owners[layers == number].tolist(),
                "memories": memories.T[layers == number].astype(float).round(3).tolist(),
            }
            for number, layer in enumerate(network.model.weights.layers)
        ],
    }
