"""Choosing the targets, and scoring each of them in every condition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqaudit.core.budget import Budget, StopReason, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints
from seqaudit.instruments.context.ablations import USUAL, Ablations, Series, word_classes
from seqaudit.instruments.context.stream import Stream
from seqaudit.models.capabilities.journal import Journal
from seqaudit.models.capabilities.scorer import Query, Scorer

MAX_WINDOW = 10_000
MAX_TARGETS = 100_000

Doubles = NDArray[np.float64]

_DISTANCES = (1, 5, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000)
_EVERY_DISTANCE_UP_TO = 12
# Texts such as WikiText put these in place of rare words. They are never targets, because a model
# that spells them out can copy them from the window, and would seem to use more context.
_PLACEHOLDERS = ("<unk>", "<UNK>", "[UNK]")


@dataclass(frozen=True)
class Design:
    """The options of `seqaudit.context`. What is None is settled for the model and the text."""

    ablations: Sequence[str] = USUAL
    window: int | None = None
    distances: Sequence[int] | None = None
    targets: int | None = None
    tags: Sequence[str] = ()
    seed: int = 0


class TargetLosses:
    """Attributes:
    targets: Positions in the stream, in random order, so that the first few are a fair sample.
    losses: For each target scored so far, its loss in nats with the whole window, and then in
        each series at each of its distances.
    unknown: How many words could have been targets, had the model known them.
    """

    def __init__(self, scorer: Scorer, stream: Stream, design: Design) -> None:
        self.scorer, self.stream = scorer, stream
        self.classes = word_classes(stream, design.tags)
        self.window = self._window(design)
        is_known = np.array(
            [
                scorer.unknown not in word.tokens and word.text not in _PLACEHOLDERS
                for word in stream.words
            ]
        )
        late = np.flatnonzero(stream.words_before() >= self.window)
        able = late[is_known[stream.text[late]]]
        self.unknown = len(late) - len(able)
        if len(able) < 2:
            raise InputError(
                f"The text has {len(able)} words that the model knows with {self.window:,} words "
                "before them. Give a longer text, or a smaller --window."
            )
        # A Transformer does far more work for each word of a window.
        count = design.targets or (2000 if scorer.is_recurrent else 200)
        self.targets = np.random.default_rng(design.seed).permutation(able)[:count]
        self._fit_window(design)
        self.ablations = Ablations(stream, self.classes, self.window, design.seed)
        self.series = list(self.ablations.series(design.ablations, self._distances(design)))
        self._rows: list[Doubles] = []

    @property
    def losses(self) -> Doubles:
        return np.array(self._rows).reshape(-1, 1 + sum(len(s.distances) for s in self.series))

    def columns_of(self, series: Series) -> range:
        earlier = self.series[: self.series.index(series)]
        start = 1 + sum(len(each.distances) for each in earlier)
        return range(start, start + len(series.distances))

    def run(self, budget: Budget, journal: Journal) -> StopReason:
        step = max(1, self.scorer.stride // (self.window * self.losses.shape[1]))
        try:
            for at in range(0, len(self.targets), step):
                if budget.left < 0 and at > 1:  # An interval needs two targets.
                    return "budget"
                report_progress(f"{at:,} of {len(self.targets):,} targets")
                self._rows += list(self._score(self.targets[at : at + step], journal))
        except KeyboardInterrupt:
            if len(self._rows) < 2:
                raise
            return "interrupted"
        return "settled"

    def _score(self, targets: Ints, journal: Journal) -> Doubles:
        # A window that an ablation leaves unchanged is scored only once.
        distinct: dict[Query, int] = {}
        places = []
        for target in targets.tolist():
            windows = [self.stream.text[target - self.window : target]]
            windows += (w for series in self.series for w in self.ablations.windows(series, target))
            queries = (self._query(window, target) for window in windows)
            places.append([distinct.setdefault(query, len(distinct)) for query in queries])
        found = journal.read(self.scorer, list(distinct)).astype(np.float64)
        bounds = np.cumsum([0, *(len(query.reads) for query in distinct)])
        return -np.add.reduceat(found, bounds[:-1])[places]

    def _query(self, window: Ints, target: int) -> Query:
        scorer, stream = self.scorer, self.stream
        own = stream.words[stream.text[target]].tokens
        if not len(window) and not scorer.opening:  # a prediction needs something before it
            window = stream.text[target - 1 : target]
        # Other words in place of the window's own may take more tokens.
        room = scorer.limit - len(scorer.opening) - len(own)
        before = (*scorer.opening, *tuple(stream.tokens_of(window))[-room:])
        return Query(before + own, tuple(enumerate(own, len(before) - 1)))

    def _window(self, design: Design) -> int:
        if design.window:
            return design.window
        usual = 300 if self.scorer.is_recurrent else 100
        if design.distances and max(design.distances) >= usual:
            usual = min(MAX_WINDOW, max(design.distances) * 3 // 2)
        lengths = np.diff(self.stream.starts)
        typical = int(np.median(np.repeat(lengths, lengths)))
        return max(2, min(usual, typical // 2))

    def _fit_window(self, design: Design) -> None:
        sizes = np.array([len(word.tokens) for word in self.stream.words])[self.stream.text]
        totals = np.concatenate([[0], sizes.cumsum()])
        room = self.scorer.limit - len(self.scorer.opening)
        fits = int((self.targets - np.searchsorted(totals, totals[self.targets + 1] - room)).min())
        if fits < self.window and (design.window or fits < 2):
            raise InputError(
                f"{self.scorer.description.source} takes {self.scorer.limit:,} tokens, which "
                f"leaves room for a --window of {max(0, fits):,} words of this text."
            )
        self.window = min(self.window, fits)

    def _distances(self, design: Design) -> list[int]:
        if design.distances:
            if max(design.distances) >= self.window:
                raise InputError(f"--distances must be less than the window of {self.window:,}.")
            return sorted(set(design.distances))
        if self.window <= _EVERY_DISTANCE_UP_TO:
            return list(range(1, self.window))
        omitted = () if self.scorer.is_recurrent else (15, 30)
        return [d for d in _DISTANCES if d < self.window and d not in omitted]
