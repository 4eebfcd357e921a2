"""Scorecards beside a decision tree and an L1 logistic regression on n-grams, of the same size.

python benchmarks/scorecard.py FOLDER...

Each folder is one that `train` wrote, with `examples.tsv` and `test.tsv`. All three rules are
fitted to the network's answers on the same words, made from the examples. The figures are their
agreement with the network on the test file, with the balanced agreement in brackets. A tree's size
is its number of tests, and a regression's its number of n-grams. A scorecard's line may hold a
whole set of symbols, so the symbols that it lists are counted too.

A second table gives weighted automata, measured in the same way.
"""

import sys
from pathlib import Path

import numpy as np
from common import print_header, print_row
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import l1_min_c
from sklearn.tree import DecisionTreeClassifier

from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.data.examples import read_examples
from seqaudit.instruments.surrogates.scorecard.fit import lessons_for
from seqaudit.instruments.surrogates.scorecard.learning import learn_scorecard
from seqaudit.instruments.surrogates.weighted.classifier import fit_weighted

SIZES = (15, 20, 60)
STATES = (4, 8, 16)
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


def opened(folder):
    return open_search(SearchOptions(folder, examples=folder / "examples.tsv", budget=BUDGET))


def answered_test(folder, reader):
    texts = read_examples(folder / "test.tsv", reader.alphabet)
    model, words = reader.covering([each.symbols(reader.split) for each in texts])
    return list(map(model.alphabet.decode, words)), model.scores(words).argmax(1)


def weigh(folder, states):
    given = opened(folder)
    fit = fit_weighted(given.oracle, given.domain, given.examples, given.rng, max_states=states)
    seconds = given.oracle.budget.elapsed
    test, answers = answered_test(folder, given.reader)
    known = fit.rule.alphabet.positions
    words = fit.rule.alphabet.encode([[x for x in word if x in known] for word in test])
    found = fit.rule.scores(words).argmax(1)
    print_row(folder.name, states, agreement(found, answers), fit.states, f"{seconds:.0f}")


def compare(folder, size):
    given = opened(folder)
    lessons = lessons_for(given.oracle, given.domain, given.examples, given.rng)
    card = learn_scorecard(given.oracle, lessons, size, given.rng).card
    seconds = given.oracle.budget.elapsed
    test, answers = answered_test(folder, given.reader)

    counter = CountVectorizer(analyzer=grams, max_features=MOST_GRAMS, dtype=np.float32)
    counts = counter.fit_transform(map(card.alphabet.decode, lessons.learned.words))
    tested, taught = counter.transform(test), lessons.learned.answers
    tree = DecisionTreeClassifier(max_leaf_nodes=size + 1, random_state=0).fit(counts, taught)
    kept = l1_features(counts, taught, size)
    regression = LogisticRegression(max_iter=300).fit(counts[:, kept].toarray(), taught)
    print_row(
        folder.name,
        size,
        agreement(card.classify(card.encode(test)), answers),
        f"{card.size}, {len(card.listed):,}",
        f"{seconds:.0f}",
        agreement(tree.predict(tested), answers),
        agreement(regression.predict(tested[:, kept].toarray()), answers),
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    print_header("Network", "Size", "Scorecard", "Lines, symbols", "Seconds", "Tree", "L1")
    for folder in map(Path, sys.argv[1:]):
        for size in SIZES:
            compare(folder, size)
    print_header("Network", "Most states", "Weighted automaton", "States", "Seconds")
    for folder in map(Path, sys.argv[1:]):
        for states in STATES:
            weigh(folder, states)
