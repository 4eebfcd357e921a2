"""Words that test a counter machine, and the steps that are worth trying."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.counter_sampling import excursions
from seqaudit.automata.sampling import uniform_words
from seqaudit.core.words import Bools, Ints, Words
from seqaudit.instruments.counting.counts import Count
from seqaudit.instruments.extraction.counter_machines.behaviour import access_words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.variation import edited, pick

MOST_COUNTERS = 3

_CLEAR_STEP = 0.3


def blank_machines(oracle: Oracle, counts: list[Count]) -> Iterator[CounterMachine]:
    """One-state machines with the measured steps; then with those of a shape; then with signs.

    A trained counter moves in odd ways on symbols after which its value no longer matters.
    """
    measured = [count.whole_steps for count in counts]
    signs = [np.sign(c.steps) * (abs(c.steps) > _CLEAR_STEP * abs(c.steps).max()) for c in counts]
    resets = [count.resets for count in counts]
    of_shape = _steps_of_a_shape(oracle, counts)
    tried = []
    for steps, reset in (
        (measured, resets),
        (of_shape, [np.zeros(oracle.symbols, bool)] * len(of_shape)),
        (signs, resets),
    ):
        columns = _distinct(steps, reset)
        if 0 < len(columns) <= MOST_COUNTERS and columns not in tried:
            tried.append(columns)
            table, clears = (np.array(part).T for part in zip(*columns, strict=True))
            shape = (1, 2 ** len(columns), oracle.symbols)
            yield CounterMachine(
                oracle.model.alphabet,
                table,
                np.zeros(shape, np.int64),
                np.ones(shape[:2], np.int64),
                tuple(oracle.model.labels),
                clears if clears.any() else None,
            )


def _distinct(steps: list, resets: list[Bools]) -> list[tuple[tuple[int, ...], tuple[bool, ...]]]:
    """Each counter once, turned so that its first step is upward. None if one has no steps."""
    if any(own is None or not own.any() for own in steps):
        return []
    upward = [own.astype(np.int64) * int(np.sign(own[own != 0][0])) for own in steps]
    pairs = zip(upward, resets, strict=True)
    return sorted({(tuple(s.tolist()), tuple(r.tolist())) for s, r in pairs}, reverse=True)


def _steps_of_a_shape(oracle: Oracle, counts: list[Count]) -> list[Ints]:
    """For the simplest accepted shape with runs of single symbols: each run against the next."""
    shapes = sorted((s for count in counts for s in count.shapes), key=lambda s: s.complexity)
    shapes = [s for s in shapes if sum(len(set(c)) for c in s.cycles) == len(s.cycles)]
    shapes = [s for s in shapes if len({c[0] for c in s.cycles}) == len(s.cycles)]
    if not shapes:
        return []
    accepted = oracle.ask(Words.of([shape.word(10) for shape in shapes])).labels
    for shape in (shapes[at] for at in np.flatnonzero(accepted)):
        unit, pairs = np.eye(oracle.symbols, dtype=np.int64), pairwise(shape.cycles)
        return [len(down) * unit[up[0]] - len(up) * unit[down[0]] for up, down in pairs]
    return []


def shape_words(counts: list[Count], symbols: int, rng: np.random.Generator) -> Words:
    """The words on which the network was seen to count, at small depths, and near misses."""
    shapes = [shape for count in counts for shape in count.shapes[:12]]
    words = Words.of([shape.word(depth) for shape in shapes for depth in range(6)])
    return Words.stack([words, edited(pick(words, 300, rng), symbols, rng)])


def probes(machine: CounterMachine, count: int, longest: int, rng: np.random.Generator) -> Words:
    """Words that take every move of the machine about equally often, and then count up and down."""
    unrolled = machine.unrolled(3 * int(np.abs(machine.steps).max()))
    access = access_words(unrolled)
    reached = machine.run(access)
    cells = reached[:, 0] * 2**machine.counters + machine.zeros(reached)
    odds = 1 / (np.bincount(cells)[cells] * (1 + np.abs(reached[:, 1:]).sum(1)))
    heads = access[rng.choice(len(access), count, p=odds / odds.sum())]
    heads += uniform_words(len(machine.alphabet), rng.choice([1, 1, 2, 4], count), rng)
    tails = excursions(machine, rng.integers(3, 13, count), rng, machine.run(heads))
    walks = excursions(machine, rng.integers(longest // 2, longest + 1, count // 4), rng)
    words = Words.stack([heads + tails, walks, edited(walks, len(machine.alphabet), rng)])
    return words.before(np.full(len(words), longest))
