from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import TypeAdapter

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.search_results import Positions, SearchFigures
from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.extraction.faults.report import FaultReport, fault_headlines, fault_rows
from seqaudit.instruments.properties.result_types import (
    PropertyVerdict,
    verdict_headlines,
    verdict_rows,
)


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

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], figure_data: object = None) -> Result:
        if "properties" in fields:
            return PropertiesResult.from_dict(fields)
        return super().from_dict(fields, figure_data)

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return TypeAdapter(CheckResult | PropertiesResult).json_schema(mode="serialization")

    @property
    def failed(self) -> bool:
        return bool(self.faults)

    def headlines(self) -> Mapping[str, Headline]:
        return {**fault_headlines(self.faults), "stop_reason": self.stop_reason}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return fault_rows(self.faults)


class DataRows(Record):
    """What became of the rows of the data, before any property looked at them."""

    used: int
    outside_domain: int
    unreadable: int
    training: int
    """Left out since the data marks them as for training, and has others."""


class PropertiesResult(Result):
    """With `--properties`: how a model fares on each property of the file."""

    command: str = "check"
    properties: Sequence[PropertyVerdict]
    """In the order of the file."""
    model: ClassifierFacts
    """The model, as it was run."""
    rows: DataRows
    stop_reason: StopReason
    """`interrupted` or `budget` if that ended the work on any property. Otherwise `limit` (of
    faults) or `exhausted`."""

    @property
    def failed(self) -> bool:
        return not all(each.passes for each in self.properties)

    def headlines(self) -> Mapping[str, Headline]:
        return {**verdict_headlines(self.properties), "stop_reason": self.stop_reason}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return verdict_rows(self.properties)
