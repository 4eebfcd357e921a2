"""`repair --spec`: a proof that the new weights are right, at no cost to the other words."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.proof_inputs import (
    ProofInputs,
    extracted_rule,
    open_for_proof,
    open_proof_inputs,
    spec_figures,
)
from seqaudit.commands.repair.by_graft import graft_spec
from seqaudit.commands.repair.kept_inputs import read_kept
from seqaudit.commands.repair.options import Options
from seqaudit.commands.repair.result import RepairResult
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.keeping.kept import KeptWords, oracle_like
from seqaudit.instruments.keeping.outside import kept_outside
from seqaudit.instruments.keeping.partial import PartialRepair, unchanged
from seqaudit.instruments.keeping.selection import GivenWords, kept_whole
from seqaudit.instruments.proof.movement import movement
from seqaudit.instruments.proof.outcome import Movement
from seqaudit.instruments.proof.panel import WordDraw
from seqaudit.instruments.proof.repair import Repair, Repaired
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.folder import rebuilder, saved

_UNMOVED = Movement(relative=None, tensors=())


@full_precision()
def repair_by_spec(options: Options) -> RepairResult:
    opened = open_for_proof(options)
    rows = read_kept(options, opened)
    inputs = open_proof_inputs(options, rows.covered_by(opened) if rows else opened)
    given, statement = inputs.given, inputs.statement
    if statement is not None and (missing := statement.missing_labels()):
        raise InputError(
            f"The SPEC answers {listing(missing)}, for which the model has no output, so no "
            "weights can be right."
        )
    # The search's own oracle is held to --max-length.
    old = oracle_like(given.oracle, inputs.network)
    words, graft = rows.words_of(old.model) if rows else None, None
    with old.budget.until(0, np.inf):
        kept = _kept(options, inputs, old, words)
    if options.method == "graft":
        graft = graft_spec(inputs, words.words if words else given.examples)
        repair = Repair(inputs.network, inputs.lockstep, statement, given.examples, given.rng)
        done = repair.adopt(graft.model, "graft", graft.proofs[0])
    else:
        done = _repaired(inputs, old, kept)
    cost = kept.judge(oracle_like(old, done.after.model)) if kept else None
    if is_refused := cost is not None and not cost.is_acceptable:
        done, graft = unchanged(done, done.verdict.stop_reason), None

    before, repaired = done.before.findings, done.after.model
    folder = None if is_refused else saved(repaired, given.examples)
    fields = inputs.result_fields()
    if kept:
        fields["run"] = given.run(
            {**fields["run"].options, **options.of_keeping()},
            {"spec": options.spec, **(rows.inputs() if rows else {})},
        )
    result = RepairResult(
        **dict(done.verdict),
        method=done.after.method,
        steps=done.steps,
        faults_before=before.faults,
        families_before=before.families,
        sweeps_before=before.sweeps,
        search_before=before.search,
        agreement=done.panel.compare(done.before.errors, done.after.errors),
        movement=_UNMOVED if graft else movement(inputs.network.tensors, repaired.tensors),
        graft=graft.facts if graft else None,
        not_compiled=done.not_compiled,
        written=folder.written if folder else None,
        kept=cost,
        **fields,
    )
    result.holding(repaired, rebuilder(repaired)).certify(done.after.proof)
    return result.attach(
        files=lambda: {**folder.files, **result.certificate()} if folder else {},
        figure_data=lambda: spec_figures(statement),
    )


def _kept(
    options: Options, inputs: ProofInputs, old: Oracle, words: GivenWords | None
) -> KeptWords | None:
    if not options.is_partial:
        return kept_whole(old, words, options.max_loss) if words else None
    reference, domain = inputs.lockstep.reference, inputs.given.domain
    tunes = options.method == "tune"
    return kept_outside(old, words, reference, domain, options.max_loss, options.seed, tunes=tunes)


def _repaired(inputs: ProofInputs, old: Oracle, kept: KeptWords | None) -> Repaired:
    given, lockstep, statement = inputs.given, inputs.lockstep, inputs.statement
    if kept is None or not len(kept.tuning):
        # An extracted rule may be a poor likeness, and must not take the place of the weights.
        may_compile = inputs.extracted is None
        return Repair(
            inputs.network, lockstep, statement, given.examples, given.rng, may_compile
        ).run()

    def rule_on(words: Words) -> Automaton:
        oracle = old.with_budget(Budget(max(old.budget.seconds / 2, 0.01)))
        everywhere = replace(given, oracle=oracle, domain=Domain(), examples=words)
        rng = np.random.default_rng(given.options.seed)
        return extracted_rule(replace(everywhere, example_labels=("",) * len(words), rng=rng))

    draw = WordDraw(lockstep.reference, given.domain, given.examples, old.symbols)
    return PartialRepair(old, draw, statement, kept, given.rng).run(rule_on)
