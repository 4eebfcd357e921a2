"""Sharing one budget among the trials of several properties."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.errors import InputError
from seqaudit.instruments.properties.trial import Trial

_MEASURING_SHARE = 0.6
_SHORTEST_TURN, _LONG_BUDGET = 0.5, 3600  # seconds


def run_trials(trials: Sequence[Trial], budget: Budget) -> None:
    """Rates come first, since they decide most outcomes. Time that is left goes to them too."""
    examined: list[Trial] = []

    def unfinished() -> list[Trial]:
        return [x for x in trials if x.is_measuring or (_has_more(x) and x not in examined)]

    try:
        _measure(trials, budget, max(_MEASURING_SHARE * budget.left, _SHORTEST_TURN))
        # Searches come last, so that they get the time that shrinking does not need.
        for trial in sorted(filter(_has_more, trials), key=lambda each: each.searches):
            _examine(trial, budget.left / len(unfinished()))
            if trial.stop_reason == "interrupted":
                raise KeyboardInterrupt
            examined.append(trial)
        _measure(trials, budget, budget.left)
    except KeyboardInterrupt:
        for trial in unfinished() or trials:
            trial.stop_reason = "interrupted"


def _measure(trials: Sequence[Trial], whole: Budget, seconds: float) -> None:
    """The trial that has had the least time goes next, so a slow one delays no other."""
    end = whole.elapsed + seconds
    while (waiting := [trial for trial in trials if trial.is_measuring]) and whole.elapsed < end:
        trial = min(waiting, key=lambda each: each.seconds)
        report_progress(f"measuring “{trial.entry.name}”")
        # A model's batches are sized by the budget's length, so only the deadline is brought near.
        turn, length = (
            Budget(min(whole.seconds, _LONG_BUDGET)),
            (end - whole.elapsed) / len(waiting),
        )
        with _turn_of(trial), suppress(OutOfTime), turn.until(0, max(length, _SHORTEST_TURN)):
            trial.measure(turn)


def _has_more(trial: Trial) -> bool:
    if trial.error is not None:
        return False
    return trial.max_faults > 0 and (trial.failures > 0 or trial.searches)


def _examine(trial: Trial, seconds: float) -> None:
    report_progress(f"examining “{trial.entry.name}”")
    with _turn_of(trial):
        try:
            if seconds <= 0:
                raise OutOfTime
            trial.examine(Budget(seconds))
        except OutOfTime:
            trial.stop_reason = "budget"


@contextmanager
def _turn_of(trial: Trial) -> Iterator[None]:
    """A model that cannot answer one property's inputs is still judged on the others."""
    began = time.perf_counter()
    try:
        yield
    except InputError as error:
        trial.error = str(error)
    finally:
        trial.seconds += time.perf_counter() - began
