"""Can an LSTM learn Basque, whose verbs agree with up to three arguments in any order?"""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from seqaudit.core.errors import InputError
from seqaudit.experiments.support import basque_tasks as tasks, treebanks
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.experiments.support.shares import Bools, majority, share, spelt
from seqaudit.experiments.support.word_networks import Ints, Recipe, train_labeller

SOURCE = (
    "Ravfogel, Tyers and Goldberg, Can LSTM Learn to Capture Agreement? The Case of Basque, "
    "BlackboxNLP 2018; the findings of its abstract."
)
DATA = treebanks.BASQUE
RECIPES = {
    "quick": Recipe(48, 64, batch=64, rate=0.005, epochs=10, both_ways=True, dropout=0.3, rarest=8),
    "full": Recipe(150, 150, 64, 0.002, 40, patience=4, both_ways=True, dropout=0.4, rarest=3),
}

_QUICK_SENTENCES = 6_000  # in each part


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    return treebanks.find_treebank(DATA, treebanks.files_under(given))


def run(setting: Setting, record: Record) -> None:
    parts = treebanks.read_parts(DATA, setting.files)
    if setting.scale == "quick":
        parts = [Random(setting.seed).sample(x, min(len(x), _QUICK_SENTENCES)) for x in parts]
    recipe = RECIPES[setting.scale]
    record.differences += [
        f"The networks learn from {len(parts[0]):,} sentences of a treebank and are tested on "
        f"{len(parts[2]):,}. The paper's corpus is far larger.",
        "The tasks and ablations follow a summary of the paper, and were not checked against its "
        "text. Only its abstract's findings stand beside ours, not its figures.",
        "Ablations of the input each train a network. Subsets of sentences, such as those with one "
        "verb, are scored with the network that learned from all of them.",
    ]

    def answers(name: str, made: list[list[tasks.Question]], classes: int) -> tuple[Ints, Ints]:
        train, dev, test = ([question.example for question in part] for part in made)
        if not (train and dev and test):
            raise InputError(
                "Each file of the treebank needs verbs with the feature Number[abs], and nouns "
                "with lemmas, Case and Number, as in UD Basque."
            )
        network = train_labeller(name, (train, dev), classes, recipe, setting)
        return np.array([example.labels for example in test]), network.predict(test)

    for name, view in tasks.VERB_VIEWS.items():
        made = [tasks.verb_questions(trees, view) for trees in parts]
        row = _verb_scores(*answers(f"verb number, {name}", made, 3), made[2])
        record.details.setdefault("verb_number", {})[name] = {"training": len(made[0]), **row}
    for name in tasks.SUFFIX_VIEWS:
        made = [tasks.suffix_questions(trees, name) for trees in parts]
        row = _suffix_scores(*answers(f"suffixes, {name}", made, len(tasks.SUFFIXES)), made[2])
        record.details.setdefault("suffixes", {})[name] = {"training": len(made[0]), **row}
    _compare(record)


def _verb_scores(labels: Ints, guesses: Ints, asked: Sequence[tasks.Question]) -> dict[str, Any]:
    right = labels == guesses
    arguments = {
        name: {
            "accuracy": share(right[:, at]),
            "recall": share(right[labels[:, at] > 0, at]),
            "majority": majority(labels[:, at]),
        }
        for at, name in enumerate(tasks.ARGUMENTS.values())
    }
    return {
        "arguments": arguments,
        "all_three": share(right.all(axis=1)),
        "majority": majority(np.unique(labels, axis=0, return_inverse=True)[1].ravel()),
        "subsets": _by_subset(right.all(axis=1), asked),
    }


def _suffix_scores(labels: Ints, guesses: Ints, asked: Sequence[tasks.Question]) -> dict[str, Any]:
    labels, guesses = labels[:, 0], guesses[:, 0]
    right, suffixed = labels == guesses, labels > 0
    suffixes = {
        f"-{suffix}": {
            "precision": share(right[guesses == at]),
            "recall": share(right[labels == at]),
            "f1": float(f1_score(labels == at, guesses == at, zero_division=0)),
        }
        for at, suffix in enumerate(tasks.SUFFIXES)
        if suffix
    }
    return {
        "suffixes": suffixes,
        "accuracy": share(right),
        "recall": share(right[suffixed]),
        "majority": majority(labels),
        "subsets": _by_subset(right[suffixed], list(compress(asked, suffixed))),
    }


def _by_subset(right: Bools, asked: Sequence[tasks.Question]) -> dict[str, Any]:
    names = sorted({name for question in asked for name in question.subsets})
    return {name: share(right[[name in x.subsets for x in asked]]) for name in names}


def _compare(record: Record) -> None:
    verbs = record.details["verb_number"]["whole words"]
    suffixes = record.details["suffixes"]["whole sentence"]
    for name, row in verbs["arguments"].items():
        ours = f"{spelt(row['accuracy'])}; recall {spelt(row['recall'])}"
        record.compare(f"Accuracy on the {name}'s number", "well below English's 99%", ours)
    near, far = (
        spelt(suffixes["subsets"].get(name, {"of": 0}))
        for name in ("its verb is the nearest", "another verb is nearer")
    )
    record.compare(
        "Suffixes restored where the word's verb is the nearest, and where another is",
        "local heuristics stand in for structure",
        f"{near} and {far}",
    )
    record.conclusion = (
        f"Taught {verbs['training']:,} verbs, the BiLSTM gives a masked verb all three numbers "
        f"right in {spelt(verbs['all_three'])}, against {verbs['majority']['share']:.1%} for the "
        f"commonest answer. It restores {spelt(suffixes['recall'])} of the stripped suffixes."
    )
