"""A recurrent classifier whose weights are known."""

from collections.abc import Mapping
from dataclasses import replace

from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.models.capabilities.model import Capability, Description
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.gradients import RecurrentGradients
from seqaudit.models.recurrent.model import RecurrentModel
from seqaudit.models.recurrent.weights import RecurrentWeights


class RecurrentClassifier(RecurrentModel):
    """Its `tensors` and its `card` are all that a model folder needs."""

    kind = "recurrent classifier"
    capabilities = frozenset[Capability]({"classifier", "sentence classifier", "encoder"})

    def __init__(
        self, stored: StoredNetwork, weights: RecurrentWeights, description: Description
    ) -> None:
        card = stored.card
        if len(weights.embedding) != len(card.vocabulary) + card.conventions.reads_zeros:
            raise InputError(
                f"The alphabet has {len(card.vocabulary)} symbols, but the embedding has "
                f"{len(weights.embedding)} rows."
            )
        if card.task != "next-event":
            card = replace(card, task="acceptor" if weights.outputs <= 2 else "classifier")
        super().__init__(replace(stored, card=card), weights, description)

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The state dict with the input's own keys, shapes and dtypes. Clone before changing."""
        return dict(self._stored.tensors)

    def weights_from(self, tensors: Mapping[str, Tensor]) -> RecurrentWeights:
        """The network that other values of `tensors` make. Gradients flow back to them."""
        return self._stored.weights(tensors)

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> "RecurrentClassifier":
        """The same conventions and vocabulary, with these values rounded to the stored dtypes."""
        old = self._stored
        new = {k: tensors[k].detach().to("cpu", v.dtype, copy=True) for k, v in old.tensors.items()}
        stored = replace(old, tensors=new)
        description = replace(self.description, sha256=None)
        return RecurrentClassifier(stored, stored.weights(), description)

    def scores(self, words: Words) -> Floats:
        return self._forward.scores(words)

    def scores_along(self, word: Code, lengths: Ints) -> Floats:
        return self._forward.scores_along(word, lengths)

    def gradients(self) -> RecurrentGradients:
        return RecurrentGradients(self.weights, self.vocabulary.rows)

    def _weights_to_step(self) -> RecurrentWeights | None:
        return None if self.weights.backward else self.weights
