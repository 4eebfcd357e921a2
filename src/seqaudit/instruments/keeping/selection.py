"""Setting aside the user's words, and making up more where they are too few."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqaudit.core.shares import FEWEST_FOR_A_CLAIM
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.kept import FREE, Asked, KeptWords, Part, Sample, parts_of
from seqaudit.instruments.keeping.outcome import KeptSource


@dataclass(frozen=True, eq=False)
class GivenWords:
    """Attributes:
    labels: Positions in the model's labels, or `UNLABELLED`.
    """

    source: KeptSource
    words: Words
    labels: Ints

    @classmethod
    def unlabelled(cls, source: KeptSource, words: Words) -> "GivenWords":
        return cls(source, words, np.full(len(words), UNLABELLED))


def set_aside(
    old: Oracle,
    given: GivenWords | None,
    draw: Callable[[], GivenWords],
    asked: Asked,
    max_loss: float,
    seed: int,
    *,
    tunes: bool = True,
) -> KeptWords:
    """`draw` is called only if too few of the given words are held back to show anything.

    A repair that learns nothing from the words (`tunes` is false) is judged on all of them.
    """

    def split(found: GivenWords) -> tuple[Words, Sample, Sample]:
        parts = parts_of(found.words, seed) if tunes else np.full(len(found.words), Part.HELD_BACK)
        choosing, held_back = (
            Sample.of(found.source, found.words[rows], found.labels[rows], old, asked)
            for rows in (parts == Part.CHOOSING, parts == Part.HELD_BACK)
        )
        return found.words[parts == Part.TUNING], choosing, held_back

    splits = [] if given is None else [split(given)]
    if not splits or splits[0][2].others < FEWEST_FOR_A_CLAIM:
        splits.append(split(draw()))
    tuning, choosing, held_back = zip(*splits, strict=True)
    return KeptWords(Words.stack(tuning), choosing, held_back, max_loss)


def kept_whole(old: Oracle, given: GivenWords, max_loss: float) -> KeptWords:
    """Beside a SPEC of all inputs, which learns nothing from the words and excuses no change."""
    sample = Sample.of(
        given.source, given.words, given.labels, old, lambda x: np.full(len(x), FREE)
    )
    return KeptWords(Words.of([]), (), (sample,), max_loss)
