"""How the head turns the filters' values into classes, whether it is linear or an MLP."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.filters.network import Network, Reading
from seqaudit.models.compute.head import apply_head
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.convolution.weights import ConvolutionWeights

_GRADIENT_FLOATS = 2**23
_PATH_STEPS = 1024


class Influence(NamedTuple):
    """For each filter, as `result_types.Filter` describes them."""

    classes: Ints
    weights: Floats
    consistency: Floats


@full_precision()
@torch.enable_grad()
def influence_of(network: Network, reading: Reading) -> Influence:
    """By the logits' gradient, averaged where a filter fires. A linear head's is its matrix."""
    weights, classes = network.weights, len(network.classes)
    widest = max(dense.weight.shape[1] for dense in weights.head)
    count = max(1, _GRADIENT_FLOATS // (classes * widest)) if len(weights.head) > 1 else 1
    values = reading.values[:: -(-len(reading) // count)]
    pooled = weights.pooled(values).requires_grad_()
    totals = apply_head(weights.head, pooled).sum(0)
    by_class = [torch.autograd.grad(total, pooled, retain_graph=True)[0] for total in totals]
    gradients = torch.stack(by_class, 1).cpu().numpy()  # [texts, classes, filters]
    counted = network.fires(values)
    counted |= ~counted.any(0)
    mean = (gradients * counted[:, None]).sum(0) / counted.sum(0)
    best = mean.argmax(0)
    lead = (mean.max(0) - mean.mean(0)) * classes / (classes - 1)
    agrees = gradients[:, best, np.arange(len(best))] == gradients.max(1)
    return Influence(best, lead, (agrees & counted).sum(0) / counted.sum(0))


@full_precision()
@torch.enable_grad()
def contributions(
    weights: ConvolutionWeights, values: Floats, winner: int, rival: int
) -> tuple[Floats, float]:
    """Each filter's part of one text's margin, and the margin with no filter.

    These are integrated gradients, which in a linear head are just value times weight.
    """

    def margin(pooled: Tensor) -> Tensor:
        logits = apply_head(weights.head, pooled)
        return (logits[..., winner] - logits[..., rival]).sum()

    silent, full = weights.pooled(np.zeros_like(values)), weights.pooled(values)
    steps = _PATH_STEPS if len(weights.head) > 1 else 1
    along = (torch.arange(steps, device=full.device)[:, None] + 0.5) / steps
    path = torch.lerp(silent, full, along).requires_grad_()
    slopes = torch.autograd.grad(margin(path), path)[0].mean(0)
    return (slopes * (full - silent)).detach().cpu().numpy(), margin(silent).item()
