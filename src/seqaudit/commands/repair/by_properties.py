"""`repair --properties`: weights under which the properties hold and the other answers stay."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.proof_inputs import with_code_caveat
from seqaudit.commands.common.properties import OpenedProperties, open_properties
from seqaudit.commands.repair.by_graft import graft_properties
from seqaudit.commands.repair.kept_inputs import read_kept
from seqaudit.commands.repair.options import Options
from seqaudit.commands.repair_properties.result import RepairOutcome, RepairPropertiesResult
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.options import warned
from seqaudit.core.words import Ints
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.claims import demand_of, noting_repeats
from seqaudit.instruments.keeping.demand import Demand, asked_by
from seqaudit.instruments.keeping.drawing import made_up
from seqaudit.instruments.keeping.kept import KeptWords, Part, oracle_like, parts_of
from seqaudit.instruments.keeping.on_rows import EditDemand
from seqaudit.instruments.keeping.selection import GivenWords, set_aside
from seqaudit.instruments.keeping.tuning import Tuned, Tuner
from seqaudit.instruments.proof.certificate_files import certificate_files
from seqaudit.instruments.properties.claim import MOST_FAULTS, judge_all
from seqaudit.instruments.properties.result_types import PropertyVerdict
from seqaudit.models.folder import rebuilder, saved
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_FIRST_JUDGING, _TUNING = 0.15, 0.8  # the shares of the budget by which they end
_JUDGING_SECONDS, _SECONDS_A_PROPERTY = 5.0, 1.0


@dataclass(frozen=True, eq=False)
class Task:
    """What a method of repair is given.

    Attributes:
        old: The model as it came.
        before: How it fares on each property.
        parts: The `Part` of each row of the data.
    """

    opened: OpenedProperties
    old: Oracle
    before: list[PropertyVerdict]
    demands: list[Demand]
    kept: KeptWords
    parts: Ints


def repair_by_properties(options: Options) -> RepairPropertiesResult:
    report_progress("loading the model")
    model = open_any(options.model, options.of_model())
    model.require("classifier")
    rows = read_kept(options, model)
    data = options.keep if options.data is None and options.examples is None else options.data
    assert options.properties is not None
    opened = open_properties(
        options,
        options.properties,
        data,
        None if data is None else options.text_column,
        rows.covered_by(model) if rows else model,
    )
    given = opened.given
    old = oracle_like(given.oracle, given.oracle.model)  # which --max-length does not limit
    words, graft = rows.words_of(old.model) if rows else None, None
    if options.method == "graft":  # first, since it is quick and may refuse
        graft = graft_properties(options, opened, words.words if words else given.examples)
    task = _task(options, opened, old, words)

    tuned = Tuned(graft.model, 0, "limit") if graft else _tuned(options, task)

    new = old if tuned.model is None else oracle_like(old, tuned.model)
    report_progress("judging on the held-back words")
    cost, after = task.kept.judge(new), task.before
    is_interrupted = tuned.stop_reason == "interrupted"
    if tuned.model is not None:
        held_back = np.flatnonzero(task.parts == Part.HELD_BACK)
        judge = _for_judging(new, opened, 1 if is_interrupted else max(old.budget.left, 1))
        # What is proved needs no search.
        most_faults = 0 if graft and not graft.left_out else MOST_FAULTS
        after = judge_all(opened.claims, judge, given.rng, held_back, most_faults)
        after = graft.marked(after) if graft else after
    if tuned.steps and tuned.model is not None:
        pairs = zip(opened.claims, after, strict=True)
        after = [noting_repeats(claim, verdict, given.rng) for claim, verdict in pairs]
    is_interrupted |= any(each.stop_reason == "interrupted" for each in after)
    outcome: RepairOutcome = "repaired" if all(each.passes for each in after) else "improved"
    if tuned.model is None:
        outcome = "unchanged"
    elif not cost.is_acceptable:
        outcome = "refused"

    is_refused = outcome == "refused"
    handed = old.model if is_refused else new.model
    folder = None if is_refused else saved(handed, task.kept.held_back[0].words)
    proofs = graft.proofs_of(after) if graft and not is_refused else {}
    inputs = {**opened.files, **(rows.inputs() if rows else {})}
    result = RepairPropertiesResult(
        outcome=outcome,
        method=options.method,
        stop_reason="interrupted" if is_interrupted else tuned.stop_reason,
        steps=tuned.steps,
        properties=task.before if is_refused else after,
        properties_before=task.before,
        attempt=after if is_refused else None,
        kept=cost,
        turned={
            claim.name: share
            for claim, demand in zip(opened.claims, task.demands, strict=True)
            if isinstance(demand, EditDemand) and (share := demand.spill(new)) and share.of
        },
        written=folder.written if folder else None,
        graft=graft.done.facts if graft else None,
        proofs={name: proof.described() for name, proof in proofs.items()},
        not_grafted=graft.left_out if graft else {},
        model=with_code_caveat(given.model_facts(), graft.code if graft else None),
        run=given.run(options.of_keeping(), inputs),
    )
    result.holding(handed, rebuilder(handed) if isinstance(handed, RecurrentClassifier) else None)
    return result.attach(
        files=lambda: {**folder.files, **certificate_files([*proofs.values()])} if folder else {}
    )


def _task(
    options: Options, opened: OpenedProperties, old: Oracle, words: GivenWords | None
) -> Task:
    if options.method == "tune":
        old.model.tuning()  # refuses a model that can only be asked, before any work is done
    rng, parts = opened.given.rng, parts_of(opened.given.examples, options.seed)
    judge = _for_judging(old, opened, _FIRST_JUDGING * old.budget.seconds)
    before = judge_all(opened.claims, judge, rng, max_faults=3)
    pairs = zip(opened.claims, before, strict=True)
    demands = [demand_of(claim, verdict, old, parts, rng) for claim, verdict in pairs]

    def draw() -> GivenWords:
        return GivenWords.unlabelled("drawn", made_up(old, opened.given.examples.longest, rng))

    with old.budget.until(0, np.inf):
        asked, tunes = partial(asked_by, demands), options.method == "tune"
        kept = set_aside(old, words, draw, asked, options.max_loss, options.seed, tunes=tunes)
    return Task(opened, old, before, demands, kept, parts)


def _tuned(options: Options, task: Task) -> Tuned:
    if any(each.stop_reason == "interrupted" for each in task.before):
        return Tuned(None, 0, "interrupted")
    if all(each.outcome != "fails" for each in task.before):
        return Tuned(None, 0, "limit")
    if str(options.device) != "cpu":
        warned("The tuning runs on the CPU. Only the searches run on --device.")
    old = task.old
    with old.budget.until(_TUNING):
        return Tuner(old, old.model.tuning(), task.demands, task.kept, task.opened.given.rng).run()


def _for_judging(oracle: Oracle, opened: OpenedProperties, seconds: float) -> Oracle:
    """A search that finds nothing takes all the time that it is given."""
    enough = _JUDGING_SECONDS + _SECONDS_A_PROPERTY * len(opened.claims)
    return oracle.with_budget(Budget(min(seconds, enough)))
