"""Where a network's weights came from, so that new ones can be written in the same way."""

from dataclasses import dataclass
from pathlib import Path

from torch import nn

from seqaudit.models.conventions.card import ModelCard


@dataclass(frozen=True, eq=False)
class Provenance:
    """A network's `Description` carries it, and so does that of every model made from it.

    Attributes:
        found: Its file, or the user's own module, which is only ever copied. Otherwise None.
        card: Opens `found`. It has only what is done outside a module or a graph.
        absent: Tensors of zeros that stand for weights which the file has no place for.
    """

    found: Path | nn.Module | None
    card: ModelCard
    absent: frozenset[str] = frozenset()
