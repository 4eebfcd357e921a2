"""The training objectives and baselines of Linzen et al. (2016)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from seqaudit.commands.reproduce.experiments.agreement.items import (
    COMMON_NOUNS,
    PRESENT,
    Split,
    Tagged,
)
from seqaudit.commands.reproduce.support.notebook import Setting
from seqaudit.commands.reproduce.support.word_networks import (
    Example,
    Labeller,
    Recipe,
    Token,
    train_labeller,
    train_word_predictor,
)
from seqaudit.core.words import Bools

NUMBER, LANGUAGE_MODEL, HARD = "number prediction", "language model", "hard cases only"
COMMON_ONLY, NOUNS_ONLY = "common nouns only", "all nouns only"
OBJECTIVES = (
    NUMBER,
    "verb inflection",
    "grammaticality",
    LANGUAGE_MODEL,
    COMMON_ONLY,
    NOUNS_ONLY,
    HARD,
)
START = ("<s>",)
RECIPE = Recipe(embedding=50, hidden=50, batch=16, rate=0.001, epochs=40, patience=4)

_VOCABULARY = 10_000
_RAREST = 5  # times; in a small corpus this is what makes the tags occur in training
_NOUNS = {COMMON_ONLY: COMMON_NOUNS, NOUNS_ONLY: (*COMMON_NOUNS, "NNP", "NNPS", "PRP")}

Judge = Callable[[Sequence[Tagged]], Bools]


class Learner:
    """Trains networks on one split. Rare words are replaced by their tags.

    Attributes:
        networks: The classifiers so far, by objective.
    """

    def __init__(self, split: Split, setting: Setting) -> None:
        counts = Counter(word for item in split.train for word in item.words)
        common = counts.most_common(_VOCABULARY)
        self.known: Mapping[str, Token] = {word: (word,) for word, n in common if n >= _RAREST}
        self.networks: dict[str, Labeller] = {}
        self._split, self._setting = split, setting

    def train(self, objective: str) -> Judge:
        """Gives the function that tells which items the trained network gets wrong."""
        train, dev = (
            self.examples(objective, [x for x in part if x.between or objective != HARD] or part)
            for part in self._split[:2]
        )
        if objective == LANGUAGE_MODEL:
            recipe = replace(RECIPE, rate=self._setting.sized(0.01, 0.003))
            model = train_word_predictor(objective, (train, dev), recipe, self._setting)

            def prefers_wrong_form(items: Sequence[Tagged]) -> Bools:
                rivals = list(map(self._verb_forms, items))
                return model.margins(self.examples(NUMBER, items), rivals) <= 0

            return prefers_wrong_form
        network = train_labeller(objective, (train, dev), 2, RECIPE, self._setting)
        self.networks[objective] = network

        def errs(items: Sequence[Tagged]) -> Bools:
            examples = self.examples(objective, items)
            return network.predict(examples)[:, 0] != np.array([x.labels[0] for x in examples])

        return errs

    def examples(self, objective: str, items: Sequence[Tagged]) -> list[Example]:
        rng = Random(self._setting.seed)
        return [self._example(objective, item, rng) for item in items]

    def _example(self, objective: str, item: Tagged, rng: Random) -> Example:
        tagged = zip(item.words, item.tags, strict=True)
        words = [self.known.get(word) or (tag,) for word, tag in tagged]
        prefix, rest = words[: item.verb], words[item.verb + 1 :]
        forms, label = self._verb_forms(item), int(item.is_plural)
        if objective in _NOUNS:
            tokens = [
                x for x, tag in zip(prefix, item.tags, strict=False) if tag in _NOUNS[objective]
            ]
        elif objective == "verb inflection":
            tokens = [*prefix, forms[item.is_plural]]
        elif objective == "grammaticality":
            label = rng.randrange(2)
            tokens = [*prefix, forms[label], *rest]
        elif objective == LANGUAGE_MODEL:
            tokens = [*prefix, forms[0], *rest]
        else:
            tokens = prefix
        return Example([START, *tokens], len(tokens), (label,))

    def _verb_forms(self, item: Tagged) -> tuple[Token, Token]:
        """Right and wrong. Both are tags if one is rare, or being known would betray the right."""
        right, wrong = self.known.get(item.words[item.verb]), self.known.get(item.wrong_form)
        if right and wrong:
            return right, wrong
        return (PRESENT[item.is_plural],), (PRESENT[not item.is_plural],)
