"""The kinds of recurrent cell.

With an entry in `CELLS`, a new cell is recognised, settled and run. To be searched, it also needs
its gates in `recurrent/engine/arithmetic.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from seqaudit.models.compute.arrays import Array, linear
from seqaudit.models.compute.head import ACTIVATIONS, Activation

Cell = str
"""A name in `CELLS`."""

Step = Callable[[Array, Array, Array, Array], Array]
"""The new h, from W x + b, the old h, the hidden weight and the hidden bias. They broadcast."""


@dataclass(frozen=True)
class CellKind:
    """One kind of cell.

    Attributes:
        gates: How many blocks its matrices have. Shapes cannot tell cells with as many apart, and
            the first of them in `CELLS` is assumed.
        assumption: How a report says that this cell was chosen among them.
        step: Its arithmetic, for where torch's own layers do not serve.
        is_by_hand: Whether it is only ever made of Linear layers, and never has `nn.RNN`'s keys.
    """

    title: str
    gates: int
    assumption: str | None = None
    step: Step | None = None
    is_by_hand: bool = False


def _plain(name: Activation) -> Step:
    activation = ACTIVATIONS[name]
    return lambda driven, h, weight, bias: activation(driven + linear(h, weight, bias))


def _paper_gru(driven: Array, h: Array, weight: Array, bias: Array) -> Array:
    x, units = driven + bias, h.shape[-1]
    gates = ACTIVATIONS["sigmoid"](x[..., : 2 * units] + h @ weight[: 2 * units].T)
    reset, keep = gates[..., :units], gates[..., units:]
    new = ACTIVATIONS["tanh"](x[..., 2 * units :] + (reset * h) @ weight[2 * units :].T)
    return keep * h + (1 - keep) * new


CELLS: dict[Cell, CellKind] = {
    "lstm": CellKind("LSTM", 4),
    "gru": CellKind("GRU", 3, "The GRU has torch's form, with the reset gate after the matrix"),
    "gru-paper": CellKind(
        "GRU (reset first)",
        3,
        "The GRU has the paper's form, with the reset gate before the matrix",
        _paper_gru,
    ),
    "rnn": CellKind("RNN", 1, "The plain RNN uses tanh", _plain("tanh")),
    "relu": CellKind("ReLU RNN", 1, "The plain RNN uses ReLU", _plain("relu")),
    "linear": CellKind(
        "linear RNN", 1, "The plain RNN has no activation", _plain("none"), is_by_hand=True
    ),
    "sigmoid": CellKind(
        "sigmoid RNN", 1, "The plain RNN uses a sigmoid", _plain("sigmoid"), is_by_hand=True
    ),
}

CORE_CELLS: tuple[Cell, ...] = ("lstm", "gru", "gru-paper", "rnn", "relu")
"""Those that can also be trained, compiled and proved. These commands refuse any other."""


def cells_with(gates: float, by_hand: bool = False) -> tuple[Cell, ...]:
    """The cells whose matrices have this many blocks, the usual one first."""
    fitting = (name for name, kind in CELLS.items() if kind.gates == gates)
    return tuple(name for name in fitting if by_hand or not CELLS[name].is_by_hand)
