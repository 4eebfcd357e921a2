from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.search_results import Positions, SearchFigures
from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE
from seqaudit.instruments.extraction.faults.report import FaultReport, fault_headlines, fault_rows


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

    @property
    def failed(self) -> bool:
        return bool(self.faults)

    def headlines(self) -> Mapping[str, Headline]:
        return {**fault_headlines(self.faults), "stop_reason": self.stop_reason}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return fault_rows(self.faults)
