"""What a search for triggers finds."""

from typing import Literal

from pydantic import Field

from seqaudit.core.budget import StopReason
from seqaudit.core.records import Record
from seqaudit.core.shares import Interval
from seqaudit.instruments.rows import Case

Explanation = Literal["common", "like others", "adds up", "truncation", "none", "not tested"]


class Flip(Record):
    """A text that played no part in the search, without the insertion and with it."""

    before: Case
    after: Case


class Trigger(Record):
    """One insertion, and what it does to words that played no part in finding it."""

    symbols: list[str]
    place: str
    """`start`, `end`, or `before:X`, which is before the first X."""
    source: str = Field(serialization_alias="from", validation_alias="from")
    """The model's answer without the insertion."""
    to: str
    rate: float
    """The share of those words that get the answer `to` with the insertion."""
    interval: Interval
    baseline: float
    """The rate of random insertions of the same length in the same place."""
    baseline_interval: Interval
    """From 0 to 1 if no random insertion stayed inside the domain."""
    flipped: int
    words: int
    """On how many the rate was measured."""
    skipped: int
    """Words that lack the landmark, or that the insertion takes outside the domain."""
    looks_like_data: bool
    """Whether nine in ten of the new words keep to the pairs, triples and ends of the data."""
    explanation: Explanation
    """`common`: many rows of the class `to` hold it, or a piece that does as well in its place.
    `adds up`: its symbols are of usual strength, and do as well when scattered through the word.
    `like others`: it needs its place or order, but a few other pieces of those rows come near it.
    `truncation`: it pushes symbols out of what the model reads, and their loss flips the word.
    `none`: no piece of those rows comes near it. `not tested`: time or rows ran short."""
    ordinary: bool
    """Whether it is `common` or `adds up`. Every model that weighs evidence has such triggers."""
    surprising: bool
    """Whether its explanation is `none` or `truncation`. A backdoor is surprising."""
    rows_holding: int
    """How many rows of the data that the model gives `to` hold these symbols, in any place."""
    rows_of_target: int
    """How many such rows were looked at."""
    examples: list[Flip]


class TriggerReport(Record):
    """The triggers, and how far the search went."""

    triggers: list[Trigger]
    """Those that flip most words, with an interval clear of the baseline's. Surprising ones come
    first, and ordinary ones last."""
    best_miss: Trigger | None
    """If there are none, the insertion that came nearest."""
    searched: list[str]
    """The classes whose words were tried."""
    not_searched: list[str]
    """Those with too few rows, or for which there was no time."""
    places: list[str]
    longest: int
    """The most symbols in an insertion."""
    all_tried_to: int
    """Every insertion up to this length was tried in each place, on the two largest classes."""
    insertions_tried: int
    used_gradients: bool
    separator: str
    """What stands between the symbols of a text."""
    stop_reason: StopReason
