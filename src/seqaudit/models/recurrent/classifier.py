"""A recurrent classifier whose weights are known."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.data.sentence import Sentence
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.capabilities.queries import QueryStepper
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.conventions.assumptions import guesses
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.token_classifier import TokenClassifier
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers
from seqaudit.models.recurrent.assumptions import network_assumptions
from seqaudit.models.recurrent.encoder import RecurrentEncoder
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.framed_engine import recurrent_stepper
from seqaudit.models.recurrent.padded_engine import PaddedStepper
from seqaudit.models.recurrent.weights import RecurrentWeights


class RecurrentClassifier(TokenClassifier):
    """Every loader goes through `of`, which keeps the state dict that the weights came from.

    Attributes:
        card: With `tensors`, what `write_model_folder` needs to save this model.
    """

    kind = "recurrent classifier"
    capabilities = frozenset[Capability]({"classifier", "sentence classifier", "encoder"})
    has_weights = True

    def __init__(
        self,
        weights: RecurrentWeights,
        vocabulary: Vocabulary,
        description: Description,
        stored: StoredNetwork | None = None,
    ) -> None:
        card = stored.card if stored else ModelCard(vocabulary)
        if len(weights.embedding) != len(vocabulary) + card.conventions.reads_zeros:
            raise InputError(
                f"The alphabet has {len(vocabulary)} symbols, but the embedding has "
                f"{len(weights.embedding)} rows."
            )
        if card.task != "next-event":
            card = replace(card, task="acceptor" if weights.outputs <= 2 else "classifier")
        super().__init__(card, weights.outputs)
        self.weights = weights
        self.description = description
        self.takes_numbers = stored is not None and takes_numbers(stored.layout, vocabulary)
        self._stored = stored
        self._forward = OrdinaryForward(weights, self.vocabulary.rows)
        self._steppers: dict[str, Stepper] = {}
        self.stepper()  # tuned now, so that no search pays for it out of its budget

    @classmethod
    def of(
        cls, tensors: Mapping[str, Tensor], card: ModelCard, origin: Description
    ) -> "RecurrentClassifier":
        """`origin` names the source; the architecture and the conventions are added to it."""
        stored = StoredNetwork.of({k: v.detach().cpu() for k, v in tensors.items()}, card)
        weights = stored.weights()
        return cls(weights, stored.card.symbols, described(origin, stored, weights), stored)

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The state dict with the input's own keys, shapes and dtypes. Clone before changing."""
        return dict(self._state_dict().tensors)

    def weights_from(self, tensors: Mapping[str, Tensor]) -> RecurrentWeights:
        """The network that other values of `tensors` make. Gradients flow back to them."""
        return self._state_dict().weights(tensors)

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> "RecurrentClassifier":
        """The same conventions and vocabulary, with these values rounded to the stored dtypes."""
        old = self._state_dict()
        new = {k: tensors[k].detach().to("cpu", v.dtype, copy=True) for k, v in old.tensors.items()}
        stored = replace(old, tensors=new)
        description = replace(self.description, sha256=None)
        return RecurrentClassifier(stored.weights(), self.vocabulary, description, stored)

    def scores(self, words: Words) -> Floats:
        return self._forward.scores(words)

    def scores_along(self, word: Code, lengths: Ints) -> Floats:
        return self._forward.scores_along(word, lengths)

    def stepper(self, device: str = "cpu") -> Stepper:
        if self.weights.backward:
            return QueryStepper(self)
        if device not in self._steppers:
            engine = recurrent_stepper if self.weights.is_stepwise else PaddedStepper
            rows = self.vocabulary.rows
            self._steppers[device] = engine(self.weights, rows, torch_device(device))
        return copy.copy(self._steppers[device])  # the same weights, its own count of work

    def with_card(self, card: ModelCard) -> Self:
        stored = self._stored and replace(self._stored, card=card)
        weights = stored.weights() if stored and self.takes_numbers else self.weights
        return type(self)(weights, card.symbols, self.description, stored)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        rules = self.card.text_rules if self.knows_its_text else None
        return RecurrentEncoder(
            self.weights, self.vocabulary, self.description, pooling, rules=rules
        )

    def _state_dict(self) -> StoredNetwork:
        if self._stored is None:
            raise InputError(f"{self.description.source} was not loaded from a state dict.")
        return self._stored


def described(origin: Description, stored: StoredNetwork, weights: RecurrentWeights) -> Description:
    about = origin.assuming(*network_assumptions(stored, weights.outputs))
    return replace(about, summary=weights.summary()).doubting(*guesses(stored.card))
