"""A user's function, which is a classifier or an encoder according to what is asked of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.imported import is_instance
from seqaudit.data.sentence import Sentence
from seqaudit.models.blackbox.calls import call_on_each, plain
from seqaudit.models.blackbox.function_tagger import FunctionTagger
from seqaudit.models.blackbox.functions import FunctionClassifier
from seqaudit.models.blackbox.sentences import FunctionSentences
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description, Model
from seqaudit.models.capabilities.sentences import SentenceClassifier
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.request import require_symbols

_MOST_LIKELY_CLASSES = 20


class FunctionModel(Model):
    """With symbols, it is given words over them. Without, it is given texts as they are."""

    kind = "black-box classifier"

    def __init__(self, function: Callable[..., Any], card: ModelCard, origin: Description) -> None:
        self.function, self.card = function, card
        self.lacks_symbols = not len(card.vocabulary)
        self.class_names = card.classes
        self.is_module = is_instance(function, "torch.nn.Module")
        summary = "a torch module" if self.is_module else "a Python function"
        self.description = replace(origin, summary=summary)
        if self.is_module:
            self.kind = "unopened"
        elif card.task == "tagger":
            self.kind = FunctionTagger.kind

    @cached_property
    def capabilities(self) -> frozenset[Capability]:  # type: ignore[override]
        if self.is_module or self.card.task == "tagger":
            return frozenset({"classifier"})
        if self.lacks_symbols and self._answer_kind(("a", "the")) == "vectors":
            return frozenset({"encoder"})
        return frozenset({"classifier", "sentence classifier"})

    def classifier(self, texts: Sequence[str] = ()) -> Classifier:
        return self._classifier

    def sentence_classifier(self, device: str = "cpu") -> SentenceClassifier:
        if self.card.task == "tagger":
            raise self._refusal("sentence classifier")
        if self.lacks_symbols and not self.is_module:
            return FunctionSentences(self.function, self.description, self.card.classes)
        return self._classifier.sentence_classifier(device)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        from seqaudit.models.blackbox.encoder import FunctionEncoder

        if self.card.classes:
            raise InputError("--classes cannot be applied to a function that gives vectors.")
        example = next(sentence for sentence in sentences if len(sentence))
        return FunctionEncoder(self.function, example, self.description, pooling)

    def gives_classes(self, text: str) -> bool:
        """Whether it answers with a label or with probabilities. Logits pass for a vector."""
        return not self.lacks_symbols or self._answer_kind(text) == "class"

    @cached_property
    def _classifier(self) -> Classifier:
        # A function has no embedding, so the unknown token is a symbol like any other.
        alphabet = require_symbols(self.card).vocabulary.with_unknown().alphabet
        kind = FunctionTagger if self.card.task == "tagger" else FunctionClassifier
        classifier = kind(self.function, alphabet, self.description, self.card.classes)
        classifier.threshold = self.card.threshold
        return classifier

    def _answer_kind(self, given: object) -> str | None:
        """`class`, `vectors`, `numbers` for a few that could be either, or None if it fails."""
        try:
            (answer,) = call_on_each(self.function, [given], "")
        except InputError:
            return None
        if isinstance(answer, Mapping):
            return "class" if all(np.ndim(value) == 0 for value in answer.values()) else "vectors"
        values = np.squeeze(np.array(plain(answer), object))
        if values.ndim != 1 or not all(isinstance(value, int | float) for value in values):
            return "class" if values.ndim == 0 else "vectors"
        if values.min() >= 0 and abs(values.sum() - 1) < 1e-3:
            return "class"
        return "numbers" if len(values) <= _MOST_LIKELY_CLASSES else "vectors"

    @property
    def noun(self) -> str:
        return "module whose symbols are not known" if self.is_module else "function"
