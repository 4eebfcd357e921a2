"""Every word's omission score, with the texts of many sentences sharing each call of the model."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime, StopReason, report_progress
from seqaudit.core.words import Floats
from seqaudit.instruments.answers import stacked
from seqaudit.instruments.omission.items import Item, Parts
from seqaudit.instruments.omission.measures import Measure
from seqaudit.instruments.omission.result_types import ScoredText

MAX_WORDS = 2000

_CHECKED_AT_ONCE = 256
_WHOLE = -1


@dataclass(frozen=True)
class Scored:
    """As a `ScoredText`, but with its item, and with NaN where a word has no score."""

    item: Item
    scores: Floats
    label: str | None = None
    probability: float | None = None
    flips: tuple[int, ...] = ()

    def rounded(self) -> ScoredText:
        item = self.item
        return ScoredText(
            row=item.row,
            words=tuple(item.words),
            scores=tuple(
                None if math.isnan(x) else float(f"{x:.6g}") for x in self.scores.tolist()
            ),
            second_from=len(item.parts[0]) if len(item.parts) > 1 else None,
            label=self.label,
            probability=self.probability,
            flips=self.flips,
        )


class _Question(NamedTuple):
    item: Item
    position: int
    text: Parts


def score_all(
    measure: Measure, items: Sequence[Item], skipped: Counter[str], seconds: float
) -> tuple[list[Scored], StopReason]:
    """In the order of the data. Texts that cannot be scored are counted in `skipped`."""
    scored = []
    stop_reason: StopReason = "exhausted"
    try:
        for each in _scores(measure, _readable(measure, items, skipped), Budget(seconds)):
            scored.append(each)
            report_progress(f"{len(scored):,} of {len(items):,} texts")
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return sorted(scored, key=lambda each: each.item.row), stop_reason


def _readable(measure: Measure, items: Sequence[Item], skipped: Counter[str]) -> Iterator[Item]:
    """No text is cut to fit, since deleting a word would then bring another into view."""
    for at in range(0, len(items), _CHECKED_AT_ONCE):
        part = items[at : at + _CHECKED_AT_ONCE]
        for item, why in zip(part, measure.obstacles([item.parts for item in part]), strict=True):
            if len(item.words) > MAX_WORDS:
                why = f"is over the limit of {MAX_WORDS:,} words"
            elif max(map(len, item.parts)) < 2:
                why = "has only one word"
            if why:
                skipped[why] += 1
            else:
                yield item


def _scores(measure: Measure, items: Iterable[Item], budget: Budget) -> Iterator[Scored]:
    """The model must be able to read each item whole."""
    positions: list[int] = []
    blocks: list[Floats] = []
    for item, asked, rows in _answers(measure, items, budget):
        if rows is not None:
            positions += asked
            blocks.append(rows)
            continue
        rows = stacked(blocks)
        changes, answer = measure.compare(rows[0], rows[1:])
        scores, omitted = np.full(len(item.words), np.nan), np.array(positions[1:], int)
        scores[omitted] = changes
        positions, blocks = [], []
        if answer is None:
            yield Scored(item, scores)
        else:
            flips = tuple(omitted[answer.flips].tolist())
            yield Scored(item, scores, answer.label, answer.probability, flips)


def _answers(
    measure: Measure, items: Iterable[Item], budget: Budget
) -> Iterator[tuple[Item, list[int], Floats | None]]:
    """Blocks of an item's rows, the whole text's first, and then None as soon as it is complete."""
    for batch, unfinished in _batches(measure, items):
        budget.check()
        obstacles = measure.obstacles([question.text for question in batch])
        readable = [question for question, why in zip(batch, obstacles, strict=True) if not why]
        rows = measure.read([question.text for question in readable]) if readable else np.zeros(0)
        at = 0
        pairs = zip(batch, obstacles, strict=True)
        for _, group in groupby(pairs, lambda pair: id(pair[0].item)):
            own = list(group)
            item, asked = own[0][0].item, [question.position for question, why in own if not why]
            if asked:
                yield item, asked, rows[at : at + len(asked)]
            at += len(asked)
            if item is not unfinished:
                yield item, [], None


def _batches(
    measure: Measure, items: Iterable[Item]
) -> Iterator[tuple[list[_Question], Item | None]]:
    """Each with the item that goes on in the next, as a long text's omissions fill several."""
    batch: list[_Question] = []
    words = 0
    for item in items:
        size = len(item.words)
        for position, text in chain([(_WHOLE, item.parts)], item.omissions()):
            if words >= measure.words_at_once:
                yield batch, None if position == _WHOLE else item
                batch, words = [], 0
            batch.append(_Question(item, position, text))
            words += size
    if batch:
        yield batch, None
