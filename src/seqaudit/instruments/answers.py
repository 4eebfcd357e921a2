"""Asking a model about many texts, in parts, so that Ctrl-C keeps what was answered."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.words import Floats, Ints
from seqaudit.models.capabilities.classifier import CERTAIN
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

_SECONDS_A_PART = 10


@dataclass(frozen=True)
class Answers:
    """Attributes:
    rows: The positions of the texts that were answered.
    scores: Their logits.
    skipped: How many texts the model cannot read, by reason.
    """

    rows: Ints
    scores: Floats
    skipped: dict[str, int]
    interrupted: bool


def ask(model: SentenceClassifier, texts: Sequence[Text], doing: str = "scoring") -> Answers:
    """Texts are asked in order: shuffle them, and an interrupted run is a random sample."""
    obstacles = model.obstacles(texts)
    rows = np.flatnonzero([obstacle is None for obstacle in obstacles])
    parts, interrupted = [], False
    try:
        for part in growing_parts(len(rows), 16, 8192):
            report_progress(f"{doing}: {part.start:,} of {len(rows):,}")
            parts.append(model.scores([texts[row] for row in rows[part]]))
    except KeyboardInterrupt:
        interrupted = True
    scores = stacked([model.scores([]), *parts])
    return Answers(rows[: len(scores)], scores, dict(Counter(filter(None, obstacles))), interrupted)


def growing_parts(
    count: int, first: int, most: int, seconds: float = _SECONDS_A_PART
) -> Iterator[slice]:
    """Larger parts batch better, so they double for as long as the caller is quick with them."""
    at, size = 0, first
    while at < count:
        began = time.perf_counter()
        yield slice(at, min(at + size, count))
        at += size
        if time.perf_counter() - began < seconds:
            size = min(2 * size, most)


def stacked(blocks: Sequence[Floats]) -> Floats:
    """The rows of several calls of a model, in one array.

    A function shows its labels only by giving them, so earlier blocks can be narrower. Their rows
    rule out the labels that came later.
    """
    shape = sum(map(len, blocks)), max(block.shape[1] for block in blocks)
    rows = np.full(shape, -CERTAIN, np.promote_types(blocks[-1].dtype, np.float32))
    at = 0
    for block in blocks:
        rows[at : at + len(block), : block.shape[1]] = block
        at += len(block)
    return rows


def margins(scores: Floats) -> Floats:
    """The logit by which the model prefers its answer to the next best."""
    if scores.shape[1] < 2:
        return np.full(len(scores), CERTAIN)
    ordered = np.sort(scores, 1)
    return ordered[:, -1] - ordered[:, -2]
