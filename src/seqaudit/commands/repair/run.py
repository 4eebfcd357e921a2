"""`repair`: new weights for the same architecture, and a proof that they are right."""

from seqaudit.commands.base.declaring import command
from seqaudit.commands.common.proof_inputs import open_proof_inputs, spec_figures
from seqaudit.commands.repair.options import Options
from seqaudit.commands.repair.result import RepairResult
from seqaudit.core.errors import InputError, listing
from seqaudit.instruments.proof.movement import movement
from seqaudit.instruments.proof.repair import Repair
from seqaudit.models.compute.batches import full_precision
from seqaudit.models.folder import rebuilder, saved


@command(Options)
@full_precision()
def repair(options: Options) -> RepairResult:
    inputs = open_proof_inputs(options)
    given, statement = inputs.given, inputs.statement
    if statement is not None and (missing := statement.missing_labels()):
        raise InputError(
            f"The SPEC answers {listing(missing)}, for which the model has no output, so no "
            "weights can be right."
        )
    done = Repair(inputs.network, inputs.lockstep, statement, given.examples, given.rng).run()
    before, repaired = done.before.findings, done.after.model
    folder = saved(repaired, given.examples)
    result = RepairResult(
        **dict(done.verdict),
        method=done.after.method,
        steps=done.steps,
        faults_before=before.faults,
        families_before=before.families,
        sweeps_before=before.sweeps,
        search_before=before.search,
        agreement=done.panel.compare(done.before.errors, done.after.errors),
        movement=movement(inputs.network.tensors, repaired.tensors),
        written=folder.written,
        **inputs.result_fields(),
    )
    result.holding(repaired, rebuilder(repaired)).certify(done.after.proof)
    return result.attach(
        files=lambda: {**folder.files, **result.certificate()},
        figure_data=lambda: spec_figures(statement),
    )
