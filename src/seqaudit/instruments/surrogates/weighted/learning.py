"""Fitting automata of growing size, and choosing among them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqaudit.automata.weighted import MAX_WEIGHTS, WeightedAutomaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget, StopReason, report_progress
from seqaudit.core.errors import InputError
from seqaudit.instruments.surrogates.weighted.descent import Descent
from seqaudit.instruments.surrogates.weighted.gradient import Course, Weights, gradient_of

_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
_MOST_SMALLER = 4
_SMALLER_SHARE = 0.1  # of the steps, for each smaller size
_STEPS_A_SECOND = 170  # of the budget
_MOST_PASSES = 100  # over the words
_FEWEST_STEPS = 400
_BATCH_SYMBOLS, _BATCH_WORDS = 3_200, (16, 256)
_LONGEST_LEARNED = 2_000  # symbols
_MOST_CHECKED = 3_000  # words
_RATE, _WARM_UP = 0.025, 0.05
_USUAL_LENGTH = 20
NEGLIGIBLE = 5e-4  # nats
_AS_GOOD = 1.02
_TOO_HURRIED = 0.5  # of the steps that were planned


@dataclass(frozen=True)
class Learned:
    """Attributes:
    series: An automaton of each size that was tried, the smallest first.
    best: The smallest that does about as well as any.
    """

    series: list[WeightedAutomaton]
    best: WeightedAutomaton
    stop_reason: StopReason


def effort_of(budget: Budget) -> float:
    """The seconds for which work is planned. Counts follow it, so that a seed fixes the result."""
    return min(max(budget.seconds, 3), 60)


def default_states(labels: int, symbols: int) -> int:
    return min(8 if labels <= 2 else 16, math.isqrt(MAX_WEIGHTS // symbols))


def learn(
    course: Course,
    alphabet: Alphabet,
    labels: tuple[str, ...],
    max_states: int,
    budget: Budget,
    rng: np.random.Generator,
    *,
    interrupted: bool = False,
) -> Learned:
    """Uses nine tenths of the time that is left at most."""
    if not len(course):
        raise InputError("The model answered no word in time. Give a larger --budget.")
    order = rng.permutation(len(course))
    if (is_short := course.words.lengths[order] <= _LONGEST_LEARNED).any():
        order = order[is_short]
    cut = min(len(order) // 10, _MOST_CHECKED)
    taught, checked = course.take(order[cut:]), course.take(order[: cut or None])
    trainer = _Trainer(taught, len(alphabet), len(labels), rng)
    steps = min(_STEPS_A_SECOND * effort_of(budget), _MOST_PASSES * len(taught) / trainer.batch)

    smaller = [size for size in _SIZES if size < max_states]
    while len(smaller) > _MOST_SMALLER:
        smaller = smaller[::2]
    plan = dict.fromkeys(smaller, _SMALLER_SHARE) | {max_states: 1 - _SMALLER_SHARE * len(smaller)}
    spare, series, losses = 0.1 * budget.left, [], []
    trainer.interrupted = interrupted
    for size, share in plan.items():
        if trainer.share_done < _TOO_HURRIED and size < max_states:
            continue  # the time is better spent on the largest
        report_progress(f"fitting a weighted automaton of {size} states")
        seconds = (budget.left - spare) * share / sum(x for n, x in plan.items() if n >= size)
        weights = trainer.fit(size, max(_FEWEST_STEPS, int(share * steps)), seconds)
        series.append(weights.automaton(alphabet, labels))
        losses.append(checked.divergence(series[-1]))
        if trainer.interrupted or losses[-1] < NEGLIGIBLE:
            break

    enough = _AS_GOOD * min(losses) + NEGLIGIBLE
    best = next(found for found, loss in zip(series, losses, strict=True) if loss <= enough)
    reason: StopReason = "limit" if best.size == max_states else "settled"
    if trainer.interrupted or trainer.was_hurried:
        reason = "interrupted" if trainer.interrupted else "budget"
    return Learned(series, best, reason)


class _Trainer:
    """Attributes:
    was_hurried: Whether the clock, and not the count of steps, set the pace of the last fit.
    share_done: How much of its planned steps that fit took.
    """

    def __init__(self, course: Course, symbols: int, labels: int, rng: np.random.Generator) -> None:
        self._course, self._symbols, self._labels, self._rng = course, symbols, labels, rng
        self._starts = course.words.prefix_starts()
        length = 1 + course.words.lengths.mean()
        self.batch = int(np.clip(_BATCH_SYMBOLS / length, *_BATCH_WORDS))
        # A change to a matrix compounds along a word, so long words need gentler steps.
        self._gentleness = min(1.0, math.sqrt(_USUAL_LENGTH / length))
        self._decay = float(np.clip(3_000 / len(course.targets), 0.02, 1))
        self.interrupted = self.was_hurried = False
        self.share_done = 1.0

    def fit(self, states: int, steps: int, seconds: float) -> Weights:
        spread = 0.03 * self._gentleness * min(1.0, math.sqrt(8 / states))
        weights = Weights.drawn(states, self._symbols, self._labels, spread, self._rng)
        try:
            with np.errstate(all="ignore"):  # a batch that overflows is skipped
                self._descend(weights, self._schedule(steps, seconds))
        except KeyboardInterrupt:
            self.interrupted = True
        return weights

    def _schedule(self, steps: int, seconds: float) -> Iterator[float]:
        """Rates that rise and then fall to nothing, by the last step or the last second."""
        clock, self.was_hurried = Budget(), False
        for step in range(1, 0 if self.interrupted else steps):
            # The clock lags a little, so that a passing delay does not change the result.
            by_clock = (clock.elapsed / max(seconds, 1e-9) - 0.2) / 0.8
            self.was_hurried |= by_clock > step / steps
            self.share_done = step / steps
            if (done := max(step / steps, by_clock)) >= 1:
                return
            yield _RATE * self._gentleness * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

    def _descend(self, weights: Weights, rates: Iterator[float]) -> None:
        start, base, mixtures, shared, readout = map(Descent, weights)
        usual = math.inf
        for rate in rates:
            rows = self._rng.integers(len(self._course), size=self.batch)
            gradient = gradient_of(weights, self._course.take(rows, self._starts))
            norm = math.sqrt(sum(float(np.square(part).sum()) for part in gradient))
            if not 0 < norm < math.inf:
                continue
            # One word whose states blow up must not undo what the others have taught.
            allowed = min(norm, 2 * usual)
            usual = allowed if usual == math.inf else 0.95 * usual + 0.05 * allowed
            gradient = Weights(*(part * (allowed / norm) for part in gradient))
            start.step(gradient.start, rate)
            base.step(gradient.base, 0.3 * rate)
            mixtures.step(gradient.mixtures, rate, self._decay)
            shared.step(gradient.shared, rate, self._decay)
            readout.step(gradient.readout, rate)
