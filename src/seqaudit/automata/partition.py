"""Hopcroft's partition refinement (1971), on a transition table."""

import numpy as np

from seqaudit.core.words import Ints


def equivalent_states(transitions: Ints, outputs: Ints) -> Ints:
    """Number the states from 0 so that two share a number when no word tells them apart."""
    block_of: list[int] = np.unique(outputs, return_inverse=True)[1].tolist()
    blocks: list[set[int]] = [set() for _ in range(max(block_of) + 1)]
    for state, block in enumerate(block_of):
        blocks[block].add(state)
    sources = [_sources_by_target(column) for column in transitions.T]

    pending = list(range(len(blocks)))
    while pending and len(blocks) < len(block_of):
        splitter = list(blocks[pending.pop()])
        for states, bounds in sources:
            entering: dict[int, list[int]] = {}
            for target in splitter:
                for state in states[bounds[target] : bounds[target + 1]]:
                    entering.setdefault(block_of[state], []).append(state)
            for block, inside in entering.items():
                if len(inside) == len(blocks[block]):
                    continue
                # Moving and queueing only the smaller half is what makes this n log n.
                moved = set(inside)
                if 2 * len(moved) > len(blocks[block]):
                    moved = blocks[block] - moved
                blocks[block] -= moved
                for state in moved:
                    block_of[state] = len(blocks)
                pending.append(len(blocks))
                blocks.append(moved)
    return np.array(block_of)


def first_equal_rows(table: Ints) -> Ints:
    """For each row, the number of the first row that equals it."""
    rows = np.ascontiguousarray(table)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    first: dict[bytes, int] = {}
    return np.fromiter(map(first.setdefault, keys, range(len(keys))), np.int64, len(keys))


def _sources_by_target(targets: Ints) -> tuple[list[int], list[int]]:
    order = targets.argsort()
    return order.tolist(), targets[order].searchsorted(np.arange(len(targets) + 1)).tolist()
