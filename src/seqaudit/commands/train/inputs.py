"""The words that `train` learns from, opened and checked."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.fields import AutomatonField, ProbabilisticField
from seqaudit.automata.formats import probabilistic
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.commands.common.spec import name_of, open_spec
from seqaudit.commands.train.options import Options
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json, read_text, sha256_of
from seqaudit.core.options import at_least
from seqaudit.core.records import Record
from seqaudit.data.examples import open_examples
from seqaudit.data.labelled import Columns, read_words, rows_of
from seqaudit.data.labels import parse_label_map
from seqaudit.data.sources import DataSource
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.data.vocabulary_files import open_vocabulary
from seqaudit.training.dataset import Dataset
from seqaudit.training.samples import accepted_words, check_sample_size, dataset_from_spec
from seqaudit.training.texts import dataset_from_rows

_NO_CERTIFICATE = (
    "--certified proves a classifier right against a finite automaton: a regex, an automaton file "
    "or a regular built-in language."
)


FOR_SPECS = ("words", "examples", "prefixes", "certified")
FOR_FILES = ("text_column", "word_column", "label_column", "label_map", "tokens", "accept")


class Origin(Record):
    """Where the words came from. The state of training holds it, for a run that is resumed."""

    spec: str | None = None
    files: Sequence[str] | None = None
    notes: Sequence[str] = ()
    sha256: Mapping[str, str] = {}
    options: Mapping[str, Any] = {}
    """Those that chose the words."""
    source: ProbabilisticField | None = None
    """The automaton that drew the words."""
    certify: AutomatonField | None = None
    """The automaton against which the network is to be proved."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def open_words(options: Options, rng: np.random.Generator) -> tuple[Dataset, Origin]:
    vocabulary = open_vocabulary(options.alphabet, options.vocab)
    if options.data is not None:
        options.refuse(FOR_SPECS, "--data; it is for a SPEC")
        dataset, origin = _from_data(options.data, options, vocabulary, rng)
    else:
        options.refuse(FOR_FILES, "a SPEC; it is for --data")
        report_progress("drawing words")
        if source := _probabilistic(options.spec):
            dataset, origin = _from_probabilistic(source, options, vocabulary, rng)
        else:
            dataset, origin = _from_spec(options, vocabulary, rng)
    given, names = options.given(), ("task", "alphabet", "vocab", "max_length")
    chosen = {x: _recorded(given[x]) for x in (*names, *FOR_SPECS, *FOR_FILES) if x in given}
    return dataset, origin.model_copy(update={"options": chosen})


def _from_data(
    source: DataSource, options: Options, vocabulary: Vocabulary | None, rng: np.random.Generator
) -> tuple[Dataset, Origin]:
    at_least(1, max_length=options.max_length)
    labelled = options.task != "language-model"
    label_column = None if options.label_column is None else str(options.label_column)
    data = read_words(source, Columns(options.column_of_texts, label_column))
    dataset, notes = dataset_from_rows(
        rows_of(data, labelled, parse_label_map(options.label_map)),
        rng,
        labelled=labelled,
        vocabulary=vocabulary,
        tokens=options.tokens,
        accept=None if options.accept is None else str(options.accept),
        max_length=options.max_length,
    )
    hashes = {str(file): sha256_of(file) for file in data.files}
    files = list(hashes)
    if files and isinstance(source, str | os.PathLike | list | tuple):  # a folder keeps its name
        files = list(map(str, source)) if isinstance(source, list | tuple) else [str(source)]
    return dataset, Origin(files=files, notes=[*data.notes, *notes], sha256=hashes)


def _from_probabilistic(
    source: ProbabilisticAutomaton,
    options: Options,
    vocabulary: Vocabulary | None,
    rng: np.random.Generator,
) -> tuple[Dataset, Origin]:
    if options.certified:
        raise InputError(_NO_CERTIFICATE)
    has_other_symbols = vocabulary is not None and vocabulary.alphabet != source.alphabet
    if options.task == "classifier" or options.prefixes or options.examples or has_other_symbols:
        raise InputError(
            "A probabilistic automaton trains a language model over its own alphabet. Leave "
            "out --task, --prefixes, --examples, --alphabet and --vocab."
        )
    count, longest = _sizes(options, 20_000, 100)
    words = source.sample(count, longest, rng)
    dataset = Dataset.of(vocabulary or source.alphabet, words, None, rng, cut_at=longest)
    note = f"Words were drawn from the automaton, and cut at {longest} symbols."
    return dataset, _origin_in_spec(options, note, source=source)


def _from_spec(
    options: Options, vocabulary: Vocabulary | None, rng: np.random.Generator
) -> tuple[Dataset, Origin]:
    spec = open_spec(options.spec, vocabulary.alphabet if vocabulary else None)
    is_language_model = options.task == "language-model"
    if options.certified and (is_language_model or not isinstance(spec, Automaton)):
        raise InputError(_NO_CERTIFICATE)
    count, longest = _sizes(options, 10_000, 30)
    seeds = None
    if options.examples is not None:
        seeds = spec.alphabet.encode(open_examples(options.examples, spec.alphabet).words)
    if is_language_model:
        if options.prefixes:
            raise InputError("--prefixes is for classifiers: a language model has no labels.")
        words = accepted_words(spec, rng, count=count, max_length=longest, seeds=seeds)
        dataset = Dataset.of(spec.alphabet, words, None, rng)
        note = f"Accepted words of up to {longest} symbols were drawn, each length equally often."
    else:
        dataset = dataset_from_spec(
            spec, rng, count=count, max_length=longest, seeds=seeds, prefixes=bool(options.prefixes)
        )
        note = (
            f"Distinct words of up to {longest} symbols were drawn, near misses among them: "
            "equally many of each class, where a class has enough."
        )
    origin = _origin_in_spec(options, note, certify=spec if options.certified else None)
    return dataset.embedding(vocabulary), origin


def _origin_in_spec(options: Options, note: str, **automata: Any) -> Origin:
    files = [str(path) for path in (options.spec, options.examples) if _is_file(path)]
    hashes = {file: sha256_of(file) for file in files}
    return Origin(spec=name_of(options.spec), notes=[note], sha256=hashes, **automata)


def _sizes(options: Options, usual_count: int, usual_length: int) -> tuple[int, int]:
    count = usual_count if options.words is None else options.words
    longest = usual_length if options.max_length is None else options.max_length
    check_sample_size(count, longest)
    return count, longest


def _recorded(option: object) -> object:
    if isinstance(option, os.PathLike):
        return os.fspath(option)
    return option if isinstance(option, str | int) else "given in Python"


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
