"""A Hugging Face text classifier as a black box over words that the user picks."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from seqaudit.core.errors import listing
from seqaudit.core.words import Floats, Words
from seqaudit.corpora.sentence import Sentence
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.capabilities.queries import QueryStepper
from seqaudit.models.capabilities.sentences import SentenceClassifier
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.conventions.assumptions import class_assumptions
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.transformer.runner import TextRunner

if TYPE_CHECKING:
    from seqaudit.models.transformer.model import TransformerModel


class TextClassifier(Classifier):
    """Joins a word's symbols into a text, which the model's own tokenizer then reads."""

    kind = "Transformer classifier"
    capabilities = frozenset[Capability]({"classifier", "sentence classifier", "encoder"})

    def __init__(
        self,
        network: Any,
        tokenizer: Any,
        card: ModelCard,
        origin: Description,
        whole: "TransformerModel",
    ) -> None:
        self.whole, self.rows = whole, whole.rows
        self._runner = TextRunner(network, tokenizer, origin.source)
        config = network.config
        if card.classes is None and config.num_labels > 1:
            card = replace(card, classes=tuple(map(config.id2label.get, range(config.num_labels))))
        self.card = card
        self.alphabet = card.vocabulary.alphabet
        self.labels, self.class_names = card.labels(config.num_labels)
        self.threshold = card.threshold
        self.network, self.tokenizer = network, tokenizer
        self.reads_empty_word = bool(tokenizer("")["input_ids"])
        self.description = replace(
            origin,
            summary=f"{self._runner.summary}, by queries",
            assumptions=(*origin.assumptions, *self._assumptions()),
        )

    def scores(self, words: Words) -> Floats:
        texts = [self.alphabet.separator.join(self.alphabet.decode(code)) for code in words]
        return self.card.accepting_last(self._runner.scores(texts)[0])

    def stepper(self, device: str = "cpu") -> Stepper:
        if device == "cpu":
            return QueryStepper(self)
        moved = copy.copy(self)
        network = copy.deepcopy(self.network).to(torch_device(device))
        moved._runner = TextRunner(network, self.tokenizer, self.description.source)
        return QueryStepper(moved)

    def sentence_classifier(self, device: str = "cpu") -> SentenceClassifier:
        return self.whole.with_own_tokenizer(self.card.classes).sentence_classifier(device)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        return self.whole.with_own_tokenizer(None).encoder(pooling, sentences, device)

    def _assumptions(self) -> Iterator[str]:
        glue = "with spaces" if self.alphabet.separator else "with nothing between them"
        yield (
            f"A word's symbols are joined {glue}, and the model's own tokenizer reads the text, up "
            f"to {self._runner.max_tokens} tokens."
        )
        symbols = self.alphabet.symbols
        pieces = self.tokenizer(list(symbols), add_special_tokens=False)["input_ids"]
        unknown = self.tokenizer.unk_token_id
        if strangers := [s for s, ids in zip(symbols, pieces, strict=True) if unknown in ids]:
            yield f"The tokenizer does not know {listing(strangers)}."
        yield from class_assumptions(self.card, self.network.config.num_labels)
