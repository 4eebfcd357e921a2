"""Omission scores, text by text and by kind of word."""

from typing import Literal

from seqaudit.core.records import Record
from seqaudit.core.shares import Interval

Score = Literal["cosine", "probability", "margin"]


class WordGroup(Record):
    """The scores of the words of one kind."""

    name: str
    words: int
    mean: float
    interval: Interval | None
    """Of the mean, at 95%, with texts as the independent units. Null for a single text."""
    quantiles: tuple[float, ...]
    """At 5%, 25%, 50%, 75% and 95%."""
    above_sentence: float
    """The mean of each word's score less the mean of its text."""
    flips: float | None
    """The share of the words without which a classifier gives another label."""


class ScoredText(Record):
    row: int
    """Its position in the data, from 0."""
    words: tuple[str, ...]
    scores: tuple[float | None, ...]
    """Null for a text's only word, and where a vector is zero or the rest cannot be read."""
    second_from: int | None = None
    """In a pair, the position of the second text's first word."""
    label: str | None = None
    """A classifier's answer for the whole text."""
    probability: float | None = None
    flips: tuple[int, ...] = ()
    """The positions of the words without which a classifier gives another label."""
