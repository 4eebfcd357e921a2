"""What `omit` opens: the texts as words, and the model as something to measure a change in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.task_inputs import listed, warn_of_idle
from seqaudit.commands.omit.options import Options
from seqaudit.commands.probe.inputs import chosen_layers
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.data.columns import Wanted
from seqaudit.data.conllu import Tree
from seqaudit.data.reader import Data, read_data
from seqaudit.data.sentence import Sentence, usual_tokens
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
    part_names: Sequence[str]
    files: Sequence[Path]
    notes: list[str]
    skipped: Mapping[str, int]


def open_texts(options: Options) -> Texts:
    """Labels play no part, so rows without one are kept."""
    data = _read(options)
    names = [f"column {x}" if x.isdecimal() else x for x in data.sheets[0].roles.texts]
    columns = [data.texts(at) for at in range(len(names))]
    trees = [s.trees[row] if s.trees else None for s in data.sheets for row in range(len(s))]
    rows = [row for row in range(len(data)) if all(column[row] for column in columns)]
    if not rows:
        raise InputError("Every row of the data has an empty text.")
    tokens, notes = options.tokens, list(data.notes)
    if any(trees):
        if tokens == "characters":
            raise InputError("A treebank has its own words, so it cannot be read as characters.")
        tokens = "words"
    if all(trees):
        notes += warn_of_idle(options, "on CoNLL-U", "text_column")
    sample = [column[row] for column in columns for row in rows[:500] if trees[row] is None]
    if tokens is None and (tokens := usual_tokens(sample)) == "characters":
        notes.append("Most texts hold no space, so each character is a word (see --tokens).")
    if are_attached := tokens == "words" and has_attached_marks(sample):
        notes.append("Punctuation around a word counts as a word of its own.")

    def split(text: str, tree: Tree | None) -> Sentence:
        if tree is not None:
            return Sentence(tuple(word.form for word in tree.words), " ", tree.written())
        if tokens == "characters":
            return Sentence(tuple(text), "")
        return with_marks_apart(text) if are_attached else Sentence(tuple(text.split()))

    items = [
        Item(tuple(split(column[row], trees[row]) for column in columns), number, trees[row])
        for number, row in enumerate(rows)
    ]
    empty = len(data) - len(rows)
    return Texts(items, names, data.files, notes, {"has an empty text": empty} if empty else {})


def _read(options: Options) -> Data:
    source, text = options.data, options.text
    if (source is None) == (text is None):
        raise InputError("Give the sentences either with --data FILE or with --text.")
    if source is None:
        source = {"text": [text] if isinstance(text, str) else text}
    report_progress("reading the data")
    data = read_data(source, Wanted(listed(options.text_column)))
    counts = {len(sheet.roles.texts) for sheet in data.sheets}
    if counts not in ({1}, {2}) or any(sheet.roles.choices for sheet in data.sheets):
        raise InputError(
            "`omit` reads one text in every row, or two in every row. Name them with --text-column."
        )
    return data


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
