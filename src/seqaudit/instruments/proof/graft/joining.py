"""Several claims as one automaton over the tokens that a network is fed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.core.words import Word
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.statement import Statement


class Demand(NamedTuple):
    """A word, and the class that a statement wants of it."""

    statement: Statement
    word: Word
    answer: int


def contradiction(statements: Sequence[Statement]) -> tuple[Demand, Demand] | None:
    """Two demands that no weights can meet, since the words are the same or are read alike."""
    for statement in statements:
        if clash := statement.clash():
            decode = statement.spec.alphabet.decode
            first, second, *_ = (Demand(statement, decode(w), at) for at, w in clash.items())
            return first, second
    for one, other in combinations(statements, 2):
        if one.wanted is not None and one.wanted == other.wanted:
            continue
        pairs, ours, theirs = _product(one.image.exact, other.image.exact)
        differ = (ours != theirs) & (ours != ANY) & (theirs != ANY)
        # The spanning tree is breadth first, so this state has the shortest word.
        if (state := next((at for at in pairs.spanning_tree if differ[at]), None)) is not None:
            tokens = pairs.access_word(state)
            return _demand(one, tokens), _demand(other, tokens)
    return None


def joined(statements: Sequence[Statement]) -> Automaton:
    """It gives each sequence the class that any statement wants of it, or else `ANY`."""
    automaton = statements[0].image.compact
    for statement in statements[1:]:
        pairs, ours, theirs = _product(automaton, statement.image.compact)
        automaton = replace(pairs, outputs=np.where(ours == ANY, theirs, ours)).minimized()
    return automaton


def with_sink(automaton: Automaton) -> tuple[Automaton, int]:
    """With a state after which nothing is asked any more, and the number of that state."""
    ended = np.flatnonzero(automaton.distances_to(automaton.outputs != ANY) < 0)
    if len(ended):
        return automaton, int(ended[0])
    table = np.pad(automaton.transitions, ((0, 1), (0, 0)), constant_values=automaton.size)
    outputs = np.append(automaton.outputs, ANY)
    return replace(automaton, transitions=table, outputs=outputs), automaton.size


def _product(one: Automaton, other: Automaton) -> tuple[Automaton, np.ndarray, np.ndarray]:
    """The pairs of states, and the answer of each automaton in them. Both start in state 0."""
    check_size(one.size * other.size, len(one.alphabet))
    table = one.transitions[:, None] * other.size + other.transitions
    ours, theirs = one.outputs.repeat(other.size), np.tile(other.outputs, one.size)
    return replace(one, transitions=table.reshape(len(ours), -1), outputs=ours), ours, theirs


def _demand(statement: Statement, tokens: Sequence[int]) -> Demand:
    ((answer, word),) = statement.image.words_behind(tokens).items()
    return Demand(statement, statement.spec.alphabet.decode(word), answer)
