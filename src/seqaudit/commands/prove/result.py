from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import TypeAdapter

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.proof_result import ProofResult
from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE
from seqaudit.instruments.proof.outcome import CodeComparison, Outcome, ProofFacts
from seqaudit.instruments.properties.result_types import (
    PropertyVerdict,
    verdict_headlines,
    verdict_rows,
)


class ProveResult(ProofResult):
    """Saved with a proof, it is a folder that holds the weights and their certificate."""

    command: str = "prove"

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], figure_data: object = None) -> Result:
        if "properties" in fields:
            return ProvedProperties.from_dict(fields)
        return super().from_dict(fields, figure_data)

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return TypeAdapter(ProveResult | ProvedProperties).json_schema(mode="serialization")


class ProvedProperties(Result):
    """With `--properties`. Saved, it holds the weights and the certificate of those proved."""

    command: str = "prove"
    outcome: Outcome
    """`proved` only if every property is, and `refuted` if any fails."""
    properties: Sequence[PropertyVerdict]
    """In the order of the file."""
    proofs: Mapping[str, ProofFacts]
    """By the name of the property."""
    code: Annotated[CodeComparison | None, OMITTED_IF_NONE] = None
    """Only for weights that come with code that runs them, such as a module."""
    model: ClassifierFacts
    """The model, as it was run."""
    stop_reason: StopReason
    """`interrupted` or `budget` if that ended the work on any property."""

    @property
    def failed(self) -> bool:
        return not (self.proofs and all(each.passes for each in self.properties))

    def headlines(self) -> Mapping[str, Headline]:
        return {"outcome": self.outcome, **verdict_headlines(self.properties)}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return verdict_rows(self.properties)
