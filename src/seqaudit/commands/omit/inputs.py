"""What `omit` opens: the texts as words, and the model as something to measure a change in."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqaudit.commands.common.task_inputs import Names, open_data
from seqaudit.commands.probe.inputs import LayerChoice, chosen_layers
from seqaudit.core.errors import InputError
from seqaudit.core.files import read_text
from seqaudit.data.conllu import looks_like_conllu
from seqaudit.data.corpus import Tokens, read_corpus
from seqaudit.data.labelled import data_files
from seqaudit.data.sentence import Sentence
from seqaudit.data.task_data import TaskSource
from seqaudit.instruments.omission.items import Item, has_attached_marks, with_marks_apart
from seqaudit.instruments.omission.measures import AnswerChange, Measure, Score, VectorChange
from seqaudit.models.blackbox.function_model import FunctionModel
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Model
from seqaudit.models.conventions.request import Request
from seqaudit.models.open import open_model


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


def open_texts(data: TaskSource, columns: Names, tokens: Tokens | None) -> Texts:
    if tokens not in (None, "words", "characters"):
        raise InputError(f"--tokens is {tokens!r}, but must be words or characters.")
    if _is_a_treebank(data):
        corpus = read_corpus(data)
        corpus = corpus.as_characters() if tokens == "characters" else corpus
        items = [Item((e.sentence,), row, e.tree) for row, e in enumerate(corpus.entries)]
        return Texts(items, files=corpus.files, notes=corpus.notes)
    task = open_data(data, columns, None, None, None, None)
    if task.choices or len(task.texts) > 2:
        raise InputError("`omit` reads one or two texts in a row. Name them with --text-column.")
    sample = [text for column in task.texts.values() for text in column[:500]]
    notes = [note for note in task.notes if "name of its file" not in note]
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


@dataclass(frozen=True)
class Wanted:
    """The options that say what to measure."""

    score: Score | None
    layers: LayerChoice
    pooling: Pooling

    @property
    def asks_for_vectors(self) -> bool:
        return self.score == "cosine" or self.layers is not None or self.pooling != Pooling()


def open_measure(
    model: object, request: Request, wanted: Wanted, texts: Texts, device: str
) -> tuple[Measure, Score, bool]:
    """Also the score that was chosen, and whether the model has classes to score by as well."""
    are_pairs = len(texts.part_names) > 1
    if wanted.asks_for_vectors and wanted.score not in (None, "cosine"):
        raise InputError("--layers and --pooling choose a vector, so they need --score cosine.")
    if wanted.asks_for_vectors and are_pairs:
        raise InputError("A pair has no one vector. Name one of its texts with --text-column.")
    opened = open_model(model, request).model
    wants_classes = wanted.score not in (None, "cosine") or are_pairs or request.classes
    if wanted.asks_for_vectors or (not wants_classes and _shows_vectors(opened, texts)):
        encoder = _open_encoder(opened, wanted, texts, device)
        choice = -1 if wanted.layers is None else wanted.layers
        layers = chosen_layers(choice, encoder, encoder.description.source)
        has_classes = "class for the sentence" in (encoder.own_task or "")
        return VectorChange(encoder, layers), "cosine", has_classes
    score = wanted.score or "probability"
    return AnswerChange(opened.sentence_classifier(device), score), score, True


def _shows_vectors(model: Model, texts: Texts) -> bool:
    if isinstance(model, FunctionModel):
        return not model.gives_classes(texts.items[0].parts[0].text)
    return "encoder" in model.capabilities


def _open_encoder(model: Model, wanted: Wanted, texts: Texts, device: str) -> Encoder:
    if not model.reads_new_text:
        raise InputError(
            f"{model.description.source} is not a model that can read a sentence without one of "
            "its words. Precomputed vectors will not do: give the model, or a function as "
            "file.py:name."
        )
    try:
        return model.encoder(wanted.pooling, [item.parts[0] for item in texts.items], device)
    except InputError as error:
        if not isinstance(model, FunctionModel):
            raise
        hint = "If it is a classifier that takes a string, add --score probability."
        raise InputError(f"{error} {hint}") from error
