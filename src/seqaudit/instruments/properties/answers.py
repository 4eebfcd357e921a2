"""A model's answers to texts as they are typed, and its labels by name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.words import Bools, Word, Words
from seqaudit.instruments.extraction.example_labels import UNLABELLED, match_example_labels
from seqaudit.instruments.extraction.oracle import Answers, Oracle
from seqaudit.instruments.rows import lead_of
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tagger import Tagger


class Encoded(NamedTuple):
    """Attributes:
    words: One for each text. It is empty where the text is not readable.
    """

    words: Words
    is_readable: Bools


def encoded(model: Classifier, typed: Sequence[Word]) -> Encoded:
    """The words as the model reads them, without widening its alphabet."""
    words = _over_own_alphabet(model, typed)
    is_readable = np.ones(len(typed), bool)
    if words is None:
        each = [_over_own_alphabet(model, [word]) for word in typed]
        words = Words.stack(Words.of([()]) if word is None else word for word in each)
        is_readable = np.array([word is not None for word in each])
    return Encoded(words, is_readable & ((words.lengths > 0) | model.reads_empty_word))


def _over_own_alphabet(model: Classifier, typed: Sequence[Word]) -> Words | None:
    try:
        wider, words = model.covering(typed)
    except UnknownSymbol:
        return None
    return words if wider is model or wider.alphabet == model.alphabet else None


def widened_for(model: Classifier, typed: Sequence[Word]) -> Classifier:
    """With an alphabet that holds these words, if the model has a way to read any symbol."""
    try:
        return model.covering(typed)[0]
    except UnknownSymbol:
        return model


def answers_to(oracle: Oracle, words: Words, afresh: bool) -> Answers:
    """One for each word, or for each symbol if it is a tagger. `afresh` asks past every cache."""
    model = oracle.model
    if not len(words):
        return Answers(np.zeros(0, np.int64), np.zeros(0))
    if not afresh:
        return oracle.ask_positions(words) if isinstance(model, Tagger) else oracle.ask(words)
    scores = model.symbol_scores(words) if isinstance(model, Tagger) else model.scores(words)
    logits = oracle.shifted(scores)
    return Answers(logits.argmax(1), lead_of(logits, logits.argmax(1)))


def position_of(model: Classifier, label: bool | int | str) -> int:
    """Of the label with this name among the model's, or `UNLABELLED`."""
    name = str(label).lower() if isinstance(label, bool) else str(label)
    if name in model.label_names:
        return model.label_names.index(name)
    return int(match_example_labels(model, [name]).positions[0]) if name else UNLABELLED
