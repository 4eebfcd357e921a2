"""What the names and shapes of a state dict show, whichever family it belongs to."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.models.compute.arrays import (
    Array,
    as_tensor,
    in_float32,
    is_floating,
    is_tensor,
    library_of,
    size_of,
)

if TYPE_CHECKING:
    from torch import Tensor

AS_PYTHON = "Give its class with --module 'file.py:Class(ARGS)', and it will be run as it is."
MAX_ONE_HOT = 10_000
MAX_WIDTH = 1000


Tensors = Mapping[str, Array]
"""A state dict. A file that needs no torch to be read gives NumPy arrays in place of tensors."""


_LINEAR = r"(.*\.)?((w|u|fc|lin|linear)_?)?({})(_?(fc|layer|linear))?\.weight"
_TO_HIDDEN = "_?(2|to)_?h(id|idden)?"
INTO_STATE = re.compile(_LINEAR.format(f"(i|x|in|input|combined){_TO_HIDDEN}|[ix]h|h[ix]"), re.I)
FROM_STATE = re.compile(_LINEAR.format(f"h(id|idden)?{_TO_HIDDEN}|hh"), re.I)
"""The usual names of the Linear layers in a cell that is written by hand: `i2h` and `h2h`."""


def is_recurrent(tensors: Tensors) -> bool:
    if any("weight_hh" in name for name in tensors):
        return True
    return any(map(INTO_STATE.fullmatch, tensors)) and not is_convolutional(tensors)


def is_convolutional(tensors: Tensors) -> bool:
    has_kernel = any(k.endswith("weight") and v.ndim in (3, 4) for k, v in tensors.items())
    return has_kernel and not any("weight_hh" in name for name in tensors)


def on_cpu(tensors: Tensors) -> dict[str, "Tensor"]:
    """As torch's tensors."""
    return {name: as_tensor(tensor).detach().cpu() for name, tensor in tensors.items()}


def of_one_kind(tensors: Tensors) -> dict[str, Array]:
    """All arrays, or else all tensors on the CPU."""
    return on_cpu(tensors) if any(map(is_tensor, tensors.values())) else dict(tensors)


def bias_name(weight_name: str) -> str:
    return weight_name.removesuffix("weight") + "bias"


def matrices(tensors: Tensors) -> list[str]:
    """The weights of Linear layers and embeddings."""
    return [name for name in tensors if name.endswith("weight") and tensors[name].ndim == 2]


def safe_length(shapes: Iterable[Sequence[int]]) -> int:
    """A number of tokens in which every kernel among tensors of these shapes fits."""
    sizes = (size for shape in shapes if len(shape) in (3, 4) for size in shape[2:])
    return min(max([2, *sizes]), MAX_WIDTH)


_MAX_TENSORS = 1000


# A square matrix fits into any head, so one that is named for another job needs the user's word.
NOT_A_HEAD = re.compile(r"emb|att(n|ention)|(^|[._])(att|query|key|value|gate)|highway|resid", re.I)


def is_ignored(name: str, ignore: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in ignore)


def check_ignored(tensors: Tensors, ignore: Sequence[str]) -> None:
    for pattern in ignore:
        if not any(fnmatchcase(name, pattern) for name in tensors):
            raise InputError(f"--ignore {pattern!r} matches none of {listing(sorted(tensors))}.")


def tensors_in_use(tensors: Tensors, ignore: Sequence[str]) -> dict[str, Array]:
    """Those that no pattern of `ignore` matches, with `fc.2` before `fc.10`."""
    if len(tensors) > _MAX_TENSORS:
        raise InputError(f"There are over {_MAX_TENSORS:,} tensors. {AS_PYTHON}")
    check_ignored(tensors, ignore)
    names = sorted(tensors, key=_natural_order)
    return {name: tensors[name] for name in names if not is_ignored(name, ignore)}


def wrong_order(order: Sequence[str], possible: Iterable[Sequence[str]]) -> InputError:
    others = listing(map(",".join, possible))
    return InputError(f"--order {','.join(order)} does not fit the shapes, unlike {others}.")


def check_values(name: str, tensor: Array) -> None:
    library = library_of(tensor)
    is_dense = library is np or tensor.layout == library.strided
    if not is_floating(tensor) or not is_dense or not size_of(tensor):
        raise InputError(f"The tensor {name!r} is not a dense array of floating-point weights.")
    if library is not np and tensor.is_meta:
        raise InputError(f"The tensor {name!r} has a shape but no values.")
    if not library.isfinite(in_float32(tensor)).all():
        kind = "NaN" if library.isnan(in_float32(tensor)).any() else "infinite"
        raise InputError(f"The tensor {name!r} holds {kind} weights. Did training diverge?")


def _natural_order(name: str) -> list[str]:
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def possible_rows(tensors: Tensors) -> list[int]:
    """How many tokens there may be: by an embedding's name, by shape, then as one-hot input."""
    rows = [len(each) for name, each in tensors.items() if each.ndim == 2 and "emb" in name.lower()]
    weights = matrices(tensors)
    has_second = any(map(FROM_STATE.fullmatch, weights))
    for name in weights:
        is_of_cell = INTO_STATE.fullmatch(name) or FROM_STATE.fullmatch(name)
        if bias_name(name) not in tensors and not is_of_cell:
            rows.append(len(tensors[name]))
    for name, tensor in tensors.items():
        if ("weight_ih" in name and tensor.ndim == 2) or tensor.ndim == 3:
            rows.append(max(2, tensor.shape[1]))
        elif name in weights and INTO_STATE.fullmatch(name):
            hidden, width = tensor.shape
            rows.append(max(2, width if has_second else width - hidden))
    return list(dict.fromkeys(rows))


def possible_outputs(tensors: Tensors) -> set[int]:
    """How many classes there may be: as many as a layer gives that no other layer reads."""
    shapes = [tensors[name].shape for name in matrices(tensors) if "emb" not in name.lower()]
    read = {width for _, width in shapes}
    last = [rows for rows, _ in shapes if rows not in read] or [rows for rows, _ in shapes[-1:]]
    return {max(2, rows) for rows in last}
