"""A predictor of the next symbol, read as an acceptor."""

import numpy as np

from seqaudit.automata.machine import VERDICTS
from seqaudit.automata.probabilistic import Predictor, next_symbols
from seqaudit.core.words import Floats, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Capability, Description

LEAST_LIKELY = 0.005
"""The threshold of Weiss, Goldberg and Yahav (2018) for reading a language model as an acceptor."""

_BATCH_FLOATS = 2**24


class PredictorAcceptor(Classifier):
    """Accepts a word if the predictor finds each of its symbols, and its end, likely enough."""

    kind = "language model"
    capabilities = frozenset[Capability]({"classifier"})
    labels = VERDICTS
    threshold = LEAST_LIKELY

    def __init__(self, predictor: Predictor, description: Description, ends: bool) -> None:
        """`ends` is False for a predictor that never ends a word."""
        self.predictor = predictor
        self.alphabet = predictor.alphabet
        self.description = description.assuming(
            "The language model accepts a word if each symbol, and the end, has a probability "
            f"above {LEAST_LIKELY} (see --threshold)."
        )
        self._ends = ends

    def scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), 2), np.float32)
        size = max(1, _BATCH_FLOATS // ((words.longest + 1) * len(self.alphabet)))
        for at in range(0, len(words), size):
            least = self._least_likely(words[at : at + size]).clip(1e-30, 1 - 1e-6)
            scores[at : at + size, 1] = np.log(least) - np.log1p(-least)
        return scores

    def predictions(self, words: Words) -> Floats:
        """As `Predictor.along`, by the most ordinary means."""
        return self.predictor.along(words)

    def _least_likely(self, words: Words) -> Floats:
        end = len(self.alphabet)
        following = next_symbols(words, end)
        chances = self.predictions(words)[np.arange(len(following)), following]
        if not self._ends:
            chances[following == end] = 1
        return np.minimum.reduceat(chances, words.prefix_starts())
