"""What a module's `forward` takes after its input, going by the names of the arguments."""

import inspect
import re
from typing import Any

import numpy as np
import torch
from torch import nn

from seqaudit.models.formats import side_inputs as sides
from seqaudit.models.formats.modules.copy import ModuleCopy
from seqaudit.models.formats.side_inputs import STATE_NAME, Filling, SideInput

_NONE = Filling("None", lambda real: None)
_STARTS = Filling("the place where each word starts", lambda x: np.arange(len(x)) * x.shape[1])
_COUNT = Filling("the number of words", len)
_LENGTHS = re.compile(r"(?<!max_)(?<!max)len(gth)?s?(?![a-z])")
_TARGETS = re.compile(r"(label|target|tag|y)s?")


def later_arguments(module: nn.Module) -> tuple[list[str], list[str]]:
    """The names of those that must be given, and of those that have a default."""
    if isinstance(module, torch.jit.ScriptModule):
        forward: Any = module.forward
        defaults = {each.name: each.has_default_value() for each in forward.schema.arguments[2:]}
    else:
        others = list(inspect.signature(module.forward).parameters.values())[1:]
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        defaults = {p.name: p.default is not p.empty for p in others if p.kind in named}
    return [k for k in defaults if not defaults[k]], [k for k in defaults if defaults[k]]


def marks_padding(name: str) -> bool:
    return "mask" in name.lower() or bool(_LENGTHS.search(name.lower()))


def takes_offsets(name: str) -> bool:
    """As `nn.EmbeddingBag` does, beside all the words in one row."""
    return "offset" in name.lower()


def side_inputs_of(names: list[str], copy: ModuleCopy) -> list[SideInput]:
    has_padding_mask = any("mask" in name and "pad" in name for name in map(str.lower, names))
    return [_side_input(name, copy, has_padding_mask) for name in names]


def _side_input(name: str, copy: ModuleCopy, has_padding_mask: bool) -> SideInput:
    lower = name.lower()
    if "mask" in lower:
        if has_padding_mask and "pad" not in lower:  # then this one is for attention, if anything
            return SideInput(name, [_NONE])
        return _mask(name, copy)
    if "len" in lower:  # torch wants lengths on the CPU, wherever the module is
        return SideInput(name, [sides.changed(sides.LENGTHS, torch.from_numpy)], True, True)
    if takes_offsets(name):
        return SideInput(name, [sides.changed(_STARTS, copy.placed)], is_sure=True)
    if "batch" in lower:
        return SideInput(name, [_COUNT], is_sure=True)
    if _TARGETS.fullmatch(lower):
        return SideInput(name, [_NONE], is_sure=True)
    if sides.POSITIONS_NAME.search(name):
        return SideInput(name, [sides.changed(sides.positions_from(0), copy.placed), _NONE])
    if sides.SEGMENTS_NAME.search(name):
        return SideInput(name, [sides.changed(sides.ZEROS, copy.placed)], is_sure=True)
    if copy.start_method is None:
        return SideInput(name, [_NONE], is_sure=bool(STATE_NAME.fullmatch(lower)))
    start = Filling(f"what {copy.start_method} makes", lambda real: copy.first_state(len(real)))
    return SideInput(name, [start], is_sure=True)


def _mask(name: str, copy: ModuleCopy) -> SideInput:
    polarities = sides.polarities(name)
    as_floats = [sides.changed(each, lambda mask: mask.astype(np.float32)) for each in polarities]
    fillings = [
        sides.changed(sides.changed(kind, layout), copy.placed)
        for layout in sides.MASK_LAYOUTS
        for kind in (*polarities, *as_floats, sides.ADDED)
    ]
    return SideInput(name, [*fillings, _NONE], True, sides.is_usual_mask(name))
