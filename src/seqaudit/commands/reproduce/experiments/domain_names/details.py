from collections.abc import Sequence

from seqaudit.commands.reproduce.support.acceptor_records import (
    Extracted,
    TrainedNetwork,
)
from seqaudit.core.records import Record
from seqaudit.training.scores import Mistake


class Details(Record):
    network: TrainedNetwork
    area_under_curve: float
    rule: Extracted | None = None
    within: str = ""
    """The pattern of the names among which faults were sought."""
    faults: Sequence[Mistake] | None = None
