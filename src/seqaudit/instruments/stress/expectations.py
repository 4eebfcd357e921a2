"""What a model should answer on an edited text: what it rightly answered before."""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.data.task_data import TaskData
from seqaudit.models.capabilities.labels import match_labels
from seqaudit.models.capabilities.sentences import SentenceClassifier

ALREADY_WRONG = "wrong before any edit"


class Expectations:
    """Classes are the data's if it has labels, and else the model's own."""

    def __init__(self, model: SentenceClassifier, data: TaskData) -> None:
        self._model, self._data = model, data

    @property
    def classes(self) -> Sequence[str]:
        return self._model.labels if self._data.labels is None else self._data.classes

    def of(self, rows: Ints, unedited: Floats) -> Ints:
        return unedited.argmax(1) if self._data.labels is None else self._data.labels[rows]

    def are_met(self, expected: Ints, scores: Floats) -> Bools:
        return self._fits()[expected, scores.argmax(1)]

    def leads(self, expected: Ints, scores: Floats) -> Floats:
        """By how many logits the expected answer is ahead of the best other."""
        fits = self._fits()[expected]
        floor = float(scores.min(initial=0))
        return np.where(fits, scores, floor).max(1) - np.where(fits, floor, scores).max(1)

    def _fits(self) -> Bools:
        if self._data.labels is None:
            return np.eye(len(self._model.labels), dtype=bool)
        return match_labels(self._data.classes, self._model, self._data.other_labels).fits
