"""What `omit` opens: the texts as words, and the model as something to measure a change in."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.task_inputs import open_data, warn_of_idle
from seqaudit.commands.omit.arguments import Options
from seqaudit.commands.probe.inputs import chosen_layers
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.files import read_text
from seqaudit.data.conllu import looks_like_conllu
from seqaudit.data.corpus import read_corpus
from seqaudit.data.labelled import data_files
from seqaudit.data.sentence import Sentence
from seqaudit.instruments.omission.items import Item, has_attached_marks, with_marks_apart
from seqaudit.instruments.omission.measures import AnswerChange, Measure, VectorChange
from seqaudit.models.blackbox.function_model import FunctionModel
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class Texts:
    """Attributes:
    part_names: The columns that an item's parts came from.
    skipped: How many rows were left out, by reason.
    """

    items: list[Item]
    part_names: Sequence[str] = ("text",)
    files: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)
    skipped: Mapping[str, int] = field(default_factory=dict)


def open_texts(options: Options) -> Texts:
    data, text, tokens = options.data, options.text, options.tokens
    if (data is None) == (text is None):
        raise InputError("Give the sentences either with --data FILE or with --text.")
    if data is None:
        data = {"text": [text] if isinstance(text, str) else text}
    if _is_a_treebank(data):
        corpus = read_corpus(data)
        corpus = corpus.as_characters() if tokens == "characters" else corpus
        items = [Item((e.sentence,), row, e.tree) for row, e in enumerate(corpus.entries)]
        idle = warn_of_idle(options, "on CoNLL-U", "text_column")
        return Texts(items, files=corpus.files, notes=[*corpus.notes, *idle])
    task = open_data(data, options.text_column)
    if task.choices or len(task.texts) > 2:
        raise InputError("`omit` reads one or two texts in a row. Name them with --text-column.")
    sample = [text for column in task.texts.values() for text in column[:500]]
    notes = list(task.notes)
    if tokens is None and sum(" " in text for text in sample) < len(sample) / 10:
        tokens = "characters"
        notes.append("Few texts hold a space, so each character counts as a word (see --tokens).")
    if are_attached := tokens != "characters" and has_attached_marks(sample):
        notes.append("Punctuation around a word counts as a word of its own.")

    def split(text: str) -> Sentence:
        if tokens == "characters":
            return Sentence(tuple(text), "")
        return with_marks_apart(text) if are_attached else Sentence(tuple(text.split()))

    rows = zip(*task.texts.values(), strict=True)
    items = [Item(tuple(map(split, texts)), row) for row, texts in enumerate(rows)]
    skipped = {f"has {reason}": count for reason, count in task.skipped.items()}
    return Texts(items, list(task.texts), task.files, notes, skipped)


def _is_a_treebank(data: Any) -> bool:
    given = list(data) if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(each, str | os.PathLike) for each in given):
        return False
    files = [file for file in data_files(given) if file.is_file()]
    if any(".conll" in file.name.lower() for file in files):
        return True
    return (
        len(files) == 1 and files[0].suffix != ".jsonl" and looks_like_conllu(read_text(files[0]))
    )


def open_measure(options: Options, texts: Texts) -> tuple[Measure, bool]:
    """Also whether the model has classes to score by."""
    are_pairs = len(texts.part_names) > 1
    asks_for_answers = options.score in ("probability", "margin")
    asks_for_vectors = options.score == "cosine" or options.layers is not None or options.pooling
    if asks_for_vectors and asks_for_answers:
        raise InputError("--layers and --pooling choose a vector, so they need --score cosine.")
    if asks_for_vectors and are_pairs:
        raise InputError("A pair has no one vector. Name one of its texts with --text-column.")
    report_progress("loading the model")
    model = open_any(options.model, options.of_model())
    wants_classes = asks_for_answers or are_pairs or options.classes is not None
    if asks_for_vectors or (not wants_classes and _shows_vectors(model, texts)):
        encoder = _open_encoder(model, options, texts)
        choice = -1 if options.layers is None else options.layers
        layers = chosen_layers(choice, encoder, encoder.description.source)
        has_classes = encoder.own_task is not None and "sentence classifier" in model.capabilities
        return VectorChange(encoder, layers), has_classes
    classifier = model.sentence_classifier(options.device)
    return AnswerChange(classifier, options.score or "probability"), True


def _shows_vectors(model: Model, texts: Texts) -> bool:
    if isinstance(model, FunctionModel):
        return not model.gives_classes(texts.items[0].parts[0].text)
    return "encoder" in model.capabilities


def _open_encoder(model: Model, options: Options, texts: Texts) -> Encoder:
    options.require(model)
    sentences = [item.parts[0] for item in texts.items]
    try:
        return model.encoder(Pooling(options.pooling), sentences, options.device)
    except InputError as error:
        if not isinstance(model, FunctionModel):
            raise
        hint = "If it is a classifier that takes a string, add --score probability."
        raise InputError(f"{error} {hint}") from error
