from collections.abc import Mapping, Sequence

from seqaudit.core.records import Record
from seqaudit.instruments.probing.result_types import LayerProbe


class Probed(Record):
    encoder: str
    size: int
    test: Mapping[str, float]
    """How well its decoder does. Empty for CBOW, which has none."""
    probes: Mapping[str, LayerProbe]
    """By task."""


class Details(Record):
    runs: Sequence[Probed]
