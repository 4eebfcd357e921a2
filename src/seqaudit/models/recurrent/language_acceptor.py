"""A recurrent language model with all that it can be asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from seqaudit.core.words import Floats, Words
from seqaudit.data.sentence import Sentence
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.language import PredictorAcceptor
from seqaudit.models.capabilities.model import Capability
from seqaudit.models.capabilities.scorer import Scorer
from seqaudit.models.conventions.card import ModelCard

if TYPE_CHECKING:
    from seqaudit.models.recurrent.language import LanguageModel


class LanguageAcceptor(PredictorAcceptor):
    kind = "recurrent language model"
    capabilities = frozenset[Capability]({"classifier", "encoder", "scorer", "causal scorer"})
    predictor: "LanguageModel"

    def __init__(self, model: "LanguageModel", card: ModelCard | None = None) -> None:
        super().__init__(model, model.description, model.ends)
        self.card = card
        self.unknown_token = model.unknown_token
        self.rows = len(model.vocabulary)
        self.reads_words = bool(model.vocabulary.ordinary_alphabet.separator)

    @property
    def noun(self) -> str:
        return "language model"

    def predictions(self, words: Words) -> Floats:
        return self.predictor.along_afresh(words)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        from seqaudit.models.recurrent.encoder import RecurrentEncoder

        model = self.predictor
        return RecurrentEncoder(model.weights, model.vocabulary, model.description, pooling, True)

    def scorer(self, device: str = "cpu") -> Scorer:
        from seqaudit.models.recurrent.scorer import RecurrentScorer

        return RecurrentScorer(self.predictor.on(device))
