"""Drafts that a model's gradients suggest, where there are too many symbols to try them all."""

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.models.capabilities.gradients import Gradients

_POSITIONS = 8  # of each word
_PASSES = 3  # what a word's gradient costs, in queries


def suggested(
    oracle: Oracle,
    gradients: Gradients,
    words: Words,
    symbols: Ints,
    count: int,
    rng: np.random.Generator,
) -> Words:
    """About `count` words with one of `symbols` put in, to bring the runner-up ahead."""
    import torch

    words = words[words.lengths > 0]
    if not len(words) or len(oracle.model.labels) < 2:
        return words[:0]
    ranked = oracle.logits(words).argsort(1)
    weights, rows = np.zeros(ranked.shape, np.float32), np.arange(len(words))
    weights[rows, ranked[:, -1]], weights[rows, ranked[:, -2]] = -1, 1
    positions = rng.integers(words.lengths[:, None], size=(len(words), _POSITIONS))
    with torch.inference_mode(False):
        effects = gradients.effects(words, weights, positions)[:, :, symbols]
    if not oracle.stepper.recurrent:
        oracle.stepper.work += _PASSES * len(words)

    each = min(max(1, count // positions.size), len(symbols))
    best = np.argpartition(-np.nan_to_num(effects, nan=-np.inf), each - 1, axis=2)[:, :, :each]
    copies, at = words[rows.repeat(_POSITIONS * each)], positions.ravel().repeat(each)
    replaces = rng.random(len(at)) < 0.75  # the others are inserted
    return (
        copies.before(at) + Words.rows(symbols[best].reshape(-1, 1)) + copies.after(at + replaces)
    )
