"""The recurrent layers of a state dict: their tensors, their order, and their initial state."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import NamedTuple

from seqaudit.core.errors import InputError
from seqaudit.models.compute.arrays import Array, size_of, zeros
from seqaudit.models.compute.cells import CELLS, Cell, cells_with
from seqaudit.models.formats.tensors import AS_PYTHON, Tensors

_MAX_REORDERED = 5  # modules; more are taken in the order of their names
_HIDDEN_WEIGHT = re.compile(r"(.*)weight_hh(_l\d+|)")
_UNDROPPED = re.compile(r"(.*?)(weight_[hi]h(_l\d+)?(_reverse)?)_raw")
_INITIAL_STATE = (
    re.compile(r"(.*\.)?(h_?0|h_?init|hidden_?(0|init)|init(ial)?_(h|hidden|state))"),
    re.compile(r"(.*\.)?(c_?0|c_?init|cell_?(0|init)|init(ial)?_(c|cell))"),
)


class Matrices(NamedTuple):
    input_weight: Array
    hidden_weight: Array
    input_bias: Array
    hidden_bias: Array
    projection: Array | None = None


@dataclass(frozen=True)
class LayerKeys:
    """One direction of a recurrent layer, whose tensors are named prefix + part + suffix."""

    prefix: str
    suffix: str
    cell: Cell
    inputs: int
    hidden: int
    units: int

    @property
    def names(self) -> list[str]:
        """What stands for it in the order of the modules."""
        return [self.prefix]

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The forms that it can have, the usual one first."""
        return cells_with(CELLS[self.cell].gates)

    def matrices(self, tensors: Tensors) -> Matrices:
        tensors = undropped(tensors)
        ih, hh = (tensors[f"{self.prefix}weight_{part}{self.suffix}"] for part in ("ih", "hh"))
        input_bias, hidden_bias = (
            tensors.get(f"{self.prefix}bias_{part}{self.suffix}", zeros(len(hh), hh))
            for part in ("ih", "hh")
        )
        projection = tensors.get(f"{self.prefix}weight_hr{self.suffix}")
        return Matrices(ih, hh, input_bias, hidden_bias, projection)


Stack = tuple[tuple[LayerKeys, ...], ...]


def undropped(tensors: Tensors) -> dict[str, Array]:
    """With each `_raw` matrix of weight dropout under the usual name.

    That is the one used in evaluation. The other, if it was saved, has the last mask in it.
    """
    plain = dict(tensors)
    for match in filter(None, map(_UNDROPPED.fullmatch, tensors)):
        prefix, name = match[1], match[2]
        # fastai keeps it on the wrapper, and not on the layer inside.
        if any(other.startswith(f"{prefix}module.weight_") for other in tensors):
            prefix += "module."
        plain[prefix + name] = plain.pop(match[0])
    return plain


def take_recurrent_modules(unused: dict[str, Array]) -> list[Stack]:
    modules: dict[str, Stack] = {}
    for match in filter(None, map(_HIDDEN_WEIGHT.fullmatch, list(unused))):
        prefix, suffix = match.groups()
        suffixes = [suffix, f"{suffix}_reverse"] if f"{match[0]}_reverse" in unused else [suffix]
        layer = tuple(_take_direction(unused, prefix, each) for each in suffixes)
        modules[prefix] = (*modules.get(prefix, ()), layer)
    return list(modules.values())


def _take_direction(unused: dict[str, Array], prefix: str, suffix: str) -> LayerKeys:
    parts = ("weight_hh", "weight_ih", "weight_hr", "bias_ih", "bias_hh")
    hh, ih, hr, *biases = (unused.pop(f"{prefix}{part}{suffix}", None) for part in parts)
    if hh is not None and ih is not None and hh.ndim == ih.ndim == 2 and size_of(hh):
        rows, hidden = hh.shape
        units = hidden if hr is None else rows // 4
        cell = next(iter(cells_with(rows / max(units, 1))), None)
        if (
            cell is not None
            and len(ih) == rows
            and (hr is None or (cell == "lstm" and hidden < units and hr.shape == (hidden, units)))
            and all(bias is None or bias.shape == (rows,) for bias in biases)
        ):
            return LayerKeys(prefix, suffix, cell, ih.shape[1], hidden, units)
    name = f"{prefix}weight_hh{suffix}"
    raise InputError(f"The tensors beside {name!r} do not form an LSTM, GRU or RNN. {AS_PYTHON}")


def stacks(modules: list[Stack]) -> Iterator[Stack]:
    """The orders in which each layer's input is as wide as the output of the one below."""
    for order in permutations(modules) if len(modules) <= _MAX_REORDERED else [modules]:
        stack = tuple(layer for module in order for layer in module)
        alike = all(len({(way.inputs, way.hidden, way.cell) for way in at}) == 1 for at in stack)
        if alike and all(
            len(upper) == len(lower) and upper[0].inputs == len(lower) * lower[0].hidden
            for lower, upper in pairwise(stack)
        ):
            yield stack


def take_initial(unused: dict[str, Array], stack: Stack) -> tuple[str | None, ...]:
    ways = [way for layer in stack for way in layer]
    all_lstm = all(way.cell == "lstm" for way in ways)
    sizes = sum(way.hidden for way in ways), sum(way.units for way in ways) if all_lstm else -1
    names = [
        next((n for n in unused if pattern.fullmatch(n) and size_of(unused[n]) == size), None)
        for pattern, size in zip(_INITIAL_STATE, sizes, strict=True)
    ]
    for name in filter(None, names):
        del unused[name]
    return tuple(names)
