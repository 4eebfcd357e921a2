"""Train a language model on each of some known probabilistic automata, and get them back.

python benchmarks/probabilistic.py [--models FOLDER] [NAME...]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from common import print_header, print_row

import seqaudit
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.instruments.extraction.probabilistic.sample import Sample
from seqaudit.instruments.extraction.probabilistic.scores import score

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from random_machines import random_probabilistic


def cycle():
    """Nine states in a ring, with only two different predictions among them."""
    probabilities = np.tile([0.2, 0.75, 0.05], (9, 1))
    probabilities[[1, 4, 8]] = [0.75, 0.2, 0.05]
    table = np.tile((np.arange(9)[:, None] + 1) % 9, (1, 2))
    return ProbabilisticAutomaton(Alphabet.of("ab"), table, probabilities)


def parity():
    """The parities of both letters so far, which no window of recent symbols shows."""
    rows = [[0.7, 0.25, 0.05], [0.2, 0.75, 0.05], [0.6, 0.3, 0.1], [0.3, 0.68, 0.02]]
    table = np.array([[1, 2], [0, 3], [3, 0], [2, 1]])
    return ProbabilisticAutomaton(Alphabet.of("ab"), table, np.array(rows))


def random(states, symbols):
    rng = np.random.default_rng([states, symbols])
    return random_probabilistic(states, Alphabet.of("abcde"[:symbols]), rng)


TARGETS = {"parity": parity(), "cycle": cycle()}
TARGETS |= {f"random{n}x{k}": random(n, k) for n, k in [(5, 3), (10, 2), (10, 4), (20, 3)]}


def measure(name, folder):
    target = TARGETS[name]
    if folder and (folder / name).is_dir():
        model = seqaudit.load(folder / name)
    else:
        trained = seqaudit.train(target, epochs=30)
        model = seqaudit.load(trained.save(folder / name)) if folder else trained.model
    extracted = seqaudit.extract(model, budget=20)
    result, found = extracted.to_dict(), extracted.automaton

    # The target's own states, given the network's probabilities: what perfect recovery scores.
    rng = np.random.default_rng(1)
    words = Sample.of(model.predictor, model.predictor.sample(3000, 100, rng))
    perfect = score(words.fitted(target.skeleton)[0], words)
    same = found.size == target.size and (found.transitions == target.transitions).mean()
    fidelity = result["fidelity"]
    print_row(
        name,
        target.size,
        found.size,
        "" if same is False else f"{same:.0%}",
        f"{fidelity['wer']:.2%}",
        f"{perfect.wer:.2%}",
        f"{result['baselines']['last_symbol']['wer']:.1%}",
        f"{fidelity['ndcg']:.4f}",
        f"{result['run']['seconds']:.1f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TARGETS))
    parser.add_argument("--models", type=Path, help="keep the trained networks here")
    arguments = parser.parse_args()
    print_header(
        *("Target", "States", "Found", "Same transitions", "WER", "WER of the true states"),
        *("Bigram WER", "NDCG", "Seconds"),
    )
    for name in arguments.names:
        measure(name, arguments.models)
