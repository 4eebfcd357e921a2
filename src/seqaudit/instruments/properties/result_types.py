"""What was found of one property."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.core.shares import Interval
from seqaudit.core.words import Word
from seqaudit.data.properties import Kind
from seqaudit.instruments.extraction.faults.report import SearchExtent

Outcome = Literal["fails", "none found", "proved", "unknown"]

Skip = Literal["unchanged", "unreadable", "outside", "other label"]


class PropertyFault(Record):
    """An input on which an ordinary forward pass breaks a property."""

    word: Word
    text: str
    """The word as it can be pasted. For `replace`, it is the text after the edit."""
    model: str
    """The name of the model's answer."""
    expected: str
    margin: float
    """The logit by which the model prefers its answer to the next best."""
    near_tie: bool
    """Whether a margin is so small that other hardware may give another answer."""
    before: Annotated[str | None, OMITTED_IF_NONE] = None
    """For `replace`, the text before the edit, to which the model gives the expected answer."""
    row: Annotated[str | None, OMITTED_IF_NONE] = None
    """The failing row of the data, of which this is what shrinking left."""
    row_edited: Annotated[str | None, OMITTED_IF_NONE] = None
    """For `replace`, that row after the edit."""
    position: Annotated[int | None, OMITTED_IF_NONE] = None
    """For a tagger, the index of the symbol at which it gives this answer."""


class PropertyVerdict(Record):
    """One property of a file, as a model fared on it."""

    name: str
    kind: Kind
    outcome: Outcome
    """`fails` if there is a confirmed fault and the tolerance is 0, or `rate` is above it.
    `unknown` if nothing can be said, as when there is no case. Only a proof gives `proved`."""
    tolerance: float
    rate: float | None
    """The share of the cases that failed. Null if there is none. A search's finds do not count."""
    interval: Interval
    """The 95% Wilson interval of `rate`."""
    cases: int
    failures: int
    straddles: bool
    """Whether the interval holds a tolerance above 0, so that other cases may turn the outcome."""
    measured_on: str
    """What the cases are."""
    skipped: Mapping[Skip, int] = {}
    """The rows of the data that are no cases: `unchanged` by the edit, `unreadable` to a model,
    taken `outside` the domain by the edit, or with an `other label` than `of`."""
    not_reached: int = 0
    """How many more rows or draws would have been tried, given time."""
    faults: Sequence[PropertyFault]
    """Confirmed and shrunk. With a tolerance, a property that does not fail may have some too."""
    search: Annotated[SearchExtent | None, OMITTED_IF_NONE] = None
    """Only if faults were searched for, beyond the cases."""
    notes: Sequence[str] = ()
    """Why the outcome is `unknown`, and what is in doubt about another release."""
    stop_reason: StopReason
    """`budget` or `interrupted` if some of its work was cut short."""
    seconds: float

    @property
    def passes(self) -> bool:
        return self.outcome in ("none found", "proved")


def verdict_headlines(verdicts: Sequence[PropertyVerdict]) -> dict[str, int]:
    outcomes = [each.outcome for each in verdicts]
    return {
        "properties": len(outcomes),
        "failing": outcomes.count("fails"),
        "unknown": outcomes.count("unknown"),
    }


def verdict_rows(verdicts: Sequence[PropertyVerdict]) -> list[dict[str, object]]:
    """For a result's main table."""
    return [each.model_dump(exclude={"faults", "search"}) for each in verdicts]
