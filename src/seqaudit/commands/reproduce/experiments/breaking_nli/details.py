from collections.abc import Mapping

from seqaudit.core.records import Record
from seqaudit.instruments.stress.result_types import Scores


class Agreement(Record):
    pairs: int
    agreed: int


class RuleLabels(Record):
    """The labels that `stress` gives its own pairs, against those of the data set."""

    made: int
    shared: Mapping[str, Agreement]
    """Of the pairs that the data set has too, by kind."""


class Details(Record):
    rule: RuleLabels
    scores: Scores | None = None
