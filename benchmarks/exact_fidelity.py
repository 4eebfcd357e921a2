"""Time to AALpy's best fidelity, by `--method exact`. Usage: exact_fidelity.py [NAME...]

Both get the first 200 examples. Fidelity is balanced agreement with the network on the others.
AALpy has 15 s for each walk length, and the run with the better fidelity counts. seqaudit is called
with ever larger budgets, and its time is that of the first whole call to do as well.
"""

import sys
import time

from common import geometric_mean, networks, print_header, print_row
from peer import WALKS, NetworkSUL, learn

import seqaudit
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.data.examples import open_examples
from seqaudit.instruments.extraction.learning.sample import balanced_agreement

NAMES = ("email", "ipv4", "date", "random30a", "random100a")
GIVEN = 200
LIMIT = 15.0


class Task:
    def __init__(self, network):
        self.network, self.model = network, network.load()
        words = open_examples(network.examples, self.model.alphabet).words
        self.given = words[:GIVEN]
        self._tests = self.model.alphabet.encode(sorted(set(words) - set(self.given)))
        self._labels = self.model.scores(self._tests).argmax(1)

    def fidelity(self, automaton):
        return balanced_agreement(self._labels, automaton.classify(self._tests) != self._labels)

    def peer_best(self):
        """The best fidelity, and the first time at which it was had."""
        alphabet = self.model.alphabet
        examples = list(alphabet.encode(self.given))
        runs = [learn(NetworkSUL(self.network), alphabet, examples, w, LIMIT, 0) for w in WALKS]
        best, earliest = max((self.fidelity(a), -at) for run in runs for at, a in run)
        return best, -earliest

    def own_time(self, goal):
        budget = 0.01
        while budget < LIMIT:
            began = time.perf_counter()
            result = seqaudit.extract(
                self.model, examples=self.given, method="exact", budget=budget
            )
            automaton = result.to_dict()["automaton"]
            took = time.perf_counter() - began
            if (reached := self.fidelity(from_dict(automaton))) >= goal:
                return took, reached
            budget *= 1.2
        return LIMIT, reached


def main():
    print_header("Network", "AALpy's best", "AALpy (s)", "seqaudit", "seqaudit (s)", "Ratio")
    ratios = []
    for network in networks("trained", sys.argv[1:] or NAMES):
        task = Task(network)
        goal, peer = task.peer_best()
        own, reached = task.own_time(goal)
        ratios.append(peer / own)
        cells = f"{goal:.2%}", f"{peer:.2f}", f"{reached:.2%}", f"{own:.3f}", f"{peer / own:.1f}"
        print_row(network.name, *cells)
    print_row("geometric mean", "", "", "", "", f"{geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
