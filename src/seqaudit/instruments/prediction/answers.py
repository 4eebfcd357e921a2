"""Asking a model about some rows: for one answer to each, or for one at every symbol."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Word
from seqaudit.models.capabilities.doubts import UnknownCount
from seqaudit.models.capabilities.exact_sentences import refusal_of
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text
from seqaudit.models.capabilities.tagger import Tagger


@dataclass(frozen=True)
class Answers:
    """The answers to some rows, one after another.

    Attributes:
        counts: How many answers each row has: one, one for each symbol, or none.
        chosen: The position of each answer among the labels.
        refusals: Why each row could not be read, or None.
        symbols: Each row's, if there is an answer for each.
        cut: How many of the rows were read only in part.
        is_cut_first: Whether a long row's first symbols have no answer, and not its last.
    """

    texts: Sequence[Text]
    counts: Ints
    chosen: Ints
    probabilities: Floats
    refusals: list[str | None]
    symbols: list[Word] | None = None
    cut: int = 0
    is_cut_first: bool = False

    @property
    def starts(self) -> Ints:
        return self.counts.cumsum() - self.counts

    def answered(self, row: int) -> slice:
        """Which symbols of a row have an answer."""
        assert self.symbols is not None
        count, length = int(self.counts[row]), len(self.symbols[row])
        return slice(length - count, length) if self.is_cut_first else slice(0, count)


class Answerer(ABC):
    """Attributes:
    has_all_labels: False for a function that may yet show more.
    """

    has_all_labels: bool = True

    @property
    @abstractmethod
    def labels(self) -> Sequence[str]:
        """In the model's own order."""

    @abstractmethod
    def answer(self, texts: Sequence[Text]) -> Answers: ...

    @abstractmethod
    def describe(self) -> Description:
        """With what the data so far has shown."""


class WholeTexts(Answerer):
    def __init__(self, model: SentenceClassifier) -> None:
        self._model = model.exact()

    @property
    def labels(self) -> Sequence[str]:
        return self._model.labels[::-1] if self._model.is_turned else self._model.labels

    def answer(self, texts: Sequence[Text]) -> Answers:
        model = self._model
        refusals = model.refusals(texts)
        is_read = np.array([refusal is None for refusal in refusals])
        read = list(compress(texts, is_read))
        probabilities = _softmax(model.scores(read))
        chosen = probabilities.argmax(1) if read else np.zeros(0, np.int64)
        if model.threshold != 0.5:
            chosen = (probabilities[:, 1] > model.threshold).astype(np.int64)
        if model.is_turned:
            chosen, probabilities = 1 - chosen, probabilities[:, ::-1]
        self.has_all_labels = model.has_all_labels
        cut = sum(obstacle is not None for obstacle in model.obstacles(read))
        return Answers(texts, is_read.astype(np.int64), chosen, probabilities, refusals, cut=cut)

    def describe(self) -> Description:
        return self._model.description.doubting(*self._model.doubts())


class EverySymbol(Answerer):
    def __init__(self, model: Tagger) -> None:
        self._model, self._unknown = model, UnknownCount(model)

    @property
    def labels(self) -> Sequence[str]:
        return self._model.label_names[::-1] if self._model.is_turned else self._model.label_names

    def answer(self, texts: Sequence[Text]) -> Answers:
        tagger = self._model
        if not all(isinstance(text, str) for text in texts):
            raise InputError("A tagger reads one text in a row. Name it with --text-column.")
        symbols = [tagger.split(str(text)) for text in texts]
        self._unknown.add(symbols)
        refusals = [refusal_of(tagger, word) for word in symbols]
        model, words = tagger.covering(
            [() if why else x for x, why in zip(symbols, refusals, strict=True)]
        )
        assert isinstance(model, Tagger)
        for row, length in enumerate(words.lengths.tolist()):
            if refusals[row] is None and length != len(symbols[row]):
                refusals[row] = "some of its symbols are dropped, and so get no answer."
        is_read = np.array([refusal is None for refusal in refusals])
        read = words[is_read]
        scores = model.symbol_scores(read) if len(read) else np.zeros((0, len(self.labels)))
        is_answered, owners = model.answered(read), np.arange(len(read)).repeat(read.lengths)
        answered, scores = (
            np.bincount(owners[is_answered], minlength=len(read)),
            scores[is_answered],
        )
        is_cut_first = (
            bool(len(read)) and not is_answered[read.lengths.cumsum() - read.lengths].all()
        )
        probabilities = _softmax(scores[:, ::-1] if tagger.is_turned else scores)
        counts = np.zeros(len(texts), np.int64)
        counts[is_read] = answered
        cut = int((answered < read.lengths).sum())
        return Answers(
            texts,
            counts,
            probabilities.argmax(1),
            probabilities,
            refusals,
            symbols,
            cut,
            is_cut_first,
        )

    def describe(self) -> Description:
        return self._model.description.doubting(*self._unknown.doubts())


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores.astype(np.float64) - scores.max(1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(1, keepdims=True)
