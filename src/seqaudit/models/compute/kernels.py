"""A network's large matrix products on the CPU, sent to oneDNN without touching its weights."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_FROM_PRODUCTS = 2**22  # multiplications; below this, setting up costs more than it saves


def _onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """oneDNN is twice as fast as MKL on AMD processors, but torch has no public call for it."""
    return torch.ops.mkldnn._linear_pointwise.default(x.contiguous(), weight, bias, "none", [], "")


class _Onednn(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if not kwargs and len(args) == 3:
            if func is torch.nn.functional.linear and _suits(*args):
                return _onednn_linear(*args)
            if func is torch.addmm and _suits(args[1], args[2].T, args[0]):  # GPT-2's layers
                return _onednn_linear(args[1], args[2].T, args[0])
        return func(*args, **(kwargs or {}))


def _suits(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    return (
        type(x) is Tensor
        and type(weight) in (Tensor, torch.nn.Parameter)
        and x.dtype == weight.dtype == torch.float32
        and x.ndim >= weight.ndim == 2
        and (bias is None or bias.shape == weight.shape[:1])
        and x.numel() * len(weight) >= _FROM_PRODUCTS
    )


def fast_products(device: torch.device) -> Callable[[], AbstractContextManager[Any]]:
    """Makes the scope in which to run the network."""
    onednn = torch.backends.mkldnn
    if device.type != "cpu" or not (onednn.is_available() and onednn.enabled):
        return nullcontext
    square = torch.ones(8, 8, device=device)
    try:
        _onednn_linear(square, square, None)
    except (AttributeError, RuntimeError):
        return nullcontext
    return _Onednn
