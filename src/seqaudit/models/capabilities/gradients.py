"""The Gradients capability: what another symbol at a position would do, to first order."""

from abc import ABC, abstractmethod

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints, Words


class Gradients(ABC):
    """Estimates for all symbols from one backward pass, as in HotFlip (Ebrahimi et al. 2018).

    They only rank candidates, which a search must then ask about.

    Attributes:
        vectors: The embedding of each symbol of the alphabet, or of its first token.
        is_one_token: For each symbol, whether that vector is all there is to it.
    """

    def __init__(self, vectors: Floats, is_one_token: Bools | None = None) -> None:
        self.vectors = vectors
        self.is_one_token = np.ones(len(vectors), bool) if is_one_token is None else is_one_token

    def effects(self, words: Words, weights: Floats, positions: Ints) -> Floats:
        """By how much `weights @ logits` would rise, as [words, positions, symbols].

        It is zero at a position that the model does not read, and NaN for a symbol that is not one
        token. To weigh an insertion, put any symbol there first.

        Args:
            weights: [words, labels]. For an objective that is not linear, give its slopes.
            positions: [words, positions], each inside its word.
        """
        packed = Words.packed(words.flat(), words.lengths)
        at = packed.starts[:, None] + positions
        slopes = self.slopes(packed, weights.astype(np.float32))[at]
        present = (slopes * self.vectors[packed.symbols[at]]).sum(2, keepdims=True)
        return np.where(self.is_one_token, slopes @ self.vectors.T - present, np.nan)

    @abstractmethod
    def slopes(self, words: Words, weights: Floats) -> Floats:
        """The gradient of `weights @ logits` at the vector of each symbol of `words.flat()`."""
