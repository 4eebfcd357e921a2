"""`train`: a recurrent or convolutional classifier, or a language model, to study."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.commands.common.dict_result import Fields
from seqaudit.commands.repair.run import certify
from seqaudit.commands.train import inputs as training_data
from seqaudit.commands.train.trained import Trained
from seqaudit.commands.train_encoder.training import EncoderResult, train_encoder
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.examples import ExampleSource
from seqaudit.data.labelled import Columns
from seqaudit.data.vocabulary_files import VocabularySource, open_vocabulary
from seqaudit.models.vectors.trained import KINDS, Kind
from seqaudit.training import fitting
from seqaudit.training.convolution import ConvolutionArchitecture
from seqaudit.training.network import AnyArchitecture, Architecture, cell_named
from seqaudit.training.run import CONVOLUTION_ON_DATA, Run, Schedule
from seqaudit.training.state import STATE_FILE, read_state, write_state
from seqaudit.training.texts import Tokens

_SAVE_EVERY = 5.0  # seconds, at least
_PROOF_SECONDS = 600

_FOR_SPECS = ("words", "examples", "prefixes", "certified")
_FOR_FILES = ("text_column", "label_column", "tokens", "accept")
_FOR_RECURRENT = ("hidden", "layers", "prefixes", "certified")
_ON_RESUMING = ("resume", "epochs", "patience", "budget", "device", "checkpoint")
# Real data is noisy and scarce; a specification's words are neither.
_DATA_DEFAULTS = {"hidden": 64, "embedding": 32, "dropout": 0.2, "patience": 6}
_SPEC_DEFAULTS = {"balance": True, "curriculum": True}


def train(
    spec: object | None = None,
    *,
    data: PathLike | Sequence[PathLike] | None = None,
    task: training_data.Task | Kind | None = None,
    alphabet: str | Sequence[str] | None = None,
    vocab: VocabularySource | None = None,
    max_length: int | None = None,
    words: int | None = None,
    examples: ExampleSource | None = None,
    prefixes: bool = False,
    certified: bool = False,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    tokens: Tokens | None = None,
    accept: str | None = None,
    balance: bool = False,
    cell: str | None = None,
    hidden: int | None = None,
    layers: int | None = None,
    embedding: int | None = None,
    head: int | None = None,
    widths: int | str | Sequence[int] | None = None,
    filters: int | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    dropout: float | None = None,
    resume: PathLike | None = None,
    checkpoint: PathLike | None = None,
    budget: float | None = None,
    seed: int | None = None,
    device: str = "cpu",
    word_column: str | int | None = None,
) -> Trained | EncoderResult:
    """Train a network on the words of a SPEC, or on files. The result's `model` is the network.

    Args:
        spec: As for `check`, or a probabilistic automaton, which makes a language model.
        data: Labelled tables, JSON lines, one file of words for each class, or folders of these.
        task: `language-model` learns to predict the next symbol, and not the label. `cbow`,
            `autoencoder` and `skip-thought` make a sentence encoder for `probe`.
        cell: A recurrent cell, or `cnn` for convolutions of these `widths` and a maximum.
        certified: Then tune the network as `repair` does, until it is proved right at all lengths.
        resume: A folder that `train` wrote. Goes on from its last whole epoch.
        checkpoint: A folder in which to keep the state of training while it runs.
        budget: The most seconds to train for.
        word_column: Another name for `text_column`.

    `seqaudit train --help` explains the other options.
    """
    given = {k: v for k, v in locals().items() if v is not None and v is not False}
    if word_column is not None:
        given.setdefault("text_column", given.pop("word_column"))
    if sum(name in given for name in ("spec", "data", "resume")) != 1:
        raise InputError("Give one thing to train on: a SPEC, or --data FILE, or --resume FOLDER.")
    if hasattr(data, "keys"):  # a data frame or a dict, whose columns would pass for paths
        raise InputError("`train` reads its data from files. Save the table as CSV, and name that.")
    clock = Budget(math.inf if budget is None else budget)
    if task in KINDS:
        return train_encoder(given, clock)
    if resume is not None:
        _refuse(
            [name for name in given if name not in _ON_RESUMING],
            "--resume: the run keeps its settings",
        )
        run, origin = read_state(resume)
        run = replace(run, schedule=replace(run.schedule, **_picked(Schedule, given)))
        if "certify" not in origin:  # otherwise the proof may be what is left to do
            _check_resumable(run)
    else:
        run, origin = _begin(given)
    saver = None if checkpoint is None else _saver(Path(checkpoint), origin, resume)
    with clock.until(0.5 if "certify" in origin else 1):
        run = fitting.resume(run, budget=clock, device=device, after_epoch=saver)
    proof = None
    if "certify" in origin and run.ending != "interrupted":
        seconds = _PROOF_SECONDS if budget is None else max(clock.left, 0.01)
        try:
            proof = certify(run.classifier(), origin["certify"], budget=seconds, seed=run.seed)
        except KeyboardInterrupt:
            run = replace(run, ending="interrupted")
    options = {
        "spec": origin.get("spec"),
        "data": origin.get("files"),
        **origin["options"],
        **asdict(run.architecture),
        **asdict(run.schedule),
        "resume": None if resume is None else str(resume),
        "budget": budget if math.isfinite(clock.seconds) else None,
        "seed": run.seed,
        "device": device,
    }
    return Trained(run, origin, clock.elapsed, options, proof)


def _begin(given: Fields) -> tuple[Run, Fields]:
    seed, task = given.get("seed", 0), given.get("task")
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed must be from 0 to 2^63 - 1, not {seed}.")
    if task not in (None, "classifier", "language-model"):
        raise InputError(
            f"--task is {task!r}, but must be classifier or language-model, or one of {KINDS}."
        )
    architecture, schedule = _design(given)
    material = _material(given, np.random.default_rng(seed))
    if material.dataset.task == "language-model":
        if architecture.cell == "cnn":
            raise InputError("--cell cnn makes a classifier, and cannot make a language model.")
        _refuse([name for name in ("balance", "accept") if name in given], "a language model")
        defaults = {"balance": False, "curriculum": False, "patience": 6, "learning_rate": 0.01}
        schedule = replace(schedule, **_picked(Schedule, defaults | given))
    named = ("task", "alphabet", "vocab", "max_length", *_FOR_SPECS, *_FOR_FILES)
    options = {k: _plain(given[k]) for k in named if k in given}
    run = fitting.begin(material.dataset, architecture, schedule, seed)
    return run, {**material.origin, "options": options}


def _design(given: Fields) -> tuple[AnyArchitecture, Schedule]:
    architecture: AnyArchitecture
    if given.get("cell", "").lower() == "cnn":
        _refuse([name for name in _FOR_RECURRENT if name in given], "--cell cnn")
        defaults = CONVOLUTION_ON_DATA if "data" in given else {"balance": True}
        chosen = defaults | given | {"cell": "cnn"}
        architecture = ConvolutionArchitecture(**_picked(ConvolutionArchitecture, chosen))
    else:
        _refuse([name for name in ("widths", "filters") if name in given], "a recurrent --cell")
        chosen = (_DATA_DEFAULTS if "data" in given else _SPEC_DEFAULTS) | given
        chosen["cell"] = cell_named(given.get("cell", "lstm"), "cnn")
        architecture = Architecture(**_picked(Architecture, chosen))
    return architecture, Schedule(**_picked(Schedule, chosen))


def _material(given: Fields, rng: np.random.Generator) -> training_data.Material:
    vocabulary = open_vocabulary(given.get("alphabet"), given.get("vocab"))
    if "spec" in given:
        _refuse([name for name in _FOR_FILES if name in given], "a SPEC; it is for --data")
        return training_data.from_spec(
            given["spec"],
            given.get("task"),
            vocabulary,
            rng,
            count=given.get("words"),
            max_length=given.get("max_length"),
            examples=given.get("examples"),
            prefixes="prefixes" in given,
            certified="certified" in given,
        )
    _refuse([name for name in _FOR_SPECS if name in given], "--data; it is for a SPEC")
    columns = [str(given[k]) if k in given else None for k in ("text_column", "label_column")]
    return training_data.from_files(
        given["data"],
        given.get("task"),
        vocabulary,
        rng,
        columns=Columns(*columns),
        tokens=given.get("tokens"),
        accept=str(given["accept"]) if "accept" in given else None,
        max_length=given.get("max_length"),
    )


def _check_resumable(run: Run) -> None:
    ending = run.natural_ending()
    if ending == "converged":
        raise InputError("That run has converged, so there is nothing to resume.")
    if ending is not None:
        flag = "--epochs" if ending == "epochs" else "--patience"
        raise InputError(f"That run ended after epoch {len(run.history)}. Raise {flag} to go on.")


def _saver(folder: Path, origin: Fields, resume: PathLike | None) -> Callable[[Run], None]:
    state = folder / STATE_FILE
    if state.exists() and not (resume and Path(resume).resolve() in (folder.resolve(), state)):
        raise InputError(
            f"{folder} holds another run. Go on with --resume, or choose a new folder."
        )
    saved = -math.inf

    def save(run: Run) -> None:
        nonlocal saved
        if time.monotonic() - saved > _SAVE_EVERY:
            write_state(run, folder, origin)
            saved = time.monotonic()

    return save


def _picked(kind: Any, options: Fields) -> Fields:
    return {name: options[name] for name in kind.__dataclass_fields__ if name in options}


def _plain(value: object) -> object:
    if isinstance(value, str | int | Path):
        return str(value) if isinstance(value, Path) else value
    return "given in Python"


def _refuse(names: list[str], context: str) -> None:
    if names:
        raise InputError(f"--{names[0].replace('_', '-')} does not go with {context}.")
