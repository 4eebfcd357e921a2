"""`prove`: that a network, as it is, agrees with a specification on words of every length."""

from typing import Unpack

from seqaudit.commands.base.declaring import checked
from seqaudit.commands.common.audit_options import AuditOptions
from seqaudit.commands.common.load import ModelKeywords
from seqaudit.commands.common.proof_result import (
    LONGEST_BUDGET,
    ProofResult,
    open_lockstep,
    rule_field,
)
from seqaudit.commands.common.search_inputs import open_audit
from seqaudit.commands.common.spec import name_of
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.proof.prover import Prover
from seqaudit.instruments.proof.statement import Statement, checked_network, provable
from seqaudit.instruments.proof.verdict import decide
from seqaudit.models.compute.batches import full_precision


@full_precision()
def prove(
    model: object,
    spec: object | None = None,
    *,
    examples: ExampleSource | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 30,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> ProofResult:
    """Prove that a recurrent network agrees with a specification, or find where it does not.

    The result's `outcome` is `proved`, `refuted` or `unknown`. Saved, a proof is a folder that
    `verify` accepts.

    Args:
        model: An LSTM, GRU or RNN, as anything that `load` takes or gives.
        spec: As for `check`. By default, the rule that `extract` finds in the model.
        examples: A file or a list of words that guide the search for faults.
        threshold: The probability above which the model accepts.
        max_length: Consider only words up to this length.
        within: Consider only words that this SPEC accepts.
        budget: The most seconds to spend.
        device: Where the search for faults runs. Boxes are always checked on the CPU.
    """
    given = {
        "examples": examples,
        "threshold": threshold,
        "max_length": max_length,
        "within": within,
        "budget": min(budget, LONGEST_BUDGET),
        "seed": seed,
        "device": device,
    }
    audit = open_audit(checked(AuditOptions, "prove", (model,), given | model_options))
    network, oracle = provable(audit.oracle.model), audit.oracle
    lockstep = open_lockstep(audit, spec, model_options)
    statement = Statement.of(network, lockstep.reference, audit.domain, oracle.threshold)
    prover = Prover(checked_network(network), statement, oracle.budget) if statement else None
    verdict = decide(lockstep, prover, audit.examples, audit.rng)
    fields = {
        **verdict.to_dict(network.alphabet),
        "regular": statement is not None,
        **rule_field(spec, lockstep),
        **audit.provenance({"spec": name_of(spec)}, {"spec": spec}),
    }
    return ProofResult("prove", fields, network, statement, verdict.proof)
