"""The layers of a recurrent network, in one layout whatever file they came from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from seqaudit.models.compute.arrays import Array, as_array, as_tensor, joined, linear
from seqaudit.models.compute.cells import CELLS, Cell, Step
from seqaudit.models.compute.head import Dense, Readout
from seqaudit.models.conventions.framing import Framing


@dataclass(frozen=True, eq=False)
class RecurrentLayer:
    """Gate blocks are in torch's order: i, f, g, o for an LSTM and r, z, n for a GRU.

    Attributes:
        input_weight: [gates * units, inputs]
        hidden_weight: [gates * units, hidden]
        initial: The starting h, [hidden], and for an LSTM then the starting c, [units].
        projection: [hidden, units], in an LSTM whose h is `projection @ (o * tanh(c))`.
        relayed: So many last units of a plain RNN have no activation and feed no unit. They hold
            the sums of a head that reads the input and the old state, so that it can read h.
    """

    cell: Cell
    input_weight: Array
    hidden_weight: Array
    input_bias: Array
    hidden_bias: Array
    initial: tuple[Array, ...]
    projection: Array | None = None
    relayed: int = 0

    @property
    def hidden(self) -> int:
        """The size of h."""
        return self.hidden_weight.shape[1]

    @property
    def units(self) -> int:
        """The size of one gate, which only a projection makes differ from `hidden`."""
        return self.hidden if self.projection is None else self.projection.shape[1]

    @property
    def step(self) -> Step:
        """Its plain arithmetic, which every cell has but torch's LSTM and GRU."""
        step, own = CELLS[self.cell].step, self.hidden - self.relayed
        assert step is not None

        def relaying(driven: Array, h: Array, weight: Array, bias: Array) -> Array:
            old, weight = h[..., :own], weight[:, :own]
            new = step(driven[..., :own], old, weight[:own], bias[:own])
            return joined([new, driven[..., own:] + linear(old, weight[own:], bias[own:])], -1)

        return relaying if self.relayed else step


@dataclass(frozen=True, eq=False)
class RecurrentWeights:
    """An embedding, a stack of recurrent layers, and a head.

    Conventions that weights can express are folded in: one-hot input is an identity embedding, an
    activation before the head is an identity layer of it, the read-out `joined` is relayed units,
    and an acceptor's last output accepts. Where there is no token to read, the head reads the
    initial state.

    Attributes:
        embedding: One row for each token of the vocabulary, and then perhaps one of zeros.
        head: Applied in order; the last has no activation. A single output is the logit of
            accepting.
        backward: In a bidirectional network, the right-to-left partner of each layer.
    """

    embedding: Array
    layers: tuple[RecurrentLayer, ...]
    head: tuple[Dense, ...]
    backward: tuple[RecurrentLayer, ...] = ()
    framing: Framing = field(default_factory=Framing)
    readout: Readout = "last"

    @property
    def outputs(self) -> int:
        return len(self.head[-1].bias)

    @property
    def is_stepwise(self) -> bool:
        """Whether a word's state follows from that of its prefix, so that the engine can run it."""
        return not self.backward and self.framing.limit is None

    @property
    def answers_every_prefix(self) -> bool:
        """Whether the head, on the top output at a token, answers for the prefix up to there."""
        return self.is_stepwise and self.readout == "last" and self.framing.eos is None

    def as_arrays(self) -> "RecurrentWeights":
        """With NumPy arrays in place of tensors. They share their memory."""
        return self._converted(as_array)

    def as_tensors(self) -> "RecurrentWeights":
        return self._converted(as_tensor)

    def _converted(self, convert: Callable[[Any], Any]) -> "RecurrentWeights":
        def of_layer(layer: RecurrentLayer) -> RecurrentLayer:
            return replace(
                layer,
                input_weight=convert(layer.input_weight),
                hidden_weight=convert(layer.hidden_weight),
                input_bias=convert(layer.input_bias),
                hidden_bias=convert(layer.hidden_bias),
                initial=tuple(map(convert, layer.initial)),
                projection=None if layer.projection is None else convert(layer.projection),
            )

        return replace(
            self,
            embedding=convert(self.embedding),
            layers=tuple(map(of_layer, self.layers)),
            backward=tuple(map(of_layer, self.backward)),
            head=tuple(
                replace(x, weight=convert(x.weight), bias=convert(x.bias)) for x in self.head
            ),
        )

    def without_relay(self) -> "RecurrentWeights":
        """With only the units that its author has. A head that needs relayed ones goes too."""
        layer = self.layers[-1]
        if not layer.relayed:
            return self
        own = slice(layer.hidden - layer.relayed)
        weights = layer.input_weight[own], layer.hidden_weight[own, own]
        biases = layer.input_bias[own], layer.hidden_bias[own]
        plain = RecurrentLayer(layer.cell, *weights, *biases, (layer.initial[0][own],))
        return replace(self, layers=(*self.layers[:-1], plain), head=())

    def summary(self) -> str:
        shapes = [
            f"{layer.units - layer.relayed} {CELLS[layer.cell].title}"
            + (f" projected to {layer.hidden}" if layer.projection is not None else "")
            for layer in self.layers
        ]
        stack = f"{len(shapes)} x {shapes[0]}" if len(set(shapes)) == 1 else ", then ".join(shapes)
        rows, width = self.embedding.shape
        one_hot = width == (self.embedding != 0).sum() == self.embedding.trace() >= rows - 1
        parts = [stack, "one-hot input" if one_hot else f"embedding {width}"]
        if self.backward:
            parts.append("bidirectional")
        if len(self.head) > 1:
            parts.append("MLP head")
        return ", ".join(parts)
