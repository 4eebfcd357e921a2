"""`probe`: what a model's vectors hold, beside the controls that say what that means."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from seqaudit.commands.common.dict_result import Fields, Result, data_inputs, provenance
from seqaudit.commands.common.load import ModelKeywords, request_of
from seqaudit.commands.probe.inputs import Inputs, LayerChoice, open_inputs, parse_bins
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.corpus import CorpusSource, Tokens, read_corpus
from seqaudit.data.downloads import CACHE_VARIABLE
from seqaudit.instruments.probing.catalogue import Catalogue, Question
from seqaudit.instruments.probing.erasers import Method
from seqaudit.instruments.probing.findings import finding_of
from seqaudit.instruments.probing.label_tasks import Target
from seqaudit.instruments.probing.scores import ProbeKind
from seqaudit.instruments.probing.study import Plan, Row, Study, readable
from seqaudit.instruments.probing.subject import Subject
from seqaudit.models.capabilities.encoder import Pool, Pooling
from seqaudit.models.compute.batches import full_precision, torch_device
from seqaudit.models.open import open_model
from seqaudit.models.sources import as_several

TaskSource = str | Callable[..., Any]

_CHOICES = {"probe": ("linear", "mlp"), "erase": ("leace", "inlp"), "target": ("class", "number")}
_LEAST = {"hidden": 1, "sample": 1, "max_examples": 1, "seed": 0}
_NOT_OPTIONS = ("model", "data", "task", "model_options", "cache")


@full_precision()
def probe(
    model: object,
    *,
    data: CorpusSource,
    task: TaskSource | Sequence[TaskSource],
    layers: LayerChoice = None,
    pooling: Pool | None = None,
    pieces: Pool | None = None,
    probe: ProbeKind | None = None,
    hidden: int = 256,
    description_length: bool = False,
    erase: Method | None = None,
    target: Target | None = None,
    bins: int | str | Sequence[int] = 8,
    text_column: str | None = None,
    tokens: Tokens | None = None,
    sample: int | None = None,
    max_examples: int = 250_000,
    cache: PathLike | bool = True,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Fit a probe to each layer for each task, with an interval and every control that applies.

    Args:
        model: As on the command line; or a function from a sentence to its vectors, an array, a
            Hugging Face `(model, tokenizer)`, or a list of any of these to compare.
        data: Plain text, CoNLL-U, SentEval files or tables; or a mapping of columns.
        task: A built-in task, a feature, a column, or a function that gives a value for each
            word; or a list of them.
        cache: The folder for encoded vectors, or False to keep none.

    `seqaudit probe --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    _check(options)
    clock = Budget()
    models = as_several(model)
    wanted = [task] if isinstance(task, str) or callable(task) else list(dict.fromkeys(task))
    if not models or not wanted:
        raise InputError("Give at least one model and one task.")
    request, pools = request_of(model_options), Pooling(pooling, pieces)
    torch_device(device)
    corpus = read_corpus(data, text_column)
    opened = [open_model(each, request).model for each in models]
    inputs = open_inputs(opened, pools, corpus, tokens, layers, sample, seed, device)
    catalogue = Catalogue(inputs.text, seed, parse_bins(bins), target, max_examples)
    questions = _questions(map(catalogue.question, wanted), inputs)
    plan = Plan(probe, hidden, description_length, erase, seed, device)

    with tempfile.TemporaryDirectory(prefix="seqaudit-") as scratch:
        kept = Path(scratch) if cache is False else cache_folder(cache)
        subjects = [
            Subject(name, encoder, chosen, kept if encoder.fingerprint else Path(scratch), seed)
            for name, encoder, chosen in inputs.models
        ]
        fields = _run(questions, subjects, plan)
    options["layers"] = None if layers is None else str(layers)
    options["bins"] = str(bins)
    files = data_inputs(corpus.files)
    fields |= {
        "tasks": [_about(question, plan) for question in questions],
        "models": list(map(_about_model, subjects)),
        "sentences": len(inputs.text.sentences),
        "skipped": dict(inputs.text.skipped),
        "notes": inputs.notes,
        **provenance(None, clock.elapsed, options, files),
    }
    return Result("probe", fields)


def _check(options: Mapping[str, Any]) -> None:
    for name, choices in _CHOICES.items():
        if options[name] not in (None, *choices):
            raise InputError(f"--{name} is {options[name]!r}, but must be {' or '.join(choices)}.")
    for name, least in _LEAST.items():
        if options[name] is not None and not least <= options[name] < 2**63:
            raise InputError(f"--{name.replace('_', '-')} must be {least} or more.")
    if options["hidden"] > 2**14:
        raise InputError(f"--hidden must be at most {2**14:,}.")


def _questions(questions: Iterable[Question], inputs: Inputs) -> list[Question]:
    """All models answer the same examples, so that their scores can be compared."""
    encoders = [encoder for _, encoder, _ in inputs.models]
    found: dict[str, Question] = {}
    for question in questions:
        task = question.task
        if task.position is not None and (
            blind := [name for name, encoder, _ in inputs.models if not encoder.gives_words]
        ):
            raise InputError(
                f"The task {task.name} asks about words, but {blind[0]} gives one vector for a "
                "sentence. Give a row for each word."
            )
        task = readable(task, encoders, task.sentences is not inputs.text.sentences).checked()
        name = f"{task.name} ({len(found) + 1})" if task.name in found else task.name
        found[name] = replace(question, task=replace(task, name=name))
    return list(found.values())


def _run(questions: Sequence[Question], subjects: Sequence[Subject], plan: Plan) -> Fields:
    studied: list[tuple[Study, list[Row]]] = []
    stop_reason = "settled"
    try:
        for question in questions:
            for subject in subjects:
                studied.append((Study(question, subject, plan), []))
                for row in studied[-1][0].rows():
                    studied[-1][1].append(row)
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    return {
        "probes": [row for _, rows in studied for row in rows],
        "findings": [finding_of(rows, study.missing) for study, rows in studied if rows],
        "stop_reason": stop_reason,
    }


def cache_folder(cache: PathLike | bool) -> Path:
    import pooch

    if isinstance(cache, bool):
        return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("seqaudit"))
    return Path(cache)


def _about(question: Question, plan: Plan) -> Fields:
    task = question.task
    counts = np.bincount(task.split, minlength=3).tolist()
    return {
        "name": task.name,
        "unit": "word"
        if task.position is not None
        else "sentence"
        if task.asked is None
        else "pair",
        "metric": "r2" if task.classes is None else "accuracy",
        "classes": task.classes and list(task.classes),
        "probe": plan.probe_for(task).kind,
        "examples": dict(zip(("train", "dev", "test"), counts, strict=True)),
        "splitting": task.splitting,
        "skipped": dict(task.skipped),
    }


def _about_model(subject: Subject) -> Fields:
    about = subject.encoder.description
    return {
        "name": subject.name,
        "summary": about.summary,
        "sha256": about.sha256,
        "assumptions": list(about.assumptions),
        "caveats": list(about.caveats),
        "own_task": subject.encoder.own_task,
        "encoded": subject.encoded,
    }
