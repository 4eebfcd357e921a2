"""Random counter machines and probabilistic automata, for the tests and the benchmarks."""

import numpy as np

from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.counter_sampling import high_counts_matter
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet


def random_counter_machine(
    states: int, counters: int, alphabet: Alphabet, rng: np.random.Generator
) -> CounterMachine:
    """A random acceptor with independent steps of -1, 0 and 1, and a use for every counter."""
    if counters >= len(alphabet):
        raise ValueError("Independent counters that rise and fall need more symbols than counters.")
    while True:
        steps = rng.integers(-1, 2, (len(alphabet), counters))
        two_way = (steps.max(0) > 0) & (steps.min(0) < 0)
        if not two_way.all() or np.linalg.matrix_rank(steps) < counters:
            continue
        table = rng.integers(states, size=(states, 2**counters, len(alphabet)))
        outputs = rng.integers(2, size=table.shape[:2])
        machine = CounterMachine(alphabet, steps, table, outputs).minimized()
        if machine.size == states and high_counts_matter(machine, rng).all():
            return machine


def random_probabilistic(
    states: int, alphabet: Alphabet, rng: np.random.Generator, ending: float = 0.05
) -> ProbabilisticAutomaton:
    """Random transitions, and in each state uniformly random probabilities for the symbols."""
    shares = rng.dirichlet(np.ones(len(alphabet)), states) * (1 - ending)
    probabilities = np.column_stack([shares, np.full(states, ending)])
    return ProbabilisticAutomaton(
        alphabet, random_automaton(states, alphabet, rng).transitions, probabilities
    )
