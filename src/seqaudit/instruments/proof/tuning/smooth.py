"""The interval step again, in torch and without rounding, so that gradients pass through it.

Nothing rests on this being right: the checker has the last word. A batch of boxes is a tensor
[2, batch, width] of lower and upper bounds, and a batch of points is one of [1, batch, width].
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqaudit.instruments.proof.feed import token_rows
from seqaudit.instruments.proof.statement import state_positions
from seqaudit.models.compute.head import ACTIVATIONS
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_LOWEST = {"gelu": -0.7518, "silu": -1.2785}  # where each turns from falling to rising


class SmoothNetwork:
    """One set of weights, for the forward passes of one gradient.

    Attributes:
        keeps: Upper bounds on the logits of each layer's forget or update gates, in the last step.
    """

    def __init__(self, model: RecurrentClassifier, weights: RecurrentWeights) -> None:
        self._weights, self.device = weights, weights.embedding.device
        rows, self._first, self._last = token_rows(model)
        bottom = weights.layers[0]
        inputs = weights.embedding[rows]
        self._by_symbol = functional.linear(inputs, bottom.input_weight, bottom.input_bias)
        self._initial = [part for layer in weights.layers for part in layer.initial]
        self._widths = [len(part) for part in self._initial]
        self._read = self.tensor(state_positions(weights, weights.readout))
        self.keeps: list[Tensor] = []

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def start(self) -> Tensor:
        return self._framed(torch.cat(self._initial)[None, None], self._first)

    def step(self, boxes: Tensor, symbols: Tensor, sources: Tensor | None = None) -> Tensor:
        """Row i is `boxes[:, sources[i]]` after `symbols[i]`. By default, sources are in order."""

        def spread(x: Tensor) -> Tensor:
            return x if sources is None else x.index_select(1, sources)

        old, new = list(boxes.split(self._widths, 2)), list[Tensor]()
        self.keeps, parts = [], list[Tensor]()
        for layer in self._weights.layers:
            own, old = old[: len(layer.initial)], old[len(layer.initial) :]
            if parts:
                driven = linear(parts[0], layer.input_weight, layer.input_bias)
            else:
                driven = self._by_symbol.index_select(0, symbols)[None]
            recalled = spread(linear(own[0], layer.hidden_weight, layer.hidden_bias))
            parts = self._cell(layer, driven, recalled, spread(own[-1]))
            new += parts
        return torch.cat(new, 2)

    def leads(self, boxes: Tensor, classes: Tensor, offsets: Tensor) -> Tensor:
        """For each box, the least by which its class leads the others."""
        x = self._framed(boxes, self._last).index_select(2, self._read)
        for dense in self._weights.head[:-1]:
            x = _activated(dense.activation, linear(x, dense.weight, dense.bias))
        weight, bias = self._weights.head[-1].weight, self._weights.head[-1].bias
        if len(bias) == 1:
            weight, bias = functional.pad(weight, (0, 0, 1, 0)), functional.pad(bias, (1, 0))
        leads, bias = x.new_zeros(len(classes)), bias + offsets
        for wanted in classes.unique().tolist():
            rows, others = classes == wanted, np.delete(np.arange(len(bias)), wanted)
            over = linear(x[:, rows], weight[wanted] - weight[others], bias[wanted] - bias[others])
            leads[rows] = over[0].amin(1)
        return leads

    def _framed(self, boxes: Tensor, token: int | None) -> Tensor:
        if token is None:
            return boxes
        return self.step(boxes, torch.full(boxes.shape[1:2], token, device=self.device))

    def _cell(
        self, layer: RecurrentLayer, driven: Tensor, recalled: Tensor, old: Tensor
    ) -> list[Tensor]:
        if layer.cell in ("rnn", "relu"):
            return [(_tanh if layer.cell == "rnn" else torch.relu)(driven + recalled)]

        if layer.cell == "lstm":
            write, keep, candidate, show = (driven + recalled).chunk(4, 2)
            self.keeps.append(keep[-1])
            c = _times(keep.sigmoid(), old) + _times(write.sigmoid(), _tanh(candidate))
            h = _times(show.sigmoid(), _tanh(c))
            return [h if layer.projection is None else linear(h, layer.projection), c]

        blocks = [2 * layer.units, layer.units]
        (gates, candidate), (recalled_gates, memory) = (
            x.split(blocks, 2) for x in (driven, recalled)
        )
        reset, keep = (gates + recalled_gates).chunk(2, 2)
        self.keeps.append(keep[-1])
        if layer.cell == "gru":
            memory = _times(reset.sigmoid(), memory)
        else:
            weight, bias = layer.hidden_weight.chunk(3)[2], layer.hidden_bias.chunk(3)[2]
            memory = linear(_times(reset.sigmoid(), old), weight, bias)
        n = _tanh(candidate + memory)
        return [n + _times(keep.sigmoid(), old - n)]


@cache
def sides(device: torch.device) -> Tensor:
    """The signs of a box's lower and upper bounds."""
    return torch.tensor([-1.0, 1.0], device=device).view(2, 1, 1)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if len(x) == 1:
        return functional.linear(x, weight, bias)
    low, high = x.unbind()
    centre = functional.linear((low + high) / 2, weight, bias)
    radius = functional.linear((high - low) / 2, weight.abs())
    return torch.addcmul(centre, sides(x.device), radius)


def _times(gate: Tensor, x: Tensor) -> Tensor:
    """Bounds on a product. A negative bound of `x` is multiplied by the gate's opposite bound."""
    if len(gate) == 1:
        return gate * x
    return torch.lerp(gate.flip(0), gate, x.detach().sign().clamp_(min=0)) * x


def _tanh(x: Tensor) -> Tensor:
    return 2 * (2 * x).sigmoid() - 1  # torch's own tanh is several times slower on CPUs


def _activated(name: str, x: Tensor) -> Tensor:
    curve = ACTIVATIONS[name]  # type: ignore[index]
    if name not in _LOWEST or len(x) == 1:
        return curve(x)
    nearest = torch.full_like(x[0], _LOWEST[name]).clamp(x[0], x[1])
    return torch.stack([curve(nearest), curve(x).amax(0)])
