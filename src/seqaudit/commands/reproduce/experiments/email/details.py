from collections.abc import Sequence

from seqaudit.commands.reproduce.support.acceptor_records import (
    Extracted,
    TrainedNetwork,
    Word,
)
from seqaudit.core.records import Record
from seqaudit.training.scores import Mistake


class Rule(Extracted):
    regex: str | None


class Details(Record):
    network: TrainedNetwork
    weiss: Extracted | None = None
    wrong_counterexamples: Sequence[Word] = ()
    """Those of `weiss` on which the network itself is wrong."""
    faults: Sequence[Mistake] | None = None
    rule: Rule | None = None
