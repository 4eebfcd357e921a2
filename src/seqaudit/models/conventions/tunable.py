"""A classifier that reads rows of a vocabulary, and whose weights are a state dict."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

from seqaudit.core.words import Words
from seqaudit.models.conventions.token_classifier import TokenClassifier

if TYPE_CHECKING:
    from torch import Tensor

    from seqaudit.models.conventions.token_tuning import TokenTuning

_STATISTICS = ("running_mean", "running_var")


class TunableClassifier(TokenClassifier):
    @property
    @abstractmethod
    def tensors(self) -> dict[str, "Tensor"]:
        """The state dict with the input's own keys, shapes and dtypes. Clone before changing."""

    @abstractmethod
    def with_tensors(self, tensors: Mapping[str, "Tensor"]) -> "TunableClassifier":
        """The same conventions and vocabulary, with these values rounded to the stored dtypes."""

    @abstractmethod
    def tracked_logits(self, tensors: Mapping[str, "Tensor"], rows: Words) -> "Tensor":
        """For words of embedding rows, under other values of `tensors`, with their gradients."""

    @property
    def absent_tensors(self) -> frozenset[str]:
        """Zeros that stand for weights which the model's own file has no place for."""
        provenance = self.description.provenance
        return frozenset() if provenance is None else provenance.absent

    def trainable_tensors(self) -> list[str]:
        absent = self.absent_tensors
        floats = (name for name, tensor in self.tensors.items() if tensor.is_floating_point())
        return [name for name in floats if name not in absent and not name.endswith(_STATISTICS)]

    def tuning(self) -> "TokenTuning":
        from seqaudit.models.conventions.token_tuning import TokenTuning

        return TokenTuning(self)


def rounded_like(
    tensors: Mapping[str, "Tensor"], stored: Mapping[str, "Tensor"]
) -> dict[str, "Tensor"]:
    """Copies on the CPU, with the keys and the dtypes of `stored`."""
    return {k: tensors[k].detach().to("cpu", v.dtype, copy=True) for k, v in stored.items()}
