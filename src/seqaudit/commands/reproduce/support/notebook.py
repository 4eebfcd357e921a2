"""What an experiment is given, and what it writes its findings in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from seqaudit.commands.reproduce.options import Scale
from seqaudit.commands.reproduce.result import Comparison, NoDetails
from seqaudit.core.records import Record

_T = TypeVar("_T")


@dataclass(frozen=True)
class Setting:
    """Attributes:
    files: Where each file of the experiment's `DATA` lies, by its name.
    """

    scale: Scale = "quick"
    seed: int = 0
    device: str = "cpu"
    files: Mapping[str, Path] = field(default_factory=dict)

    def sized(self, quick: _T, full: _T) -> _T:
        return quick if self.scale == "quick" else full


@dataclass
class Notebook:
    """Filled in as an experiment runs, so that an interrupted one has something to show.

    Attributes:
        conclusion: What was found, in a plain sentence or two.
        differences: How the data and the scale differ from the source's, a sentence each.
        details: The experiment's `Details`, replaced as more is measured.
        files: For each further file of the result's folder, by name, what makes its content.
    """

    conclusion: str = ""
    comparisons: list[Comparison] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    details: Record = field(default_factory=NoDetails)
    files: dict[str, Callable[[], str | bytes]] = field(default_factory=dict)

    def compare(self, what: str, published: str, ours: str) -> None:
        self.comparisons.append(Comparison(what=what, published=published, ours=ours))

    def add(self, **measured: object) -> None:
        """Sets further fields of `details`."""
        self.details = self.details.model_copy(update=measured)
