"""What results say of how well a trained model does."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from seqaudit.core.records import Record
from seqaudit.core.shares import Interval, Share
from seqaudit.core.words import Bools, Label


class Accuracy(Record):
    correct: int
    scored: int
    """Words, or for a language model symbols, the end of each word among them."""
    accuracy: float | None
    interval: Interval

    @classmethod
    def of(cls, right: Bools, **more: Any) -> Self:
        own = Share.among(right)
        return cls(
            correct=own.count, scored=own.of, accuracy=own.share, interval=own.interval, **more
        )


class PartAccuracy(Accuracy):
    """On one part of the data, which is never empty."""

    accuracy: float
    words: int
    baseline: float
    """Of always giving the answer that is commonest in training."""
    balanced: float | None = None
    """A classifier's mean accuracy over the classes."""
    balanced_baseline: float | None = None


class ClassAccuracy(Accuracy):
    """On the test words of one class."""

    label: Label
    name: str | None
    train_words: int
    test_words: int


class Mistake(Record):
    word: Sequence[str]
    model: Label
    expected: Label
    margin: float


class Perplexity(Record):
    model: float
    baseline: float
    """Of symbol frequencies alone."""
    source: float | None
    """Of the automaton that drew the words, if one did."""


class Scores(Record):
    accuracy: Mapping[str, PartAccuracy]
    """By part of the data: `train` (for a classifier), `dev` and `test`."""
    classes: Sequence[ClassAccuracy] = ()
    """A classifier's accuracy on each."""
    mistakes: Sequence[Mistake] = ()
    """A classifier's most confident mistakes on test words."""
    perplexity: Mapping[str, Perplexity] = {}
    """A language model's, by part of the data."""
    samples: Sequence[Sequence[str]] = ()
    """Words that a language model makes."""
