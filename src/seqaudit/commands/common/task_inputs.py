"""What `stress` and `cues` share: their data, their model, and the record of both."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from seqaudit.commands.common.dict_result import Fields, data_inputs, provenance
from seqaudit.commands.common.load import open_any
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.data.task_columns import Wanted
from seqaudit.data.task_data import TaskData, TaskSource, read_task
from seqaudit.data.task_labels import LabelMap, parse_label_map
from seqaudit.models.capabilities.sentences import SentenceClassifier

Names = str | int | Sequence[str | int] | None


def at_least(options: Mapping[str, Any], **least: int) -> None:
    for name, lowest in least.items():
        if options[name] is not None and not lowest <= options[name] < 2**63 - 1:
            raise InputError(f"--{name.replace('_', '-')} must be {lowest} or more.")


def listed(given: Names) -> tuple[str, ...]:
    """Names in lower case, given one by one or with commas between them."""
    several = [given] if isinstance(given, str | int) else given or ()
    return tuple(name.strip().lower() for each in several for name in str(each).split(","))


def refuse_idle(model: object, options: Mapping[str, Any]) -> None:
    if model is None and (idle := [name for name, value in options.items() if value is not None]):
        raise InputError(f"--{idle[0].replace('_', '-')} describes a model, but none was given.")


def open_data(
    data: TaskSource, texts: Names, choices: Names, label: Names, category: Names, names: LabelMap
) -> TaskData:
    report_progress("reading the data")
    label, category = (next(iter(listed(given)), None) for given in (label, category))
    wanted = Wanted(listed(texts), listed(choices), label, category)
    if len(set(wanted.names)) < len(wanted.names):
        raise InputError("A column is named twice. Each can have only one role.")
    return read_task(data, wanted, parse_label_map(names))


def open_reader(model: object, options: Mapping[str, Any], device: str) -> SentenceClassifier:
    report_progress("loading the model")
    return open_any(model, options).sentence_classifier(device)


def about_data(data: TaskData) -> Fields:
    sizes = np.bincount(data.part, minlength=len(data.parts)).tolist()
    labels = np.zeros(0, np.int64) if data.labels is None else data.labels
    counts = np.bincount(labels, minlength=len(data.classes))
    return {
        "rows": len(data),
        "texts": list(data.texts),
        "choices": list(data.choices),
        "labels": {}
        if data.labels is None
        else dict(zip(data.classes, counts.tolist(), strict=True)),
        "parts": dict(zip(data.parts, sizes, strict=True)),
        "is_split": data.is_split,
        "skipped": dict(data.skipped),
        "notes": list(data.notes),
    }


def task_provenance(
    model: SentenceClassifier | None, data: TaskData, seconds: float, options: Mapping[str, Any]
) -> Fields:
    plain = {k: v if isinstance(v, Real | None) else _spelt(v) for k, v in options.items()}
    files = data_inputs(data.files)
    inputs = {**files, "lexicon": options.get("lexicon")}
    if model is None:
        return provenance(None, seconds, plain, inputs)
    fields = provenance(None, seconds, plain, inputs, model_sha256=model.description.sha256)
    return {"model": model.about(), **fields}


def _spelt(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{old}={new}" for old, new in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
