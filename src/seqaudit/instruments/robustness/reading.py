"""How rows are spelt, and asking about new words that a model may fail on."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Ints, Word, Words, firsts
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.robustness.result_types import Change
from seqaudit.instruments.rows import Case, Rows, TypedExamples, widened


def has_unknown(examples: TypedExamples) -> Bools:
    reader, known = examples.reader, examples.reader.alphabet.positions.keys()
    found = (not known >= set(x) and bool(reader.unknown_symbols(x)) for x in examples.typed)
    return np.fromiter(found, bool, len(examples))


def untypable_symbols(oracle: Oracle, examples: TypedExamples) -> Ints:
    """Those of the search's alphabet that only stand for unknown symbols."""
    model = oracle.model
    stand_ins = {model.unknown_token, *examples.reader.unknown_symbols(model.alphabet.symbols)}
    return np.flatnonzero([symbol in stand_ins for symbol in model.alphabet.symbols])


def spelling(oracle: Oracle, examples: TypedExamples, row: int) -> Word:
    """What to type for each symbol of a row's word. Unknown ones keep the user's spelling."""
    typed, code = examples.typed[row], examples.words.code(row)
    return typed if len(typed) == len(code) else oracle.model.alphabet.decode(code)


def distinct_rows(rows: Rows, among: Bools, rng: np.random.Generator) -> Ints:
    """Some of the chosen rows in a random order, with no empty word and none twice."""
    chosen = rng.permutation(np.flatnonzero(among & (rows.examples.words.lengths > 0)))[:5_000]
    return chosen[firsts(rows.examples.words[chosen].hashes())]


def in_turns(groups: Ints) -> Ints:
    """An order that takes one item from each group in turn."""
    turns = np.zeros(len(groups), np.int64)
    for group in np.unique(groups):
        turns[groups == group] = np.arange((groups == group).sum())
    return np.argsort(turns, kind="stable")


def logits_or_nan(oracle: Oracle, words: Words) -> Floats:
    """As `Oracle.logits`, with a row of NaN for each word on which the model raises an error."""
    if not len(words):
        return np.zeros((0, len(oracle.model.labels)))
    try:
        return oracle.logits(words)
    except InputError:
        if len(words) == 1:
            return np.full((1, len(oracle.model.labels)), np.nan)
    middle = len(words) // 2
    halves = [logits_or_nan(oracle, half) for half in (words[:middle], words[middle:])]
    return np.concatenate([widened(half, len(oracle.model.labels)) for half in halves])


def confirmed_pair(
    oracle: Oracle, examples: TypedExamples, texts: Sequence[str]
) -> list[Case] | None:
    """None if the model cannot read one of the texts when it is typed in."""
    try:
        return examples.confirm(oracle, texts)
    except InputError:
        return None


def confirmed_change(
    oracle: Oracle, examples: TypedExamples, before: Word, after: Word
) -> Change | None:
    texts = [examples.glue.join(word) for word in (before, after)]
    cases = confirmed_pair(oracle, examples, texts)
    if cases is None or cases[0].label == cases[1].label:
        return None
    return Change(before=cases[0], after=cases[1])
