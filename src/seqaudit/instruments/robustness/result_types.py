"""What edits, repeats and preprocessing were found to do."""

from typing import Literal

from pydantic import Field

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import Share
from seqaudit.instruments.rows import Case

RepeatKind = Literal["whole", "symbol", "stretch", "joined"]
LossKind = Literal["truncation", "unknown", "case", "deletion", "collision"]


class Change(Record):
    """Two texts with different answers."""

    before: Case
    after: Case


class Flip(Change):
    edits: int
    """Insertions, deletions and replacements of one symbol each."""


class FlipReport(Record):
    """How few edits change an answer. An edit may change the true label too."""

    rows: int = 0
    """How many distinct rows were searched."""
    rightly_answered: bool = False
    """Whether they were drawn from the rows that the model answers as labelled."""
    keeps_length: bool = False
    """Whether only replacements were tried, since all the data has one length."""
    flipped: list[Share] = Field(default_factory=list)
    """The rows flipped by one edit, by at most two, and so on. A longer search may flip more."""
    by_answer: dict[str, Share] = Field(default_factory=dict)
    """The rows flipped by one edit, for each original answer."""
    baseline: Share | None = None
    """The rows flipped by one random edit."""
    examples: list[Flip] = Field(default_factory=list)
    skipped: str | None = None
    """Why nothing was measured, as a clause."""
    stop_reason: StopReason = "exhausted"


class RepeatTrial(Record):
    """One way to make rows longer, on rows drawn evenly from the model's answers."""

    kind: RepeatKind
    """What is repeated. `joined` strings together rows that have one and the same answer."""
    factor: int
    """How many times it stands. For `joined`, the length over that of the data's longest row."""
    length: int
    """The median number of symbols."""
    changed: Share
    """The inputs whose answer is no longer that of their row."""
    answer: str
    """The commonest answer to the longer inputs."""
    with_answer: Share
    """The inputs that get it."""
    collapses: bool
    """Whether nearly all get it, though many of their rows did not."""
    examples: list[Change]


class Failure(Record):
    """An input on which the model raises an error, or gives no finite scores."""

    text: str
    length: int
    """In symbols."""
    message: str


class RepeatReport(Record):
    """What repeats and long inputs do to the answers."""

    trials: list[RepeatTrial] = Field(default_factory=list)
    worst: RepeatTrial | None = None
    """The one with most changes, where those of `symbol` and `stretch` count half. Null if none."""
    failure: Failure | None = None
    longest_row: int = 0
    """In symbols."""
    outside_domain: int = 0
    """How many inputs were left out for lying outside the domain."""
    skipped: str | None = None
    """Why nothing was measured, as a clause."""
    stop_reason: StopReason = "exhausted"


class Truncation(Record):
    """Where a model stops reading."""

    keeps: Literal["first", "last"]
    length: int
    """How many symbols it reads."""
    source: Literal["declared", "queries"]
    is_exact: bool = True
    """False if the length varies with the text, as it does where a tokenizer counts pieces."""


class Twins(Record):
    """Two texts that differ only in what is thrown away, and get the same answer and margin."""

    first: Case
    second: Case
    labels: tuple[str, str] | None = None
    """Their labels, if both are rows of the data."""


class Loss(Record):
    """One thing that the preprocessing throws away."""

    kind: LossKind
    """A `collision` is a row that is read like a different text with another label."""
    rows: Share
    """The rows that it touches."""
    commonest: dict[str, int] = Field(default_factory=dict)
    """The symbols or characters that are lost most often, with the number of rows for each."""
    accuracy: Share | None
    """On those rows. Null without labels."""
    accuracy_elsewhere: Share | None
    examples: list[Twins]


class DiscardReport(Record):
    """What never reaches the network."""

    rows: int = 0
    losses: list[Loss] = Field(default_factory=list)
    """Those that touch some row, the gravest first, by their kind and their number of rows."""
    truncation: Truncation | None = None
    truncation_checked: bool = False
    """False if the model does not say where it stops reading, and queries could not tell."""
    drops_unknown: bool = False
    """Whether unknown symbols are left out. Otherwise all are read as one and the same token."""
    stop_reason: StopReason = "exhausted"
