"""`repair`: new weights for the same architecture, and a proof that they are right."""

from collections.abc import Mapping
from typing import NamedTuple, Unpack

from seqaudit.commands.base.declaring import checked
from seqaudit.commands.common.audit_options import AuditOptions
from seqaudit.commands.common.dict_result import Fields
from seqaudit.commands.common.load import ModelKeywords
from seqaudit.commands.common.proof_result import (
    LONGEST_BUDGET,
    ProofResult,
    open_lockstep,
    rule_field,
)
from seqaudit.commands.common.search_inputs import open_audit
from seqaudit.commands.common.spec import name_of
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import Content
from seqaudit.data.examples import ExampleSource
from seqaudit.instruments.proof.movement import movement
from seqaudit.instruments.proof.repair import Repair
from seqaudit.instruments.proof.statement import Statement, provable
from seqaudit.models.compute.batches import full_precision
from seqaudit.models.recurrent.classifier import RecurrentClassifier


@full_precision()
def repair(
    model: object,
    spec: object | None = None,
    *,
    examples: ExampleSource | None = None,
    threshold: float | None = None,
    max_length: int | None = None,
    within: object | None = None,
    budget: float = 600,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> ProofResult:
    """Tune a copy of a recurrent network until it provably agrees with a specification.

    Without a proof, the result holds the best network found, or else the one given. Its `model`
    and `state_dict()` give the new weights, and `save` writes them.

    Args:
        model: An LSTM, GRU or RNN, as anything that `load` takes or gives. It is not changed.
        spec: As for `check`. By default, the rule that `extract` finds in the model. One that is
            not regular allows no proof, so the network is tuned on its faults alone.
        examples: A file or a list of words on which the network must not get worse.
        threshold: The probability above which the model accepts.
        max_length: Consider only words up to this length.
        within: Consider only words that this SPEC accepts.
        budget: The most seconds to spend. A proof ends the work at once.
        device: Where tuning and searches run. Boxes are always checked on the CPU.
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
    audit = open_audit(checked(AuditOptions, "repair", (model,), given | model_options))
    network = provable(audit.oracle.model)
    lockstep = open_lockstep(audit, spec, model_options)
    statement = Statement.of(network, lockstep.reference, audit.domain, audit.oracle.threshold)
    if statement is not None and (missing := statement.missing_labels()):
        raise InputError(
            f"The SPEC answers {listing(missing)}, for which the model has no output, so no "
            "weights can be right."
        )
    done = Repair(network, lockstep, statement, audit.examples, audit.rng).run()
    before = done.before.findings.model_dump(mode="json")
    fields = {
        **done.verdict.to_dict(network.alphabet),
        "regular": statement is not None,
        "method": done.after.method,
        "steps": done.steps,
        **{f"{name}_before": value for name, value in before.items()},
        "agreement": done.panel.compare(done.before.errors, done.after.errors),
        "movement": movement(network.tensors, done.after.model.tensors),
        **rule_field(spec, lockstep),
        **audit.provenance({"spec": name_of(spec)}, {"spec": spec}),
    }
    return ProofResult("repair", fields, done.after.model, statement, done.verdict.proof)


class Certified(NamedTuple):
    """Attributes:
    model: The weights to save, which are never worse than those given.
    fields: The `result.json` of the repair.
    files: What `verify` needs beside the weights; nothing without a proof.
    """

    model: RecurrentClassifier
    fields: Fields
    files: Mapping[str, Content]
    conclusion: str


def certify(model: RecurrentClassifier, spec: object, *, budget: float, seed: int) -> Certified:
    """A repair, for `train --certified` to put into a folder of its own."""
    result = repair(model, spec, budget=budget, seed=seed)
    return Certified(result.model, result.to_dict(), result.certificate(), result.conclusion)
