from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from seqaudit.commands.base.result import Headline
from seqaudit.commands.common.model_result import HoldsClassifier
from seqaudit.core.budget import StopReason
from seqaudit.core.records import OMITTED_IF_NONE
from seqaudit.core.shares import Share
from seqaudit.instruments.keeping.outcome import Kept
from seqaudit.instruments.proof.graft.outcome import GraftFacts
from seqaudit.instruments.proof.outcome import ProofFacts
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.models.capabilities.written import WrittenFile

if TYPE_CHECKING:
    from torch import Tensor

RepairOutcome = Literal["repaired", "improved", "unchanged", "refused"]


class RepairPropertiesResult(HoldsClassifier):
    """Of `repair --properties`. Its `model` and `state_dict()` give the new weights, and `save`
    writes them. If the repair was refused, they give the old ones and none are written."""

    command: str = "repair_properties"
    outcome: RepairOutcome
    """`repaired` if every property now passes; `improved` if some still fail; `unchanged` if none
    failed or no better weights were found; `refused` if the best cost more than `--max-loss`."""
    method: str
    """As the option."""
    stop_reason: StopReason
    """`limit` (nothing was left to mend), `settled` (no more progress), `budget` or
    `interrupted`."""
    steps: int
    """Of tuning."""
    properties: Sequence[PropertyVerdict]
    """For the model that is handed back. New weights are judged on held-back rows and fresh
    draws."""
    properties_before: Sequence[PropertyVerdict]
    """For the given weights, on all rows."""
    attempt: Sequence[PropertyVerdict] | None
    """As `properties`, for the weights that were refused."""
    kept: Kept
    """What the new weights cost on other words, whether or not they were refused."""
    turned: Mapping[str, Share]
    """For each `replace` property with `of`, by its name: of the held-back rows with another label
    whose answer the edit left alone, those that it now turns."""
    written: WrittenFile | None
    """The new weights in the format that came in."""
    graft: Annotated[GraftFacts | None, OMITTED_IF_NONE] = None
    """Only with `--method graft`."""
    proofs: Mapping[str, ProofFacts] = {}
    """By the name of each property that a graft proved. The folder has their certificate."""
    not_grafted: Mapping[str, str] = {}
    """By the name of each property that a graft left out, the reason."""

    @property
    def made_by(self) -> str:
        return "repair"

    @property
    def failed(self) -> bool:
        return not all(each.passes for each in self.properties)

    def state_dict(self) -> dict[str, "Tensor"]:
        """The weights under their own keys, for `load_state_dict` of your module."""
        from seqaudit.models.folder import tensors_of

        return {name: tensor.clone() for name, tensor in tensors_of(self.model).items()}

    def headlines(self) -> Mapping[str, Headline]:
        failing = sum(each.outcome == "fails" for each in self.properties)
        return {"outcome": self.outcome, "failing": failing, "loss": self.kept.loss}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return [
            {"name": new.name, "outcome": new.outcome, "rate_before": old.rate, "rate": new.rate}
            for old, new in zip(self.properties_before, self.properties, strict=True)
        ]
