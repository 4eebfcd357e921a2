"""What is compared between a text and the same text without a word."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats
from seqaudit.instruments.answers import stacked
from seqaudit.instruments.omission.items import Parts
from seqaudit.instruments.omission.result_types import Score
from seqaudit.models.capabilities.encoder import Encoder, Layer
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

_FLOATS_AT_ONCE = 2**24  # an encoder holds every layer's vector of every word in a call


class Answer(NamedTuple):
    """A classifier's label for a whole text. `flips` says which omissions change it."""

    label: str
    probability: float | None
    flips: Bools


class Measure(ABC):
    """Attributes:
    words_at_once: How much to ask in one call.
    """

    score: Score = "cosine"
    words_at_once = 4096

    @property
    @abstractmethod
    def description(self) -> Description: ...

    @abstractmethod
    def obstacles(self, texts: Sequence[Parts]) -> list[str | None]:
        """Why the model cannot read each text whole; else None."""

    @abstractmethod
    def read(self, texts: Sequence[Parts]) -> Floats:
        """A row for each text."""

    @abstractmethod
    def compare(self, whole: Floats, shortened: Floats) -> tuple[Floats, Answer | None]:
        """A score for each row of `shortened`; NaN where there is none."""


class VectorChange(Measure):
    """One minus the cosine. Several layers are joined into one vector."""

    def __init__(self, encoder: Encoder, layers: Sequence[Layer]) -> None:
        self._encoder = encoder
        self._layers = [encoder.layers.index(layer) for layer in layers]

    @property
    def description(self) -> Description:
        about, names = self._encoder.description, self._encoder.layers
        if len(names) < 2:
            return about
        chosen = " joined to layer ".join(str(names[layer]) for layer in self._layers)
        note = f"The vector is that of layer {chosen}."
        return replace(about, assumptions=(*about.assumptions, note))

    def obstacles(self, texts: Sequence[Parts]) -> list[str | None]:
        return self._encoder.obstacles([sentence for (sentence,) in texts])

    def read(self, texts: Sequence[Parts]) -> Floats:
        vectors = self._encoder.sentence_vectors([each for (each,) in texts], self._layers)
        width = vectors.shape[1] * len(self._encoder.layers) // len(self._layers)
        self.words_at_once = min(max(_FLOATS_AT_ONCE // width, 1024), 2**16)
        return vectors

    def compare(self, whole: Floats, shortened: Floats) -> tuple[Floats, None]:
        whole, shortened = whole.astype(float), shortened.astype(float)
        with np.errstate(all="ignore"):  # a vector of zeros has no direction
            cosines = shortened @ whole / np.linalg.norm(shortened, axis=1) / np.linalg.norm(whole)
        return 1 - cosines.clip(-1, 1), None


class AnswerChange(Measure):
    """By how much the probability of the model's answer falls, or its lead over the runner-up."""

    def __init__(self, model: SentenceClassifier, score: Score) -> None:
        self._model, self.score = model, score
        self.words_at_once = model.words_at_once

    @property
    def description(self) -> Description:
        return self._model.description

    def obstacles(self, texts: Sequence[Parts]) -> list[str | None]:
        found = self._model.obstacles(list(map(_as_text, texts)))
        return [why and f"is {why}" for why in found]

    def read(self, texts: Sequence[Parts]) -> Floats:
        logits = self._model.scores(list(map(_as_text, texts)))
        if self.score == "margin" and not self._model.graded:
            raise InputError(
                f"{self.description.source} answers with a bare label, which has no margin. Use "
                "--score probability."
            )
        return logits

    def compare(self, whole: Floats, shortened: Floats) -> tuple[Floats, Answer]:
        logits = stacked([whole[None], shortened]).astype(float)
        answer, chances = int(whole.argmax()), np.exp(logits - logits.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        values = chances[:, answer]
        if self.score == "margin":
            values = logits[:, answer] - np.delete(logits, answer, 1).max(1)
        probability = float(chances[0, answer]) if self._model.graded else None
        flips = logits[1:].argmax(1) != answer
        return values[0] - values[1:], Answer(self._model.labels[answer], probability, flips)


def _as_text(parts: Parts) -> Text:
    return parts[0].text if len(parts) == 1 else (parts[0].text, parts[1].text)
