"""The kinds of recurrent cell.

With an entry in `CELLS`, a new cell is recognised, settled and run. To be searched, it also needs
its gates in `recurrent/engine/arithmetic.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear

Cell = str
"""A name in `CELLS`."""

Step = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
"""The new h, from W x + b, the old h, the hidden weight and the hidden bias. Tensors broadcast."""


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


def _plain(activation: Callable[[Tensor], Tensor]) -> Step:
    return lambda driven, h, weight, bias: activation(driven + linear(h, weight, bias))


def _paper_gru(driven: Tensor, h: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    x_reset, x_keep, x_new = (driven + bias).chunk(3, -1)
    u_reset, u_keep, u_new = weight.chunk(3)
    reset = torch.sigmoid(x_reset + linear(h, u_reset))
    keep = torch.sigmoid(x_keep + linear(h, u_keep))
    return keep * h + (1 - keep) * torch.tanh(x_new + linear(reset * h, u_new))


CELLS: dict[Cell, CellKind] = {
    "lstm": CellKind("LSTM", 4),
    "gru": CellKind("GRU", 3, "The GRU has torch's form, with the reset gate after the matrix"),
    "gru-paper": CellKind(
        "GRU (reset first)",
        3,
        "The GRU has the paper's form, with the reset gate before the matrix",
        _paper_gru,
    ),
    "rnn": CellKind("RNN", 1, "The plain RNN uses tanh", _plain(torch.tanh)),
    "relu": CellKind("ReLU RNN", 1, "The plain RNN uses ReLU", _plain(torch.relu)),
    "linear": CellKind(
        "linear RNN", 1, "The plain RNN has no activation", _plain(lambda x: x), is_by_hand=True
    ),
    "sigmoid": CellKind(
        "sigmoid RNN", 1, "The plain RNN uses a sigmoid", _plain(torch.sigmoid), is_by_hand=True
    ),
}

CORE_CELLS: tuple[Cell, ...] = ("lstm", "gru", "gru-paper", "rnn", "relu")
"""Those that can also be trained, compiled and proved. These commands refuse any other."""


def cells_with(gates: float, by_hand: bool = False) -> tuple[Cell, ...]:
    """The cells whose matrices have this many blocks, the usual one first."""
    fitting = (name for name, kind in CELLS.items() if kind.gates == gates)
    return tuple(name for name in fitting if by_hand or not CELLS[name].is_by_hand)
