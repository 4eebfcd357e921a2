"""How well an automaton predicts as a model does (Weiss, Goldberg and Yahav, 2019)."""

import numpy as np

from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.automata.weighted import WeightedPredictor
from seqaudit.core.shares import Share
from seqaudit.instruments.extraction.measurements import Scores
from seqaudit.instruments.extraction.probabilistic.sample import Sample, safe_log

NDCG_DEPTH = 5


def score(automaton: ProbabilisticAutomaton | WeightedPredictor, sample: Sample) -> Scores:
    """Compare the automaton's predictions with the model's own, after each prefix."""
    own, predictions = sample.predictions, automaton.along(sample.words)
    errors = predictions.argmax(1) != own.argmax(1)
    depth = min(NDCG_DEPTH, own.shape[1])
    discounts = 1 / np.log2(np.arange(2, depth + 2))
    ranked = np.argsort(-predictions, axis=1, kind="stable")[:, :depth]
    gains = np.take_along_axis(own, ranked, 1) @ discounts
    ideal = -np.sort(-own, axis=1)[:, :depth] @ discounts
    divergences = -(own * safe_log(predictions)).sum(1) - sample.entropies
    return Scores(
        words=len(sample.words),
        prefixes=len(sample),
        states=automaton.size,
        wer=float(errors.mean()),
        wer_interval=Share.among(errors, groups=sample.places[0]).interval,
        ndcg=float((gains / ideal).mean()),
        divergence=max(0.0, float(divergences.mean())),
    )
