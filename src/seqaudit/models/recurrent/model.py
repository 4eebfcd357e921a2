"""What the recurrent classifier and the recurrent tagger share."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from seqaudit.data.sentence import Sentence
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.token_classifier import TokenClassifier
from seqaudit.models.formats.tensors import Tensors, of_one_kind
from seqaudit.models.recurrent.array_forward import ArrayForward
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers
from seqaudit.models.recurrent.assumptions import described
from seqaudit.models.recurrent.engine.choice import recurrent_stepper
from seqaudit.models.recurrent.engine.padded import PaddedStepper
from seqaudit.models.recurrent.weights import RecurrentWeights


class RecurrentModel(TokenClassifier):
    """Every loader goes through `of`, which keeps the state dict that the weights came from.

    Attributes:
        arrays: Its weights as NumPy arrays, for what needs no torch. `weights` shares their memory.
    """

    has_weights = True

    def __init__(
        self, stored: StoredNetwork, weights: RecurrentWeights, description: Description
    ) -> None:
        super().__init__(stored.card, weights.outputs)
        self._stored, self.arrays, self.description = stored, weights.as_arrays(), description
        self.takes_numbers = takes_numbers(stored.layout, stored.card.vocabulary)
        self._forward = ArrayForward(self.arrays, self.vocabulary.rows)
        self._steppers: dict[str, Stepper] = {}
        self.stepper()  # made now, so that no search pays for it out of its budget

    @classmethod
    def of(cls, tensors: Tensors, card: ModelCard, origin: Description) -> Self:
        """`origin` names the source; the architecture and the conventions are added to it."""
        stored = StoredNetwork.of(of_one_kind(tensors), card)
        weights = stored.weights()
        return cls(stored, weights, described(origin, stored, weights))

    @cached_property
    def weights(self) -> RecurrentWeights:
        """As tensors."""
        return self.arrays.as_tensors()

    def stepper(self, device: str = "cpu") -> Stepper:
        if (weights := self._weights_to_step()) is None:
            return super().stepper(device)
        if device not in self._steppers:
            engine = recurrent_stepper if weights.is_stepwise else PaddedStepper
            self._steppers[device] = engine(weights, self.vocabulary.rows, device)
        return copy.copy(self._steppers[device])  # the same weights, its own count of work

    def with_card(self, card: ModelCard) -> Self:
        stored = replace(self._stored, card=card)
        weights = stored.weights() if self.takes_numbers else self.arrays
        return type(self)(stored, weights, self.description)

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        from seqaudit.models.recurrent.encoder import RecurrentEncoder

        rules = self.card.text_rules if self.knows_its_text else None
        return RecurrentEncoder(
            self.weights, self.vocabulary, self.description, pooling, rules=rules
        )

    @abstractmethod
    def _weights_to_step(self) -> RecurrentWeights | None:
        """What the engine runs. None if each word must be run whole."""
