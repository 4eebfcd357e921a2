from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.instruments.syntax.result_types import Group, Tally


class Scored(Tally):
    """One model on one set of items."""

    model: str
    set: str
    breakdowns: Mapping[str, Sequence[Group]]


class Details(Record):
    runs: Sequence[Scored]
