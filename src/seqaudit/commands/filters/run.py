"""`filters`: what each filter of a convolutional classifier detects."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ModelFacts
from seqaudit.commands.common.data_facts import DataFacts
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.task_inputs import (
    open_data,
    run_of,
)
from seqaudit.commands.filters.options import Options
from seqaudit.commands.filters.result import FiltersResult
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.core.words import Ints
from seqaudit.data.task_data import TaskData, TaskSource
from seqaudit.instruments.filters.analysis import FilterAnalysis
from seqaudit.instruments.filters.network import Network, Reading
from seqaudit.instruments.filters.thresholds import LEAST_PASSING
from seqaudit.models.blackbox.runnable import RunnableClassifier
from seqaudit.models.capabilities.labels import match_labels
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.symbol_sentences import SymbolSentences
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.training.state import STATE_FILE, read_state

MAX_FILTERS = 5000
MAX_ACTIVATIONS = 100_000_000
MAX_EXPLAINED = 1000
MAX_CHANGES = 3

_HELD_OUT_SHARE = 0.2
_WHAT_WORKS = (
    "`filters` reads an embedding, convolutions side by side, a maximum over positions and a head, "
    "as `train --cell cnn` makes them. `omit` works on any model."
)


@command(Options)
@full_precision()
def filters(options: Options) -> FiltersResult:
    asked = [options.text] if isinstance(options.text, str) else list(options.text or ())
    _check(options, asked)
    clock = Budget()
    report_progress("loading the model")
    model = require_filters(open_any(options.model, options.of_model())).on(options.device)
    reader = SymbolSentences(model)
    network = Network(model.with_unknown() if model.unknown_token else model)
    source = _own_data(options.model, asked) if options.data is None else options.data
    texts = open_data(source, options.text_column, options.label_column, options.label_map)
    if texts.choices:
        raise InputError("The data has multiple-choice questions. Give texts with their classes.")

    gold, notes = _gold(texts, reader)
    parts = _parts(texts, options.sample, np.random.default_rng(options.seed), notes)
    if (count := sum(map(len, parts))) * network.weights.filters > MAX_ACTIVATIONS:
        raise InputError(
            f"{count:,} texts times {network.weights.filters:,} filters is over the limit of "
            f"{MAX_ACTIVATIONS:,}. Use fewer texts, with --sample."
        )
    fitted, held_out = (_read(network, reader, texts, rows, gold, notes) for rows in parts)
    analysis = FilterAnalysis(network, fitted, held_out, options.purity, options.seed)
    if asked:
        explanations = analysis.explain(reader.encode(asked), list(map(reader.symbols, asked)))
    else:
        explanations = analysis.explain_telling()
    return FiltersResult(
        **dict(analysis.findings(explanations, options.changes)),
        unknown_share=_unknown_share(network, fitted),
        data=DataFacts.of(texts),
        notes=list(dict.fromkeys(notes)),
        model=ModelFacts.of(reader.description, class_names=network.classes),
        run=run_of(options.recorded("text"), clock.elapsed, texts, reader),
    )


def _check(options: Options, asked: Sequence[str]) -> None:
    at_least(1, sample=options.sample)
    at_least(0, seed=options.seed)
    if not 0 < options.purity <= 1:
        raise InputError(f"--purity is {options.purity}, but must be above 0 and at most 1.")
    if not 1 <= options.changes <= MAX_CHANGES:
        raise InputError(f"--changes must be from 1 to {MAX_CHANGES}.")
    if len(asked) > MAX_EXPLAINED or not all(isinstance(x, str) and x.strip() for x in asked):
        raise InputError(f"--text takes up to {MAX_EXPLAINED:,} texts, none of them empty.")


def require_filters(network: Model) -> ConvolutionClassifier:
    if not isinstance(network, ConvolutionClassifier):
        about = network.description
        why = f"{network.obstacle} " if isinstance(network, RunnableClassifier) else ""
        raise InputError(f"{about.source} ({about.summary}) shows no filters. {why}{_WHAT_WORKS}")
    if network.weights.filters > MAX_FILTERS:
        raise InputError(f"The model is over the limit of {MAX_FILTERS:,} filters.")
    return network


def _own_data(model: object, asked: Sequence[str]) -> TaskSource:
    """The words that `train` left in the model's folder, or else the texts to explain."""
    folder = Path(model) if isinstance(model, str | os.PathLike) else None
    if folder and (folder / STATE_FILE).is_file():
        dataset = read_state(folder)[0].dataset
        alphabet, classes = dataset.alphabet, dataset.classes or ("0", "1")
        return {
            name: {
                "text": [alphabet.separator.join(alphabet.decode(code)) for code in part.words],
                "label": [classes[label] for label in part.labels],
            }
            for name, part in (("train", dataset.train), ("test", dataset.test))
        }
    if folder and (folder / "examples.tsv").is_file() and (folder / "test.tsv").is_file():
        return {"train": folder / "examples.tsv", "test": folder / "test.tsv"}
    if not asked:
        raise InputError("Give texts like those that the model was trained on, with --data FILE.")
    return {"text": asked}


def _gold(texts: TaskData, reader: SymbolSentences) -> tuple[Ints | None, list[str]]:
    """Each row's class, as the model numbers them."""
    if texts.labels is None:
        return None, []
    match = match_labels(texts.classes, reader)
    if (match.fits.sum(1) > 1).any():
        raise InputError(f"{match.note} Give each label one class, with --label-map.")
    return match.fits.argmax(1)[texts.labels], [match.note] if match.note else []


def _parts(
    texts: TaskData, sample: int | None, rng: np.random.Generator, notes: list[str]
) -> tuple[Ints, Ints]:
    """The rows on which thresholds are fitted, and those on which they are checked."""
    order = rng.permutation(len(texts))
    if texts.is_split and len(texts.parts) > 1:
        is_held = texts.part[order] == len(texts.parts) - 1
        *others, last = texts.parts
        notes.append(f"Thresholds are fitted on {' and '.join(others)}, and checked on {last}.")
        return order[~is_held][:sample], order[is_held][:sample]
    order = order[:sample]
    if len(order) < LEAST_PASSING:  # no threshold can be fitted, so nothing has to be held out
        return order, order
    notes.append(
        "A random fifth of the texts is held out from fitting the thresholds. The model may have "
        "been trained on them: to check on texts that it never saw, give train=FILE test=FILE."
    )
    held_out, fitted = np.split(order, [round(_HELD_OUT_SHARE * len(order))])
    return fitted, held_out


def _read(
    network: Network,
    reader: SymbolSentences,
    texts: TaskData,
    rows: Ints,
    gold: Ints | None,
    notes: list[str],
) -> Reading:
    report_progress(f"running the model on {len(rows):,} texts")
    is_readable = np.array([not why for why in reader.obstacles(list(map(texts.text, rows)))])
    if not is_readable.any():
        reader.encode([texts.text(rows[0])])  # This raises an error that names the unknown word.
    if count := int((~is_readable).sum()):
        notes.append(f"Left out for a word outside the vocabulary: {count:,} of {len(rows):,}.")
    rows = rows[is_readable]
    words = reader.encode(list(map(texts.text, rows)))
    return network.read(words, None if gold is None else gold[rows])


def _unknown_share(network: Network, reading: Reading) -> float:
    unknown = network.model.alphabet.positions.get(network.model.unknown_token or "")
    return float((reading.words.flat() == unknown).sum() / max(1, reading.words.lengths.sum()))
