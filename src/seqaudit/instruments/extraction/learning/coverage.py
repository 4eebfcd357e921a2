"""Choosing the test words that are worth the model's time."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Words, firsts


def taking_new_paths(hypothesis: Automaton, known: Words, candidates: Words) -> Words:
    """The candidates that are the first to take some two transitions in a row.

    Two states that were wrongly merged show when the word enters by one's way and leaves by the
    other's. A word that is bound to be rejected counts only for the transition that dooms it.
    """
    words = Words.stack([known, candidates])
    visited, (owners, depths) = hypothesis.trace(words), words.prefix_owners()
    places = np.flatnonzero(depths >= 2)
    owners, symbols = owners[places], len(hypothesis.alphabet)
    past = words.starts[owners] + depths[places]
    first = visited[places - 2] * symbols + words.symbols[past - 2]
    survives = hypothesis.outputs[visited[words.prefix_starts() + words.lengths]] > 0
    goes_on = survives[owners] | (not hypothesis.is_acceptor)
    dies = hypothesis.live[visited[places - 2]] & ~hypothesis.live[visited[places - 1]]
    paths = np.where(goes_on, first * symbols + words.symbols[past - 1], -1 - first)
    counted = goes_on | dies
    pioneers = np.unique(owners[counted][firsts(paths[counted])])
    return words[pioneers[pioneers >= len(known)]]
