"""Checking that a batch gives what its words give alone, and mending the call if it does not."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.calling import Runner

_WORDS = 7
_SAME = 1e-4  # of the outputs' size; a batch and a single word may take different kernels
_FILLED_BATCH = 16

ONE_AT_A_TIME = "A batch does not give what its words give alone, so each word is run alone."
_BY_LENGTH = "A batch of mixed lengths does not give what its words give alone, so none is mixed."
_NEVER_ALONE = "It fails on a batch of one word, so small batches are filled up with copies."


def token_rows(card: ModelCard) -> list[int]:
    """Those that trial words are made of. With `--prepare`, the symbols include the padding."""
    pad = card.padding_row
    return [row for row in card.symbols.rows if row != pad] or card.symbols.rows


def random_words(runner: Runner, rows: list[int]) -> Ints:
    return np.random.default_rng(1).choice(rows, (_WORDS, runner.length or runner.safe_length + 6))


def padded_words(runner: Runner, card: ModelCard) -> Ints:
    """Of mixed lengths, in no order. They are whole if there is nothing to pad them with."""
    ids, pad = random_words(runner, token_rows(card)), card.padding_row
    if pad is None:
        return ids
    lengths = np.maximum(1, ids.shape[1] - np.array([2, 0, 4, 1, 5, 0, 3]))
    padded = np.where(np.arange(ids.shape[1]) < lengths[:, None], ids, pad)
    return padded[:, ::-1].copy() if card.conventions.pad_side == "left" else padded


def agree(ours: Floats | None, theirs: Floats | None) -> bool:
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return False
    size = np.abs(theirs[np.isfinite(theirs)]).max(initial=0.1)
    return np.allclose(ours, theirs, rtol=0, atol=_SAME * size, equal_nan=True)


def attempt(runner: Runner, ids: Ints) -> Floats | None:
    try:
        return runner(ids)
    except (Exception, SystemExit):  # foreign code can fail in any way
        return None


def mended(runner: Runner, card: ModelCard) -> tuple[Runner, tuple[str, ...]]:
    """The fastest way to run it that gives each word its own answer, and a note of any change."""
    if runner.batch is not None:
        return runner, ()
    singly, ids = replace(runner, batch=1), random_words(runner, token_rows(card))
    alone = attempt(singly, ids)
    if alone is None:
        return replace(runner, batch=_FILLED_BATCH), (_NEVER_ALONE,)
    if not agree(attempt(runner, ids), alone):
        return singly, (ONE_AT_A_TIME,)
    ids = padded_words(runner, card)
    alone = attempt(singly, ids)
    if alone is None or agree(attempt(runner, ids), alone):
        return runner, ()
    grouped = _by_length(runner, card.padding_row)
    if not runner.per_step and agree(attempt(grouped, ids), alone):
        return grouped, (_BY_LENGTH,)
    return singly, (ONE_AT_A_TIME,)


def _by_length(runner: Runner, pad: int | None) -> Runner:
    axis = 1 if runner.axes == "time-first" else 0

    def call(x: Any, ids: Ints) -> Floats:
        kinds = np.unique(ids == pad, axis=0, return_inverse=True)[1].ravel()
        groups = [np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)]
        parts = [runner.call(x.take(g, axis), ids[g]).reshape(len(g), -1) for g in groups]
        return np.concatenate(parts)[np.argsort(np.concatenate(groups))]

    return replace(runner, call=call)
