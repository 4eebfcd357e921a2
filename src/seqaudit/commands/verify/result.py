from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Headline, Result
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.core.records import OMITTED_IF_NONE, Record
from seqaudit.instruments.proof.outcome import ProofFacts


class Given(Record):
    model: bool
    spec: bool
    card: bool = True
    """False if your weights were read as the folder's card says."""


class Limit(Record):
    """A way in which a proof covers less than every word that the model reads."""

    kind: Literal["length", "domain", "threshold", "symbols"]
    value: str
    """In full."""
    origin: Literal["option", "properties", "model", "folder", "spec"]
    """An option of this call, its properties file or its model, which all name the limit; or the
    folder; or a SPEC that says nothing of some symbols."""

    @property
    def is_named(self) -> bool:
        return self.origin not in ("folder", "spec")


class Checked(Record):
    """One claim, and whether its proof holds."""

    name: str | None
    """That of a property."""
    outcome: Literal["proved", "invalid", "not provable"]
    """Only `words` properties can be proved."""
    reason: str | None = None
    """Why it is invalid."""
    proof: ProofFacts | None = None
    """Null unless it holds."""
    limits: Sequence[Limit] = ()


class VerifyResult(Result):
    FIGURE_DATA = SearchFigures

    command: str = "verify"
    outcome: Literal["proved", "invalid"]
    """Whether the proof holds."""
    reason: str | None
    """Why it is invalid."""
    proof: ProofFacts | None
    """Null unless it holds. The proofs of properties are in `properties`."""
    limits: Sequence[Limit] = ()
    """Each limit of the claim, with where it came from."""
    properties: Annotated[Sequence[Checked] | None, OMITTED_IF_NONE] = None
    """Only if properties were checked."""
    given: Annotated[Given | None, OMITTED_IF_NONE] = None
    """Which parts of the claim are yours, and not the folder's copies."""
    model: Annotated[ClassifierFacts | None, OMITTED_IF_NONE] = None
    """Left out if the folder holds no proof."""

    @property
    def failed(self) -> bool:
        return self.outcome != "proved"

    def headlines(self) -> Mapping[str, Headline]:
        return {"outcome": self.outcome}
