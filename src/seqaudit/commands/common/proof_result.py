"""What the results of `prove` and `repair` share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import PrivateAttr

from seqaudit.automata.fields import AutomatonField
from seqaudit.commands.base.result import Headline
from seqaudit.commands.common.model_result import HoldsClassifier
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.core.records import OMITTED_IF_NONE
from seqaudit.instruments.extraction.faults.report import fault_headlines, fault_rows
from seqaudit.instruments.proof.outcome import CodeComparison, Verdict

if TYPE_CHECKING:
    from torch import Tensor

    from seqaudit.instruments.proof.certificate import Proof


class ProofResult(Verdict, HoldsClassifier):
    FIGURE_DATA = SearchFigures

    regular: bool
    """Whether the claim is about finite automata, as a proof needs."""
    automaton: Annotated[AutomatonField | None, OMITTED_IF_NONE] = None
    """The extracted rule to which the model was held, if no SPEC was given."""
    code: Annotated[CodeComparison | None, OMITTED_IF_NONE] = None
    """Only for weights that come with code that runs them, such as a module."""

    _checked: "Sequence[Proof]" = PrivateAttr(())

    def certify(self, proof: "Proof | None") -> None:
        """Gives it the proof from which `certificate` is made."""
        self._checked = () if self.failed or proof is None else (proof,)

    def certificate(self) -> Mapping[str, str | bytes]:
        """The files of the proof by name, if there is one."""
        from seqaudit.instruments.proof.certificate_files import certificate_files

        return certificate_files(self._checked)

    def state_dict(self) -> dict[str, "Tensor"]:
        """The weights under their own keys, for `load_state_dict` of your module."""
        return {name: tensor.clone() for name, tensor in self.model.tensors.items()}

    @property
    def failed(self) -> bool:
        return self.outcome != "proved"

    def headlines(self) -> Mapping[str, Headline]:
        return {"outcome": self.outcome, **fault_headlines(self.faults)}

    def table(self) -> Iterable[Mapping[str, Any]]:
        return fault_rows(self.faults)
