"""Exact learning of black-box tables, beside AALpy. Usage: black_box.py [NAME...]

Both get only a function from a word to its verdict. AALpy runs KV with its cache and the random
W-method (its default 25 walks a state, of length 12), for at most 30 s. Queries are the words put
to the function while learning, equivalence tests included. "Reached" is when the target was first
the hypothesis; neither learner knows that, and both go on testing until "Ended".
"""

import random
import sys
import time
from contextlib import suppress

import numpy as np
from aalpy.base import SUL
from aalpy.learning_algs import run_KV
from aalpy.oracles import RandomWMethodEqOracle
from common import SHARED, print_header, print_row
from peer import Stop, table_of

import seqaudit
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet

LIMIT = 30.0


def targets():
    for file in sorted(SHARED.glob("data/automata/mlregtest/*.att")):
        yield file.stem, read_automaton(file).minimized()
    for symbols in ("ab", "abcde"):
        rng = np.random.default_rng(0)
        yield f"random1000-{len(symbols)}", random_automaton(1000, Alphabet.of(symbols), rng)


class TableSUL(SUL):
    def __init__(self, target):
        super().__init__()
        self.rows, self.outputs = target.transitions.tolist(), target.outputs.astype(bool).tolist()
        self.start, self.words, self.deadline = target.start, 0, time.perf_counter() + LIMIT

    def pre(self):
        self.state, self.words = self.start, self.words + 1
        if time.perf_counter() > self.deadline:
            raise Stop

    def post(self):
        pass

    def step(self, symbol):
        if symbol is not None:
            self.state = self.rows[self.state][symbol]
        return self.outputs[self.state]


class NotingOracle(RandomWMethodEqOracle):
    def find_cex(self, hypothesis):
        self.last = hypothesis, len(hypothesis.states), time.perf_counter()
        return super().find_cex(hypothesis)


def peer(target):
    random.seed(0)
    sul, symbols, began = TableSUL(target), list(range(len(target.alphabet))), time.perf_counter()
    oracle = NotingOracle(symbols, sul)
    with suppress(Stop):
        run_KV(symbols, sul, oracle, "dfa", print_level=0)
    ended = time.perf_counter() - began
    learned, size, proposed = oracle.last
    right = (
        size == target.size
        and shortest_difference(target, table_of(learned, target.alphabet)) is None
    )
    return f"{1000 * (proposed - began):,.1f}" if right else "no", f"{ended:.2f}", f"{sul.words:,}"


def own(target):
    rows = [
        dict(zip(target.alphabet.symbols, row, strict=True)) for row in target.transitions.tolist()
    ]
    outputs = target.outputs.astype(bool).tolist()

    def verdict(word):
        state = target.start
        for symbol in word:
            state = rows[state][symbol]
        return outputs[state]

    symbols = target.alphabet.symbols
    result = seqaudit.extract(verdict, symbols=symbols, method="exact", budget=LIMIT).to_dict()
    right = shortest_difference(target, from_dict(result["automaton"])) is None
    learning = result["learning"]
    reached = f"{1000 * result['hypotheses'][-1]['seconds']:,.1f}" if right else "no"
    return reached, f"{learning['seconds']:.2f}", f"{learning['work']:,}"


def main():
    columns = "reached (ms)", "ended (s)", "queries"
    print_header(
        "Target", "States", *(f"{who} {c}" for who in ("AALpy", "seqaudit") for c in columns)
    )
    for name, target in targets():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            print_row(name, target.size, *peer(target), *own(target))


if __name__ == "__main__":
    main()
