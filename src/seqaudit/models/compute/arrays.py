"""What differs between NumPy's arrays and torch's tensors, for code that takes either.

Weights that are read as arrays are run without torch, which takes seconds to import. The same code
assembles tensors, so that gradients flow through it.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seqaudit.core.imported import is_instance

if TYPE_CHECKING:
    from torch import Tensor

Array = Any
"""A NumPy array or a torch tensor."""


def is_tensor(value: object) -> bool:
    return type(value) is not np.ndarray and is_instance(value, "torch.Tensor")


def library_of(x: Array) -> Any:
    """NumPy or torch, for the functions that both have under one name."""
    return sys.modules["torch"] if is_tensor(x) else np


def as_array(x: Array) -> Any:
    """It shares the memory of a tensor."""
    return x.detach().numpy() if is_tensor(x) else x


def as_tensor(x: Array) -> "Tensor":
    """It shares the memory of an array. Whenever it is made, it can be used with gradients."""
    import torch

    if is_tensor(x):
        return x
    with torch.inference_mode(False):
        return torch.from_numpy(x)


def in_float32(x: Array) -> Array:
    if is_tensor(x):
        return x.float()
    with np.errstate(over="ignore"):  # what is too large becomes infinite, as in torch
        return x.astype(np.float32, copy=False)


def type_name(x: Array) -> str:
    """Such as `float16`."""
    return str(x.dtype).removeprefix("torch.")


def is_floating(x: Array) -> bool:
    return x.is_floating_point() if is_tensor(x) else x.dtype.kind == "f"


def size_of(x: Array) -> int:
    return x.numel() if is_tensor(x) else x.size


def zeros(shape: int | Sequence[int], like: Array) -> Array:
    library = library_of(like)
    return library.zeros(shape, dtype=library.float32)


def identity(size: int, like: Array) -> Array:
    library = library_of(like)
    return library.eye(size, dtype=library.float32)


def joined(parts: Sequence[Array], axis: int = 0) -> Array:
    return library_of(parts[0]).concatenate(parts, axis=axis)


def with_zeros(x: Array, before: int = 0, after: int = 0, axis: int = 0) -> Array:
    """With so many more rows, or places along another axis."""
    if is_tensor(x):
        widths = (0, 0) * (x.ndim - 1 - axis % x.ndim) + (before, after)
        return sys.modules["torch"].nn.functional.pad(x, widths)
    return np.pad(x, [(before, after) if at == axis % x.ndim else (0, 0) for at in range(x.ndim)])


def linear(x: Array, weight: Array, bias: Array) -> Array:
    if is_tensor(x):
        return sys.modules["torch"].nn.functional.linear(x, weight, bias)
    return x @ weight.T + bias
