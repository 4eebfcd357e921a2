"""The Classifier capability with an answer for every symbol."""

from abc import abstractmethod

import numpy as np

from seqaudit.core.words import Floats, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Capability


class Tagger(Classifier):
    """Gives class logits at each position. Its answer to a whole word is that at the last symbol.

    Attributes:
        looks_ahead: Whether an answer can depend on later symbols. If not, the answer at a
            position is the answer to the prefix that ends there.
        predicts_next: Whether its classes are symbols, and each answer is the one expected next.
        longest: The most symbols that get an answer. Later ones have logits of zero.
    """

    kind = "tagger"
    capabilities = frozenset[Capability]({"classifier"})
    reads_empty_word = False
    looks_ahead: bool = True
    predicts_next: bool = False
    longest: int | None = None

    @abstractmethod
    def symbol_scores(self, words: Words) -> Floats:
        """Logits with a row for each symbol, in the order of `words.flat()`."""

    def scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), len(self.labels)), np.float32)
        filled = words[words.lengths > 0]
        if len(filled):
            scores[words.lengths > 0] = self.symbol_scores(filled)[filled.lengths.cumsum() - 1]
        return scores
