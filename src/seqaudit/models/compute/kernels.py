"""A network's large matrix products on the CPU, sent to oneDNN without touching its weights."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_FROM_PRODUCTS = 2**22  # multiplications; below this, setting up costs more than it saves


def onednn_linear(x: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(x, packed, bias, "none", [], "")


def pack_for_onednn(weight: Tensor) -> Tensor | None:
    """oneDNN is twice as fast as MKL on AMD processors, but torch has no public call for it."""
    onednn = torch.backends.mkldnn
    if weight.device.type != "cpu" or not (onednn.is_available() and onednn.enabled):
        return None
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 512)
        onednn_linear(weight[:1], packed, None)
    except (AttributeError, RuntimeError):
        return None
    return packed


class _Onednn(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if not kwargs and len(args) == 3:
            if func is torch.nn.functional.linear and _suits(*args):
                return onednn_linear(args[0].contiguous(), args[1], args[2])
            if func is torch.addmm and _suits(args[1], args[2].T, args[0]):  # GPT-2's layers
                return onednn_linear(args[1].contiguous(), args[2].T, args[0])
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
    return _Onednn if pack_for_onednn(torch.ones(8, 8, device=device)) is not None else nullcontext
