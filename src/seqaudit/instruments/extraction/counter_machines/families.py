"""The families of words, such as `a^n b^n`, on which a counter machine compares counts."""

from itertools import combinations, groupby, product

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.core.words import Code, Words
from seqaudit.instruments.counting.shapes import Shape
from seqaudit.instruments.extraction.sampling import first_positive_label

_ENUMERATED = 3_000
_LONGEST_SEED = 8
_SEEDS = 40
_DEPTHS = (12, 24)
_MOST_FAMILIES = 3

Offsets = tuple[int, ...]
"""For each run, how many more cycles than n it has."""


def variants(shape: Shape) -> list[Offsets]:
    """The word itself, then each later run with one cycle more and one fewer."""
    runs = len(shape.cycles)
    changes = [(0, 0), *product(range(runs - 1, 0, -1), (1, -1))]
    return [tuple(by if run == which else 0 for run in range(runs)) for which, by in changes]


def variant_word(shape: Shape, offsets: Offsets, n: int) -> Code:
    runs = zip(shape.cycles, offsets, shape.glue[1:], strict=True)
    return sum((cycle * (n + offset) + glue for cycle, offset, glue in runs), shape.glue[0])


def critical_families(machine: CounterMachine) -> list[Shape]:
    """The simplest shapes whose answer changes when any later run is off by one, at any depth."""
    letters = np.unique(machine.symbol_classes).tolist()[:32]
    longest = min(_LONGEST_SEED, max(2, int(np.log(_ENUMERATED) / np.log(max(2, len(letters))))))
    seeds = [seed for n in range(2, longest + 1) for seed in product(letters, repeat=n)]
    wanted = machine.classify(Words.of(seeds)) >= first_positive_label(machine)
    moving = (np.count_nonzero(machine.steps, axis=1) > 0).tolist()
    chosen = [
        seed for seed, ok in zip(seeds, wanted, strict=True) if ok and any(moving[s] for s in seed)
    ]
    shapes = [shape for seed in chosen[:_SEEDS] for shape in _pumpings(seed, moving)]

    own = [[variant_word(s, v, n) for n in _DEPTHS for v in variants(s)] for s in shapes]
    labels = machine.classify(Words.of([word for words in own for word in words]))
    found: dict[frozenset[int], Shape] = {}
    for shape, answers in zip(shapes, np.split(labels, np.cumsum([*map(len, own)])), strict=False):
        answers = answers.reshape(len(_DEPTHS), -1)
        is_critical = (answers[:, 1:] != answers[:, :1]).any(0).reshape(-1, 2).any(1).all()
        if is_critical and (answers[:, 0] >= first_positive_label(machine)).all():
            found.setdefault(frozenset(cycle[0] for cycle in shape.cycles), shape)
    return list(found.values())[:_MOST_FAMILIES]


def _pumpings(seed: Code, moving: list[bool]) -> list[Shape]:
    """The ways to repeat two or three of a word's runs, if they are of symbols that count."""
    runs = [tuple(run) for _, run in groupby(seed)]
    movers = [at for at, run in enumerate(runs) if moving[run[0]]]
    shapes = []
    for chosen in (*combinations(movers, 2), *combinations(movers, 3)):
        bounds = zip((-1, *chosen), (*chosen, len(runs)), strict=True)
        glue = tuple(sum(runs[begin + 1 : end], ()) for begin, end in bounds)
        shapes.append(Shape(glue, tuple(runs[at] for at in chosen), 0))
    return shapes
