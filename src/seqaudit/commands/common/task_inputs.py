"""What the commands that read texts share: their data, their model, and the record of a run."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from seqaudit.commands.base.model_options import ModelOptions
from seqaudit.commands.base.options import Columns
from seqaudit.commands.base.provenance import ModelFacts, Run, data_inputs
from seqaudit.commands.common.load import open_any
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.options import flag, names_in, warned
from seqaudit.data.columns import Wanted
from seqaudit.data.labels import LabelMap, parse_label_map
from seqaudit.data.task_data import TaskData, TaskSource, read_task
from seqaudit.models.capabilities.sentences import SentenceClassifier


def listed(given: str | int | Iterable[object] | None) -> tuple[str, ...]:
    """Names in lower case, given one by one or with commas between them."""
    return tuple(name.lower() for name in names_in(given))


def one_column(given: Columns) -> str | None:
    names = listed(given)
    if len(names) > 1:
        warned(f"Only one column can hold the labels or the categories: {names[0]} is used.")
    return names[0] if names else None


def warn_of_idle(options: ModelOptions, why: str, *names: str) -> list[str]:
    """Notes, also given as warnings, on those of these options that are not at their default."""
    usual = type(options)
    given = [name for name in names if str(getattr(options, name)) != str(getattr(usual, name))]
    return [warned(f"{flag(name)} has no effect {why}.") for name in given]


def open_data(
    data: TaskSource,
    texts: Columns,
    label: Columns = None,
    label_map: LabelMap = None,
    *,
    choices: Columns = None,
    category: Columns = None,
) -> TaskData:
    report_progress("reading the data")
    wanted = Wanted(listed(texts), listed(choices), one_column(label), one_column(category))
    task = read_task(data, wanted, parse_label_map(label_map))
    if label_map and (task.labels is None or task.choices):
        note = warned("--label-map has no effect on data without classes.")
        return replace(task, notes=[*task.notes, note])
    return task


def open_reader(model: object, options: ModelOptions, device: str) -> SentenceClassifier | None:
    """The MODEL of a command that also runs without one."""
    given = options.of_model()
    if model is None:
        if given:
            raise InputError(f"{flag(next(iter(given)))} describes a model, but none was given.")
        return None
    report_progress("loading the model")
    return open_any(model, given).sentence_classifier(device)


def facts_of(model: SentenceClassifier | None) -> ModelFacts | None:
    return None if model is None else ModelFacts.of(model.description, class_names=model.labels)


def run_of(
    options: Mapping[str, Any], seconds: float, data: TaskData, model: SentenceClassifier | None
) -> Run:
    inputs = {**data_inputs(data.files), "lexicon": options.get("lexicon")}
    typed = {name: _as_typed(value) for name, value in options.items()}
    return Run.of(seconds, typed, inputs, None if model is None else model.description)


def _as_typed(value: object) -> object:
    """Lists and mappings are recorded as the command line takes them."""
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
