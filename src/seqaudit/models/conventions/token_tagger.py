"""What all taggers share that read rows of a vocabulary, whatever then runs the network."""

from abc import abstractmethod

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Words
from seqaudit.models.capabilities.tagger import Tagger, scores_at
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.token_classifier import TokenClassifier


class TokenTagger(TokenClassifier, Tagger):
    """The network answers at every token. Answers at start, end and padding tokens are left out."""

    def __init__(self, card: ModelCard, outputs: int) -> None:
        if card.conventions.unknown == "drop":
            raise InputError(
                "A tagger owes an answer to every symbol, so --unknown drop cannot be applied. "
                "Name the token that stands for an unknown symbol."
            )
        super().__init__(card, outputs)
        self.framing = card.framing
        self.longest = self.framing.room
        self._symbol_rows = np.array(self.vocabulary.rows, np.int64)

    @abstractmethod
    def token_scores(self, tokens: Words) -> Floats:
        """Logits with a row for each token, for sequences of embedding rows that are not empty."""

    def symbol_scores(self, words: Words) -> Floats:
        words = words[words.lengths > 0]
        if not len(words):
            return np.zeros((0, len(self.labels)), np.float32)
        tokens = self.framing.apply(as_rows(words, self._symbol_rows))
        return scores_at(self.token_scores(tokens), self.framing.places(words.lengths))

    def answered(self, words: Words) -> Bools:
        return self.framing.places(words.lengths) >= 0
