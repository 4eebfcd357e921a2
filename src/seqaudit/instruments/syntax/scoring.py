"""Scoring many pairs, a few hundred at a time, so that memory is bounded and runs can resume."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqaudit.core.budget import report_progress
from seqaudit.data.pairs.pair import Pair
from seqaudit.instruments.syntax.goldberg import COPULA, has_copula, under_protocol
from seqaudit.instruments.syntax.plan import Plan
from seqaudit.instruments.syntax.readings import Reader, Reading
from seqaudit.models.capabilities.journal import Journal
from seqaudit.models.capabilities.scorer import Scorer

_NOT_REACHED = "the run was interrupted before it"

Doubles = NDArray[np.float64]

_CHARACTERS_A_TOKEN = 4
_MOST_PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Scores:
    """Attributes:
    pairs: As they were scored: a protocol may reword them.
    values: A row for each pair, with the good and the bad sentence's score. NaN if skipped.
    reasons: Why each pair was skipped, or None.
    recalled: How many pairs' scores were left by an earlier run.
    """

    plan: Plan
    pairs: Sequence[Pair]
    values: Doubles
    reasons: Sequence[str | None]
    recalled: int
    interrupted: bool

    @property
    def margins(self) -> Doubles:
        """Above 0 where the good sentence wins."""
        return self.values[:, 0] - self.values[:, 1]


def prepared(pair: Pair, plan: Plan) -> Pair:
    if plan.protocol and not pair.flaw:
        pair = under_protocol(pair)
    is_dropped = plan.drop_is_are and not pair.flaw and has_copula(pair)
    return replace(pair, flaw=COPULA) if is_dropped else pair


def score_pairs(
    scorer: Scorer, pairs: Sequence[Pair], plan: Plan, journal: Journal | None = None
) -> Scores:
    """Ctrl-C gives the scores so far."""
    plan, journal = plan.for_model(scorer), journal or Journal()
    pairs = [prepared(pair, plan) for pair in pairs]
    reader, values = Reader(scorer, plan), np.full((len(pairs), 2), np.nan)
    reasons: list[str | None] = [pair.flaw or _NOT_REACHED for pair in pairs]
    done, recalled = sum(pair.flaw is not None for pair in pairs), 0
    try:
        for chunk in _chunks(pairs, scorer, plan):
            report_progress(f"{scorer.description.source}: {done:,} of {len(pairs):,} pairs")
            found = dict(zip(chunk, reader.readings([pairs[k] for k in chunk]), strict=True))
            kept = {k: both for k, both in found.items() if not isinstance(both, str)}
            before = journal.recalled
            sums = _sums([side for both in kept.values() for side in both], scorer, plan, journal)
            if journal.recalled > before:
                recalled += len(kept)
            values[list(kept)] = sums.reshape(-1, 2)
            for k, both in found.items():
                reasons[k] = both if isinstance(both, str) else None
            done += len(chunk)
    except KeyboardInterrupt:
        values[[k for k, reason in enumerate(reasons) if reason]] = np.nan
    return Scores(plan, pairs, values, reasons, recalled, interrupted=done < len(pairs))


def _sums(readings: Sequence[Reading], scorer: Scorer, plan: Plan, journal: Journal) -> Doubles:
    if not readings:
        return np.empty(0)
    queries = [query for reading in readings for query in reading.queries]
    found = journal.read(scorer, queries, logits=plan.protocol is not None).astype(np.float64)
    bounds = np.cumsum([0, *(reading.reads for reading in readings)])
    found[bounds[1:][[reading.subtracts_last for reading in readings]] - 1] *= -1
    sums = np.add.reduceat(found, bounds[:-1])
    if plan.reduction == "mean":
        ends = 1 if plan.score_end else 0
        sums /= [len(reading.scored) + ends for reading in readings]
    return sums


def _chunks(pairs: Sequence[Pair], scorer: Scorer, plan: Plan) -> Iterator[list[int]]:
    """Pairs go together if they share a prefix or, for a masked model, a length."""
    order = sorted(
        (k for k, pair in enumerate(pairs) if not pair.flaw), key=lambda k: pairs[k].good
    )
    if scorer.mask is not None:
        order.sort(key=lambda k: pairs[k].good.count(" "))
    chunk: list[int] = []
    work = 0.0
    for k in order:
        chunk.append(k)
        tokens = 2 + max(len(pairs[k].good), len(pairs[k].bad)) / _CHARACTERS_A_TOKEN
        sentences = 2 if plan.method == "sentence" else 1
        runs_of_each = tokens if plan.pll else 1
        work += sentences * runs_of_each * tokens
        if work >= scorer.stride or len(chunk) == _MOST_PAIRS_AT_ONCE:
            yield chunk
            chunk, work = [], 0
    if chunk:
        yield chunk
