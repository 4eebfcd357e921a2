"""The head of a network: what it reads, and the linear layers that turn that into logits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats

Readout = Literal["last", "last-step", "mean", "max", "cell", "layers", "joined"]
"""What the head reads. `last`: the top layer's final h, of each direction. `last-step`: its output
at the last token, where a backward layer has read that token alone. `mean`, `max`: its outputs,
pooled over all tokens. `cell`: its final c. `layers`: every layer's final h, from the bottom.
`joined`: the last input, joined to the h from before it, as in PyTorch's char-RNN tutorial."""

Activation = Literal["none", "relu", "tanh", "sigmoid", "gelu", "leaky-relu", "elu", "silu"]


ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
    "leaky-relu": functional.leaky_relu,
    "elu": functional.elu,
    "silu": functional.silu,
}


@dataclass(frozen=True, eq=False)
class Dense:
    """`activation(weight @ x + bias)`, with a weight of [outputs, inputs]."""

    weight: Tensor
    bias: Tensor
    activation: Activation = "none"

    def with_two_or_more(self) -> "Dense":
        """The last layer of a head, with outputs as `two_or_more` gives them."""
        if len(self.bias) > 1:
            return self
        return Dense(functional.pad(self.weight, (0, 0, 1, 0)), functional.pad(self.bias, (1, 0)))


def apply_head(head: Sequence[Dense], x: Tensor) -> Tensor:
    for dense in head:
        x = ACTIVATIONS[dense.activation](functional.linear(x, dense.weight, dense.bias))
    return x


def build_head(
    linears: Sequence[tuple[Tensor, Tensor | None]],
    between: Sequence[Activation],
    after: Activation = "none",
) -> tuple[Dense, ...]:
    """From weights and biases. `between` has one activation for all gaps, or one for each.

    An activation `after` the last layer is followed by an identity layer, so that every head ends
    in a linear one.
    """
    gaps = len(linears) - 1
    if len(between) not in (1, gaps):
        raise InputError(
            f"--head-activation takes one name, or one for each of the {gaps} gaps between the "
            "head's layers."
        )
    activations = [*between] * gaps if len(between) == 1 else [*between]
    head = [
        Dense(weight.float(), torch.zeros(len(weight)) if bias is None else bias.float(), name)
        for (weight, bias), name in zip(linears, [*activations, after], strict=True)
    ]
    if after != "none":
        outputs = len(head[-1].bias)
        head.append(Dense(torch.eye(outputs), torch.zeros(outputs)))
    return tuple(head)


def two_or_more(logits: Floats) -> Floats:
    """A single output is the logit of the second class, against a zero for the first."""
    if logits.shape[-1] > 1:
        return logits
    return np.concatenate([np.zeros_like(logits), logits], axis=-1)


def with_complement(probabilities: Floats) -> Floats:
    """A single output is the probability of the second class."""
    if probabilities.shape[1] > 1:
        return probabilities
    return np.hstack([1 - probabilities, probabilities])


def by_label(logits: Tensor) -> Tensor:
    """As `two_or_more`, for a tensor."""
    return functional.pad(logits, (1, 0)) if logits.shape[-1] == 1 else logits
