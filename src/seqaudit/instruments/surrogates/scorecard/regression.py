"""The weights of a scorecard's lines: a logistic regression on the model's probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqaudit.automata.scorecard import Pattern
from seqaudit.core.words import Floats, Ints

RIDGE = 0.1
"""Keeps weights finite where the model gives bare labels."""

_HALVINGS = 6
_CONVERGED = 1e-5  # nats a word


@dataclass(frozen=True, eq=False)
class Target:
    """Attributes:
    chances: A row for each label and a column for each word. Of two labels, only the second has
        a row, and the first one's logit is zero.
    importance: Of each word, 1 on average.
    """

    chances: Floats
    importance: Floats

    def judge(self, logits: Floats) -> tuple[float, Floats]:
        """The cross-entropy of these logits in nats, and their probabilities."""
        is_binary = len(logits) == 1
        top = np.maximum(logits[0], 0) if is_binary else logits.max(0)
        # The floor keeps clear of subnormal numbers, which are very slow.
        powers = np.exp(np.maximum(logits - top, -30))
        total = powers.sum(0) + (np.exp(np.maximum(-top, -30)) if is_binary else 0)
        losses = top + np.log(total) - np.einsum("cn,cn->n", self.chances, logits)
        return float(losses.astype(float) @ self.importance), powers / total


@dataclass(frozen=True, eq=False)
class Regression:
    """Some lines with their weights. Each change gives a new one.

    Attributes:
        counts: A row for each word. The first column is all ones, and each line has another.
        weights: A row for each of those columns, and a column for each row of the target.
    """

    target: Target
    patterns: tuple[Pattern, ...]
    counts: Floats
    weights: Floats

    @classmethod
    def of_bias(cls, target: Target) -> "Regression":
        labels, words = target.chances.shape
        ones, zeros = np.ones((words, 1), np.float32), np.zeros((1, labels), np.float32)
        return cls(target, (), ones, zeros).fitted(20)

    def __len__(self) -> int:
        return len(self.patterns)

    @cached_property
    def _judged(self) -> tuple[float, Floats]:
        return self.target.judge(self.weights.T @ self.counts.T)

    @property
    def loss(self) -> float:
        return self._judged[0] + RIDGE / 2 * float((self.weights**2).sum())

    @cached_property
    def residuals(self) -> Floats:
        return (self.target.chances - self._judged[1]) * self.target.importance

    @cached_property
    def curvatures(self) -> Floats:
        chances = self._judged[1]
        return chances * (1 - chances) * self.target.importance

    def with_line(self, pattern: Pattern, counts: Floats, change: Floats) -> "Regression":
        """`change` is added to the weights, of which the new line's are the last."""
        weights = np.vstack([self.weights, np.zeros_like(self.weights[:1])]) + change
        counts = np.column_stack([self.counts, counts])
        return Regression(self.target, (*self.patterns, pattern), counts, _single(weights))

    def keeping(self, lines: Ints) -> "Regression":
        """These lines in this order. They make up for the others as far as they can."""
        kept = np.append(0, lines + 1)
        hessians = self._hessians
        pulls = np.einsum("cij,jc->ci", hessians[:, kept], self.weights)
        weights = np.linalg.solve(hessians[:, kept][:, :, kept], pulls[:, :, None])[:, :, 0].T
        patterns = tuple(self.patterns[line] for line in lines)
        return Regression(self.target, patterns, self.counts.take(kept, 1), _single(weights))

    def ranking(self, prices: Floats) -> tuple[Ints, Floats]:
        """The lines from most to least needed, and what each adds to those before, net."""
        inverses, weights = np.linalg.inv(self._hessians), self.weights.T.astype(float)
        left, dropped, costs = list(range(1, len(self) + 1)), [], []
        while left:
            each = (weights[:, left] ** 2 / inverses[:, left, left]).sum(0) / 2
            each -= prices[np.array(left) - 1]
            column = left.pop(int(each.argmin()))
            shares = inverses[:, column] / inverses[:, column, column, None]
            weights = weights - shares * weights[:, column, None]
            inverses = inverses - shares[:, :, None] * inverses[:, None, column]
            dropped.append(column - 1)
            costs.append(each.min())
        return np.array(dropped[::-1], np.int64), np.array(costs[::-1])

    def fitted(self, steps: int) -> "Regression":
        """After some Newton steps, each label's taken as if the others stood still."""
        current = self
        for _ in range(steps):
            before, current = current, current._stepped()
            if before.loss - current.loss < _CONVERGED * len(self.counts):
                break
        return current

    def _stepped(self) -> "Regression":
        slopes = self.residuals @ self.counts - RIDGE * self.weights.T
        step = np.linalg.solve(self._hessians, slopes[:, :, None])[:, :, 0]
        # Labels that move against each other overshoot, which the true curvature corrects.
        moves, chances = _single(step) @ self.counts.T, self._judged[1]
        variances = (chances * moves**2).sum(0) - (chances * moves).sum(0) ** 2
        curvature = variances @ self.target.importance + RIDGE * (step**2).sum()
        size = (slopes * step).sum() / max(curvature, 1e-12)
        for _ in range(_HALVINGS):
            moved = replace(self, weights=_single(self.weights + size * step.T))
            if moved.loss < self.loss:
                return moved
            size /= 3
        return self

    @cached_property
    def _hessians(self) -> Floats:
        """One for each label. Of many labels, most are out of the running on most words."""
        counts, blocks = self.counts, []
        is_binary = len(self.curvatures) == 1
        average = 0 if is_binary else counts.T @ counts / len(counts)
        for curvatures in self.curvatures:
            rows = np.flatnonzero(curvatures >= (0 if is_binary else curvatures.mean() / 2))
            scaled = counts.take(rows, 0) * np.sqrt(curvatures[rows])[:, None]
            rest = max(0, curvatures.sum() - curvatures[rows].sum())
            blocks.append(scaled.T @ scaled + rest * average)
        return steadied(np.array(blocks, float))


def steadied(grams: Floats) -> Floats:
    """With the ridge, and a little more on the diagonal to outweigh rounding."""
    diagonal = np.eye(grams.shape[-1])
    return grams * (1 + 1e-5 * diagonal) + RIDGE * diagonal


def _single(values: Floats) -> Floats:
    return values.astype(np.float32)
