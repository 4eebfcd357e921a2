"""The result of `prove` and `repair`, whose folder holds a model and its certificate."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save

from seqaudit.automata.formats.json_table import to_dict
from seqaudit.commands.base.writer import check_folder
from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.commands.common.load import ModelKeywords
from seqaudit.commands.common.search_inputs import Audit
from seqaudit.commands.common.spec import open_reference
from seqaudit.commands.extract.rule import run_extraction
from seqaudit.core.files import Content, PathLike
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.certificate import HEADER_FILE, Proof
from seqaudit.instruments.proof.statement import Statement
from seqaudit.models.folder import write_model_folder
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.sources import WEIGHTS_FILE

LONGEST_BUDGET = 1e7
"""Stands for no limit: the work is planned in shares of the budget."""

_LARGEST_DRAWN = 200  # states
_EXTRACTION_SHARE, _EXTRACTION_SECONDS = 0.3, 10


class ProofResult(Result):
    """Attributes:
    model: The network that the outcome is about, for use in other calls.
    """

    def __init__(
        self,
        command: str,
        fields: Fields,
        model: RecurrentClassifier,
        statement: Statement | None,
        proof: Proof | None,
    ) -> None:
        proved = fields["outcome"] == "proved"
        super().__init__(
            command,
            fields,
            failed=not proved,
            files=proof.files if proof and proved else dict,
            figures=lambda: spec_figure(statement),
        )
        self.model = model
        self._saves_model = proved or command == "repair"

    def state_dict(self) -> dict[str, torch.Tensor]:
        """The weights under their own keys, for `load_state_dict` of your module."""
        return {name: tensor.clone() for name, tensor in self.model.tensors.items()}

    def certificate(self) -> Mapping[str, Content]:
        """The files of the proof by name, if there is one."""
        return self._files()

    def save(self, directory: PathLike) -> Path:
        """Also writes the weights, never over other weights, and the certificate of a proof."""
        folder = check_folder(directory, self._fields["command"])
        if self._saves_model and not self._is_saved_in(folder):
            write_model_folder(folder, self.model.tensors, self.model.card)
        (folder / HEADER_FILE).unlink(missing_ok=True)  # an earlier run's
        return super().save(folder)

    def _is_saved_in(self, folder: Path) -> bool:
        if not (folder / WEIGHTS_FILE).is_file() or not (folder / "result.json").is_file():
            return False
        own = {name: tensor.contiguous() for name, tensor in self.state_dict().items()}
        return (folder / WEIGHTS_FILE).read_bytes() == save(own)


def open_lockstep(audit: Audit, spec: object | None, options: ModelKeywords) -> Lockstep:
    """With no SPEC, the model is held to its own extracted rule."""
    if spec is None:
        budget = audit.oracle.budget
        whole = budget.seconds
        # Extraction plans in shares of the budget that it sees.
        budget.seconds = min(_EXTRACTION_SHARE * whole, _EXTRACTION_SECONDS)
        try:
            with budget.until(1):
                found = run_extraction(audit, "rule", 100, 1)
        finally:
            budget.seconds = whole
        if found.stop_reason == "interrupted":
            raise KeyboardInterrupt
        spec = found.automaton
    reference = open_reference(spec, audit.oracle, options, audit.oracle.device)
    return Lockstep(audit.oracle, reference, audit.domain)


def rule_field(spec: object | None, lockstep: Lockstep) -> Fields:
    automaton = lockstep.reference.automaton
    return {"automaton": to_dict(automaton)} if spec is None and automaton else {}


def spec_figure(statement: Statement | None) -> Fields:
    if statement is None or statement.spec.size > _LARGEST_DRAWN:
        return {}
    return {"spec_automaton": to_dict(statement.spec.minimized())}
