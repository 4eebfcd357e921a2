from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from seqaudit.commands.audit.result import AuditResult
from seqaudit.commands.base.result import Headline
from seqaudit.commands.extract.result import RuleResult
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.extraction.faults.report import Family, Fault, SearchExtent, fault_rows


class DemoCheck(Record):
    spec: str
    """The regex that the network was trained to accept."""
    families: Sequence[Family]
    search: SearchExtent


class DemoResult(RuleResult):
    """The rule of the bundled network, as `extract` gives it, and its faults."""

    command: str = "demo"
    audit: Annotated[AuditResult | None, OMITTED_IF_NONE] = None
    """What `audit` finds from the network's test set alone."""
    faults: Sequence[Fault] = ()
    """Words on which it contradicts what it was trained to accept."""
    check: Annotated[DemoCheck | None, OMITTED_IF_NONE] = None
    """The search for them, unless the run was interrupted before it."""

    def headlines(self) -> Mapping[str, Headline]:
        return {name: value for name, value in super().headlines().items() if name != "stop_reason"}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return fault_rows(self.faults)
