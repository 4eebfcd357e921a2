"""How well an automaton predicts as a model does (Weiss, Goldberg and Yahav, 2019)."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.shares import wilson_interval
from seqaudit.core.words import Floats
from seqaudit.instruments.extraction.probabilistic.sample import Sample, safe_log

NDCG_DEPTH = 5


@dataclass(frozen=True)
class Scores:
    """Means over prefixes.

    Attributes:
        wer: The share of prefixes where the two differ on the likeliest next symbol.
        wer_interval: 95%, allowing for prefixes of one word being alike.
        ndcg: The model's probabilities of the automaton's top five, discounted by rank, over the
            same for the model's own top five.
        divergence: Kullback-Leibler, of the automaton from the model, in nats.
    """

    wer: float
    wer_interval: tuple[float, float]
    ndcg: float
    divergence: float


def score(sample: Sample, predictions: Floats) -> Scores:
    """Compare the predictions with the model's own, slot by slot."""
    own = sample.predictions
    errors = predictions.argmax(1) != own.argmax(1)
    depth = min(NDCG_DEPTH, own.shape[1])
    discounts = 1 / np.log2(np.arange(2, depth + 2))
    ranked = np.argsort(-predictions, axis=1, kind="stable")[:, :depth]
    gains = np.take_along_axis(own, ranked, 1) @ discounts
    ideal = -np.sort(-own, axis=1)[:, :depth] @ discounts
    divergences = -(own * safe_log(predictions)).sum(1) - sample.entropies
    wer = float(errors.mean())

    # The interval of as many independent prefixes as would vary as much as these words do.
    by_word = np.bincount(sample.places[0], errors - wer)
    variance = float((by_word**2).sum()) / len(errors) ** 2
    worth = min(len(errors), wer * (1 - wer) / variance) if variance > 0 else len(sample.words)
    low, high = wilson_interval(round(wer * round(worth)), round(worth))
    interval = min(low, wer), max(high, wer)
    return Scores(wer, interval, float((gains / ideal).mean()), max(0.0, float(divergences.mean())))
