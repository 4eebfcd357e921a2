"""How memories move while a count is in play."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Floats, Ints, Words
from seqaudit.instruments.counting.counts import RESET_LEAK, rounded
from seqaudit.instruments.counting.measurements import Saturation
from seqaudit.instruments.counting.network import Network
from seqaudit.instruments.counting.trials import Trials

LONGEST_RUN = 10_000

_PROBED_STATES = 24
_PROBED_ROWS = 20_000
_FEWEST_SEEN = 8
_WATCHED_SYMBOLS = 16
_STILL = 0.01  # of the first step


@dataclass(frozen=True, eq=False)
class Moves:
    """Every step that some trials take before a verdict first depends on their edit.

    Attributes:
        before, change: [moves, units]
        states: Some of the states on the way.
    """

    symbols: Ints
    before: Floats
    change: Floats
    states: Floats

    @classmethod
    def of(cls, trials: Trials) -> "Moves":
        network, pairs = trials.network, zip(trials.shapes, trials.depths.tolist(), strict=True)
        heads = Words.of([shape.split(depth)[0] for shape, depth in pairs])
        words = heads + trials.endings.before(np.maximum(trials.first_change - 1, 0))
        current = network.start(len(words))
        symbols, before, after, states = [], [], [], []
        for column in words.columns()[1]:
            symbols.append(column)
            before.append(network.memory(current[: len(column)]))
            current = network.step(current[: len(column)], column)
            after.append(network.memory(current))
            states.append(current[:4])
        old, visited = np.concatenate(before), np.concatenate(states)
        sample = visited[:: -(-len(visited) // _PROBED_STATES)]
        return cls(np.concatenate(symbols), old, np.concatenate(after) - old, sample)


def steps_and_leaks(network: Network, moves: Moves, weights: Floats) -> tuple[Floats, Floats]:
    """For each symbol, its median change of the value, and by what share of the value that falls.

    A symbol that the moves hardly contain is tried in their states.
    """
    origin = network.memory(network.start(1))[0] @ weights
    values, changes = moves.before @ weights - origin, moves.change @ weights
    count = max(2, min(len(moves.states), _PROBED_ROWS // network.symbols))
    states = moves.states[:: max(1, len(moves.states) // count)]
    probed = network.memory(states) @ weights - origin
    onward = [network.memory(network.successors(row[None])) @ weights for row in states]
    steps, leaks = _fit(probed, np.array(onward) - origin - probed[:, None])
    for symbol in np.flatnonzero(np.bincount(moves.symbols) >= _FEWEST_SEEN):
        own = moves.symbols == symbol
        if leaks[symbol] <= RESET_LEAK and np.ptp(values[own]) > 0.25 * np.ptp(values):
            steps[[symbol]], leaks[[symbol]] = _fit(values[own], changes[own, None])
    return np.where(leaks > RESET_LEAK, 0, steps), leaks


def _fit(values: Floats, changes: Floats) -> tuple[Floats, Floats]:
    """The slope joins the medians of the outer thirds (Tukey), so odd steps do not bend it."""
    order, third = values.argsort(), max(1, len(values) // 3)
    low, high = order[:third], order[-third:]
    width = max(float(np.median(values[high]) - np.median(values[low])), 1e-6)
    leaks = (np.median(changes[low], 0) - np.median(changes[high], 0)) / width
    return np.median(changes, 0), leaks


def saturations(
    network: Network, state: Floats, weights: Floats, steps: Floats
) -> dict[str, Saturation]:
    """Where the value ends up if a symbol that moves it is read over and over from a state."""
    movers = np.argsort(-np.abs(steps), kind="stable")[:_WATCHED_SYMBOLS]
    movers = np.sort(movers[np.abs(steps[movers]) > 0.2 * np.abs(steps).max()])
    origin = network.memory(network.start(1))[0] @ weights
    current = state.repeat(len(movers), 0)
    value, read, block = network.memory(current) @ weights, 0, 2
    halved, level = np.zeros(len(movers), np.int64), np.full(len(movers), np.nan)
    while read < LONGEST_RUN and np.isnan(level).any():
        current = network.after(current, Words.rows(movers[:, None].repeat(block, 1)))
        before, value, read = value, network.memory(current) @ weights, read + block
        pace = (value - before) / block / steps[movers]
        halved[(halved == 0) & (pace < 0.5)] = read
        level = np.where(np.isnan(level) & (np.abs(pace) < _STILL), value - origin, level)
        block = min(2 * max(1, read // 16), LONGEST_RUN - read)
    symbols = network.model.alphabet.decode(movers.tolist())
    return {
        symbol: Saturation(
            halved_after=after or None, level=None if np.isnan(end) else rounded(end)
        )
        for symbol, after, end in zip(symbols, halved.tolist(), level.tolist(), strict=True)
    }
