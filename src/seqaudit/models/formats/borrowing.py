"""Copies of a caller's network that share its weights, so that theirs is never changed."""

import copy
from typing import Any

from torch import Tensor, nn

from seqaudit.models.compute.batches import torch_device


def borrowed(network: nn.Module) -> Any:
    """In evaluation mode. Its mode, device, hooks and configuration are its own to change."""
    shared: dict[int, Tensor] = {}
    # RWKV divides its weights in place when it is first run in evaluation mode.
    if not getattr(getattr(network, "config", None), "rescale_every", 0):
        for weight in network.parameters():
            if type(weight) is nn.Parameter:  # a quantized kind carries more than its data
                shared[id(weight)] = nn.Parameter(weight.detach(), requires_grad=False)
    for module in network.modules():
        for tensor in (*module.buffers(recurse=False), *vars(module).values()):
            if type(tensor) is Tensor:
                shared[id(tensor)] = tensor.detach()
    return copy.deepcopy(network, shared).eval()


def on_device(network: nn.Module, device: str) -> Any:
    """The network if it is there already, or else a copy."""
    place = torch_device(device)
    if all(weight.device == place for weight in network.parameters()):
        return network
    return borrowed(network).to(place)
