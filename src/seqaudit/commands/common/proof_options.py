"""The options that `prove` and `repair` share."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar

from seqaudit.commands.base.options import Device, Flag, Question, Spec
from seqaudit.commands.common.model_files import CERTIFICATE_FILES, MODEL_FILES, WEIGHTS
from seqaudit.commands.common.search_options import SearchOptions

if TYPE_CHECKING:
    from seqaudit.models.capabilities.model import Model

PROVABLE = "the weights of a left-to-right recurrent classifier whose head reads its last state"


@dataclass(frozen=True)
class ProofOptions(SearchOptions):
    QUESTION = Question.PROOF
    WRITES: ClassVar[tuple[str, ...]] = (*MODEL_FILES, *CERTIFICATE_FILES)
    KEEPS: ClassVar[tuple[str, ...]] = (WEIGHTS, "certificate.json")

    spec: Spec = None
    _: KW_ONLY
    device: Annotated[
        Device,
        Flag(
            "Where searches and tuning run: `cpu` or `cuda`. Boxes are checked on the CPU.", "Run"
        ),
    ] = "cpu"

    @staticmethod
    def require(model: "Model") -> object:
        from seqaudit.instruments.proof.understood import provable

        return provable(model)
