"""How much a new line would lower the loss, once the other lines have adjusted to it."""

import copy
from collections.abc import Callable

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.surrogates.scorecard.regression import RIDGE, Regression, steadied

_LONGEST_STEP = 5.0  # logits


class Gains:
    """Estimates by one Newton step, along the part of a line that the others cannot imitate."""

    def __init__(self, fit: Regression) -> None:
        self.residuals = fit.residuals
        # Where the card is sure and wrong, the true curvature would promise far too much.
        self.curvatures = np.maximum(fit.curvatures, np.abs(fit.residuals) / _LONGEST_STEP)
        self._fit = fit
        self._spread = self.curvatures.sum(0)
        self._weighted = fit.counts * self._spread[:, None]
        self._inverse = np.linalg.inv(steadied((fit.counts.T @ self._weighted).astype(float)))
        self._slopes = self.residuals @ fit.counts

    def without(self, line: int) -> "Gains":
        """As if that line had been dropped."""
        other, column = copy.copy(self), line + 1
        shares = self._inverse[column] / self._inverse[column, column]
        own_part = self._fit.counts @ shares.astype(np.float32)
        lost = self._fit.weights[column, :, None] * own_part
        other.residuals = self.residuals + self.curvatures * lost
        other._inverse = self._inverse - np.outer(shares, self._inverse[column])
        other._slopes = other.residuals @ self._fit.counts
        return other

    def of(self, counts: Floats) -> Floats:
        """In nats, for candidates that each have a row of counts."""
        slopes, curvatures, _ = self._newton(counts)
        return (slopes**2 / curvatures).sum(1) / 2

    def change(self, counts: Floats) -> Floats:
        """The step in all the weights with which to add one candidate, whose own come last."""
        slopes, curvatures, imitation = self._newton(counts[None])
        return np.outer(np.append(-imitation[0], 1), slopes[0] / curvatures[0])

    def of_unions(self, counts: Floats, words: Ints) -> Callable[[Bools], Floats]:
        """A quick function for sums of some candidates, each sum given as a row of which ones.

        `counts` has a row for each candidate and a column for each of `words`. Others have none.
        """
        overlaps = (counts @ self._weighted.take(words, 0)).astype(float)
        imitations = overlaps @ self._inverse
        slopes = counts @ self.residuals.take(words, 1).T - imitations @ self._slopes.T
        masses = (counts @ self.curvatures.take(words, 1).T).astype(float)
        scaled = counts * np.sqrt(self._spread[words])
        whole = (scaled @ scaled.T).astype(float)
        gram = whole - imitations @ overlaps.T + 1e-4 * np.diag(whole.diagonal())

        def gains(chosen: Bools) -> Floats:
            sums = chosen.astype(float)
            mass = sums @ masses + 1e-12
            spread = np.maximum((sums @ gram * sums).sum(1), 0)
            curvatures = mass * (spread / mass.sum(1))[:, None] + RIDGE
            return ((sums @ slopes) ** 2 / curvatures).sum(1) / 2

        return gains

    def _newton(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        imitations = ((counts @ self._weighted) @ self._inverse).astype(np.float32)
        own_parts = counts - imitations @ self._fit.counts.T
        return own_parts @ self.residuals.T, own_parts**2 @ self.curvatures.T + RIDGE, imitations
