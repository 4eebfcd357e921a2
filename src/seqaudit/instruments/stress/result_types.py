"""What stress tests find. Of each test's cases, the first 200 are kept."""

from collections.abc import Mapping, Sequence
from typing import Literal

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import ShareOfRows
from seqaudit.instruments.majority import Majority

RULE = "rule"
MOST_SHOWN = 200


class Case(Record):
    """One test, with the model's answer."""

    texts: tuple[str, ...]
    expected: str
    category: str | None = None
    labelled_by: str | None = None
    """`rule` if no person gave the expected label."""
    original: str | None = None
    """The last text as it was before an edit."""
    model: str | None = None
    """The model's answer."""
    margin: float | None = None
    """The logit by which the model prefers its answer. Null if it gives bare labels."""


class LabelScore(Record):
    label: str
    rows: int
    accuracy: ShareOfRows
    answers: Mapping[str, int]
    """How often the model gave each answer."""


class CategoryScore(Record):
    category: str
    rows: int
    accuracy: ShareOfRows
    majority: float
    """What always answering the data's commonest label scores in this category."""


class Scores(Record):
    """A model on labelled tests. The shares of a sample are weighted to stand for all rows."""

    rows: int
    strata: int
    """From how many groups of rows a sample is drawn."""
    accuracy: ShareOfRows
    balanced: float
    """The mean of the labels' accuracies."""
    majority: Majority
    by_label: Sequence[LabelScore]
    by_category: Sequence[CategoryScore]
    """The lowest accuracy first."""
    rule_labelled: int
    """How many rows have a label that no person has checked."""
    failed: int
    failures: Sequence[Case]
    """The surest first."""
    skipped: Mapping[str, int]
    """How many rows the model cannot read, by reason."""
    notes: Sequence[str]


class Substitutions(Record):
    """Tests that were made by replacing one word."""

    labelled_by: str = RULE
    made: int
    sentences: int
    """From how many different sentences they were made."""
    kinds: Mapping[str, int]
    """How many were made by each kind of edit."""


class Inferences(Substitutions):
    """For an NLI model: each sentence is a premise, and its variant is the hypothesis."""

    expects: Literal["inference"] = "inference"
    scores: Scores | None
    """Null if no model was run."""
    examples: Sequence[Case] = ()
    """The tests, if no model was run."""

    @property
    def failed(self) -> int:
        return self.scores.failed if self.scores else 0


class AnswerChanges(Record):
    """How often one kind of substitution changes a classifier's answer."""

    category: str
    is_test: bool
    """Whether it keeps the meaning, so that a change is a failure."""
    changed: ShareOfRows
    examples: Sequence[Case]
    """Of changes that are no failures."""


class Consistency(Substitutions):
    """For any other classifier, whose answer a synonym should keep."""

    expects: Literal["same"] = "same"
    by_category: Sequence[AnswerChanges] = ()
    skipped: Mapping[str, int]
    failed: int = 0
    failures: Sequence[Case] = ()


class Flip(Case):
    edits: Sequence[tuple[str, str]]
    """What was replaced, and by what."""
    is_smallest: bool
    """Whether every smaller set of edits was tried."""


class Flips(Record):
    """The search for the fewest meaning-keeping edits that change an answer."""

    labelled_by: str = RULE
    rows: int
    max_edits: int
    flipped: ShareOfRows
    """Of the texts that were searched."""
    by_size: Mapping[str, int]
    """How many flips took each number of edits."""
    by_category: Mapping[str, int]
    withstood_all: int
    """On how many texts every set of up to `max_edits` edits was tried, with no flip."""
    queries: int
    failed: int
    failures: Sequence[Flip]
    """The smallest first."""
    skipped: Mapping[str, int]
    stop_reason: StopReason
