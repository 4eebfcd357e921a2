"""The simplest rule of a tagger: each symbol gets the answer that it gets most often."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.learning.sample import balanced_agreement
from seqaudit.instruments.extraction.oracle import Oracle

_WORTH_MORE_STATES = 0.02  # of balanced agreement


def last_symbol_rule(oracle: Oracle, prefixes: Words, answers: Ints) -> Automaton:
    """`answers` are those at the end of each prefix, when the model reads the whole word.

    A learner that asks about prefixes never sees these, if the model looks ahead. A symbol that
    ends no prefix gets the answer that it gets alone.
    """
    model = oracle.model
    alone = oracle.ask(Words.rows(np.arange(oracle.symbols)[:, None])).labels
    votes = np.zeros((oracle.symbols, len(model.labels)))
    votes[np.arange(oracle.symbols), alone] = 0.5  # less than one prefix
    np.add.at(votes, (prefixes.after(prefixes.lengths - 1).flat(), answers), 1)
    outputs, targets = np.unique(votes.argmax(1), return_inverse=True)
    table = np.tile(targets, (len(outputs), 1))
    return Automaton(model.alphabet, table, outputs, 0, tuple(model.labels)).minimized()


def is_better(rule: Automaton, other: Automaton, prefixes: Words, answers: Ints) -> bool:
    own, others = (
        balanced_agreement(answers, each.classify(prefixes) != answers) for each in (rule, other)
    )
    return own > others + (_WORTH_MORE_STATES if rule.size > other.size else 0)
