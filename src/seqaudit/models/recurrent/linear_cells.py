"""The plain RNN that PyTorch's tutorials write by hand, out of Linear layers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from seqaudit.models.compute.arrays import Array, size_of, zeros
from seqaudit.models.compute.cells import Cell, cells_with
from seqaudit.models.formats.tensors import FROM_STATE, INTO_STATE, Tensors, bias_name, matrices
from seqaudit.models.recurrent.layer_keys import LayerKeys, Matrices

Joining = Literal["input+state", "state+input"]

_MOST_MATRICES = 6  # an embedding, the cell and a head; more is another architecture


@dataclass(frozen=True)
class LinearKeys(LayerKeys):
    """A cell whose first Linear layer has `prefix`.

    Attributes:
        second: The weight of the layer that reads the state, if the first reads only the input.
        joining: The order of the first layer's columns, if it reads both.
        is_named: Whether the names say that this is a cell. By shape alone it could be an MLP.
    """

    second: str | None = None
    joining: Joining | None = None
    is_named: bool = True

    @property
    def weights(self) -> list[str]:
        return [f"{self.prefix}weight", *filter(None, [self.second])]

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.joining]), *self.weights]

    @property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(dict.fromkeys([self.cell, *cells_with(1, by_hand=True)]))

    def matrices(self, tensors: Tensors) -> Matrices:
        first = tensors[f"{self.prefix}weight"]
        no_bias = zeros(self.hidden, first)
        bias = tensors.get(f"{self.prefix}bias", no_bias)
        if self.second is None:
            return Matrices(*self.split(first), bias, no_bias)
        second_bias = tensors.get(bias_name(self.second), no_bias)
        return Matrices(first, tensors[self.second], bias, second_bias)

    def split(self, joined: Array) -> tuple[Array, Array]:
        """A matrix's columns for the input, and those for the state."""
        if self.joining == "state+input":
            return joined[:, self.hidden :], joined[:, : self.hidden]
        return joined[:, : self.inputs], joined[:, self.inputs :]


def linear_cells(tensors: Tensors) -> Iterator[tuple[LinearKeys, dict[str, Array]]]:
    """Each cell that the tensors may hold, with those left. Only named ones, if there are any."""
    cells = list(_by_shape(tensors))
    for cell in [cell for cell in cells if cell.is_named] or cells:
        own = {*cell.weights, *map(bias_name, cell.weights)}
        yield cell, {name: tensor for name, tensor in tensors.items() if name not in own}


def _by_shape(tensors: Tensors) -> Iterator[LinearKeys]:
    shapes = {
        name: tensors[name].shape
        for name in matrices(tensors)
        if size_of(tensors[name])
        and tensors.get(bias_name(name), tensors[name][:, 0]).shape == (len(tensors[name]),)
    }
    if len(shapes) > _MOST_MATRICES:
        return
    # The tutorials put tanh after two layers, and nothing after a joined one.
    for first, second in permutations(shapes, 2):
        hidden, inputs = shapes[first]
        if shapes[second] == (hidden, hidden):
            is_named = bool(INTO_STATE.fullmatch(first) and FROM_STATE.fullmatch(second))
            prefix = first.removesuffix("weight")
            yield LinearKeys(prefix, "", "rnn", inputs, hidden, hidden, second, None, is_named)
    if any(map(FROM_STATE.fullmatch, shapes)):
        return
    joinings: tuple[Joining, ...] = ("input+state", "state+input")
    for name, (hidden, width) in shapes.items():
        prefix, is_named = name.removesuffix("weight"), bool(INTO_STATE.fullmatch(name))
        for joining in joinings if width > hidden else ():
            sizes = width - hidden, hidden, hidden
            yield LinearKeys(prefix, "", "linear", *sizes, None, joining, is_named)
