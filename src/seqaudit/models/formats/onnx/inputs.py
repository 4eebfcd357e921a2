"""Which input of an ONNX graph takes the tokens, and what the others take.

Names, types and uses in the graph tell. The order of the inputs only breaks a tie.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from seqaudit.core.extras import import_extra
from seqaudit.core.words import Bools, Floats
from seqaudit.models.formats import side_inputs as sides
from seqaudit.models.formats.side_inputs import (
    POSITIONS_NAME,
    SEGMENTS_NAME,
    STATE_NAME,
    Filling,
    SideInput,
)

Role = Literal["mask", "lengths", "positions", "segments", "state"]

_TOKENS = re.compile(r"(input|token|word|char)s?_?(ids?)?|ids|x|src|text|seq(uence)?s?", re.I)
_RESHAPING = ("Cast", "Identity", "Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
_KEEPING_VALUES = (*_RESHAPING, "Slice", "Split", "Expand", "Pad", "Clip", "DequantizeLinear")
_RECURRENT_SLOTS: dict[int, Role] = {4: "lengths", 5: "state", 6: "state"}
_SQUARE_LAYOUTS = (
    lambda mask: np.repeat(mask[:, None, :], mask.shape[1], 1),
    lambda mask: np.repeat(mask[:, None, None, :], mask.shape[1], 2),
)


@dataclass(frozen=True)
class GraphInput:
    """Attributes:
    sizes: For each axis its size, or its name if it is free.
    table: The matrix whose rows it picks, as a TensorProto.
    rows: How many values it can take, if the graph tells.
    role: What its name or its use says that it is, unless that is the tokens.
    is_turned: Whether a convolution reads it as it is, so that its last two axes are swapped.
    """

    name: str
    dtype: str
    sizes: tuple[int | str | None, ...]
    table: Any = None
    rows: int | None = None
    role: Role | None = None
    is_turned: bool = False

    @property
    def is_float(self) -> bool:
        return self.dtype in ("float32", "double", "float16")

    @property
    def frozen(self) -> list[int | None]:
        return [size if isinstance(size, int) and size > 0 else None for size in self.sizes]

    @property
    def likeness(self) -> tuple[bool, ...]:
        """To an input of tokens."""
        is_shaped = len(self.sizes) == (3 if self.is_float else 2) and self.dtype != "bool"
        return self.role is None, bool(self.rows), bool(_TOKENS.fullmatch(self.name)), is_shaped


def graph_inputs(graph: Any, declared: Sequence[Any]) -> list[GraphInput]:
    """`declared` are the runtime's. The one that takes the tokens comes first."""
    readers, constants = defaultdict(list), {each.name: each for each in graph.initializer}
    for node in graph.node:
        for slot, name in enumerate(node.input):
            readers[name].append((node, slot))
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
        elif (
            node.op_type in ("Identity", "Cast", "DequantizeLinear") and node.input[0] in constants
        ):
            constants[node.output[0]] = constants[node.input[0]]
    inputs = [_described(each, _uses(each.name, readers), constants) for each in declared]
    tokens = max(inputs, key=lambda each: each.likeness)
    inputs.remove(tokens)
    if len(tokens.sizes) == 3 and any(node.op_type == "Conv" for node, _ in readers[tokens.name]):
        batch, width, length = tokens.sizes
        tokens = replace(tokens, sizes=(batch, length, width), is_turned=True)
    return [tokens, *inputs]


def _uses(name: str, readers: dict[str, list[tuple[Any, int]]]) -> list[tuple[Any, int]]:
    """The nodes that read the input's own values, each with the slot where they arrive."""
    uses, names = [], [name]
    for each in names:
        for node, slot in readers[each]:
            is_chosen = node.op_type == "Where" and slot > 0
            if is_chosen or (slot == 0 and node.op_type in (*_KEEPING_VALUES, "Gather")):
                names += [output for output in node.output if output not in names]
            else:
                uses.append((node, slot))
    return uses


def _described(declared: Any, uses: list[tuple[Any, int]], constants: dict[str, Any]) -> GraphInput:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    table, rows, role = None, None, None
    for node, slot in uses:
        if node.op_type == "Gather" and node.input[0] in constants and table is None:
            is_of_rows = not any(each.name == "axis" and each.i for each in node.attribute)
            if is_of_rows and len(constants[node.input[0]].dims) == 2:
                table = constants[node.input[0]]
                rows = table.dims[0]
        elif node.op_type == "OneHot" and slot == 0 and node.input[1] in constants:
            rows = int(_array(constants[node.input[1]]).item())
        elif node.op_type in ("LSTM", "GRU", "RNN"):
            role = _RECURRENT_SLOTS.get(slot, role)
    role = _role_by_name(declared.name, kind, len(declared.shape)) or role
    if role is None and table is not None and not _TOKENS.fullmatch(declared.name):
        role = _role_of_table(table.name)
    dtype = "float32" if kind == "float" else kind
    return GraphInput(declared.name, dtype, tuple(declared.shape), table, rows, role)


def _role_by_name(name: str, kind: str, axes: int) -> Role | None:
    lower = name.lower()
    if "mask" in lower:
        return "mask"
    if "len" in lower and axes < 2:
        return "lengths"
    if kind.startswith(("float", "double")):
        return "state" if STATE_NAME.fullmatch(lower) or "past" in lower else None
    return _role_of_table(name)


def _role_of_table(name: str) -> Role | None:
    if POSITIONS_NAME.search(name):
        return "positions"
    return "segments" if SEGMENTS_NAME.search(name) else None


def role_of(each: GraphInput, tokens: GraphInput) -> Role:
    """Where names and uses do not tell, the type and the shape must."""
    if each.role is not None:
        return each.role
    if each.rows is not None:
        return "segments" if each.rows <= 2 else "positions"
    if each.is_float and each.sizes not in (tokens.sizes[:2], tokens.sizes[1::-1]):
        return "state"
    return "lengths" if len(each.sizes) < 2 and each.dtype != "bool" else "mask"


def side_input(each: GraphInput, tokens: GraphInput) -> SideInput:
    is_known = each.role is not None
    match role_of(each, tokens):
        case "mask":
            return SideInput(each.name, _masks(each), True, sides.is_usual_mask(each.name))
        case "lengths":
            return SideInput(each.name, [sides.LENGTHS, sides.LAST_PLACES], True, is_known)
        case "segments":
            return SideInput(each.name, [sides.ZEROS], is_sure=is_known)
        case "positions":
            return SideInput(each.name, [sides.positions_from(_first_position(each))])
    return SideInput(each.name, [Filling("zeros", partial(_zeros, each))], is_sure=is_known)


def _masks(each: GraphInput) -> list[Filling]:
    kinds = [*sides.polarities(each.name), *([sides.ADDED] if each.is_float else [])]
    layouts = (*sides.MASK_LAYOUTS, *_SQUARE_LAYOUTS, lambda mask: mask[0])
    fitting = [layout for layout in layouts if layout(np.ones((2, 2))).ndim == len(each.sizes)]
    return [sides.changed(kind, layout) for layout in fitting for kind in kinds] or kinds


def _first_position(each: GraphInput) -> int:
    """A table with a row of zeros for padding, as RoBERTa's has, is counted from the next row."""
    if each.table is None:
        return 0
    blank = np.flatnonzero(~_array(each.table)[:2].any(axis=1))
    return int(blank[-1]) + 1 if len(blank) else 0


def _zeros(each: GraphInput, real: Bools) -> Floats:
    """The first free axis is that of the words. In a cache of past steps, any other is empty."""
    free = [axis for axis, size in enumerate(each.frozen) if size is None]
    shape = [size or len(real) for size in each.frozen]
    for axis in free[1:] if "past" in each.name.lower() else ():
        shape[axis] = 0
    return np.zeros(shape)


def _array(tensor: Any) -> Any:
    return import_extra("onnx", "onnx", "Reading an ONNX file").numpy_helper.to_array(tensor)
