"""Scorecards beside a decision tree and an L1 logistic regression on n-grams, of the same size.

python benchmarks/scorecard.py FOLDER [--lines N...] [--states N...]

The folder is one that `train` wrote, with `examples.tsv` and `test.tsv`. All three rules are
fitted to the network's answers on the same words, made from the examples. The figures are their
agreement with the network on the test file, with the balanced agreement in brackets. A tree's size
is its number of tests, and a regression's its number of n-grams. A scorecard's line may hold a
whole set of symbols, so the symbols that it lists are counted too.

A second table gives weighted automata, measured in the same way. Seconds and memory are those of
the whole `extract` command.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from common import measure, print_header, print_row
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import l1_min_c
from sklearn.tree import DecisionTreeClassifier

import seqaudit
from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.data.examples import read_examples
from seqaudit.instruments.surrogates.scorecard.fit import lessons_for

BUDGET = 50  # seconds
MOST_GRAMS = 20_000


def grams(word):
    marked = ("\x02", *word, "\x03")
    return ["\0".join(marked[at : at + n]) for n in (1, 2, 3) for at in range(len(marked) - n + 1)]


def l1_features(counts, answers, size):
    """The n-grams with the largest effect, at the first penalty that lets in as many."""
    targets = [answers == label for label in np.unique(answers)][-1 if answers.max() == 1 else 0 :]
    strength = min(l1_min_c(counts, target, loss="log") for target in targets)
    effects = np.zeros(counts.shape[1])
    while np.count_nonzero(effects) < size and strength < 10:
        strength *= 1.5
        lasso = LogisticRegression(C=strength, solver="liblinear", l1_ratio=1, random_state=0)
        effects = sum(abs(lasso.fit(counts, target).coef_[0]) for target in targets)
    return np.argsort(-effects * np.sqrt(np.ravel(counts.power(2).mean(0))))[:size]


def agreement(found, answers):
    balanced = np.mean([(found[answers == label] == label).mean() for label in set(answers)])
    return f"{(found == answers).mean():.1%} ({balanced:.1%})"


def answers_on_test(folder, model):
    result = seqaudit.predict(model, data=folder / "test.tsv").to_dict()
    return np.array([result["labels"].index(row["label"]) for row in result["predictions"]])


def extracted(folder, method, *size):
    """What `result.json` says of the rule, its answers on the test file, and what it cost."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "rule")
        options = ["--examples", folder / "examples.tsv", "--budget", BUDGET, "--out", out]
        seconds, megabytes = measure(
            "-m", "seqaudit", "extract", folder, "--method", method, *size, *options
        )
        facts = json.loads((out / "result.json").read_text())[method]
        found = answers_on_test(folder, out / f"{method}.json")
    return facts, found, (f"{seconds:.0f}", f"{megabytes:.0f}")


def peers(folder, sizes):
    """For each size, the answers of a tree and of a regression on the test file."""
    given = open_search(SearchOptions(folder, examples=folder / "examples.tsv", budget=BUDGET))
    learned = lessons_for(given.oracle, given.domain, given.examples, given.rng).learned
    texts = read_examples(folder / "test.tsv", given.reader.alphabet)
    model, test = given.reader.covering([each.symbols(given.reader.split) for each in texts])

    counter = CountVectorizer(analyzer=grams, max_features=MOST_GRAMS, dtype=np.float32)
    counts = counter.fit_transform(map(given.oracle.model.alphabet.decode, learned.words))
    tested, taught = counter.transform(map(model.alphabet.decode, test)), learned.answers
    for size in sizes:
        tree = DecisionTreeClassifier(max_leaf_nodes=size + 1, random_state=0).fit(counts, taught)
        kept = l1_features(counts, taught, size)
        regression = LogisticRegression(max_iter=300).fit(counts[:, kept].toarray(), taught)
        yield tree.predict(tested), regression.predict(tested[:, kept].toarray())


def main(folder, lines, states):
    answers = answers_on_test(folder, folder)
    print_header("Size", "Scorecard", "Lines, symbols", "Seconds", "Peak MB", "Tree", "L1")
    # The commands run first, as a child's peak memory counts its parent's.
    cards = [extracted(folder, "scorecard", "--max-lines", size) for size in lines]
    automata = [extracted(folder, "weighted", "--max-states", size) for size in states]
    for size, (facts, found, cost), others in zip(lines, cards, peers(folder, lines), strict=False):
        listed = f"{facts['lines']}, {facts['symbols_listed']:,}"
        of_peers = [agreement(each, answers) for each in others]
        print_row(size, agreement(found, answers), listed, *cost, *of_peers)
    print_header("Most states", "Weighted automaton", "States", "Seconds", "Peak MB")
    for size, (facts, found, cost) in zip(states, automata, strict=True):
        print_row(size, agreement(found, answers), facts["states"], *cost)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lines", type=int, nargs="*", default=[15, 20, 60])
    parser.add_argument("--states", type=int, nargs="*", default=[4, 8, 16])
    main(**vars(parser.parse_args()))
