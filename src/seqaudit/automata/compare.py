"""Where two automata, or two states of one, differ."""

import heapq

import numpy as np

from seqaudit.automata.automaton import MAX_STATES, MAX_TRANSITIONS, Automaton
from seqaudit.core.words import Bools, Code


def shortest_difference(first: Automaton, second: Automaton) -> Code | None:
    """The shortest word, over the first one's alphabet, on which the two answer differently."""
    second = second.over(first.alphabet)
    return _separate(first, first.start, second, second.start)


def separating_suffix(automaton: Automaton, one: int, other: int) -> Code | None:
    """The shortest word that gets different answers from two states."""
    return _separate(automaton, one, automaton, other)


def _separate(first: Automaton, one: int, second: Automaton, other: int) -> Code | None:
    reached_by: dict[tuple[int, int], tuple[tuple[int, int], int] | None] = {(one, other): None}
    queue = [(one, other)]
    for pair in queue:
        if first.labels[first.outputs[pair[0]]] != second.labels[second.outputs[pair[1]]]:
            backwards = []
            while link := reached_by[pair]:
                pair, symbol = link
                backwards.append(symbol)
            return tuple(reversed(backwards))
        rows = first.transitions[pair[0]].tolist(), second.transitions[pair[1]].tolist()
        for symbol, successor in enumerate(zip(*rows, strict=True)):
            if successor not in reached_by:
                reached_by[successor] = (pair, symbol)
                queue.append(successor)
    return None


def disagreement(first: Automaton, second: Automaton, differ: Bools) -> Automaton | None:
    """An acceptor of the words on which two automata over one alphabet differ.

    `differ[i, j]` says whether the first's label i differs from the second's label j. None if the
    product would be over the limits of size.
    """
    most = min(MAX_STATES, MAX_TRANSITIONS // len(first.alphabet))
    pairs = [first.start * second.size + second.start]
    numbers, rows = {pairs[0]: 0}, []
    for pair in pairs:
        one, other = divmod(pair, second.size)
        successors = (first.transitions[one] * second.size + second.transitions[other]).tolist()
        for successor in successors:
            if successor not in numbers:
                numbers[successor] = len(pairs)
                pairs.append(successor)
        if len(pairs) > most:
            return None
        rows.append(np.array([numbers[successor] for successor in successors]))
    ones, others = np.divmod(pairs, second.size)
    outputs = differ[first.outputs[ones], second.outputs[others]].astype(np.int64)
    return Automaton(first.alphabet, np.array(rows), outputs)


def shortest_accepted(acceptor: Automaton, most: int, longest: int | None = None) -> list[Code]:
    """Shortest first. Of symbols that act alike in every state, only the first is used."""
    ahead = acceptor.distances_to(acceptor.outputs == 1)
    symbols = np.unique(acceptor.symbol_classes)
    steps: list[tuple[int, int]] = [(-1, -1)]  # for each prefix, the one before it and a symbol
    # Best first by the length of the shortest completion, and depth first among equals.
    waiting = [(int(ahead[acceptor.start]), 0, 0, acceptor.start)]
    found: list[Code] = []
    while waiting and len(found) < most:
        total, rank, prefix, state = heapq.heappop(waiting)
        if total < 0 or (longest is not None and total > longest):
            break
        if acceptor.outputs[state]:
            found.append(_spelt(steps, prefix))
        targets, length = acceptor.transitions[state, symbols], 1 - rank
        live = np.flatnonzero(ahead[targets] >= 0)
        for at in live[ahead[targets[live]].argsort(kind="stable")][:most]:
            target = int(targets[at])
            heapq.heappush(waiting, (length + int(ahead[target]), -length, len(steps), target))
            steps.append((prefix, int(symbols[at])))
    return found


def _spelt(steps: list[tuple[int, int]], prefix: int) -> Code:
    backwards = []
    while prefix:
        prefix, symbol = steps[prefix]
        backwards.append(symbol)
    return tuple(reversed(backwards))
