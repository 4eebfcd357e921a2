"""Running words through a table of transitions, compiled."""

import numpy as np

from seqaudit.core.compiling import INT_TABLE, INTS, inlined, kernel
from seqaudit.core.words import Ints


@inlined
def _successor(table: Ints, state: int, symbol: int) -> int:
    if not (0 <= state < table.shape[0] and 0 <= symbol < table.shape[1]):
        raise IndexError("The automaton has no such state or symbol.")
    return table[state, symbol]


@kernel(INT_TABLE, INTS, INTS, INTS, INTS)
def final_states(table: Ints, origins: Ints, symbols: Ints, starts: Ints, lengths: Ints) -> Ints:
    states = origins.copy()
    for word in range(len(lengths)):
        state = states[word]
        for symbol in symbols[starts[word] : starts[word] + lengths[word]]:
            state = _successor(table, state, symbol)
        states[word] = state
    return states


@kernel(INT_TABLE, INTS, INTS, INTS, INTS)
def all_states(table: Ints, origins: Ints, symbols: Ints, starts: Ints, lengths: Ints) -> Ints:
    """Laid out as `Words.prefix_starts` says."""
    states, at = np.empty(len(lengths) + lengths.sum(), np.int64), 0
    for word in range(len(lengths)):
        states[at] = origins[word]
        for symbol in symbols[starts[word] : starts[word] + lengths[word]]:
            states[at + 1] = _successor(table, states[at], symbol)
            at += 1
        at += 1
    return states
