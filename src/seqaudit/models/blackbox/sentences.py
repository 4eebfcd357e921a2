"""Plain Python functions as classifiers of sentences."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, call_users, listing
from seqaudit.core.words import Floats
from seqaudit.models.blackbox.calls import (
    ONE_AT_A_TIME,
    are_alike,
    is_batched,
    one_for_each,
    unwrapped,
)
from seqaudit.models.capabilities.classifier import CERTAIN, log_probabilities
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

MAX_LABELS = 1000

_BATCH = 256


class FunctionSentences(SentenceClassifier):
    """A function from a `str` to a bool, a label, a probability, or a score for each class.

    A pair is passed as two arguments, or as a tuple to a function that takes one. Scores come as
    a list, or as a mapping from label to score.
    """

    def __init__(
        self, function: Callable[..., Any], origin: Description, classes: Sequence[str] | None
    ) -> None:
        self.description = origin
        self.labels: list[str] = list(classes or ())
        self._function = function
        self._labels_are_fixed = self.has_all_labels = classes is not None
        self._takes = [count for count in (1, 2) if _accepts(function, count)]
        self.needs_pairs = self._takes == [2]
        self._size: int | None = None

    def _scores(self, texts: list[Text]) -> Floats:
        if is_batched(self._function):
            size = self._batch_size(texts)
            batches = (texts[at : at + size] for at in range(0, len(texts), size))
            answers = [answer for batch in batches for answer in self._answers(batch)]
        else:
            answers = [self._call(text, isinstance(text, tuple)) for text in texts]
        logits = [self._logits(unwrapped(answer)) for answer in answers]
        scores = np.full((len(texts), len(self.labels)), -CERTAIN, np.float32)
        for row, by_column in zip(scores, logits, strict=True):
            row[list(by_column)] = list(by_column.values())
        return scores

    def _batch_size(self, texts: list[Text]) -> int:
        """The first shortest and longest texts show whether a batch changes the answers."""
        if self._size is None and len(texts) > 1:
            trial = [min(texts, key=lambda x: len(str(x))), max(texts, key=lambda x: len(str(x)))]
            alone = [self._answers([text])[0] for text in trial]
            self._size = _BATCH if are_alike(self._answers(trial), alone) else 1
            if self._size == 1:
                self._assume(ONE_AT_A_TIME)
        return self._size or 1

    def _answers(self, batch: list[Text]) -> Sequence[Any]:
        are_pairs = isinstance(batch[0], tuple)
        apart = are_pairs and self.needs_pairs
        given = tuple(map(list, zip(*batch, strict=True))) if apart else batch
        return one_for_each(self._call(given, apart), len(batch), self.description.source, "texts")

    def _call(self, given: Any, is_pair: bool) -> Any:
        source = self.description.source
        if not is_pair and self.needs_pairs:
            raise InputError(f"{source} takes two texts, but the data has one in each row.")
        arguments = given if is_pair and 2 in self._takes else [given]
        return call_users(self._function, source, "input", *arguments)

    def _logits(self, answer: Any) -> dict[int, float]:
        """By column. A class that is left out is ruled out."""
        if isinstance(answer, Mapping) and "label" in answer:  # as a pipeline answers
            answer = answer["label"]
        if isinstance(answer, str | int):
            self.graded = False
            return {self._column(answer): 0.0}
        if isinstance(answer, float) and 0 <= answer <= 1:
            answer = [1 - answer, answer]
        scores = dict(enumerate(answer)) if isinstance(answer, list | tuple) else answer
        if isinstance(scores, Mapping) and len(scores) > 1:
            values = [unwrapped(value) for value in scores.values()]
            if all(isinstance(value, int | float) for value in values):
                row = np.array(values, np.float32)
                if (row >= 0).all() and math.isclose(row.sum(), 1, abs_tol=1e-3):
                    row = log_probabilities(row)
                if self._labels_are_fixed and scores is not answer and len(row) != len(self.labels):
                    raise InputError(
                        f"{self.description.source} gives {len(row)} scores, but --classes names "
                        f"{len(self.labels)}."
                    )
                self.has_all_labels |= scores is not answer
                return dict(zip(map(self._column, scores), (row - row.max()).tolist(), strict=True))
        raise InputError(
            f"{self.description.source} returned {answer!r:.60}, where a bool, a label, a "
            "probability, or a score for each class was expected."
        )

    def _column(self, label: object) -> int:
        if isinstance(label, bool) and not self.labels:
            self.labels, self.has_all_labels = ["0", "1"], True
        name = str(int(label) if isinstance(label, bool) else label)
        if name in self.labels:
            return self.labels.index(name)
        if self._labels_are_fixed and isinstance(label, int) and 0 <= label < len(self.labels):
            return int(label)
        if self._labels_are_fixed or len(self.labels) == MAX_LABELS:
            raise InputError(
                f"{self.description.source} returned {label!r:.60}, which is not one of its "
                f"classes ({listing(self.labels)})."
            )
        self.labels.append(name)
        return len(self.labels) - 1


def _accepts(function: Callable[..., Any], count: int) -> bool:
    """Whether it needs this many arguments. One with a default is no place for a second text."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # some built-in functions have no signature
        return count == 1
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    needed = sum(p.default is p.empty for p in positional)
    optional_text = len(positional) > 1 and positional[1].default in (None, "")
    return count == max(1, needed) or (count == 2 and needed == 1 and optional_text)
