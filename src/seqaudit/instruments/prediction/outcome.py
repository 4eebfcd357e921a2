"""What a model's answers on a data set come to."""

from collections.abc import Mapping, Sequence
from typing import Literal

from seqaudit.core.records import Record
from seqaudit.core.shares import Share

TextOrPair = str | Sequence[str]


class Answer(Record):
    """The answer to one row. A tagger has a label and probabilities for each symbol."""

    word: TextOrPair
    label: str | Sequence[str | None] | None
    """Null where the model could not read the row, or did not read that symbol."""
    probabilities: Sequence[float] | Sequence[Sequence[float] | None] | None
    """In the order of `labels`."""
    symbols: Sequence[str] = ()
    expected: str | None = None
    """The data's label."""
    surprises: Sequence[int] = ()
    """The positions, from 1, of the events that the model did not expect."""
    skipped: str | None = None
    """Why the model could not read the row."""


class Skipped(Record):
    rows: int
    first: str | None


class Confusion(Record):
    expected: str
    label: str
    count: int
    example: TextOrPair


class Accuracy(Share):
    majority: float
    """What always giving the commonest label would get."""
    by_label: Mapping[str, Share]
    confusions: Sequence[Confusion]

    @classmethod
    def tallied(cls, by_label: Mapping[str, Share], confusions: Sequence[Confusion]) -> "Accuracy":
        sizes = [share.of for share in by_label.values()]
        whole = Share.counted(sum(share.count for share in by_label.values()), sum(sizes))
        majority = max(sizes) / sum(sizes)
        return cls(**dict(whole), majority=majority, by_label=by_label, confusions=confusions)


class Agreement(Record):
    """With the probabilities that the data has."""

    rows: int
    differing: int
    """By more than 0.0001."""
    largest: float
    worst: TextOrPair


class SurprisingTraces(Share):
    """Of the traces with one label, those that hold a surprise."""

    label: str | None


class EventScore(Record):
    top: int
    after: int
    expected: Share
    """The events that were among the `top` likeliest."""
    baseline: float | None
    """The share that going by frequency alone would give."""
    traces: Sequence[SurprisingTraces]


class Outcome(Record):
    stop_reason: Literal["exhausted", "interrupted"]
    labels: Sequence[str]
    """The model's, in its own order."""
    rows: int
    skipped: Skipped
    """The rows that the model cannot read."""
    cut: int
    """How many rows it read only in part."""
    answers: Mapping[str, int]
    """How often it gave each label."""
    has_labels: bool
    accuracy: Accuracy | None
    """Null if the data has no labels, or if they are not the model's."""
    comparison: Agreement | None
    """With the data's columns `p:LABEL`."""
    next_events: EventScore | None
    notes: Sequence[str]
