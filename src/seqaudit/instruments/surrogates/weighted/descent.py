"""Adam in the basis of the gradient's principal axes: SOAP, of Vyas and others (2024).

The states of an automaton are strongly correlated, which plain Adam is slow to allow for.
"""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Floats

_MOMENTUM, _SCALE_MEMORY, _AXES_MEMORY = 0.9, 0.99, 0.98
_NEW_AXES_EVERY = 20  # steps
_LONGEST_TURNED = 128  # entries along an axis


class Descent:
    """Moves one array of weights, in place."""

    def __init__(self, weights: Floats) -> None:
        self._weights, self._steps = weights, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)
        self._spreads = {
            axis: np.zeros((size, size))
            for axis, size in enumerate(weights.shape)
            if size <= _LONGEST_TURNED
        }
        self._bases: list[Floats | None] = [None] * weights.ndim

    def step(self, gradient: Floats, rate: float, decay: float = 0.0) -> None:
        self._steps += 1
        for axis, spread in self._spreads.items():
            rows = gradient.swapaxes(axis, 0).reshape(len(spread), -1)
            spread *= _AXES_MEMORY
            spread += rows @ rows.T
            if self._steps % _NEW_AXES_EVERY == 1:
                self._bases[axis] = np.linalg.eigh(spread)[1].astype(np.float32)
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _SCALE_MEMORY) * (_turned(gradient, self._bases) ** 2 - self._square)
        mean = _turned(self._mean, self._bases) / (1 - _MOMENTUM**self._steps)
        scale = np.sqrt(self._square / (1 - _SCALE_MEMORY**self._steps)) + 1e-8
        back = [None if basis is None else basis.T for basis in self._bases]
        self._weights *= 1 - rate * decay
        self._weights -= rate * _turned((mean / scale).clip(-3, 3), back)


def _turned(array: Floats, bases: Sequence[Floats | None]) -> Floats:
    """Each round turns the first axis and makes it the last, so they end in their first order."""
    for basis in bases:
        rows = array.reshape(len(array), -1).T
        array = (rows if basis is None else rows @ basis).reshape(*array.shape[1:], -1)
    return array
