"""The head of a network: what it reads, and the linear layers that turn that into logits."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.arrays import (
    Array,
    identity,
    in_float32,
    is_tensor,
    linear,
    with_zeros,
    zeros,
)

Readout = Literal["last", "last-step", "mean", "max", "cell", "layers", "joined"]
"""What the head reads. `last`: the top layer's final h, of each direction. `last-step`: its output
at the last token, where a backward layer has read that token alone. `mean`, `max`: its outputs,
pooled over all tokens. `cell`: its final c. `layers`: every layer's final h, from the bottom.
`joined`: the last input, joined to the h from before it, as in PyTorch's char-RNN tutorial."""


Activation = Literal["none", "relu", "tanh", "sigmoid", "gelu", "leaky-relu", "elu", "silu"]

_erf = np.vectorize(math.erf, [np.float32])


def _sigmoid(x: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def _either(in_torch: str, in_numpy: Callable[[Floats], Floats]) -> Callable[[Array], Array]:
    def activation(x: Array) -> Array:
        if is_tensor(x):
            return getattr(sys.modules["torch"].nn.functional, in_torch)(x)
        return in_numpy(x)

    return activation


ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {
    "none": lambda x: x,
    "relu": _either("relu", lambda x: np.maximum(x, 0)),
    "tanh": _either("tanh", np.tanh),
    "sigmoid": _either("sigmoid", _sigmoid),
    "gelu": _either("gelu", lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2),
    "leaky-relu": _either("leaky_relu", lambda x: np.maximum(x, 0.01 * x)),
    "elu": _either("elu", lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0)))),
    "silu": _either("silu", lambda x: x * _sigmoid(x)),
}
"""Each takes an array or a tensor."""


@dataclass(frozen=True, eq=False)
class Dense:
    """`activation(weight @ x + bias)`, with a weight of [outputs, inputs]."""

    weight: Array
    bias: Array
    activation: Activation = "none"

    def with_two_or_more(self) -> "Dense":
        """The last layer of a head, with outputs as `two_or_more` gives them."""
        if len(self.bias) > 1:
            return self
        return Dense(with_zeros(self.weight, before=1), with_zeros(self.bias, before=1))


def apply_head(head: Sequence[Dense], x: Array) -> Array:
    for dense in head:
        x = ACTIVATIONS[dense.activation](linear(x, dense.weight, dense.bias))
    return x


def build_head(
    linears: Sequence[tuple[Array, Array | None]],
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
        Dense(
            in_float32(weight),
            zeros(len(weight), weight) if bias is None else in_float32(bias),
            name,
        )
        for (weight, bias), name in zip(linears, [*activations, after], strict=True)
    ]
    if after != "none":
        last = head[-1].bias
        head.append(Dense(identity(len(last), last), zeros(len(last), last)))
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


def by_label(logits: Array) -> Array:
    """As `two_or_more`, for a tensor."""
    return with_zeros(logits, before=1, axis=-1) if logits.shape[-1] == 1 else logits
