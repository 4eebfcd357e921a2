"""`cues`: the shortcuts that a data set allows, and whether a model takes them."""

from collections.abc import Sequence
from typing import Unpack

from seqaudit.commands.common.dict_result import Result
from seqaudit.commands.common.load import ModelKeywords
from seqaudit.commands.common.task_inputs import (
    Names,
    about_data,
    at_least,
    open_data,
    open_reader,
    refuse_idle,
    task_provenance,
)
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.data.corpus import Tokens
from seqaudit.data.task_data import TaskSource
from seqaudit.data.task_labels import LabelMap
from seqaudit.instruments.cues.study import Options, study_cues
from seqaudit.models.compute.batches import full_precision

_NOT_OPTIONS = ("data", "model", "model_options")


@full_precision()
def cues(
    data: TaskSource,
    *,
    model: object = None,
    cue: str | Sequence[str] | None = None,
    text_column: Names = None,
    choice_column: Names = None,
    label_column: str | None = None,
    label_map: LabelMap = None,
    tokens: Tokens | None = None,
    min_count: int = 5,
    max_cues: int = 1000,
    sample: int = 5000,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Find words that give the answer away, partial inputs that suffice, and repeated rows.

    Args:
        data: Files, which are pooled; a mapping from `train`, `dev` and `test` to files; a mapping
            of columns; or a list of records.
        model: As on the command line; or a function of a sentence or of two, a Hugging Face
            pipeline, or a `(model, tokenizer)`.

    `seqaudit cues --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    at_least(options, min_count=1, max_cues=1, sample=1, seed=0)
    if tokens not in (None, "words", "characters"):
        raise InputError(f"--tokens is {tokens!r}, but must be words or characters.")
    refuse_idle(model, model_options)
    clock = Budget()
    task = open_data(data, text_column, choice_column, label_column, None, label_map)
    _ = task.gold  # refused before a model is loaded
    reader = None if model is None else open_reader(model, model_options, device)
    asked = [cue] if isinstance(cue, str) else list(cue or ())
    fields = study_cues(task, Options(tokens, min_count, max_cues, asked, sample, seed), reader)
    described = task_provenance(reader, task, clock.elapsed, options)
    return Result("cues", {**fields, "data": about_data(task), **described})
