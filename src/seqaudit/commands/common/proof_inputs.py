"""The network and the claim of `prove` or `repair`, opened and checked."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.proof_options import ProofOptions
from seqaudit.commands.common.search_inputs import SearchInputs, open_search
from seqaudit.commands.common.search_results import LARGEST_KEPT_SPEC, SearchFigures
from seqaudit.commands.common.spec import name_of, open_reference
from seqaudit.commands.extract.rule import run_extraction
from seqaudit.core.errors import InputError
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.proof.statement import Statement, provable
from seqaudit.models.capabilities.model import Model
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_LONGEST_BUDGET = 1e7  # stands for no limit, since the work is planned in shares of the budget
_EXTRACTION_SHARE, _EXTRACTION_SECONDS = 0.3, 10


@dataclass(frozen=True)
class ProofInputs:
    """Attributes:
    statement: None unless the claim is about finite automata.
    """

    given: SearchInputs
    spec: object
    network: RecurrentClassifier
    lockstep: Lockstep
    statement: Statement | None

    def result_fields(self) -> dict[str, Any]:
        """Those that do not depend on the outcome."""
        return {
            "regular": self.statement is not None,
            "automaton": self.lockstep.reference.automaton if self.spec is None else None,
            "model": self.given.model_facts(),
            "run": self.given.run({"spec": name_of(self.spec)}, {"spec": self.spec}),
        }


def open_proof_inputs(options: ProofOptions, opened: Model | None = None) -> ProofInputs:
    """`opened` is the model, if the caller has opened it already."""
    options = replace(options, budget=min(options.budget, _LONGEST_BUDGET))
    given = open_search(options, opened or open_for_proof(options))
    oracle, network = given.oracle, provable(given.oracle.model)
    spec = extracted_rule(given) if options.spec is None else options.spec
    reference = open_reference(spec, oracle, options.of_model(), oracle.device)
    lockstep = Lockstep(oracle, reference, given.domain)
    statement = Statement.of(network, reference, given.domain, oracle.threshold)
    return ProofInputs(given, options.spec, network, lockstep, statement)


def spec_figures(statement: Statement | None) -> SearchFigures | None:
    if statement is None or statement.spec.size > LARGEST_KEPT_SPEC:
        return None
    return SearchFigures(spec_automaton=statement.spec.minimized())


def open_for_proof(options: ProofOptions) -> Model:
    """Other commands refuse the options that a loaded model cannot take. These two never did."""
    try:
        return open_any(options.model, options.of_model())
    except InputError as error:
        if not isinstance(options.model, Model):
            raise
        note = f"The model was taken as it was loaded, whatever the options say: {error}"
    warnings.warn(note, stacklevel=6)
    model = copy.copy(options.model)
    model.description = model.description.doubting(note)
    return model


def extracted_rule(given: SearchInputs) -> Automaton:
    budget = given.oracle.budget
    whole = budget.seconds
    # Extraction plans in shares of the budget that it sees.
    budget.seconds = min(_EXTRACTION_SHARE * whole, _EXTRACTION_SECONDS)
    try:
        with budget.until(1):
            found = run_extraction(given.without_overlong(), "rule", 100, 1)
    finally:
        budget.seconds = whole
    if found.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return found.automaton
