"""Running a module or a Keras model under other weights, with gradients that flow back to them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Floats
from seqaudit.models.formats.tensors import Tensors

_MOST_PLACES = 2**24  # float32 counts exactly up to here


class Tape:
    """Carries gradients through the NumPy code that picks and orders a network's outputs.

    While it records, that code is handed the place of each output instead of its value.
    """

    def __init__(self) -> None:
        self._outputs: list[Tensor] | None = None

    @property
    def is_recording(self) -> bool:
        return self._outputs is not None

    def array_of(self, output: Tensor) -> Floats:
        if self._outputs is None:
            return output.detach().float().cpu().numpy()
        start = sum(map(len, self._outputs))
        if start + output.numel() > _MOST_PLACES:
            raise ValueError(f"it has over {_MOST_PLACES:,} outputs for one batch")
        self._outputs.append(output.float().cpu().flatten())
        return np.arange(start, start + output.numel(), dtype=np.float32).reshape(output.shape)

    def tracked(self, run: Callable[[], Floats]) -> Tensor:
        """What `run` gives. It may move the network's outputs about, but not compute with them."""
        self._outputs = []
        try:
            places = torch.from_numpy(run()).long()
            return torch.cat(self._outputs)[places]
        finally:
            self._outputs = None


class Adjustable(Protocol):
    """The weights of a network that foreign code runs on torch.

    Attributes:
        tensors: All that its file holds, in the stored dtypes.
        trainable: The names of those that its owner would train.
        tape: Every output of the network passes through it.
    """

    tensors: Tensors
    trainable: list[str]
    tape: Tape

    def using(self, tensors: Tensors) -> AbstractContextManager[object]:
        """Within it, the network runs with these values for its trainable tensors."""
