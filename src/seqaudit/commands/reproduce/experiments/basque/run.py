from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import f1_score

from seqaudit.commands.reproduce.experiments.basque import tasks
from seqaudit.commands.reproduce.experiments.basque.details import (
    ArgumentScores,
    Details,
    OneSuffix,
    SuffixScores,
    VerbScores,
)
from seqaudit.commands.reproduce.support import treebanks
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.word_networks import Recipe, majority, train_labeller
from seqaudit.commands.reproduce.support.wording import spelt_share
from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools, Ints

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

_Parts = list[list[tasks.Question]]


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    return treebanks.find_treebank(DATA, given)


def run(setting: Setting, notebook: Notebook) -> None:
    parts = treebanks.read_parts(DATA, setting.files)
    if setting.scale == "quick":
        parts = [Random(setting.seed).sample(x, min(len(x), _QUICK_SENTENCES)) for x in parts]
    recipe = RECIPES[setting.scale]
    notebook.differences += [
        f"The networks learn from {len(parts[0]):,} sentences of a treebank and are tested on "
        f"{len(parts[2]):,}. The paper's corpus is far larger.",
        "The tasks and ablations follow a summary of the paper, and were not checked against its "
        "text. Only its abstract's findings stand beside ours, not its figures.",
        "Ablations of the input each train a network. Subsets of sentences, such as those with one "
        "verb, are scored with the network that learned from all of them.",
    ]

    def answers(name: str, made: _Parts, classes: int) -> tuple[Ints, Ints]:
        train, dev, test = ([question.example for question in part] for part in made)
        if not (train and dev and test):
            raise InputError(
                "Each file of the treebank needs verbs with the feature Number[abs], and nouns "
                "with lemmas, Case and Number, as in UD Basque."
            )
        network = train_labeller(name, (train, dev), classes, recipe, setting)
        return np.array([example.labels for example in test]), network.predict(test)

    verbs, suffixes = {}, {}
    for name, view in tasks.VERB_VIEWS.items():
        made = [tasks.verb_questions(trees, view) for trees in parts]
        verbs[name] = _verb_scores(*answers(f"verb number, {name}", made, 3), made)
        notebook.details = Details(verb_number=verbs)
    for name in tasks.SUFFIX_VIEWS:
        made = [tasks.suffix_questions(trees, name) for trees in parts]
        suffixes[name] = _suffix_scores(
            *answers(f"suffixes, {name}", made, len(tasks.SUFFIXES)), made
        )
        notebook.details = Details(verb_number=verbs, suffixes=suffixes)
    _compare(verbs["whole words"], suffixes["whole sentence"], notebook)


def _verb_scores(labels: Ints, guesses: Ints, made: _Parts) -> VerbScores:
    right = labels == guesses
    arguments = {
        name: ArgumentScores(
            accuracy=Share.among(right[:, at]),
            recall=Share.among(right[labels[:, at] > 0, at]),
            majority=majority(labels[:, at]),
        )
        for at, name in enumerate(tasks.ARGUMENTS.values())
    }
    return VerbScores(
        training=len(made[0]),
        arguments=arguments,
        all_three=Share.among(right.all(axis=1)),
        majority=majority(np.unique(labels, axis=0, return_inverse=True)[1].ravel()),
        subsets=_by_subset(right.all(axis=1), made[2]),
    )


def _suffix_scores(labels: Ints, guesses: Ints, made: _Parts) -> SuffixScores:
    labels, guesses = labels[:, 0], guesses[:, 0]
    right, suffixed = labels == guesses, labels > 0
    suffixes = {
        f"-{suffix}": OneSuffix(
            precision=Share.among(right[guesses == at]),
            recall=Share.among(right[labels == at]),
            f1=float(f1_score(labels == at, guesses == at, zero_division=0)),
        )
        for at, suffix in enumerate(tasks.SUFFIXES)
        if suffix
    }
    return SuffixScores(
        training=len(made[0]),
        suffixes=suffixes,
        accuracy=Share.among(right),
        recall=Share.among(right[suffixed]),
        majority=majority(labels),
        subsets=_by_subset(right[suffixed], list(compress(made[2], suffixed))),
    )


def _by_subset(right: Bools, asked: Sequence[tasks.Question]) -> dict[str, Share]:
    names = sorted({name for question in asked for name in question.subsets})
    return {name: Share.among(right[[name in x.subsets for x in asked]]) for name in names}


def _compare(verbs: VerbScores, suffixes: SuffixScores, notebook: Notebook) -> None:
    for name, row in verbs.arguments.items():
        ours = f"{spelt_share(row.accuracy)}; recall {spelt_share(row.recall)}"
        notebook.compare(f"Accuracy on the {name}'s number", "well below English's 99%", ours)
    near, far = (
        spelt_share(suffixes.subsets.get(name))
        for name in ("its verb is the nearest", "another verb is nearer")
    )
    notebook.compare(
        "Suffixes restored where the word's verb is the nearest, and where another is",
        "local heuristics stand in for structure",
        f"{near} and {far}",
    )
    notebook.conclusion = (
        f"Taught {verbs.training:,} verbs, the BiLSTM gives a masked verb all three numbers "
        f"right in {spelt_share(verbs.all_three)}, against {verbs.majority.share:.1%} for the "
        f"commonest answer. It restores {spelt_share(suffixes.recall)} of the stripped suffixes."
    )
