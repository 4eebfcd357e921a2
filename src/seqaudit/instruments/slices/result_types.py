"""What a search for slices finds."""

from typing import Literal

from pydantic import Field

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import Share
from seqaudit.instruments.rows import Case

ConditionKind = Literal[
    "contains", "begins", "ends", "equals", "digit", "capital", "length", "unknown", "truncated"
]


class Condition(Record):
    """Something that is true or false of a text, as the model splits it."""

    kind: ConditionKind
    symbols: tuple[str, ...] = ()
    """The pattern that the text contains, begins with, ends with or equals."""
    shortest: int = 0
    """For `length` and `truncated`: the fewest symbols."""
    longest: int | None = None
    """For `length`: the most symbols, if there is a limit."""


class Mistake(Case):
    """A row that the model answers against its label."""

    expected: str
    """Its label in the data."""


class Slice(Record):
    """Rows on which the model errs far more than on other rows with the same labels."""

    description: str
    """Such as: rows labelled dga that end with “.gl”."""
    conditions: list[Condition]
    """All of them hold."""
    label: str | None
    """The true label of its rows, if it lies within one."""
    regex: str | None
    """Matches the whole of each text that meets the conditions, whatever its label."""
    is_spec: bool
    """Whether `regex:` takes that regex as a SPEC."""
    rows: int
    """Its size in all the labelled data, duplicates included."""
    errors: Share
    """How many of all the model's errors lie in it."""
    inside: Share
    """Its error rate, on distinct held-back rows that are in no earlier slice."""
    outside: Share
    """The error rate of the other such rows, within `label` if there is one."""
    overlaps: bool
    """Whether rows of earlier slices were left out of those two rates."""
    expected: float
    """The error rate it would have if each label were as hard in it as outside it."""
    p_value: float
    """Of an exact test within labels on the held-back rows, times the number of slices tested."""
    answer: str
    """The commonest wrong answer in it."""
    examples: list[Mistake]


class SliceReport(Record):
    """The slices that held on rows that played no part in choosing them."""

    slices: list[Slice] = Field(default_factory=list)
    """The most marked first."""
    skipped: str | None = None
    """Why there was no search, as a clause."""
    searched_rows: int = 0
    """Distinct labelled rows on which slices were chosen."""
    held_back_rows: int = 0
    """Distinct labelled rows on which they were tested."""
    conditions: int = 0
    """How many conditions slices were built from."""
    tested: int = 0
    """How many slices were tested on the held-back rows."""
    stop_reason: StopReason = "exhausted"
