"""Makes longer inputs from a sample of rows, and keeps what the model answers."""

import math
from dataclasses import dataclass, field

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints, Word, Words, spans
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.robustness.reading import (
    confirmed_change,
    logits_or_nan,
    spelling,
)
from seqaudit.instruments.robustness.result_types import (
    Change,
    Failure,
    RepeatKind,
    RepeatTrial,
)
from seqaudit.instruments.rows import Rows, lead_of

_STRETCH = 3  # symbols
BATCH_ENDS = (4, 8, 16, 30, 50, 80, 120, 160, 200)  # rows
_MOST_SYMBOLS = 100_000  # in one trial
_LONGEST = 20_000  # symbols
_COLLAPSED, _LEAST_GAIN, _FEWEST_TO_COLLAPSE = 0.9, 0.3, 16


@dataclass
class Trial:
    """The inputs answered so far. Each is a list of places among the sample's symbols."""

    kind: RepeatKind
    factor: int
    rows: list[int] = field(default_factory=list)
    inputs: list[Ints] = field(default_factory=list)
    answers: list[int] = field(default_factory=list)
    has_failed: bool = False


class Repeater:
    def __init__(
        self, oracle: Oracle, rows: Rows, chosen: Ints, domain: Domain, rng: np.random.Generator
    ) -> None:
        self._oracle, self._domain, self._rng = oracle, domain, rng
        self._examples = examples = rows.examples
        self._words = Words.stack([examples.words[chosen]])
        self._spelt = [x for row in chosen.tolist() for x in spelling(oracle, examples, row)]
        self._answers = rows.answers[chosen]
        self._margins = lead_of(rows.logits[chosen], self._answers)
        self.longest_row = examples.words.longest
        self.outside = 0
        self.failure: Failure | None = None

    def schedule(self, trials: list[Trial]) -> list[tuple[Trial, range]]:
        """Every trial gets a few rows before any gets many. Short inputs get more, and sooner."""
        jobs, mean = [], float(self._words.lengths.mean())
        for trial in trials:
            length = {
                "whole": mean * trial.factor,
                "symbol": mean + trial.factor,
                "stretch": mean + _STRETCH * trial.factor,
                "joined": self.longest_row * trial.factor,
            }[trial.kind]
            for begin, end in zip((0, *BATCH_ENDS), BATCH_ENDS, strict=False):
                if begin * length < _MOST_SYMBOLS and length <= _LONGEST:
                    batch = range(begin, min(end, len(self._words)))
                    jobs.append((end * math.sqrt(length), trial, batch))
        return [(trial, batch) for _, trial, batch in sorted(jobs, key=lambda job: job[0]) if batch]

    def run(self, trial: Trial, batch: range) -> None:
        self._oracle.budget.check()
        if trial.has_failed:
            return
        inputs = [self._grown(row, trial.kind, trial.factor) for row in batch]
        inside = np.flatnonzero(self._domain.contains(self._as_words(inputs)))
        logits = logits_or_nan(self._oracle, self._as_words(inputs)[inside])
        self.outside += len(inputs) - len(inside)
        failed = np.isnan(logits).any(1)
        for at, answer in zip(inside[~failed].tolist(), logits[~failed].argmax(1), strict=True):
            trial.rows.append(batch[at])
            trial.inputs.append(inputs[at])
            trial.answers.append(int(answer))
        if failed.any():
            trial.has_failed = bool(failed.all())
            self._note_failure(min((inputs[at] for at in inside[failed]), key=len))

    def summary(self, trial: Trial) -> RepeatTrial:
        after = np.array(trial.answers)
        before, commonest = self._answers[trial.rows[: len(after)]], np.bincount(after).argmax()
        share, earlier = (after == commonest).mean(), (before == commonest).mean()
        is_collapse = share >= _COLLAPSED and share - earlier >= _LEAST_GAIN
        return RepeatTrial(
            kind=trial.kind,
            factor=trial.factor,
            length=int(np.median([len(places) for places in trial.inputs])),
            changed=Share.among(after != before),
            answer=self._oracle.model.label_names[commonest],
            with_answer=Share.among(after == commonest),
            collapses=bool(is_collapse and len(after) >= _FEWEST_TO_COLLAPSE),
            examples=[],
        )

    def examples(self, trial: Trial, count: int) -> list[Change]:
        """From the rows of which the model was surest."""
        changed = [at for at, x in enumerate(trial.answers) if x != self._answers[trial.rows[at]]]
        changed.sort(key=lambda at: -self._margins[trial.rows[at]])
        pairs = [(self._places(trial.rows[at]), trial.inputs[at]) for at in changed[:count]]
        found = (
            confirmed_change(self._oracle, self._examples, self._word(before), self._word(after))
            for before, after in pairs
        )
        return list(filter(None, found))

    def _grown(self, row: int, kind: RepeatKind, factor: int) -> Ints:
        places = self._places(row)
        if kind == "whole":
            return np.tile(places, factor)
        if kind == "joined":
            length = factor * self.longest_row
            alike = np.flatnonzero(self._answers == self._answers[row])
            parts = self._words[np.append(row, self._rng.choice(alike, length))]
            parts = parts[: max(2, int(parts.lengths.cumsum().searchsorted(length)) + 1)]
            return spans(parts.starts, parts.lengths)
        size = 1 if kind == "symbol" else min(_STRETCH, len(places))
        at = self._rng.integers(len(places) - size + 1)
        return np.concatenate(
            [places[:at], np.tile(places[at : at + size], factor - 1), places[at:]]
        )

    def _note_failure(self, places: Ints) -> None:
        """Keep a short beginning that fails too, so that the report can name the length."""
        if self.failure is not None and self.failure.length <= len(places):
            return
        self.failure = self._failure_on(places) or self.failure
        works, fails = min(self.longest_row, len(places) - 1), len(places)
        while fails - works > 1:
            self._oracle.budget.check()
            middle = (works + fails) // 2
            is_inside = self._domain.contains(self._as_words([places[:middle]]))[0]
            if is_inside and (failure := self._failure_on(places[:middle])):
                self.failure, fails = failure, middle
            else:
                works = middle

    def _failure_on(self, places: Ints) -> Failure | None:
        text = self._examples.glue.join(self._word(places))
        try:
            (case,) = self._examples.confirm(self._oracle, [text])
        except InputError as error:
            return Failure(text=text, length=len(places), message=str(error))
        if math.isnan(case.margin):
            return Failure(text=text, length=len(places), message="Its scores are not numbers.")
        return None

    def _places(self, row: int) -> Ints:
        return self._words.starts[row] + np.arange(self._words.lengths[row])

    def _word(self, places: Ints) -> Word:
        return tuple(self._spelt[place] for place in places.tolist())

    def _as_words(self, inputs: list[Ints]) -> Words:
        lengths = np.array([len(places) for places in inputs])
        return Words.packed(self._words.symbols[np.concatenate(inputs)], lengths)
