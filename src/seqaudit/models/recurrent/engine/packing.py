"""A network's weights in the form that the compiled kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from seqaudit.core.words import Floats, Ints
from seqaudit.models.compute.head import Activation, two_or_more
from seqaudit.models.compute.lanes import LANES, STRIP
from seqaudit.models.compute.product import strips_of
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

LSTM, GRU, PAPER_GRU, PLAIN = range(4)
NO_POOLING, MEAN, MAXIMUM = range(3)
NONE, RELU, TANH, SIGMOID, GELU, LEAKY_RELU, ELU, SILU = range(8)
ABSENT = -1

_ACTIVATIONS = {name: number for number, name in enumerate(get_args(Activation))}
_GATED = {"lstm": LSTM, "gru": GRU, "gru-paper": PAPER_GRU}
_PLAIN = {"rnn": TANH, "relu": RELU, "linear": NONE, "sigmoid": SIGMOID}
_CACHE_LINE = 64


def _record(*fields: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in fields])


_MATRIX = _record("first_row", "inputs", "outputs")
_DENSE = _record("matrix", "activation")
_LAYER = _record(
    "cell", "activation", "units", "hidden", "relayed", "column", "input", "state", "second"
)
"""`column` is where its h begins in a state. The last three are matrices: from the layer below,
from h, and an LSTM's projection or that which the paper's GRU applies after its reset gate."""
RECORDS = _MATRIX, _LAYER, _DENSE


class Packed(NamedTuple):
    """Attributes:
    strips: All matrices, one after another.
    driven: For each token, the first layer's input matrix and bias applied to its embedding.
    width: Of a state. With pooling it ends with the pooled h, and the share that the next h will
        have in it. A running mean, unlike a sum and a count, keeps states bounded.
    read_from: The first column of a state that the head reads.
    end_token: A row of `driven` to take before the head reads.
    gate_room, head_room: The floats that one row needs on its way through the layers and the head.
    """

    strips: Floats
    driven: Floats
    matrices: Any
    layers: Any
    head: Any
    width: int
    pooling: int
    read_from: int
    end_token: int
    gate_room: int
    head_room: int


def pack(weights: RecurrentWeights, rows: Sequence[int]) -> tuple[Packed, Floats]:
    """With the state before any token. The tokens are `rows`, then any start and end token."""
    matrices, layers, column = _Matrices(), list[tuple[int, ...]](), 0
    for layer in weights.layers:
        layers.append(_layer(layer, column, matrices, is_first=not layers))
        column += sum(map(len, layer.initial))
    table = np.array(layers, _LAYER)

    start: list[Any] = [part for layer in weights.layers for part in layer.initial]
    pooling = {"mean": MEAN, "max": MAXIMUM}.get(weights.readout, NO_POOLING)
    if pooling != NO_POOLING:
        start += [weights.layers[-1].initial[0], np.ones(1)]
    read = _columns_read(weights, table, column)
    head = _head(weights, read, matrices)

    bottom, framing = weights.layers[0], weights.framing
    tokens = [*rows, *(each for each in (framing.bos, framing.eos) if each is not None)]
    gates = len(bottom.input_bias)
    driven = np.zeros((len(tokens), _room(gates)), np.float32)
    driven[:, :gates] = weights.embedding[tokens] @ bottom.input_weight.T + bottom.input_bias
    state = np.concatenate(start, dtype=np.float32)[None]
    packed = Packed(
        strips=matrices.strips(),
        driven=driven,
        matrices=np.array(matrices.records, _MATRIX),
        layers=table,
        head=head,
        width=state.shape[1],
        pooling=pooling,
        read_from=int(read[0]),
        end_token=ABSENT if framing.eos is None else len(tokens) - 1,
        gate_room=_room(max(len(layer.input_bias) for layer in weights.layers)),
        head_room=_room(max(2, *(len(dense.bias) for dense in weights.head))),
    )
    return packed, state


class _Matrices:
    def __init__(self) -> None:
        self.records: list[tuple[int, int, int]] = []
        self._parts: list[Floats] = []

    def add(self, weight: Any, bias: Any) -> int:
        self.records.append((sum(map(len, self._parts)), weight.shape[1], len(weight)))
        self._parts.append(strips_of(weight, bias))
        return len(self.records) - 1

    def strips(self) -> Floats:
        """They begin at a cache line, so that no load of the product straddles two."""
        size = sum(part.size for part in self._parts)
        room = np.empty(size + _CACHE_LINE // 4, np.float32)
        first = -room.ctypes.data % _CACHE_LINE // 4
        return np.concatenate(self._parts, out=room[first : first + size].reshape(-1, STRIP))


def _layer(
    layer: RecurrentLayer, column: int, matrices: _Matrices, is_first: bool
) -> tuple[int, ...]:
    weight, bias, second = layer.hidden_weight, layer.hidden_bias, ABSENT
    if layer.cell == "gru-paper":
        gates = 2 * layer.units
        second = matrices.add(weight[gates:], bias[gates:])
        weight, bias = weight[:gates], bias[:gates]
    elif layer.projection is not None:
        second = matrices.add(layer.projection, np.zeros(layer.hidden))
    from_input = ABSENT if is_first else matrices.add(layer.input_weight, layer.input_bias)
    kind = (_GATED[layer.cell], NONE) if layer.cell in _GATED else (PLAIN, _PLAIN[layer.cell])
    sizes = layer.units, layer.hidden, layer.relayed
    return *kind, *sizes, column, from_input, matrices.add(weight, bias), second


def _columns_read(weights: RecurrentWeights, layers: Any, end: int) -> Ints:
    """`end` is where the layers' part of a state ends."""
    shown = [each["column"] + np.arange(each["hidden"]) for each in layers]
    if weights.readout in ("mean", "max"):
        return end + np.arange(len(shown[-1]))
    if weights.readout == "cell":
        return np.arange(shown[-1][-1] + 1, end)
    return np.concatenate(shown) if weights.readout == "layers" else shown[-1]


def _head(weights: RecurrentWeights, read: Ints, matrices: _Matrices) -> Any:
    """Its first layer takes one stretch of a state, with zeros for columns that are not read."""
    records = []
    for depth, dense in enumerate(weights.head):
        weight, bias = np.asarray(dense.weight), np.asarray(dense.bias)
        if depth == 0:
            weight = np.zeros((len(bias), read[-1] + 1 - read[0]), np.float32)
            weight[:, read - read[0]] = dense.weight
        if depth == len(weights.head) - 1:
            weight, bias = two_or_more(weight.T).T, two_or_more(bias)
        records.append((matrices.add(weight, bias), _ACTIVATIONS[dense.activation]))
    return np.array(records, _DENSE)


def _room(floats: int) -> int:
    """Whole strips, and enough that a load from the last of the floats stays inside."""
    return floats + -floats % STRIP + LANES
