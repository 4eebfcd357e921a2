"""Where a network's weights came from, so that new ones can be written in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from seqaudit.models.conventions.card import ModelCard

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Growth:
    """How a recurrent network differs from the one that was opened.

    Attributes:
        before, after: The size of each part, by what a sentence calls it.
        added: Tensors that it did not have.
    """

    before: Mapping[str, int]
    after: Mapping[str, int]
    added: tuple[str, ...] = ()

    @property
    def changes(self) -> list[tuple[str, int, int]]:
        """Each part that has another size, with the old and the new."""
        parts = ((name, old, self.after[name]) for name, old in self.before.items())
        return [(name, old, new) for name, old, new in parts if old != new]


@dataclass(frozen=True, eq=False)
class Provenance:
    """A network's `Description` carries it, and so does that of every model made from it.

    Attributes:
        found: Its file, or the user's own module, which is only ever copied. Otherwise None.
        card: Opens `found`. It has only what is done outside a module or a graph.
        absent: Tensors of zeros that stand for weights which the file has no place for.
        growth: None until a recurrent network is given layers of other sizes.
    """

    found: "Path | nn.Module | None"
    card: ModelCard
    absent: frozenset[str] = frozenset()
    growth: Growth | None = None
