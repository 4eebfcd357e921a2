from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.instruments.probing.result_types import LayerProbe


class Probed(Record):
    mse: Sequence[float]
    """On the task, for each of `numbers`."""
    probes: Mapping[str, LayerProbe]
    """By hypothesis."""


class Details(Record):
    numbers: Sequence[int]
    """The sizes of the test expressions."""
    trained_on: Sequence[int]
    variance: Sequence[float]
    """Of the expressions' values, for each of `numbers`."""
    networks: Sequence[Probed]
