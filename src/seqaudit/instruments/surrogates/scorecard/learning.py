"""From a model's answers to a scorecard, and to shorter ones made of its first lines."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax  # type: ignore[import-untyped]

from seqaudit.automata.scorecard import Scorecard, Tape
from seqaudit.core.budget import Budget, OutOfTime, StopReason, report_progress
from seqaudit.core.words import Floats
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.rows import lead_of
from seqaudit.instruments.surrogates.lessons import Answered, Asker, Lessons
from seqaudit.instruments.surrogates.scorecard.guesses import Guesses
from seqaudit.instruments.surrogates.scorecard.prices import Prices
from seqaudit.instruments.surrogates.scorecard.regression import Regression, Target
from seqaudit.instruments.surrogates.scorecard.search import LineSearch
from seqaudit.instruments.surrogates.scorecard.shaping import Shaper
from seqaudit.instruments.surrogates.scorecard.symbols import classes_of
from seqaudit.instruments.surrogates.scorecard.window import find_window

_SHORTER = (0, 1, 2, 3, 5, 10, 15, 20, 30, 40, 60, 100, 200, 500)  # lines
_GUESSED_FROM = 150_000  # symbols, or half of all if that is more
_LEAST_MARGIN = 3.0  # logits, of the median word
_EXAMPLE_IMPORTANCE = 1.5
_BALANCE = 0.3  # 0 counts all words alike, and 1 all labels
_WINDOW_SHARE, _PROBE_SHARE, _SEARCH_SHARE = 0.1, 0.3, 0.85  # each of the time that is left


@dataclass(frozen=True, eq=False)
class Learned:
    """`shorter` has cards of a few sizes, from the bias alone up to `card` itself."""

    card: Scorecard
    shorter: list[Scorecard]
    stop_reason: StopReason


def learn_scorecard(
    oracle: Oracle, lessons: Lessons, max_lines: int, rng: np.random.Generator
) -> Learned:
    blank, learned, budget = _blank(oracle, lessons), lessons.learned, oracle.budget
    if lessons.interrupted and not len(learned):
        return Learned(blank, [blank], "interrupted")
    if not len(learned) or len(blank.labels) < 2:
        return Learned(blank, [blank], "budget" if lessons.is_short else "settled")
    sharpness = _sharpness(learned)
    fit = Regression.of_bias(_target(lessons, sharpness))
    asker, search = Asker(oracle), None
    stop_reason: StopReason = "interrupted"
    try:
        if not lessons.interrupted:
            report_progress("scorecard: finding classes of symbols")
            blank = replace(blank, window=find_window(asker, learned, _WINDOW_SHARE * budget.left))
            read = replace(learned, words=blank.read(learned.words))
            classes = classes_of(asker, read, oracle.symbols, _PROBE_SHARE * budget.left, rng)
        if not lessons.interrupted and not asker.interrupted:
            clock = Budget(max(_SEARCH_SHARE * budget.left, 1e-3))
            ends = read.words.lengths.cumsum()
            some = read.words[ends <= max(_GUESSED_FROM, ends[-1] // 2)]
            levels = [np.arange(oracle.symbols), *classes.levels]
            guesses = Guesses(Tape(some), levels, len(blank.labels), clock)
            shaper = Shaper(Tape(read.words), classes, Prices(classes, len(read), max_lines), clock)
            search = LineSearch(fit, shaper, guesses, max_lines, clock, rng)
            stop_reason = search.run()
            stop_reason = "budget" if lessons.is_short else stop_reason
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    fits = _shortened(search.best if search else fit, budget)
    cards = [_written(blank, each, sharpness) for each in fits]
    return Learned(cards[-1], cards, stop_reason)


def _blank(oracle: Oracle, lessons: Lessons) -> Scorecard:
    model, width = oracle.model, lessons.learned.logits.shape[1]
    return Scorecard(
        alphabet=model.alphabet,
        labels=tuple(model.labels[:width]),
        names=model.label_names[:width],
        bias=np.zeros(width),
        patterns=(),
        weights=np.zeros((0, width)),
        unknown=model.unknown_token if model.unknown_token in model.alphabet.positions else None,
    )


def _sharpness(learned: Answered) -> float:
    """What the logits are multiplied by while fitting, so that a timid model's answers matter."""
    margins = lead_of(learned.logits, learned.answers)
    typical = float(np.median(margins[margins > 0])) if margins.any() else _LEAST_MARGIN
    return max(1.0, _LEAST_MARGIN / typical)


def _target(lessons: Lessons, sharpness: float) -> Target:
    learned = lessons.learned
    chances = softmax(sharpness * learned.logits.astype(float), axis=1).T.round(9)
    # Rare labels count for more, or no line would be spent on them.
    importance = (np.bincount(learned.answers) + 20.0)[learned.answers] ** -_BALANCE
    if len(chances) == 2:  # where it would only shift the bias
        chances, importance = chances[1:], np.ones(len(learned))
    importance[: lessons.examples] *= _EXAMPLE_IMPORTANCE
    importance /= importance.mean()
    return Target(np.ascontiguousarray(chances, np.float32), importance.astype(np.float32))


def _shortened(fit: Regression, budget: Budget) -> list[Regression]:
    """The lines in order of use, and the first few of them as far as there is time."""
    fits = [fit.keeping(fit.ranking(np.zeros(len(fit)))[0]).fitted(6 if budget.left > 0 else 1)]
    for size in reversed([size for size in _SHORTER if size < len(fit)]):
        if budget.left > 0:
            fits.append(fits[-1].keeping(np.arange(size)).fitted(5))
    return fits[::-1]


def _written(blank: Scorecard, fit: Regression, sharpness: float) -> Scorecard:
    """With short numbers, of which as many as possible are zero."""
    weights: Floats = fit.weights.astype(float) / sharpness
    if weights.shape[1] == 1:
        weights = np.column_stack([np.zeros(len(weights)), weights])
    else:
        weights = weights - np.sort(weights, axis=1)[:, weights.shape[1] // 2, None]
    # A line that counts many times in a word needs more digits.
    sizes = sharpness * np.maximum(1, fit.counts.mean(0))
    digits = 2 + np.log10(3 * sizes).astype(int)
    weights = np.array([row.round(n) for row, n in zip(weights, digits, strict=True)]) + 0.0
    return replace(blank, bias=weights[0], patterns=fit.patterns, weights=weights[1:])
