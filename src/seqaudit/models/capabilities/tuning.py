"""The Tuning capability: a copy of a classifier's weights, to be trained."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from seqaudit.core.words import Words

if TYPE_CHECKING:
    from torch import Tensor

    from seqaudit.models.capabilities.classifier import Classifier


class Tuning(ABC):
    """The model that it came from never changes. `models.folder.saved` writes what it makes.

    Attributes:
        parameters: For an optimiser to change in place. They are only those that the model's own
            file has a place for, in float32.
    """

    parameters: dict[str, "Tensor"]

    @abstractmethod
    def logits(self, words: Words) -> "Tensor":
        """As `Classifier.scores` under the present parameters, to which gradients flow back.

        The network runs as it is deployed: with no dropout, and no batch statistics.
        """

    @abstractmethod
    def classifier(self) -> "Classifier":
        """A new one over the same alphabet. Its weights are rounded as its file stores them."""
