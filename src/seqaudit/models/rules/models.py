"""The family of rules: a machine is a classifier, and a probabilistic automaton a predictor."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.machine import Machine
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Words
from seqaudit.models.capabilities.classifier import CERTAIN, Classifier
from seqaudit.models.capabilities.language import PredictorAcceptor
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard


class RuleClassifier(Classifier):
    """Is certain of every answer."""

    kind = "rule"

    def __init__(self, machine: Machine, card: ModelCard, origin: Description) -> None:
        self._machine = machine.over(card.vocabulary.alphabet) if len(card.vocabulary) else machine
        self.alphabet, self.labels = self._machine.alphabet, self._machine.labels
        self.class_names = card.classes
        if card.classes and not len(set(card.classes)) == len(card.classes) == len(self.labels):
            raise InputError(
                f"The rule has {len(self.labels)} classes, so it needs as many different names, "
                f"not {listing(card.classes)}."
            )
        states = getattr(self._machine, "size", None)
        summary = "a built-in language" if states is None else f"a machine of {states:,} states"
        self.description = replace(origin, summary=summary)

    def scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), len(self.labels)), np.float32)
        scores[np.arange(len(words)), self._machine.classify(words)] = CERTAIN
        return scores


def probabilistic_rule(automaton: ProbabilisticAutomaton, origin: Description) -> Classifier:
    about = replace(origin, summary=f"a probabilistic automaton of {automaton.size:,} states")
    return PredictorAcceptor(automaton, about, ends=bool(automaton.probabilities[:, -1].any()))
