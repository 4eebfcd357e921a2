"""Counter machines with moves left open, and the smallest ways to fill them in."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.counter_sampling import excursions
from seqaudit.core.words import Ints, Words

_TRIES = 8
_UNROLLED = (24, 10, 4)  # steps, by the number of counters

Table = dict[int, int]


class Partial(NamedTuple):
    """Attributes:
    moves: For each state, the next one by `zero pattern * symbol classes + class`.
    answers: For each state, the label by zero pattern.
    """

    moves: list[Table]
    answers: list[Table]

    @property
    def size(self) -> int:
        return len(self.moves)


def packed(partial: Partial, rng: np.random.Generator) -> Partial:
    """Join states that nothing known tells apart, such as two that meet different patterns."""
    pairs = [pair for pair in combinations(range(partial.size), 2) if _joined(partial, *pair)]
    best = partial
    for _ in range(_TRIES if pairs else 0):
        current, numbers = partial, list(range(partial.size))
        for one, other in (pairs[at] for at in rng.permutation(len(pairs))):
            if numbers[one] != numbers[other] and (
                joined := _joined(current, numbers[one], numbers[other])
            ):
                current, numbers = joined[0], [joined[1][number] for number in numbers]
        best = min(best, current, key=lambda own: own.size)
    return best


def _joined(partial: Partial, one: int, other: int) -> tuple[Partial, list[int]] | None:
    """The machine with two states made one, and each state's new number. None if labels clash."""
    if any(partial.answers[one].get(z, own) != own for z, own in partial.answers[other].items()):
        return None
    moves, answers = ([table.copy() for table in tables] for tables in partial)
    leader, pending = list(range(partial.size)), [(one, other)]
    while pending:
        into, state = sorted(leader[end] for end in pending.pop())
        if into == state:
            continue
        if any(answers[into].setdefault(z, label) != label for z, label in answers[state].items()):
            return None
        pending += [(moves[into].setdefault(key, to), to) for key, to in moves[state].items()]
        leader = [into if own == state else own for own in leader]
    kept = sorted(set(leader))
    numbers = [kept.index(own) for own in leader]
    tables = [{key: numbers[to] for key, to in moves[state].items()} for state in kept]
    return Partial(tables, [answers[state] for state in kept]), numbers


def completed(partial: Partial, blank: CounterMachine, classes: Ints) -> CounterMachine:
    """An open move copies one under another pattern, or else leads to a sink."""
    patterns, width, sink = 2**blank.counters, int(classes.max()) + 1, partial.size
    table = np.full((sink + 1, patterns, width), sink)
    outputs = np.zeros((sink + 1, patterns), np.int64)
    for state, (moves, labels) in enumerate(zip(*partial, strict=True)):
        for key in sorted(moves, reverse=True):
            table[state, :, key % width] = moves[key]
        table[state].flat[list(moves)] = list(moves.values())
        outputs[state, list(labels)] = list(labels.values())
    return replace(blank, transitions=table[:, :, classes], outputs=outputs, start=0).minimized()


def with_plain_sink(machine: CounterMachine, rng: np.random.Generator) -> CounterMachine:
    """The same language, with every hopeless move led to one sink.

    Packing likes to reject by running a count off in the wrong direction, which is hard to read.
    """
    bound = _UNROLLED[machine.counters - 1] * int(np.abs(machine.steps).max())
    unrolled = machine.unrolled(bound)
    reached = machine.run(Words.of([unrolled.access_word(s) for s in range(unrolled.size)]))
    near = np.flatnonzero(unrolled.live & (np.abs(reached[:, 1:]).max(1) <= bound // 2))
    if not machine.is_acceptor or not len(near):
        return machine
    letters, classes = np.unique(machine.symbol_classes, return_inverse=True)
    hopeful = np.zeros((machine.size, 2**machine.counters, len(letters)), np.int64)
    cells = reached[near, 0], machine.zeros(reached[near])
    np.add.at(hopeful, cells, unrolled.live[unrolled.transitions[near][:, letters]])
    targets = np.where(hopeful > 0, machine.transitions[:, :, letters], machine.size)
    if (targets[cells] < machine.size).all():
        return machine
    # The sink has a label that no other state has, so that packing leaves it alone.
    sink = Partial([{}], [dict.fromkeys(range(2**machine.counters), -1)])
    partial = Partial(*([{} for _ in range(machine.size)] + own for own in sink))
    for state, pattern in set(zip(*(part.tolist() for part in cells), strict=True)):
        partial.answers[state][pattern] = int(machine.outputs[state, pattern])
        partial.moves[state] |= enumerate(targets[state, pattern].tolist(), pattern * len(letters))
    plain = completed(packed(partial, rng), machine, classes)
    plain = replace(plain, outputs=plain.outputs.clip(0)).minimized()
    walks = Words.stack([excursions(own, np.full(150, 80), rng) for own in (machine, plain)])
    same = np.array_equal(machine.output(machine.trace(walks)), plain.output(plain.trace(walks)))
    return plain if same and plain.size <= machine.size + 1 else machine
