"""Measuring what a graft did to the words that it should leave alone."""

from collections.abc import Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.sampling import LanguageSampler, uniform_words
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.variation import edited, pick
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.feed import fed_words
from seqaudit.instruments.proof.graft.outcome import Drift, OtherWords
from seqaudit.instruments.proof.statement import Statement
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_WORDS, _LENGTH = 1_000, 40
_LONG_WORDS, _LONG_LENGTH = 8, 5_000


def drift(
    old: RecurrentClassifier,
    new: RecurrentClassifier,
    statements: Sequence[Statement],
    automaton: Automaton,
    given: Words,
    rng: np.random.Generator,
) -> list[Drift]:
    """`automaton` is the one that was grafted. Logits are those of ordinary forward passes."""
    symbols, given = len(old.alphabet), given[given.lengths <= _LONG_LENGTH][: 5 * _WORDS]
    inside = Words.stack([_drawn(each, _WORDS // len(statements) + 1, rng) for each in statements])
    uniform = uniform_words(symbols, rng.integers(1, _LENGTH + 1, _WORDS), rng)
    groups: dict[OtherWords, Words] = {
        "given": given,
        "near misses": _near(inside, symbols, rng),
        "uniform": uniform,
        "long": Words.stack([_long(each, rng) for each in (given, inside, uniform)]),
    }
    found = []
    for name, drawn in groups.items():
        words = drawn[drawn.lengths > 0].distinct()
        words = words[automaton.classify(fed_words(old, words)) == ANY]
        if len(words):
            largest = float(np.abs(new.scores(words) - old.scores(words)).max())
            found.append(
                Drift(group=name, words=len(words), longest=words.longest, largest=largest)
            )
    return found


def _drawn(statement: Statement, count: int, rng: np.random.Generator) -> Words:
    """Words of the statement, over the model's own symbols."""
    own = statement.as_read
    acceptor = Automaton(own.alphabet, own.transitions, (own.outputs != ANY).astype(np.int64))
    shortest = int(acceptor.distances_to(acceptor.outputs == 1)[0])
    if shortest < 0:
        return Words.of([])
    lengths = rng.integers(shortest, shortest + _LENGTH, count)
    return LanguageSampler(acceptor, 1, shortest + _LENGTH).draw_near(lengths, rng)


def _near(inside: Words, symbols: int, rng: np.random.Generator) -> Words:
    """Edited, cut short, and with a symbol more at either end."""
    if not len(inside):
        return inside
    one = uniform_words(symbols, np.ones(len(inside), np.int64), rng)
    cut = inside.before(rng.integers(0, inside.lengths + 1))
    return Words.stack([edited(inside, symbols, rng), cut, one + inside, inside + one])


def _long(pieces: Words, rng: np.random.Generator) -> Words:
    """Half of them repeat one piece, and the others join many."""
    pieces = pieces[pieces.lengths > 0]
    if not len(pieces):
        return pieces
    counts = [1, _LONG_LENGTH // _LENGTH] * (_LONG_WORDS // 2)
    rows = [np.resize(pick(pieces, count, rng).flat(), _LONG_LENGTH) for count in counts]
    return Words.rows(np.array(rows))
