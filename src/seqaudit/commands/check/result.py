from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.search_results import Positions, SearchFigures
from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.extraction.faults.report import FaultReport, fault_headlines, fault_rows


class Comparison(Record):
    """What the product of two finite automata shows. It holds for every word of the domain."""

    equal: bool
    """Whether they give the same answers. If not, `faults` has the shortest words that show it."""
    equal_on_shared: bool
    """Whether they do on words made of the symbols that both read."""
    only_in_model: Sequence[str]
    """The symbols that the specification lacks."""
    only_in_spec: Sequence[str]
    """The symbols that the model lacks. Words with them were not compared."""
    spec_rejects_others: bool
    """Whether the specification rejects words with symbols that it lacks. One with classes has no
    answer for them, so they were not compared."""


class CheckResult(Result, FaultReport):
    """The words on which a model contradicts a specification."""

    FIGURE_DATA = SearchFigures

    command: str = "check"
    model: ClassifierFacts
    """The model, as it was run."""
    stop_reason: StopReason
    """`budget`; `limit` (of faults); `exhausted` (every word of a bounded domain was tried); or
    `interrupted`."""
    positions: Annotated[Positions | None, OMITTED_IF_NONE] = None
    """Only for a model that answers at each position."""
    comparison: Annotated[Comparison | None, OMITTED_IF_NONE] = None
    """Only if both are finite automata, which need no search."""

    @property
    def failed(self) -> bool:
        return bool(self.faults)

    def headlines(self) -> Mapping[str, Headline]:
        return {**fault_headlines(self.faults), "stop_reason": self.stop_reason}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return fault_rows(self.faults)
