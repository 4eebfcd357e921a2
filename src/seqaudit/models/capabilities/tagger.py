"""The Classifier capability with an answer for every symbol."""

from abc import abstractmethod

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Capability

UNANSWERED = -1
"""The place, among the tokens that a network reads, of a symbol that is cut off."""


class Tagger(Classifier):
    """Gives class logits at each position. Its answer to a whole word is that at the last symbol.

    Attributes:
        looks_ahead: Whether an answer can depend on later symbols. If not, the answer at a
            position is the answer to the prefix that ends there.
        predicts_next: Whether its classes are symbols, and each answer is the one expected next.
        longest: The most symbols that get an answer. Those that are cut off have logits of zero.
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

    def answered(self, words: Words) -> Bools:
        """Which of those rows are answers: by default, the first `longest` of each word."""
        return words.prefixes().lengths <= (self.longest or words.longest)

    def scores(self, words: Words) -> Floats:
        filled = words[words.lengths > 0]
        if not len(filled):
            return np.zeros((len(words), len(self.labels)), np.float32)
        lasts = np.where(words.lengths > 0, words.lengths.cumsum() - 1, UNANSWERED)
        return scores_at(self.symbol_scores(filled), lasts)


def scores_at(scores: Floats, places: Ints) -> Floats:
    """These rows, with zeros for `UNANSWERED`."""
    picked = scores[places]
    picked[places == UNANSWERED] = 0
    return picked
