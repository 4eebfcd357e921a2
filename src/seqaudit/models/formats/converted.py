"""Another framework's layers, written down as torch would have saved them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.cells import Cell


@dataclass
class ConvertedLayers:
    """Takes layers in the order in which they run. Weights are [outputs, inputs].

    Attributes:
        absent: The biases that were given as None, and are written down as zeros.
    """

    tensors: dict[str, Floats] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    convolutions: int = 0
    denses: int = 0
    absent: set[str] = field(default_factory=set)

    def add_embedding(self, weight: Floats) -> None:
        channel = sum(name.startswith("embedding") for name in self.tensors)
        self.put(f"embedding{channel or ''}.weight", weight)

    def add_convolution(self, weight: Floats, bias: Floats | None) -> None:
        self.put(f"convs.{self.convolutions}.weight", weight)
        if bias is not None:
            self.put(f"convs.{self.convolutions}.bias", bias)
        self.convolutions += 1

    def add_recurrent(
        self, cell: Cell, directions: Sequence[Sequence[Any]], blocks: Sequence[int]
    ) -> None:
        """A direction is input weight, hidden weight, input bias and hidden bias.

        `blocks` says which block of the given gates comes at each place of torch's order.
        """
        for arrays, suffix in zip(directions, ("", "_reverse"), strict=False):
            for name, array in zip(_layer_names(len(self.cells), suffix), arrays, strict=True):
                if array is None:
                    self.put_zeros(name, arrays[0])
                else:
                    self.put(name, _reordered(array, blocks))
        self.cells.append(cell)

    def add_dense(self, weight: Floats, bias: Floats | None) -> None:
        self.put(f"fc.{self.denses}.weight", weight)
        if bias is None:
            self.put_zeros(f"fc.{self.denses}.bias", weight)
        else:
            self.put(f"fc.{self.denses}.bias", bias)
        self.denses += 1

    def put(self, name: str, array: Floats) -> None:
        self.tensors[name] = np.array(array, order="C")

    def put_zeros(self, name: str, weight: Floats) -> None:
        """For the bias that a weight lacks."""
        self.put(name, np.zeros(len(weight), weight.dtype))
        self.absent.add(name)

    def conventions(self) -> dict[str, Any]:
        """What the source has said, and the state dict alone would not."""
        facts: dict[str, Any] = {}
        forms = set(self.cells) - {"lstm"}
        if len(forms) > 1 and forms != {"gru", "rnn"}:
            raise InputError(f"its layers mix the cells {' and '.join(sorted(forms))}")
        if forms:
            facts["cell"] = min(forms)
        if self.denses > 1 and self.cells:
            embedding = ["embedding"] if "embedding.weight" in self.tensors else []
            facts["order"] = (*embedding, "rnn", *(f"fc.{n}" for n in range(self.denses)))
        return facts


def stored_direction(
    arrays: Mapping[str, Floats], depth: int, is_backward: bool, blocks: Sequence[int]
) -> list[Floats]:
    """What `add_recurrent` would have to be given for one direction, to make these arrays."""
    names = _layer_names(depth, "_reverse" if is_backward else "")
    return [_reordered(arrays[name], np.argsort(blocks).tolist()) for name in names]


def _layer_names(depth: int, suffix: str) -> list[str]:
    parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    return [f"rnn.{part}_l{depth}{suffix}" for part in parts]


def _reordered(array: Floats, blocks: Sequence[int]) -> Floats:
    gates = np.split(array, len(blocks))
    return np.concatenate([gates[block] for block in blocks])
