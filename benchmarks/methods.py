"""`rule`, `exact` and `weiss` side by side, with default options. Usage: methods.py [NAME...]

Each method gets the first half of the examples. Fidelity is balanced agreement with the network on
the second half, so that all three are measured on the same words.
"""

import sys

from common import networks, print_header, print_row

import seqaudit
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.data.examples import open_examples
from seqaudit.instruments.extraction.learning.sample import balanced_agreement

NAMES = ("tomita3", "random10a", "date", "email")


def main():
    columns = "Network", "Method", "States", "Fidelity", "Learning (s)", "Stop", "Exceptions"
    print_header(*columns)
    for network in networks("trained", sys.argv[1:] or NAMES):
        model = network.load()
        words = open_examples(network.examples, model.alphabet).words
        given = words[: len(words) // 2]
        tests = model.alphabet.encode(sorted(set(words) - set(given)))
        labels = model.scores(tests).argmax(1)
        for method in ("rule", "exact", "weiss"):
            result = seqaudit.extract(model, examples=given, method=method).to_dict()
            automaton = from_dict(result["automaton"])
            fidelity = balanced_agreement(labels, automaton.classify(tests) != labels)
            took, exceptions = f"{result['learning']['seconds']:.2f}", len(result["exceptions"])
            row = automaton.size, f"{fidelity:.2%}", took, result["stop_reason"], exceptions
            print_row(network.name, method, *row)


if __name__ == "__main__":
    main()
