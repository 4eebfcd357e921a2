from collections.abc import Mapping, Sequence
from typing import Annotated

from seqaudit.commands.base.result import Headline
from seqaudit.commands.common.proof_result import ProofResult
from seqaudit.core.records import OMITTED_IF_NONE
from seqaudit.instruments.extraction.faults.report import CountSweep, Family, Fault, SearchExtent
from seqaudit.instruments.keeping.outcome import Kept
from seqaudit.instruments.proof.graft.outcome import GraftFacts
from seqaudit.instruments.proof.outcome import Agreement, Movement, RepairMethod
from seqaudit.models.capabilities.written import WrittenFile


class RepairResult(ProofResult):
    """Its `model` and `state_dict()` give the new weights, and `save` writes them."""

    command: str = "repair"
    method: RepairMethod
    """What the weights were last tuned on: `boxes` or `faults`. With `compiled` they are the
    SPEC's automaton, and nothing of the old ones is left. With `graft`, units were added."""
    steps: int
    """Of tuning."""
    faults_before: Sequence[Fault]
    """As `faults`, for the given weights."""
    families_before: Sequence[Family]
    """As `families`, for the given weights."""
    sweeps_before: Sequence[CountSweep] = ()
    """As `sweeps`, for the given weights."""
    search_before: SearchExtent
    """As `search`, for the given weights."""
    agreement: Sequence[Agreement]
    """Errors before and after, by group of words."""
    movement: Movement
    """How far the weights moved. Empty after a graft, which only adds some."""
    graft: Annotated[GraftFacts | None, OMITTED_IF_NONE] = None
    """Only after a graft."""
    not_compiled: Annotated[str | None, OMITTED_IF_NONE] = None
    """Only if tuning stalled and the automaton could not be compiled instead: the reason."""
    written: Annotated[WrittenFile | None, OMITTED_IF_NONE] = None
    """The new weights in the format that came in."""
    kept: Annotated[Kept | None, OMITTED_IF_NONE] = None
    """What the new weights cost on other words, if the SPEC leaves some out or `--keep` names
    some. If that is too much, all other fields are of the given weights, and none are written."""

    def headlines(self) -> Mapping[str, Headline]:
        return {**super().headlines(), "moved": self.movement.relative}
