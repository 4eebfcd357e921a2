"""A convolution and max-pool classifier whose weights are known."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from torch import Tensor

from seqaudit.core.words import Floats, Words
from seqaudit.data.sentence import Sentence
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.capabilities.queries import QueryStepper
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.assumptions import guesses
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.tunable import TunableClassifier, rounded_like
from seqaudit.models.convolution.assembly import assemble, assumptions, fitted, with_defaults
from seqaudit.models.convolution.encoder import ConvolutionEncoder
from seqaudit.models.convolution.gradients import ConvolutionGradients
from seqaudit.models.convolution.layout import Layout, find_layouts
from seqaudit.models.convolution.weights import ConvolutionWeights
from seqaudit.models.formats.tensors import Tensors, on_cpu

_SCORED_AT_ONCE = 2**14


class ConvolutionClassifier(TunableClassifier):
    """Attributes:
    weights: Its head has an output for each of `labels`.
    card: Lists every convention that applies.
    """

    kind = "convolutional classifier"
    capabilities = frozenset[Capability]({"classifier", "sentence classifier", "encoder"})
    has_weights = True

    def __init__(
        self, tensors: Tensors, layout: Layout, card: ModelCard, description: Description
    ) -> None:
        self._tensors, self._layout, self.card = tensors, layout, card
        self.weights, self.description = self._weights_from(tensors), description
        super().__init__(card, len(self.weights.head[-1].bias))
        self._rows = np.array(self.vocabulary.rows)

    @classmethod
    def of(cls, tensors: Tensors, card: ModelCard, origin: Description) -> "ConvolutionClassifier":
        """`origin` names the source; the architecture and the conventions are added to it."""
        tensors, card = on_cpu(tensors), with_defaults(card)
        layout, *others = find_layouts(tensors, card)
        assumed: dict[str, object] = {"order": layout.order} if others else {}
        if len(layout.head) > 1:
            assumed["head_activation"] = card.conventions.head_activation
        card = fitted(card, tensors, layout).completed("assumed", assumed)
        weights = assemble(tensors, layout, card)
        notes = (*origin.assumptions, *assumptions(card, layout, weights))
        return cls(
            tensors,
            layout,
            replace(card, task="acceptor" if len(weights.head[-1].bias) <= 2 else "classifier"),
            replace(origin, summary=weights.summary(), assumptions=notes).doubting(*guesses(card)),
        )

    def embedding_rows(self, words: Words) -> Words:
        return as_rows(words, self._rows)

    def scores(self, words: Words) -> Floats:
        weights = self.weights
        scores = np.empty((len(words), len(self.labels)), np.float32)
        for at in range(0, len(words), _SCORED_AT_ONCE):
            part = slice(at, at + _SCORED_AT_ONCE)
            scores[part] = weights.logits(
                weights.maxima(weights.padded(self.embedding_rows(words[part])))
            )
        return scores

    def stepper(self, device: str = "cpu") -> Stepper:
        return QueryStepper(self.on(device))

    def on(self, device: str) -> "ConvolutionClassifier":
        moved = copy.copy(self)
        moved.weights = self.weights if device == "cpu" else self.weights.to(torch_device(device))
        return moved

    def gradients(self) -> ConvolutionGradients:
        return ConvolutionGradients(self.weights, self.vocabulary.rows)

    def with_card(self, card: ModelCard) -> Self:
        return type(self)(self._tensors, self._layout, card, self.description)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return dict(self._tensors)

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Self:
        description = replace(self.description, sha256=None)
        return type(self)(
            rounded_like(tensors, self._tensors), self._layout, self.card, description
        )

    def tracked_logits(self, tensors: Mapping[str, Tensor], rows: Words) -> Tensor:
        weights = self._weights_from(tensors)
        return weights.tracked_logits(weights.padded(rows))

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        return ConvolutionEncoder(self.on(device), pooling)

    def _weights_from(self, tensors: Tensors) -> ConvolutionWeights:
        weights = assemble(tensors, self._layout, self.card)
        *inner, last = weights.head
        return replace(weights, head=(*inner, _by_label(last, self.card)))


def _by_label(last: Dense, card: ModelCard) -> Dense:
    """An acceptor gets two outputs, of which the second accepts."""
    last = last.with_two_or_more()
    if len(last.bias) == 2 and card.accepting_class == 0:
        return Dense(last.weight.flip(0), last.bias.flip(0))
    return last
