"""A convolutional classifier as an `Encoder`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Words
from seqaudit.data.sentence import Sentence
from seqaudit.models.capabilities.encoder import (
    Edit,
    Encoded,
    Encoder,
    Outputs,
    Pooling,
    fingerprint_of,
)
from seqaudit.models.capabilities.pieces import Ranges, pooled
from seqaudit.models.capabilities.symbol_sentences import SymbolSentences
from seqaudit.models.compute.head import apply_head
from seqaudit.models.convolution.weights import Bank

if TYPE_CHECKING:
    from seqaudit.models.convolution.classifier import ConvolutionClassifier


class ConvolutionEncoder(Encoder):
    """Layer 0 is the mean of the embeddings, and layer 1 the filters' maxima."""

    layers = (0, 1)
    gives_words = False
    own_task: str | None = "its class for the sentence"

    def __init__(self, model: "ConvolutionClassifier", pooling: Pooling) -> None:
        if pooling != Pooling():
            raise InputError("A CNN pools by its maximum, so it takes no --pooling or --pieces.")
        self._model = model.with_unknown() if model.unknown_token else model
        self._reader = SymbolSentences(self._model)
        self.reads_words = bool(model.alphabet.separator)
        weights = model.weights
        kernels = [part for bank in weights.banks for part in (bank.kernel, bank.bias)]
        self.fingerprint = fingerprint_of(
            (model.card.checksum, weights.summary()), [weights.embedding, *kernels]
        )
        note = "Layer 0 is the mean of the embeddings, and layer 1 is what the head reads."
        about = self._reader.description
        self.description = replace(about, assumptions=(*about.assumptions, note))

    def encode(self, sentences: Sequence[Sentence], words: bool) -> Encoded:
        weights, rows = self._model.weights, self._rows(sentences)
        values = weights.maxima(weights.padded(rows))
        return Encoded([self._mean(rows), weights.pooled(values).cpu().numpy()], None)

    def sentence_vectors(self, sentences: Sequence[Sentence], layers: Sequence[int]) -> Floats:
        if list(layers) != [1]:
            return super().sentence_vectors(sentences, layers)
        weights = self._model.weights
        return weights.pooled(weights.maxima(weights.padded(self._rows(sentences)))).cpu().numpy()

    def embed(self, words: Sequence[str]) -> Floats:
        return self._mean(self._rows([Sentence((word,)) for word in words]))

    def obstacles(self, sentences: Sequence[Sentence]) -> list[str | None]:
        found = self._reader.obstacles(list(map(self._text, sentences)))
        return [why and "has a symbol outside the model's alphabet" for why in found]

    def untrained(self, seed: int) -> Encoder:
        generator, weights = torch.Generator().manual_seed(seed), self._model.weights

        def fresh(bank: Bank) -> Bank:  # as torch initialises its own
            kernel, bias = (
                (2 * torch.rand(like.shape, generator=generator) - 1)
                / bank.kernel[0].numel() ** 0.5
                for like in (bank.kernel, bank.bias)
            )
            return replace(bank, kernel=kernel, bias=bias)

        embedding = torch.randn(weights.embedding.shape, generator=generator)
        random = replace(weights, embedding=embedding, banks=tuple(map(fresh, weights.banks)))
        model = copy.copy(self._model)
        model.weights = random.to(weights.embedding.device)
        twin = ConvolutionEncoder(model, Pooling())
        twin.own_task = None
        return twin

    @torch.no_grad()
    def outputs(self, sentences: Sequence[Sentence], edit: Edit | None = None) -> Outputs:
        weights, rows = self._model.weights, self._rows(sentences)
        if edit is not None and edit.layer == 0:
            weights = replace(weights, embedding=edit.apply(weights.embedding))
        read = weights.pooled(weights.maxima(weights.padded(rows)))
        read = edit.apply(read) if edit is not None and edit.layer == 1 else read
        return Outputs(apply_head(weights.head, read).cpu(), np.arange(len(sentences)))

    def _text(self, sentence: Sentence) -> str:
        return " ".join(sentence.words) if self.reads_words else sentence.text

    def _rows(self, sentences: Sequence[Sentence]) -> Words:
        return self._model.embedding_rows(self._reader.encode(list(map(self._text, sentences))))

    def _mean(self, rows: Words) -> Floats:
        embedding = self._model.weights.table
        return pooled(embedding[rows.flat()], Ranges.packed(rows.lengths), "mean")
