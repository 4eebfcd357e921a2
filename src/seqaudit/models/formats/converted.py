"""Another framework's layers, written down as torch would have saved them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.cells import Cell


@dataclass
class ConvertedLayers:
    """Takes layers in the order in which they run. Weights are [outputs, inputs]."""

    tensors: dict[str, Tensor] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    convolutions: int = 0
    denses: int = 0

    def add_embedding(self, weight: Floats) -> None:
        channel = sum(name.startswith("embedding") for name in self.tensors)
        self.put(f"embedding{channel or ''}.weight", weight)

    def add_convolution(self, weight: Floats, bias: Floats | None) -> None:
        self.put(f"convs.{self.convolutions}.weight", weight)
        if bias is not None:
            self.put(f"convs.{self.convolutions}.bias", bias)
        self.convolutions += 1

    def add_recurrent(
        self, cell: Cell, directions: Sequence[Sequence[Floats]], blocks: Sequence[int]
    ) -> None:
        """A direction is input weight, hidden weight, input bias and hidden bias.

        `blocks` says which block of the given gates comes at each place of torch's order.
        """
        for arrays, suffix in zip(directions, ("", "_reverse"), strict=False):
            names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            for name, array in zip(names, arrays, strict=True):
                gates = np.split(array, len(blocks))
                ordered = np.concatenate([gates[block] for block in blocks])
                self.put(f"rnn.{name}_l{len(self.cells)}{suffix}", ordered)
        self.cells.append(cell)

    def add_dense(self, weight: Floats, bias: Floats) -> None:
        self.put(f"fc.{self.denses}.weight", weight)
        self.put(f"fc.{self.denses}.bias", bias)
        self.denses += 1

    def put(self, name: str, array: Floats) -> None:
        self.tensors[name] = torch.tensor(np.ascontiguousarray(array))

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
