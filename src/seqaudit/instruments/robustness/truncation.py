"""Where a model stops reading: as it declares, or else as its scores show."""

from typing import Literal

import numpy as np

from seqaudit.core.budget import OutOfTime
from seqaudit.core.words import Floats, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.robustness.reading import logits_or_nan
from seqaudit.instruments.robustness.result_types import Truncation
from seqaudit.instruments.rows import Rows
from seqaudit.models.capabilities.classifier import Classifier

_USUAL_PROBE, _LONGEST_PROBE = 2048, 20_000  # symbols; a limit of up to half as many is found
_PROBES = 4
_ROUNDING = 2e-6
_VISIBLE = 1e-4
_LEAST_AGREEMENT = 0.75  # the smallest limit found, over the largest
_FEWEST_SCORES = 5


def declared_truncation(model: Classifier) -> Truncation | None:
    if model.symbols_read is None:
        return None
    keeps, length = model.symbols_read
    return Truncation(keeps=keeps, length=length, source="declared")


def part_read(words: Words, truncation: Truncation | None) -> Words:
    return words if truncation is None else _end(words, truncation.keeps, truncation.length)


def has_graded_scores(rows: Rows) -> bool:
    """Whether equal scores say anything. Bare labels are equal for all sorts of reasons."""
    return len(np.unique(rows.logits[:500], axis=0)) >= max(
        _FEWEST_SCORES, rows.logits.shape[1] + 1
    )


def queried_truncation(
    oracle: Oracle, rows: Rows, domain: Domain, rng: np.random.Generator
) -> Truncation | None:
    """Cut long words shorter until their scores move, or the pieces that a tokenizer hands on.

    A network that forgets, or that has seen its strongest feature, also ignores part of a word.
    But its scores move by degrees, or at a place that differs from word to word.
    """
    length = domain.cap(min(max(2 * rows.examples.words.longest, _USUAL_PROBE), _LONGEST_PROBE))
    probes = [_joined(rows.examples.words, length, rng) for _ in range(_PROBES)]
    while length > 1 and np.isnan(_scores(oracle, probes[0], "first", length)).any():
        length //= 2
    for keeps in ("first", "last"):
        limits: list[int] = []
        try:
            for probe in probes:
                limits.append(_limit(oracle, _end(probe, keeps, length), keeps))
                if not limits[-1]:
                    break
        except OutOfTime:
            if len(limits) < 2:
                raise
        if min(limits) > _LEAST_AGREEMENT * max(limits):
            is_exact = min(limits) == max(limits)
            return Truncation(keeps=keeps, length=max(limits), source="queries", is_exact=is_exact)
    return None


def _limit(oracle: Oracle, word: Words, keeps: Literal["first", "last"]) -> int:
    """The fewest symbols that score as the whole word does, or 0 if there is no sharp limit."""
    whole = _scores(oracle, word, keeps, word.longest)

    def distance(length: int) -> float:
        part = _scores(oracle, word, keeps, length)
        if len(part) != len(whole):
            return np.inf
        return float((np.abs(part - whole) / np.maximum(1.0, np.abs(whole))).max())

    too_few, enough = 0, word.longest // 2
    if not enough or not distance(enough) <= _ROUNDING:
        return 0
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if distance(middle) <= _ROUNDING else (middle, enough)
    return enough if too_few and distance(too_few) > _VISIBLE else 0


def _scores(oracle: Oracle, word: Words, keeps: Literal["first", "last"], length: int) -> Floats:
    part = _end(word, keeps, length)
    pieces = oracle.model.pieces_read(part.code(0))
    return logits_or_nan(oracle, part)[0] if pieces is None else np.array(pieces, float)


def _end(words: Words, keeps: Literal["first", "last"], length: int) -> Words:
    if keeps == "first":
        return words.before(np.full(len(words), length))
    return words.after(np.maximum(words.lengths - length, 0))


def _joined(words: Words, length: int, rng: np.random.Generator) -> Words:
    """One word of this length, made of rows."""
    picks = words[rng.choice(np.flatnonzero(words.lengths), length)]
    needed = int(picks.lengths.cumsum().searchsorted(length)) + 1
    return Words.rows(picks[:needed].flat()[None, :length])
