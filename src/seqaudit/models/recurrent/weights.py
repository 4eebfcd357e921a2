"""The layers of a recurrent network, in one layout whatever file they came from."""

from dataclasses import dataclass, field

from torch import Tensor

from seqaudit.models.compute.cells import CELLS, Cell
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
    """

    cell: Cell
    input_weight: Tensor
    hidden_weight: Tensor
    input_bias: Tensor
    hidden_bias: Tensor
    initial: tuple[Tensor, ...]
    projection: Tensor | None = None

    @property
    def hidden(self) -> int:
        """The size of h."""
        return self.hidden_weight.shape[1]

    @property
    def units(self) -> int:
        """The size of one gate, which only a projection makes differ from `hidden`."""
        return self.hidden if self.projection is None else self.projection.shape[1]


@dataclass(frozen=True, eq=False)
class RecurrentWeights:
    """An embedding, a stack of recurrent layers, and a head.

    Conventions that weights can express are folded in: one-hot input is an identity embedding, an
    activation before the head is an identity layer of it, and an acceptor's last output accepts.
    Where there is no token to read, the head reads the initial state.

    Attributes:
        embedding: One row for each token of the vocabulary, and then perhaps one of zeros.
        head: Applied in order; the last has no activation. A single output is the logit of
            accepting.
        backward: In a bidirectional network, the right-to-left partner of each layer.
    """

    embedding: Tensor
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

    def summary(self) -> str:
        shapes = [
            f"{layer.units} {CELLS[layer.cell].title}"
            + (f" projected to {layer.hidden}" if layer.projection is not None else "")
            for layer in self.layers
        ]
        stack = f"{len(shapes)} x {shapes[0]}" if len(set(shapes)) == 1 else ", then ".join(shapes)
        rows, width = self.embedding.shape
        one_hot = width == self.embedding.count_nonzero() == self.embedding.trace() >= rows - 1
        parts = [stack, "one-hot input" if one_hot else f"embedding {width}"]
        parts += ["bidirectional"] * bool(self.backward) + ["MLP head"] * (len(self.head) > 1)
        return ", ".join(parts)
