"""`stress`: where a classifier of sentences or pairs breaks under small changes of wording."""

from collections.abc import Sequence
from typing import Unpack

from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.commands.common.load import ModelKeywords
from seqaudit.commands.common.task_inputs import (
    Names,
    about_data,
    at_least,
    listed,
    open_data,
    open_reader,
    refuse_idle,
    task_provenance,
)
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.lexicon import open_lexicon
from seqaudit.data.task_data import TaskSource
from seqaudit.data.task_labels import LabelMap
from seqaudit.instruments.stress.cases import as_suite
from seqaudit.instruments.stress.flips import MOST_EDITS
from seqaudit.instruments.stress.study import TESTS, Options, Test, study_stress
from seqaudit.models.compute.batches import full_precision

_NOT_OPTIONS = ("data", "model", "model_options")


@full_precision()
def stress(
    model: object = None,
    *,
    data: TaskSource,
    test: Test | Sequence[Test] | None = None,
    edits: str | Sequence[str] | None = None,
    lexicon: PathLike | None = None,
    variants: int = 2,
    max_edits: int = 3,
    text_column: Names = None,
    label_column: str | None = None,
    category_column: str | None = None,
    label_map: LabelMap = None,
    sample: int | None = None,
    budget: float = 60.0,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Score a model on a challenge set, make one by replacing words, or search for flips.

    Args:
        model: As on the command line; or a function of a sentence or of two, a Hugging Face
            pipeline, or a `(model, tokenizer)`. With none, tests are only made.
        data: Files; a mapping of columns, such as `{"text": [...]}`; or a list of records.

    `seqaudit stress --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    at_least(options, variants=1, max_edits=1, sample=1, seed=0)
    if max_edits > MOST_EDITS:
        raise InputError(f"--max-edits is over the limit of {MOST_EDITS}.")
    refuse_idle(model, model_options)
    clock = Budget(budget)
    task = open_data(data, text_column, None, label_column, category_column, label_map)
    words = open_lexicon(lexicon)
    reader = None if model is None else open_reader(model, model_options, device)
    chosen = Options(listed(test), listed(edits), variants, max_edits, sample, budget, seed)
    outcomes = study_stress(reader, task, words, chosen)

    stops = {outcome.stop_reason for outcome in outcomes.values()}
    fields: Fields = {
        "stop_reason": next(s for s in ("interrupted", "budget", "exhausted") if s in stops),
        **dict.fromkeys(map(str, TESTS)),
        **{name: outcome.fields for name, outcome in outcomes.items() if outcome.fields},
        "data": about_data(task),
        **task_provenance(reader, task, clock.elapsed, options),
    }

    def files() -> dict[str, str]:
        made = [case for outcome in outcomes.values() for case in outcome.made]
        failures = [case for outcome in outcomes.values() for case in outcome.failures]
        once = {(case.texts, case.expected): case for case in failures}
        suites = {"failures.jsonl": as_suite(once.values())} if reader else {}
        return suites | ({"suite.jsonl": as_suite(made)} if "substitutions" in outcomes else {})

    return Result("stress", fields, files=files)
