"""Choosing a scorecard's lines: add them one by one, then reshape them and swap out the weakest."""

import numpy as np

from seqaudit.automata.scorecard import Pattern
from seqaudit.core.budget import Budget, StopReason, report_progress
from seqaudit.instruments.surrogates.scorecard.gains import Gains
from seqaudit.instruments.surrogates.scorecard.guesses import Guesses
from seqaudit.instruments.surrogates.scorecard.regression import Regression
from seqaudit.instruments.surrogates.scorecard.shaping import Scored, Shaper

_GUESSES = 32
_GUESS_EVERY = 3  # lines
_SHAPED = 3  # candidates for each line
_MOST_ROUNDS = 4
_WORTH_A_ROUND = 1e-3  # nats a word
_LEAST_EXPLAINED = 0.1  # of the loss
_GROWING_SHARE = 0.6  # of the time that is left


class LineSearch:
    """`best` is a scorecard within the limit at every moment, whenever the search is cut short."""

    def __init__(
        self,
        start: Regression,
        shaper: Shaper,
        guesses: Guesses,
        max_lines: int,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self.best, self._first_loss = start, start.loss
        self._shaper, self._guesses, self._budget, self._rng = shaper, guesses, budget, rng
        self._max_lines = max_lines
        self._waiting: list[Pattern] = []

    def run(self) -> StopReason:
        self._grown(self.best, self._max_lines, _GROWING_SHARE * self._budget.left)
        for _ in range(_MOST_ROUNDS):
            before = self.best
            if before.loss > (1 - _LEAST_EXPLAINED) * self._first_loss:
                break  # no polish makes a scorecard of a model such as parity
            self._reshape()
            size = min(len(self.best) + 2 + len(self.best) // 3, 2 * self._max_lines + 1)
            self._offer(self._pruned(self._grown(self.best, size, self._budget.left / 2)))
            gained = before.loss - self.best.loss
            if len(before) == len(self.best) and gained < _WORTH_A_ROUND * len(before.counts):
                break
        return "limit" if len(self.best) == self._max_lines else "settled"

    def _cost(self, fit: Regression) -> float:
        return fit.loss + sum(map(self._shaper.prices.of, fit.patterns))

    def _offer(self, fit: Regression) -> None:
        if len(fit) <= self._max_lines and self._cost(fit) < self._cost(self.best):
            self.best = fit

    def _grown(self, fit: Regression, size: int, seconds: float) -> Regression:
        """If time is short, lines are shaped less, so that there can still be as many."""
        clock, first = Budget(), len(fit)
        for line in range(first, size):
            report_progress(f"scorecard: line {min(line + 1, self._max_lines)}")
            gains, due = Gains(fit), seconds * (line + 1 - first) / (size - first)
            is_fresh = (line - first) % _GUESS_EVERY == 0
            found = self._candidate(fit, gains, is_fresh, clock, due)
            if found.value <= 0:  # one more try, from other starts
                found = self._candidate(fit, gains, True, clock, due)
            if found.value <= 0:
                break
            fit = self._added(fit, gains, found.pattern)
            self._offer(fit)
        return fit

    def _candidate(
        self, fit: Regression, gains: Gains, is_fresh: bool, clock: Budget, due: float
    ) -> Scored:
        shaper = self._shaper
        if is_fresh:
            self._waiting += [*self._guesses.best(gains, _GUESSES), *shaper.lengths]
        found = shaper.scored([Pattern((None,)), *self._waiting], gains)
        starts = [each.pattern for each in found[:_SHAPED]]
        if len(fit):  # a good line often has a good variant
            starts[-1] = fit.patterns[self._rng.integers(len(fit))]
        for start in starts:
            if clock.elapsed < due:
                found.append(shaper.improved(start, gains))
        best = max(found, key=lambda each: each.value)
        if clock.elapsed < due:
            best = shaper.improved(best.pattern, gains)
        found.sort(key=lambda each: -each.value)
        rest = [each.pattern for each in found if each.pattern not in starts]
        self._waiting = rest[:_GUESSES]
        return best

    def _added(self, fit: Regression, gains: Gains, pattern: Pattern) -> Regression:
        counts = self._shaper.counts(pattern)
        return fit.with_line(pattern, counts, gains.change(counts)).fitted(2)

    def _reshape(self) -> None:
        report_progress("scorecard: reshaping its lines")
        gains, patterns = Gains(self.best), self.best.patterns
        for pattern in patterns:
            fit = self.best
            line = fit.patterns.index(pattern)
            found = self._shaper.improved(pattern, gains.without(line)).pattern
            if found not in fit.patterns:
                # The new line takes over the old one's weight, and so needs few steps.
                both = fit.with_line(found, self._shaper.counts(found), np.zeros(1))
                self._offer(both.keeping(np.delete(np.arange(len(both)), line)).fitted(2))
                gains = gains if self.best is fit else Gains(self.best)

    def _pruned(self, fit: Regression) -> Regression:
        order, worths = fit.ranking(np.array([*map(self._shaper.prices.of, fit.patterns)]))
        needed = np.flatnonzero(worths > 0).max(initial=-1) + 1
        return fit.keeping(order[: min(needed, self._max_lines)]).fitted(5)
