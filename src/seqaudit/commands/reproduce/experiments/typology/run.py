from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple, get_args

import numpy as np

from seqaudit.commands.reproduce.experiments.typology.details import (
    Contrast,
    Details,
    RoleScores,
    Trained,
)
from seqaudit.commands.reproduce.experiments.typology.mcnemar import contrast, spelt_contrast
from seqaudit.commands.reproduce.support import treebanks
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.word_networks import (
    UNLABELLED,
    Example,
    Recipe,
    majority,
    train_labeller,
)
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools
from seqaudit.data.conllu import Tree
from seqaudit.instruments.syntax.treebank.grammar import PLURAL, SINGULAR, Parse
from seqaudit.instruments.syntax.treebank.items import nouns_between
from seqaudit.instruments.syntax.treebank.variants import (
    Case,
    Order,
    Variant,
    arguments_of,
    verb_of,
)

SOURCE = (
    "Ravfogel, Goldberg and Linzen, Studying the Inductive Biases of RNNs with Synthetic "
    "Variations of Natural Languages, NAACL 2019; the three findings of its abstract."
)
DATA = treebanks.ENGLISH
RECIPES = {
    "quick": Recipe(32, 48, batch=96, rate=0.01, epochs=4, both_ways=True, rarest=8),
    "full": Recipe(100, 150, 64, 0.003, 30, patience=3, both_ways=True, dropout=0.3, rarest=3),
}

_ROLES = {"nsubj": "subject", "obj": "object"}
_CLASSES = {SINGULAR: 0, PLURAL: 1, "absent": 2, None: UNLABELLED}
_ORDERS: Sequence[Order] = get_args(Order)[1:]
_OTHER_CASES: Sequence[Case] = get_args(Case)[2:]
_QUICK_SENTENCES = 10_000  # in each part


class Verb(NamedTuple):
    """Attributes:
    key: The same for this verb in every variant.
    attracted: For each role, whether a noun of the other number stands between it and the verb.
    """

    example: Example
    key: tuple[int, str]
    attracted: tuple[bool, ...]


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    return treebanks.find_treebank(DATA, given)


def run(setting: Setting, notebook: Notebook) -> None:
    longest = setting.sized(22, 100)
    parts = [
        _usable(trees, longest, setting) for trees in treebanks.read_parts(DATA, setting.files)
    ]
    recipe = RECIPES[setting.scale]
    notebook.differences += [
        f"The networks learn from {len(parts[0]):,} sentences of up to {longest} words and are "
        f"tested on {len(parts[2]):,}. The paper rewrites a larger corpus.",
        f"The BiLSTM has {recipe.hidden} units each way, where the paper's has 150, and trains for "
        f"at most {recipe.epochs} epochs.",
        "Each variant has one network. A difference is called clear if McNemar's test on the same "
        "verbs gives p < 0.05, which does not allow for the seed: try others.",
    ]
    networks = _Networks(parts, recipe, setting, notebook)
    with_case = setting.sized(("svo", "sov", "free"), _ORDERS)
    for order in _ORDERS:
        networks.reorder(order)
        networks.train("none")
        if order == "svo":
            for role in _ROLES.values():
                networks.train("none", only=role)
        if order in with_case:
            networks.train("nominative")
        if order == "free":
            for case in _OTHER_CASES:
                networks.train(case)
    _compare(networks, with_case, notebook)


def _usable(trees: Sequence[Tree], longest: int, setting: Setting) -> list[Tree]:
    """Each word has its first position as `misc`, by which it is known in any order."""
    kept = [tree for tree in trees if len(tree.words) <= longest and masked_verbs([tree])]
    if not kept:
        raise InputError("A file of the treebank has no verb with an argument of known number.")
    if setting.scale == "quick" and len(kept) > _QUICK_SENTENCES:
        kept = Random(setting.seed).sample(kept, _QUICK_SENTENCES)
    return [
        replace(tree, words=tuple(w._replace(misc=str(at)) for at, w in enumerate(tree.words)))
        for tree in kept
    ]


def masked_verbs(trees: Sequence[Tree]) -> list[Verb]:
    """Each verb that has a subject or an object of known number, masked in its sentence."""
    found = []
    for number, parse in enumerate(map(Parse, trees)):
        tokens = [treebanks.spelling_of(word.form) for word in parse.words]
        for head in sorted({(word.head or 0) - 1 for word in parse.words if word.role in _ROLES}):
            verb = verb_of(parse, head) if head >= 0 else None
            if verb is None or parse.words[head].role == "xcomp":
                continue
            arguments = arguments_of(parse, head)
            own = [arguments.get(role, (verb, "absent")) for role in _ROLES]
            if not any(value in (SINGULAR, PLURAL) for _, value in own):
                continue
            labels = tuple(_CLASSES[value] for _, value in own)
            attracted = tuple(
                any(other != value for other in nouns_between(parse, *sorted((at, verb))))
                for at, value in own
            )
            masked = [*tokens[:verb], treebanks.MASK, *tokens[verb + 1 :]]
            key = number, parse.words[head].misc
            found.append(Verb(Example(masked, verb, labels), key, attracted))
    return sorted(found, key=lambda verb: verb.key)


class _Networks:
    """Attributes:
    right: By order, case, what was predicted and role: the test verbs that the network got right.
    """

    def __init__(
        self, parts: Sequence[list[Tree]], recipe: Recipe, setting: Setting, notebook: Notebook
    ) -> None:
        self._original, self._recipe, self._setting, self._notebook = (
            parts,
            recipe,
            setting,
            notebook,
        )
        self.right: dict[tuple[str, ...], Bools] = {}
        self.runs: list[Trained] = []

    def reorder(self, order: Order) -> None:
        report_progress(f"rewriting in {order} order")
        self._order, self._verbs = order, dict[Case, list[list[Verb]]]()
        self._parts = [Variant(order).of(trees, self._setting.seed) for trees in self._original]

    def train(self, case: Case, only: str | None = None) -> None:
        if case not in self._verbs:
            variant = Variant("original", "polypersonal", case)
            self._verbs = {case: [masked_verbs(variant.of(trees)) for trees in self._parts]}
        roles = {at: role for at, role in enumerate(_ROLES.values()) if only in (None, role)}
        train, dev, test = (
            [
                verb.example._replace(labels=tuple(verb.example.labels[at] for at in roles))
                for verb in verbs
            ]
            for verbs in self._verbs[case]
        )
        name = f"{self._order}, {case} case".replace("none", "no")
        network = train_labeller(name, (train, dev), 3, self._recipe, self._setting)
        labels, chances = np.array([x.labels for x in test]), network.probabilities(test)
        guesses = chances[..., :2].argmax(-1)  # the likelier number, given that there is one
        attracted = np.array([verb.attracted for verb in self._verbs[case][2]])
        predicts, scores = only or "both", {}
        for column, (at, role) in enumerate(roles.items()):
            has = np.isin(labels[:, column], (0, 1))
            right = (guesses == labels)[has, column]
            self.right[self._order, case, predicts, role] = right
            scores[role] = RoleScores(
                accuracy=Share.among(right),
                found=Share.among(chances[has, column].argmax(-1) != _CLASSES["absent"]),
                majority=majority(labels[has, column]),
                with_attractor=Share.among(right[attracted[has, at]]),
            )
        trained = Trained(
            order=self._order,
            case=case,
            predicts=predicts,
            training_verbs=len(train),
            epochs=network.epochs,
            **scores,
        )
        self.runs.append(trained)
        self._notebook.details = Details(runs=self.runs)


def _compare(networks: _Networks, with_case: Sequence[str], notebook: Notebook) -> None:
    def compared(what: str, first: tuple[str, ...], second: tuple[str, ...]) -> Contrast:
        found = contrast(what, networks.right[first], networks.right[second])
        notebook.compare(what, "higher", spelt_contrast(found))
        return found

    order = compared(
        "Subject's number, SVO against SOV",
        ("svo", "none", "both", "subject"),
        ("sov", "none", "both", "subject"),
    )
    joint = [
        compared(
            f"{role.capitalize()}'s number in SVO, predicted jointly against alone",
            ("svo", "none", "both", role),
            ("svo", "none", role, role),
        )
        for role in _ROLES.values()
    ]
    cased = [
        compared(
            f"Subject's number in {name.upper().replace('FREE', 'free order')}, with case against "
            "without",
            (name, "nominative", "both", "subject"),
            (name, "none", "both", "subject"),
        )
        for name in with_case
    ]
    notebook.add(contrasts=[order, *joint, *cased])
    helps, joins = (sum(x.verdict == "higher" for x in found) for found in (cased, joint))
    notebook.conclusion = (
        f"In SVO and SOV order, accuracy on the subject's number is {spelt_contrast(order)}. "
        f"Case clearly helps in {helps} of {len(cased)} orders, and joint prediction for {joins} "
        f"of 2 arguments. Each network learned from {networks.runs[0].training_verbs:,} verbs."
    )
