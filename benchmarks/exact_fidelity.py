"""Time to AALpy's best fidelity, by `--method exact`. Usage: exact_fidelity.py [NAME...]

Both get the first 200 examples. Fidelity is balanced agreement with the network on the others.
AALpy has 15 s for each walk length, or 3 s on a small automaton, and the run with the better
fidelity counts. seqaudit is called with ever larger budgets, and its time is that of the first
whole call to do as well.
"""

import sys
import time

from common import geometric_mean, networks, print_header, print_row
from peer import WALKS, NetworkSUL, learn

import seqaudit
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.data.examples import open_examples
from seqaudit.instruments.extraction.learning.sample import balanced_agreement

LARGE = ("email", "ipv4", "date", "random30a", "random100a")
SMALL = ("tomita3", "tomita5", "tomita7", "random5a", "random10a")
GIVEN = 200
LIMIT, LIMIT_IF_SMALL = 15.0, 3.0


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
        limit = LIMIT_IF_SMALL if self.network.name.startswith(SMALL) else LIMIT
        runs = [learn(NetworkSUL(self.network), alphabet, examples, w, limit, 0) for w in WALKS]
        best, earliest = max((self.fidelity(a), -at) for run in runs for at, a in run)
        return best, -earliest

    def own_time(self, goal):
        budget = 0.001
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
        return None, reached


def compare(names):
    print_header("Network", "AALpy's best", "AALpy (ms)", "seqaudit", "seqaudit (ms)", "Ratio")
    ratios, misses = [], 0
    for network in networks("trained", names):
        task = Task(network)
        goal, peer = task.peer_best()
        own, reached = task.own_time(goal)
        cells = [network.name, f"{goal:.2%}", f"{1000 * peer:,.0f}", f"{reached:.2%}"]
        if own is None:
            misses += 1
            print_row(*cells, "miss", "")
        else:
            ratios.append(peer / own)
            print_row(*cells, f"{1000 * own:,.0f}", f"{peer / own:.1f}")
    print_row("geometric mean", "", "", "", f"{misses} missed", f"{geometric_mean(ratios):.1f}")


def main():
    for names in [sys.argv[1:]] if sys.argv[1:] else [LARGE, SMALL]:
        compare(names)


if __name__ == "__main__":
    main()
