"""Choosing the test words that are worth the model's time."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.compiling import BOOLS, INT, INTS, kernel
from seqaudit.core.words import Bools, Ints, Words, firsts


def taking_new_paths(hypothesis: Automaton, known: Words, candidates: Words) -> Words:
    """The candidates that are the first to take some two transitions in a row.

    Two states that were wrongly merged show when the word enters by one's way and leaves by the
    other's. A word that is bound to be rejected counts only for the transition that dooms it.
    """
    words = Words.stack([known, candidates])
    survives = (hypothesis.outputs > 0) | (not hypothesis.is_acceptor)
    visited, width = hypothesis.trace(words), len(hypothesis.alphabet)
    paths, owners = _paths(visited, words.symbols, words.lengths, width, survives, hypothesis.live)
    pioneers = owners[firsts(paths)]
    pioneers = pioneers[firsts(pioneers)]
    return words[pioneers[pioneers >= len(known)]]


@kernel(INTS, INTS, INTS, INT, BOOLS, BOOLS)
def _paths(
    visited: Ints, symbols: Ints, lengths: Ints, width: int, survives: Bools, live: Bools
) -> tuple[Ints, Ints]:
    """A number for each path that counts, and the word that takes it. The words are packed."""
    paths, owners = np.empty(len(symbols), np.int64), np.empty(len(symbols), np.int64)
    count = start = 0
    for word, length in enumerate(lengths):
        states = visited[start + word : start + word + length + 1]
        for at in range(length - 1):
            first = states[at] * width + symbols[start + at]
            if survives[states[length]]:
                paths[count] = first * width + symbols[start + at + 1]
            elif live[states[at]] and not live[states[at + 1]]:
                paths[count] = -1 - first
            else:
                continue
            owners[count] = word
            count += 1
        start += length
    return paths[:count], owners[:count]
