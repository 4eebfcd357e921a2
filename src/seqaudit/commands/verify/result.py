from collections.abc import Mapping
from typing import Annotated, Literal

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.proof.outcome import ProofFacts


class Given(Record):
    model: bool
    spec: bool


class VerifyResult(Result):
    FIGURE_DATA = SearchFigures

    command: str = "verify"
    outcome: Literal["proved", "invalid"]
    """Whether the proof holds."""
    reason: str | None
    """Why it is invalid."""
    proof: ProofFacts | None
    """Null unless it holds."""
    given: Annotated[Given | None, OMITTED_IF_NONE] = None
    """Which parts of the claim are yours, and not the folder's copies."""
    model: Annotated[ClassifierFacts | None, OMITTED_IF_NONE] = None
    """Left out if the folder holds no proof."""

    @property
    def failed(self) -> bool:
        return self.outcome != "proved"

    def headlines(self) -> Mapping[str, Headline]:
        return {"outcome": self.outcome}
