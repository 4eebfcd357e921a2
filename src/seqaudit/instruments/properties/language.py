"""A property's language, cut down to the inputs that the model meets."""

from collections.abc import Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import disagreement
from seqaudit.automata.machine import VERDICTS
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import (
    Domain,
    MachineReference,
    ModelReference,
    Reference,
)
from seqaudit.models.capabilities.classifier import CERTAIN, Classifier

_BOTH_ACCEPT = np.array([[False, False], [False, True]])


def inside(language: Reference, domain: Domain, alphabet: Alphabet) -> Domain:
    """The words of the domain that the language accepts. Two automata give an automaton."""
    if domain.within is None:
        return Domain(domain.max_length, language)
    one, other = acceptor_of(language), acceptor_of(domain.within)
    if one and other and (product := disagreement(one, other, _BOTH_ACCEPT)):
        return Domain(domain.max_length, MachineReference(product.minimized(), VERDICTS))
    both = Oracle(_Intersection([language, domain.within], alphabet), Budget())
    return Domain(domain.max_length, ModelReference(both, VERDICTS))


def acceptor_of(language: Reference | None) -> Automaton | None:
    """Its automaton, if it has one, with the labels False and True however a file wrote them."""
    if language is None or (automaton := language.automaton) is None:
        return None
    outputs = language.label_positions()[automaton.outputs]
    return Automaton(automaton.alphabet, automaton.transitions, outputs, automaton.start)


class _Intersection(Classifier):
    labels = VERDICTS

    def __init__(self, languages: Sequence[Reference], alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self._languages = languages

    def scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), 2), np.float32)
        are_inside = np.all([each.classify(words) == 1 for each in self._languages], axis=0)
        scores[:, 1] = np.where(are_inside, CERTAIN, -CERTAIN)
        return scores
