"""Adam, with each step in proportion to the number that it moves."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from seqaudit.instruments.proof.tuning.smooth import SmoothNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier

# Adam's memory is short, so that the tiny gradient of a wrongly saturated unit soon moves it.
_MEMORY = 0.9
_LARGEST_SCALE = 2.0
_MATRIX_FLOOR, _VECTOR_FLOOR = 0.1, 0.5


class Group(NamedTuple):
    """A step moves each number x of `tensor` by about `rate * (floor + |x|)`."""

    tensor: Tensor
    floor: float
    rate: float | None = None
    """None for the rate that each step is given."""


class ScaledAdam:
    """Boxes close when a few weights are large and the rest near zero. Even steps are too slow for
    the first, or too rough for the second."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._moments = [group.tensor.new_zeros(2, *group.tensor.shape) for group in groups]
        self._steps = 0

    def step(self, loss: Tensor, rate: float, share: float = 1.0) -> None:
        """`share` scales the rates of all groups."""
        tensors = [group.tensor for group in self._groups]
        gradients = torch.autograd.grad(loss, tensors, allow_unused=True)
        self._steps += 1
        share /= (1 - _MEMORY**self._steps) ** 0.5
        with torch.no_grad():
            for group, (mean, square), g in zip(
                self._groups, self._moments, gradients, strict=True
            ):
                if g is not None:
                    g = g.nan_to_num(0, 0, 0).clamp_(-1e6, 1e6)
                    mean.lerp_(g, 1 - _MEMORY)
                    square.lerp_(g * g, 1 - _MEMORY)
                    scale = group.tensor.abs().clamp_(max=_LARGEST_SCALE).add_(group.floor)
                    spread = (square + 1e-16).sqrt_()
                    size = -share * (group.rate or rate)
                    group.tensor.addcdiv_(scale.mul_(mean), spread, value=size)


class Tunable:
    """A copy of a model's own tensors that an optimiser may change."""

    def __init__(self, model: RecurrentClassifier, device: str = "cpu") -> None:
        self._model, self._device = model, torch.device(device)
        self._stored = model.tensors
        self._free = {
            name: tensor.to(device, torch.float32, copy=True).requires_grad_()
            for name, tensor in self._stored.items()
            if tensor.is_floating_point()
        }

    def groups(self) -> list[Group]:
        tokens = len(self._model.vocabulary)
        return [
            Group(t, _MATRIX_FLOOR if t.dim() == 2 and len(t) != tokens else _VECTOR_FLOOR)
            for t in self._free.values()
        ]

    def network(self) -> SmoothNetwork:
        with self._device:  # for what the tensors lack: zero biases, one-hot rows
            weights = self._model.weights_from(self._tensors())
        return SmoothNetwork(self._model, weights)

    def snapshot(self) -> RecurrentClassifier:
        return self._model.with_tensors(self._tensors())

    def _tensors(self) -> Mapping[str, Tensor]:
        return {**self._stored, **self._free}
