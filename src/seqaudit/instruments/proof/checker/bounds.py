"""Interval arithmetic in float64 that encloses what float32 hardware computes.

A bound that cannot be given becomes NaN, which spreads and fails every later comparison.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_UNDERFLOW = 1e-30
_OVERFLOW = 1e30

# Each rises, or falls to one lowest point and then rises: (function, where, a value below it).
_erf = np.vectorize(math.erf, otypes=[float])
_CURVES: dict[str, tuple[Callable[[Array], Array], float, float]] = {
    "leaky-relu": (lambda x: np.where(x > 0, x, 0.01 * x), -np.inf, 0),
    "elu": (lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))), -np.inf, 0),
    "gelu": (lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2, -0.751791524, -0.17),
    "silu": (lambda x: x * (1 + np.tanh(x / 2)) / 2, -1.278464543, -0.2785),
}


@dataclass(frozen=True, eq=False)
class Box:
    """The vectors between `low` and `high`. Leading axes hold a batch of boxes."""

    low: Array
    high: Array

    def __getitem__(self, where: Any) -> "Box":
        return Box(self.low[where], self.high[where])

    def __add__(self, other: "Box") -> "Box":
        return Box(self.low + other.low, self.high + other.high)

    @property
    def size(self) -> Array:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    def widened(self, error: Array | float) -> "Box":
        return Box(self.low - error, self.high + error)

    def clipped(self, least: float, most: float) -> "Box":
        return Box(self.low.clip(least, most), self.high.clip(least, most))

    def split(self, parts: int | list[int]) -> list["Box"]:
        return list(map(Box, np.split(self.low, parts, 1), np.split(self.high, parts, 1)))

    def contains(self, other: "Box") -> Array:
        return np.all((self.low <= other.low) & (other.high <= self.high), axis=1)


def joined(parts: list[Box]) -> Box:
    return Box(np.hstack([part.low for part in parts]), np.hstack([part.high for part in parts]))


def times(gate: Box, x: Box) -> Box:
    """The exact product, for a gate that is never negative."""
    low = np.minimum(gate.low * x.low, gate.high * x.low)
    return Box(low, np.maximum(gate.low * x.high, gate.high * x.high))


def affine(x: Box, weight: Array, bias: Array) -> Box:
    """The exact range of `weight @ x + bias`."""
    centre = (x.low + x.high) / 2 @ weight.T + bias
    return Box(centre, centre).widened((x.high - x.low) / 2 @ np.abs(weight).T)


@dataclass(frozen=True)
class Hardware:
    """How far a machine's results may be from the exact ones.

    Attributes:
        rounding: The relative error of one operation.
        curve_error: The absolute error of sigmoid and tanh, which also stay within their ranges.
    """

    rounding: float
    curve_error: float

    def rounded(self, x: Box) -> Box:
        low, high = x.low - self.rounding * np.abs(x.low), x.high + self.rounding * np.abs(x.high)
        return Box(low, high).widened(_UNDERFLOW)

    def sum_error(self, x: Box, weight: Array, bias: Array, terms: int) -> Array:
        """The share of `weight @ x + bias` in the error of a sum of `terms` products.

        In any order, fused or not, no term passes through more than `terms` roundings (Higham,
        Accuracy and Stability of Numerical Algorithms, section 3.1).
        """
        total = x.size @ np.abs(weight).T + np.abs(bias)
        bounded = (total < _OVERFLOW) & (terms * self.rounding < 0.1)
        return np.where(bounded, terms * self.rounding * total + _UNDERFLOW, np.nan)

    def linear(self, x: Box, weight: Array, bias: Array, terms: int) -> Box:
        return affine(x, weight, bias).widened(self.sum_error(x, weight, bias, terms))

    def tanh(self, x: Box) -> Box:
        return Box(np.tanh(x.low), np.tanh(x.high)).widened(self.curve_error).clipped(-1, 1)

    def sigmoid(self, x: Box) -> Box:
        exact = Box((1 + np.tanh(x.low / 2)) / 2, (1 + np.tanh(x.high / 2)) / 2)
        return exact.widened(self.curve_error).clipped(0, 1)

    def activation(self, name: str, x: Box) -> Box:
        if name in ("none", "relu"):
            return x if name == "none" else x.clipped(0, np.inf)
        if name in ("sigmoid", "tanh"):
            return self.sigmoid(x) if name == "sigmoid" else self.tanh(x)
        curve, turn, floor = _CURVES[name]
        ends = curve(x.low), curve(x.high)
        low = np.where((x.low < turn) & (turn < x.high), floor, np.minimum(*ends))
        return Box(low, np.maximum(*ends)).widened(self.curve_error * (1 + x.size))


FLOAT32 = Hardware(rounding=2.0**-23, curve_error=1e-5)
"""Twice float32's unit roundoff. The surplus covers higher-order terms, and our own float64."""

EXACT = Hardware(rounding=0.0, curve_error=0.0)
