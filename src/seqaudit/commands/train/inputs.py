"""The words that `train` learns from, opened and checked."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import json_table, probabilistic
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.commands.common.dict_result import Fields
from seqaudit.commands.common.spec import name_of, open_spec
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text, sha256_of
from seqaudit.data.examples import ExampleSource, open_examples
from seqaudit.data.labelled import Columns, data_files, read_labelled
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.training.dataset import Dataset
from seqaudit.training.samples import accepted_words, check_sample_size, dataset_from_spec
from seqaudit.training.texts import Tokens, dataset_from_rows

Task = Literal["classifier", "language-model"]

NO_CERTIFICATE = (
    "--certified proves a classifier right against a finite automaton: a regex, an automaton file "
    "or a regular built-in language."
)


@dataclass(frozen=True)
class Material:
    """Attributes:
    origin: JSON data: `spec` or `files`, `notes` on what was left out, and `sha256` by file.
        `source` is the probabilistic automaton that drew the words; `certify`, the one to prove.
    """

    dataset: Dataset
    origin: Fields


def from_files(
    data: PathLike | Sequence[PathLike],
    task: Task | None,
    vocabulary: Vocabulary | None,
    rng: np.random.Generator,
    *,
    columns: Columns,
    tokens: Tokens | None,
    accept: str | None,
    max_length: int | None,
) -> Material:
    if max_length is not None and max_length < 1:
        raise InputError(f"--max-length must be at least 1, not {max_length}.")
    given = [data] if isinstance(data, str | os.PathLike) else list(data)
    files, labelled = data_files(given), task != "language-model"
    dataset, notes = dataset_from_rows(
        read_labelled(files, columns, labelled),
        rng,
        labelled=labelled,
        vocabulary=vocabulary,
        tokens=tokens,
        accept=accept,
        max_length=max_length,
    )
    hashes = {str(file): sha256_of(file) for file in files}
    return Material(dataset, {"files": list(map(str, given)), "notes": notes, "sha256": hashes})


def from_spec(
    spec: object,
    task: Task | None,
    vocabulary: Vocabulary | None,
    rng: np.random.Generator,
    *,
    count: int | None,
    max_length: int | None,
    examples: ExampleSource | None,
    prefixes: bool,
    certified: bool,
) -> Material:
    report_progress("drawing words")
    alphabet = vocabulary.alphabet if vocabulary else None
    named = [path for path in (spec, examples) if _is_file(path)]
    origin: Fields = {"spec": name_of(spec), "sha256": {str(p): sha256_of(str(p)) for p in named}}
    if source := _probabilistic(spec):
        if certified:
            raise InputError(NO_CERTIFICATE)
        if task == "classifier" or prefixes or examples or alphabet not in (None, source.alphabet):
            raise InputError(
                "A probabilistic automaton trains a language model over its own alphabet. Leave "
                "out --task, --prefixes, --examples, --alphabet and --vocab."
            )
        count, longest = _sizes(count, max_length, 20_000, 100)
        words = source.sample(count, longest, rng)
        dataset = Dataset.of(vocabulary or source.alphabet, words, None, rng, cut_at=longest)
        note = f"Words were drawn from the automaton, and cut at {longest} symbols."
        origin |= {"notes": [note], "source": probabilistic.to_dict(source)}
        return Material(dataset, origin)

    opened = open_spec(spec, alphabet)
    if certified:
        if not isinstance(opened, Automaton) or task == "language-model":
            raise InputError(NO_CERTIFICATE)
        origin["certify"] = json_table.to_dict(opened)
    count, longest = _sizes(count, max_length, 10_000, 30)
    seeds = None
    if examples is not None:
        seeds = opened.alphabet.encode(open_examples(examples, opened.alphabet).words)
    if task == "language-model":
        if prefixes:
            raise InputError("--prefixes is for classifiers: a language model has no labels.")
        words = accepted_words(opened, rng, count=count, max_length=longest, seeds=seeds)
        dataset = Dataset.of(opened.alphabet, words, None, rng)
        note = f"Accepted words of up to {longest} symbols were drawn, each length equally often."
    else:
        dataset = dataset_from_spec(
            opened, rng, count=count, max_length=longest, seeds=seeds, prefixes=prefixes
        )
        note = (
            f"Distinct words of up to {longest} symbols were drawn, near misses among them: "
            "equally many of each class, where a class has enough."
        )
    return Material(dataset.embedding(vocabulary), {**origin, "notes": [note]})


def _sizes(count: int | None, longest: int | None, usual: int, usually: int) -> tuple[int, int]:
    sizes = usual if count is None else count, usually if longest is None else longest
    check_sample_size(*sizes)
    return sizes


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113


def _probabilistic(spec: object) -> ProbabilisticAutomaton | None:
    if isinstance(spec, ProbabilisticAutomaton):
        return spec
    if isinstance(spec, dict):
        return probabilistic.from_dict(spec) if probabilistic.is_probabilistic(spec) else None
    if not isinstance(spec, str | os.PathLike):
        return None
    path = Path(spec, "rule.json") if os.path.isdir(spec) else Path(spec)  # noqa: PTH112
    text = read_text(path) if _is_file(path) else ""
    if text.lstrip().startswith("{") and probabilistic.is_probabilistic(parse_json(text, path)):
        return probabilistic.read_probabilistic(path)
    return None
