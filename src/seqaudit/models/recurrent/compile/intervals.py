"""An automaton in few units, each of which watches an interval of symbols.

The symbols are put in a row, a *line*, so that one number tells them apart. A unit stands for a
state, and has for each state before it an interval of the line that leads there. A state then
takes as many units as any one state has intervals into it: often one or two, however many symbols
there are. One state needs none, since it holds whenever no other does.
"""

from dataclasses import dataclass, replace

import numpy as np

from seqaudit.automata.partition import first_equal_rows
from seqaudit.core.words import Bools, Ints

UNSAID = -1
"""The answer of a state about which nothing is asked."""

_SORTED_ORDERS, _SHUFFLED_ORDERS = 64, 128


@dataclass(frozen=True, eq=False)
class Plan:
    """Unit u is next on if `low[u, state] <= places[line[u], symbol] <= high[u, state]`.

    Before the first symbol, in state 0, no unit is on. From then on, unit 0 always is.

    Attributes:
        places: By line and symbol, from 0.
        reading: `reading @ units` is 1 at the present state and 0 elsewhere, less 1 at state 0.
    """

    places: Ints
    line: Ints
    low: Ints
    high: Ints
    reading: Ints

    @property
    def units(self) -> int:
        return len(self.line)

    def after(self, state: int, symbols: Ints) -> Bools:
        """For each of these symbols, the units that it turns on."""
        places = self.places[:, symbols][self.line].T
        return (self.low[:, state] <= places) & (places <= self.high[:, state])

    def padded(self, units: int) -> "Plan":
        """With further units that are never on."""
        more, top = (0, units - self.units), self.places.max()
        return replace(
            self,
            line=np.pad(self.line, more),
            low=np.pad(self.low, (more, (0, 0)), constant_values=top + 1),
            high=np.pad(self.high, (more, (0, 0)), constant_values=top),
            reading=np.pad(self.reading, ((0, 0), more)),
        )


def plan_of(transitions: Ints, answers: Ints, most_lines: int, two_sided: bool) -> Plan:
    """Unless units can be `two_sided`, an interval takes one unit for each of its ends."""
    firsts, classes = np.unique(first_equal_rows(transitions.T), return_inverse=True)
    table = transitions[:, firsts]
    orders = _orders(table)
    costs = np.array([_costs(table[:, order], two_sided) for order in orders])
    # What is left over is read less exactly, so it is a state with no answer if there is one.
    spare = int(np.lexsort((costs.min(0), answers == UNSAID))[-1])
    costs[:, spare] = 0
    chosen = _cheapest(costs, most_lines)

    states, top = len(table), len(firsts) - 1
    always_on = (0, np.zeros(states, np.int64), np.full(states, top), spare, 1)
    units: list[tuple[int, Ints, Ints, int, int]] = [always_on]
    for target in np.delete(np.arange(states), spare).tolist():
        line = int(costs[chosen, target].argmin())
        for low, high in _intervals(table[:, orders[chosen[line]]] == target):
            if two_sided:
                units.append((line, low, high, target, 1))
                continue
            units.append((line, low, np.full(states, top), target, 1))
            if (high < top).any():
                units.append((line, high + 1, np.full(states, top), target, -1))
    lines, lows, highs, targets, signs = map(np.array, zip(*units, strict=True))
    reading = np.zeros((states, len(units)), np.int64)
    reading[targets, np.arange(len(units))] = signs
    reading[spare, 1:] -= signs[1:]
    reading[0, 0] -= 1
    return Plan(orders[chosen].argsort(1)[:, classes], lines, lows, highs, reading)


def _orders(table: Ints) -> Ints:
    """Orders of the symbols: as given, with those into one state at the top, and shuffled."""
    symbols, rng = table.shape[1], np.random.default_rng(0)
    orders = {tuple(range(symbols)): None}
    for target in range(len(table)):
        leads = table[(table == target).any(1)] == target
        orders[tuple(np.lexsort([*leads, leads.sum(0)]).tolist())] = None
        if len(orders) > _SORTED_ORDERS:
            break
    orders |= {tuple(rng.permutation(symbols).tolist()): None for _ in range(_SHUFFLED_ORDERS)}
    return np.array(list(orders))


def _costs(table: Ints, two_sided: bool) -> Ints:
    """The units that each state takes, with the symbols in this order."""
    states = len(table)
    pairs = table + states * np.arange(states)[:, None]
    ends = table[:, :-1] != table[:, 1:]

    def most_from_one_state(found: Ints) -> Ints:
        distinct, counts = np.unique(found, return_counts=True)
        most = np.zeros(states, np.int64)
        np.maximum.at(most, distinct % states, counts)
        return most

    below_top = pairs[:, :-1][ends]
    intervals = most_from_one_state(np.concatenate([below_top, pairs[:, -1]]))
    return intervals if two_sided else intervals + most_from_one_state(below_top)


def _cheapest(costs: Ints, most: int) -> list[int]:
    """Rows are added greedily, while they lower the sum of each column's least cost."""
    chosen = [int(costs.sum(1).argmin())]
    while len(chosen) < most:
        least = costs[chosen].min(0)
        totals = np.minimum(costs, least).sum(1)
        if totals.min() == least.sum():
            break
        chosen.append(int(totals.argmin()))
    return chosen


def _intervals(leads: Bools) -> list[tuple[Ints, Ints]]:
    """The lower and upper ends of each row's runs. A row with few has empty ones above the top."""
    states, symbols = leads.shape
    changes = np.diff(np.pad(leads, ((0, 0), (1, 1))).astype(np.int64))
    sources, lows = np.nonzero(changes > 0)
    highs = np.nonzero(changes < 0)[1] - 1
    # Runs at the top have no upper end to watch, so they are put together.
    inner = np.bincount(sources[highs < symbols - 1], minlength=states)
    ranks = np.arange(len(sources)) - sources.searchsorted(sources)
    count = int(ranks.max(initial=-1)) + 1
    ranks = np.where(ranks < inner[sources], ranks, count - 1)
    low, high = np.full((count, states), symbols), np.full((count, states), symbols - 1)
    low[ranks, sources], high[ranks, sources] = lows, highs
    return list(zip(low, high, strict=True))
