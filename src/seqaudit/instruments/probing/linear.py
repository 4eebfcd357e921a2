"""Linear probes: logistic and ridge regression on standardised vectors.

The objective is scikit-learn's, `sum of losses + |W|^2 / 2C`. C grows tenfold until the tuning
set's loss rises. A layer's covariance is diagonalised once, and preconditions L-BFGS for every C
and every set of labels, so that a fit takes tens of passes over the data and not hundreds.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.probing.features import Features, Fitted, Scaled, chunks

PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0)
"""The values of C that are tried, in order."""

_MEMORY = 10
_MAX_STEPS = 300
_TOLERANCE = 1e-3  # a step's gain, as a share of all gains or of what is left to gain
_CLEARLY_WORSE = 0.01
_HOPELESS_STEPS = 4
_BIAS_PENALTY = 1e-3  # keeps the logit of a class with no examples finite
_ROWS_FOR_EACH_COLUMN = 8  # This many estimate the covariance well enough to precondition.


class LinearProbes:
    """Fits any number of targets to one set of vectors."""

    def __init__(self, features: Features, train: Ints, dev: Ints) -> None:
        self._scaled, self._train, self._dev = Scaled.on(features, train), train, dev
        self._x = np.empty((len(train), features.width), np.float32)
        for at in chunks(np.arange(len(train))):
            self._x[at] = self._scaled.take(train[at])
        self._dev_x = self._scaled.take(dev)
        self._spectrum: tuple[Floats, Floats] | None = None

    def classify(
        self, labels: Ints, classes: int, penalties: Sequence[float] = PENALTIES
    ) -> Fitted:
        if self._spectrum is None:
            stride = max(1, len(self._x) // max(2000, _ROWS_FOR_EACH_COLUMN * self._x.shape[1]))
            sample = np.ascontiguousarray(self._x[::stride])
            self._spectrum = _spectrum(sample.T @ sample / len(sample))
        solver = _Logistic(self._x, labels[self._train], classes, *self._spectrum)
        best: tuple[float, float, Floats] | None = None
        for c in penalties:
            # Two classes have one weight vector in scikit-learn, and here two halves of it.
            worse = 0
            for weights in solver.steps(2 / c if classes == 2 else 1 / c):
                loss = _softmax(_logits(weights, self._dev_x), labels[self._dev])[1]
                worse = worse + 1 if best and loss > best[0] * (1 + 3 * _CLEARLY_WORSE) else 0
                if worse == _HOPELESS_STEPS:  # an overfitting C is also the slowest to converge
                    break
            if best is None or loss < best[0]:
                best = loss, c, weights
            # Only a clear rise ends the search, as a faint signal may show only at a larger C.
            elif loss > best[0] * (1 + _CLEARLY_WORSE):
                break
        assert best is not None
        return self._fitted(best[2], best[1])

    def regress(self, values: Floats) -> Fitted:
        mean, width = values[self._train].mean(), self._x.shape[1]
        gram, pulls = np.zeros((width, width)), np.zeros(width)
        for at in chunks(np.arange(len(self._x))):
            x = self._x[at].astype(np.float64)
            gram += x.T @ x
            pulls += (values[self._train[at]] - mean) @ x
        sizes, axes = _spectrum(gram)
        weights = (pulls @ axes / (sizes + 1 / np.array(PENALTIES)[:, None])) @ axes.T
        errors = np.square(weights @ self._dev_x.T + mean - values[self._dev]).mean(1)
        best = int(errors.argmin())
        return self._fitted(np.append(weights[best], mean)[None], PENALTIES[best])

    def _fitted(self, weights: Floats, c: float) -> Fitted:
        # The closure must not hold `self`, or its copy of the training set could not be freed.
        scaled = self._scaled

        def outputs(examples: Ints) -> Floats:
            return np.vstack([_logits(weights, scaled.take(rows)).T for rows in chunks(examples)])

        return Fitted(outputs, {"C": c}, weights[:, :-1] * scaled.factor)


class _Logistic:
    """Weights are [classes, width + 1], with the bias last. Each solve starts from the last."""

    def __init__(self, x: Floats, labels: Ints, classes: int, sizes: Floats, axes: Floats) -> None:
        self._x, self._labels, self._axes = x, labels, axes
        self._sizes = np.append(sizes, np.float32(1))
        self._weights = np.zeros((classes, x.shape[1] + 1), np.float32)
        prior = np.log(np.bincount(labels, minlength=classes) + 0.1)
        self._weights[:, -1] = prior - prior.mean()
        self._logits = np.repeat(self._weights[:, -1:], len(x), 1)
        self._blind_loss = _softmax(self._logits, labels)[1]

    def steps(self, strength: float) -> Iterator[Floats]:
        """The weights before each step, and last at the optimum."""
        penalty = np.full(self._weights.shape[1], strength, np.float32)
        penalty[-1] = _BIAS_PENALTY
        history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
        chances, loss = _softmax(self._logits, self._labels)
        objective = loss + float((penalty * self._weights**2).sum()) / 2
        before, slow = None, 0
        for _ in range(_MAX_STEPS):
            yield self._weights
            spread = chances.sum(1) - np.einsum("kn,kn->k", chances, chances)
            curvature = spread.clip(min=1e-3)[:, None] * self._sizes + penalty
            chances[self._labels, np.arange(len(self._labels))] -= 1
            gradient = np.hstack([_product(chances, self._x), chances.sum(1, keepdims=True)])
            gradient += penalty * self._weights
            if before is not None and _dot(before[0], gradient - before[1]) > 0:
                history.append((before[0], gradient - before[1]))
            step = self._direction(gradient, history, curvature)
            change, slope = _logits(step, self._x), _dot(gradient, step)
            for _ in range(20):
                weights, logits = self._weights + step, self._logits + change
                chances, loss = _softmax(logits, self._labels)
                gain = objective - loss - float((penalty * weights**2).sum()) / 2
                if gain >= -1e-4 * slope:
                    break
                shrink = min(0.5, max(0.1, slope / (2 * (slope + gain)))) if slope + gain else 0.5
                step, change, slope = step * shrink, change * shrink, slope * shrink
            else:
                break  # No step lowers the objective within the precision of float32.
            self._weights, self._logits, before = weights, logits, (step, gradient)
            objective -= gain
            slow = (
                slow + 1 if gain < _TOLERANCE * min(objective, self._blind_loss - objective) else 0
            )
            if slow == 2:
                break
        yield self._weights

    def _direction(
        self, gradient: Floats, history: Sequence[tuple[Floats, Floats]], curvature: Floats
    ) -> Floats:
        """The two loops of L-BFGS, around a Hessian taken as covariance x each class's variance."""

        def preconditioned(v: Floats) -> Floats:
            turned = np.hstack([_product(v[:, :-1], self._axes), v[:, -1:]]) / curvature
            return np.hstack([_product(turned[:, :-1], self._axes.T), turned[:, -1:]])

        direction, shares = -gradient, []
        for step, change in reversed(history):
            shares.append(_dot(step, direction) / _dot(step, change))
            direction = direction - shares[-1] * change
        direction = preconditioned(direction)
        if history:
            step, change = history[-1]
            direction *= _dot(step, change) / _dot(change, preconditioned(change))
        for (step, change), share in zip(history, reversed(shares), strict=True):
            direction += (share - _dot(change, direction) / _dot(step, change)) * step
        return direction


def _product(left: Floats, right: Floats) -> Floats:
    """With few classes, torch's is twice as fast as numpy's."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _dot(left: Floats, right: Floats) -> float:
    return float(np.einsum("kd,kd->", left, right))  # np.dot would start BLAS's threads.


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    sizes, axes = np.linalg.eigh(gram)
    return sizes.clip(min=0), axes


def _logits(weights: Floats, x: Floats) -> Floats:
    """One row a class, along which sums over examples are fast."""
    return _product(weights[:, :-1], x.astype(weights.dtype, copy=False).T) + weights[:, -1:]


def _softmax(logits: Floats, labels: Ints) -> tuple[Floats, float]:
    """The probabilities, and the summed loss."""
    shifted = logits - logits.max(0)
    right = shifted[labels, np.arange(len(labels))].sum(dtype=np.float64)
    # Denormal numbers would slow every later product.
    chances = np.exp(shifted.clip(min=-30, out=shifted), out=shifted)
    totals = chances.sum(0)
    chances /= totals
    return chances, float(np.log(totals).sum(dtype=np.float64) - right)
