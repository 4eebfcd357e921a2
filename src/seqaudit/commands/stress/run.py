"""`stress`: where a classifier of sentences or pairs breaks under small changes of wording."""

from collections.abc import Collection, Mapping
from typing import Any

from seqaudit.commands.base.declaring import command
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.commands.common.task_inputs import (
    facts_of,
    listed,
    open_data,
    open_reader,
    run_of,
    warn_of_idle,
)
from seqaudit.commands.stress.options import Options
from seqaudit.commands.stress.result import StressResult
from seqaudit.core.budget import Budget, StopReason
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.data.lexicon import open_lexicon
from seqaudit.instruments.stress.cases import Outcome, as_suite
from seqaudit.instruments.stress.choice_of_tests import Settings, run_tests
from seqaudit.instruments.stress.flips import MOST_EDITS
from seqaudit.models.compute.torch_modes import full_precision

_GRAVEST_FIRST: tuple[StopReason, ...] = ("interrupted", "budget", "exhausted")
_READ_BY = {
    "category_column": ("labelled",),
    "lexicon": ("substitutions", "flips"),
    "variants": ("substitutions",),
    "max_edits": ("flips",),
    "budget": ("flips",),
}


@command(Options)
@full_precision()
def stress(options: Options) -> StressResult:
    at_least(1, variants=options.variants, max_edits=options.max_edits, sample=options.sample)
    at_least(0, seed=options.seed)
    if options.max_edits > MOST_EDITS:
        raise InputError(f"--max-edits is over the limit of {MOST_EDITS}.")
    clock = Budget(options.budget)
    data = open_data(
        options.data,
        options.text_column,
        options.label_column,
        options.label_map,
        category=options.category_column,
    )
    lexicon = open_lexicon(options.lexicon)
    model = open_reader(options.model, options, options.device)
    settings = Settings(
        listed(options.test),
        listed(options.edits),
        options.variants,
        options.max_edits,
        options.sample,
        options.budget,
        options.seed,
    )
    outcomes = run_tests(model, data, lexicon, settings)

    stop_reason = min((each.stop_reason for each in outcomes.values()), key=_GRAVEST_FIRST.index)
    result = StressResult(
        stop_reason=stop_reason,
        **{test: outcome.summary for test, outcome in outcomes.items()},
        data=DataFacts.of(data),
        model=facts_of(model),
        notes=[] if stop_reason == "interrupted" else _idle_options(options, outcomes),
        run=run_of(options.recorded(), clock.elapsed, data, model),
    )
    return result.attach(files=lambda: _suites(outcomes, has_model=model is not None))


def _idle_options(options: Options, ran: Collection[str]) -> list[str]:
    notes = warn_of_idle(options, "without a model", "device") if options.model is None else []
    for name, tests in _READ_BY.items():
        if not any(test in ran for test in tests):
            notes += warn_of_idle(options, f"without --test {' or '.join(tests)}", name)
    return notes


def _suites(outcomes: Mapping[str, Outcome[Any]], has_model: bool) -> dict[str, str]:
    files = {}
    if has_model:
        failures = (case for outcome in outcomes.values() for case in outcome.failures)
        once = {(case.texts, case.expected): case for case in failures}
        files["failures.jsonl"] = as_suite(once.values())
    if "substitutions" in outcomes:
        files["suite.jsonl"] = as_suite(outcomes["substitutions"].made)
    return files
