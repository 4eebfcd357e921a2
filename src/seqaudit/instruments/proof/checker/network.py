"""A recurrent network run on boxes: the result encloses the result of every vector inside."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .bounds import FLOAT32, Array, Box, Hardware, affine, joined, times

LARGEST_CELL = 2.0**25
"""An LSTM's c never passes this: a gate cannot enlarge it, and in float32 2^25 + 1 is 2^25."""

LARGEST_MIX = 2.0
"""A GRU's h that is within this stays so. It mixes h with a number within 1, and the only rounding
that a full share of h leaves room for is half a unit in the last place, which 2 rounds away."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Weights as torch lays them out. `initial` is h, and in an LSTM then c."""

    cell: str
    input_weight: Array
    hidden_weight: Array
    input_bias: Array
    hidden_bias: Array
    initial: tuple[Array, ...]
    projection: Array | None


@dataclass(frozen=True, eq=False)
class Network:
    """A state is one row: for each layer from the bottom, h and then, in an LSTM, c.

    Attributes:
        inputs: A vector for each symbol, followed by those of any start and end tokens.
        head: The weight, bias and activation of each layer. The last gives a logit for each class.
        read: The positions in a state that the head reads.
        first, last: The rows of `inputs` that are read before and after every word, if any.
    """

    inputs: Array
    layers: tuple[Layer, ...]
    head: tuple[tuple[Array, Array, str], ...]
    read: Array
    first: int | None = None
    last: int | None = None
    hardware: Hardware = FLOAT32

    def start(self) -> Box:
        vector = np.concatenate([part for layer in self.layers for part in layer.initial])[None]
        vector = np.where(np.abs(vector) <= LARGEST_CELL, vector, np.nan)
        box = Box(vector, vector)
        return box if self.first is None else self.step(box, np.array([0]), np.array([self.first]))

    def step(self, boxes: Box, sources: Array, symbols: Array) -> Box:
        """Row i encloses the states that symbol `symbols[i]` leads to from `boxes[sources[i]]`."""
        used, sources = np.unique(sources, return_inverse=True)
        tokens, spread = np.unique(symbols, return_inverse=True)
        old = boxes[used].split(self._cuts)
        x, new = Box(self.inputs[tokens], self.inputs[tokens]), list[Box]()
        for layer in self.layers:
            own, old = old[: len(layer.initial)], old[len(layer.initial) :]
            terms = layer.input_weight.shape[1] + layer.hidden_weight.shape[1] + 4
            driven = self.hardware.linear(x, layer.input_weight, layer.input_bias, terms)
            recalled = self.hardware.linear(own[0], layer.hidden_weight, layer.hidden_bias, terms)
            own = [part[sources] for part in own]
            parts = self._cell(layer, driven if new else driven[spread], recalled[sources], own)
            x, new = parts[0], new + parts
        return joined(new)

    def margins(self, boxes: Box, classes: Array, offsets: Array) -> Array:
        """For each box, the least by which its class leads. `offsets` are added to the logits."""
        if self.last is not None:
            boxes = self.step(boxes, np.arange(len(classes)), np.full(len(classes), self.last))
        x, hardware = boxes[:, self.read], self.hardware
        for weight, bias, activation in self.head[:-1]:
            x = hardware.activation(activation, hardware.linear(x, weight, bias, len(weight.T) + 2))
        weight, bias, _ = self.head[-1]
        errors, bias = hardware.sum_error(x, weight, bias, len(weight.T) + 2), bias + offsets
        margins = np.full(len(classes), -np.inf)  # for a class that the network does not have
        for wanted in np.intersect1d(classes, np.arange(len(bias))):
            rows = classes == wanted
            leads = affine(x[rows], weight[wanted] - weight, bias[wanted] - bias).low
            leads -= errors[rows] + errors[rows, wanted, None]
            margins[rows] = np.delete(leads, wanted, 1).min(1)
        return margins

    def _cell(self, layer: Layer, driven: Box, recalled: Box, old: list[Box]) -> list[Box]:
        hardware = self.hardware
        sigmoid, tanh, rounded = hardware.sigmoid, hardware.tanh, hardware.rounded
        if layer.cell in ("rnn", "relu"):
            name = "tanh" if layer.cell == "rnn" else "relu"
            return [hardware.activation(name, driven + recalled)]

        if layer.cell == "lstm":
            write, keep, candidate, show = (driven + recalled).split(4)
            kept, added = times(sigmoid(keep), old[1]), times(sigmoid(write), tanh(candidate))
            c = rounded(rounded(kept) + rounded(added)).clipped(-LARGEST_CELL, LARGEST_CELL)
            h = rounded(times(sigmoid(show), tanh(c)))
            if layer.projection is not None:
                h = hardware.linear(h, layer.projection, np.zeros(1), len(layer.projection.T) + 1)
            return [h, c]

        (h,), (reset, keep, _) = old, (driven + recalled).split(3)
        if layer.cell == "gru":
            memory = times(sigmoid(reset), recalled.split(3)[2])
        else:  # the paper's GRU resets before the matrix
            weight, bias = np.split(layer.hidden_weight, 3)[2], np.split(layer.hidden_bias, 3)[2]
            terms = layer.input_weight.shape[1] + len(weight) + 5
            memory = hardware.linear(times(sigmoid(reset), h), weight, bias, terms)
        n = tanh(driven.split(3)[2] + memory)
        # n + keep * (h - n) rises with both h and n. However it is written, it takes 4 operations.
        mixed = n + times(sigmoid(keep), Box(h.low - n.low, h.high - n.high))
        mixed = mixed.widened(4 * hardware.rounding * (h.size + n.size))
        most = np.where(h.size <= LARGEST_MIX, LARGEST_MIX, np.inf)
        return [Box(np.maximum(mixed.low, -most), np.minimum(mixed.high, most))]

    @cached_property
    def _cuts(self) -> list[int]:
        widths = [len(part) for layer in self.layers for part in layer.initial]
        return np.cumsum(widths)[:-1].tolist()
