"""The gradient at the embedding of a torch module that runs itself."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def slopes_at(table: nn.Module, objective: Callable[[], Tensor]) -> Tensor:
    """The gradient of `objective` at the first output of `table`. No weight's is touched.

    Raises a RuntimeError if the objective does not depend on that output in a way that has one.
    """
    tapped: list[Tensor] = []

    def tap(_: object, __: object, output: Tensor) -> Tensor:
        tapped.append(output.detach().requires_grad_())
        return tapped[-1].clone()  # the module may go on to change it in place

    with table.register_forward_hook(tap), torch.enable_grad():
        value = objective()
    if not tapped:
        raise RuntimeError("the embedding was not called")
    return torch.autograd.grad(value, tapped[0])[0].float().cpu()
