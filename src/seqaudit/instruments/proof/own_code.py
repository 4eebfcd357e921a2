"""Comparing weights with the code that runs them, of which no proof can speak.

A module's `forward` may do anything, such as cut a long input. So it is run on the user's examples,
and on long words whose answer is settled at their very start or end.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Code, Words
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.outcome import CodeComparison
from seqaudit.instruments.proof.routes import ending
from seqaudit.instruments.proof.statement import Statement
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.verified import VerifiedClassifier, departures

LENGTHS = (2_100, 17_000, 70_000)
MOST_SECONDS = 10.0
"""A further length is tried only if it should be done within this time."""

_MOST_CLASSES, _MOST_BEGINNINGS = 3, 3


class Compared(NamedTuple):
    """Attributes:
    suspects: The words on which the outputs differ, shortest first. Rounding may explain some.
    """

    facts: CodeComparison
    suspects: Words


def compare_with_code(
    model: RecurrentClassifier,
    statement: Statement,
    examples: Words,
    rng: np.random.Generator,
    seconds: float = MOST_SECONDS,
) -> Compared | None:
    """None if the weights are all that there is. Every example is run, whatever the time."""
    if not isinstance(model, VerifiedClassifier):
        return None
    report_progress("comparing the weights with the code that runs them")
    tried, suspects, differs_at = [Words.of([])], [Words.of([])], list[int]()

    def compare(words: Words) -> None:
        inside = statement.as_read.classify(words) != ANY
        if statement.max_length is not None:
            inside &= words.lengths <= statement.max_length
        if len(words := words[inside & ((words.lengths > 0) | model.source.reads_empty_word)]):
            excess, amplified = departures(model, model.source, words)
            tried.append(words)
            suspects.append(words[excess > 0])
            differs_at.extend(words.lengths[excess > amplified.max()].tolist())

    compare(examples)
    began, seconds_a_symbol = time.perf_counter(), 0.0
    for length in _lengths(model, statement):
        now = time.perf_counter()
        if differs_at or now - began + seconds_a_symbol * length > min(seconds, MOST_SECONDS):
            break
        try:
            compare(Words.of(list(_long_words(statement.as_read, length, rng))))
        except InputError:  # the code fails on words this long, and so gives no wrong answer
            break
        seconds_a_symbol = (time.perf_counter() - now) / (length + 1)
    words, found = Words.stack(tried), Words.stack(suspects)
    facts = CodeComparison(
        words=len(words), longest=words.longest, differs_at=min(differs_at, default=None)
    )
    return Compared(facts, found[found.lengths.argsort(kind="stable")])


def _lengths(model: RecurrentClassifier, statement: Statement) -> list[int]:
    room = model.weights.framing.room
    limits = [limit for limit in (statement.max_length, room and 2 * room) if limit is not None]
    return sorted({min([length, *limits]) for length in LENGTHS})


def _long_words(wanted: Automaton, length: int, rng: np.random.Generator) -> Iterator[Code]:
    """One walk, ended in each class, and with other beginnings. None has over `length` symbols."""
    answers = sorted(set(wanted.outputs.tolist()) - {ANY})[:_MOST_CLASSES]
    if not answers:
        return
    distances = np.array([wanted.distances_to(wanted.outputs == answer) for answer in answers])
    walk, states = _walk(wanted, (distances >= 0).sum(0), length, rng)
    for answer, ahead in zip(answers, distances[:, states], strict=True):
        if len(
            fitting := np.flatnonzero((ahead >= 0) & (np.arange(len(states)) + ahead <= length))
        ):
            yield walk[: fitting[-1]] + ending(wanted, states[fitting[-1]], answer)
    for state in list(wanted.spanning_tree)[1 : 1 + _MOST_BEGINNINGS]:
        yield (wanted.access_word(state) + walk)[:length]
    yield tuple(rng.integers(len(wanted.alphabet), size=length).tolist())


def _walk(
    wanted: Automaton, open_answers: np.ndarray, length: int, rng: np.random.Generator
) -> tuple[Code, list[int]]:
    """A random word that leaves its answer open for as long as it can, and its states."""
    choices = [_endless(wanted, open_answers > 1), _endless(wanted, open_answers > 0)]
    allowed = next((each for each in choices if each[wanted.start]), open_answers > 0)
    word, states, onward = list[int](), [wanted.start], dict[int, list[int]]()
    for draw in rng.random(length).tolist():
        row = wanted.transitions[states[-1]]
        if states[-1] not in onward:
            onward[states[-1]] = np.flatnonzero(allowed[row]).tolist()
        if not (symbols := onward[states[-1]]):
            break
        word.append(symbols[int(draw * len(symbols))])
        states.append(int(row[word[-1]]))
    return tuple(word), states


def _endless(automaton: Automaton, states: Bools) -> Bools:
    """Those of the states from which a word can go on among them for ever."""
    while ((fewer := states & states[automaton.transitions].any(1)) != states).any():
        states = fewer
    return states
