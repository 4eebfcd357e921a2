"""Finding the transition that a counterexample shows to be wrong (Rivest and Schapire, 1993)."""

from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Ints, Words, spans
from seqaudit.instruments.extraction.learning.teacher import Teacher

_RECURRENT_FAN = 5


class Breakpoints(NamedTuple):
    """From `states`, the model answers `symbols + suffixes` otherwise than `answers`, which is what
    it answers to `suffixes` from the hypothesis's successor state."""

    states: Ints
    symbols: Ints
    suffixes: Words
    answers: Ints


def find_breakpoints(
    teacher: Teacher, hypothesis: Automaton, state_rows: Ints, counterexamples: Words
) -> Breakpoints:
    """Swap ever longer prefixes for their states' own words, until the hypothesis is right.

    A recurrent model takes many splits of every word in one batch, the latest first, because a late
    breakpoint gives a short suffix. For a black box each query counts, so it is a binary search.
    """
    words = counterexamples[counterexamples.lengths > 0]
    visited, slots = hypothesis.trace(words), words.prefix_starts()
    believed = hypothesis.outputs[visited[slots + words.lengths]]
    wrong_at, right_at = np.zeros(len(words), np.int64), words.lengths.copy()
    fan = _RECURRENT_FAN if teacher.oracle.stepper.recurrent else 1
    latest_first = fan > 1
    while len(open_ := np.flatnonzero(right_at - wrong_at > 1)):
        gaps = right_at[open_] - wrong_at[open_]
        counts = np.minimum(gaps - 1, fan)
        owners, turns = open_.repeat(counts), spans(np.ones_like(counts), counts)
        if latest_first:
            splits = right_at[owners] - turns
        else:
            splits = wrong_at[owners] + turns * gaps.repeat(counts) // (counts.repeat(counts) + 1)
        answers = teacher.ask(
            state_rows[visited[slots[owners] + splits]], words[owners].after(splits)
        )
        wrong = answers != believed[owners]
        np.maximum.at(wrong_at, owners[wrong], splits[wrong])
        later = splits > wrong_at[owners]
        np.minimum.at(right_at, owners[later], splits[later])
        latest_first = False
    symbols = words.symbols[words.starts + wrong_at]
    return Breakpoints(visited[slots + wrong_at], symbols, words.after(wrong_at + 1), believed)
