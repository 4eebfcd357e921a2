"""A user's function as an `Encoder`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.data.sentence import Sentence
from seqaudit.models.blackbox.calls import call_on_each
from seqaudit.models.capabilities.encoder import Encoded, Encoder, Layer, Pooling, fingerprint_of
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.pieces import Ranges, pooled


class FunctionEncoder(Encoder):
    """The function gives a sentence's vector, a row for each word, or a dict of either by layer."""

    is_opaque = True

    def __init__(
        self, function: Callable[..., Any], example: Sentence, origin: Description, pooling: Pooling
    ) -> None:
        self._function, self._glue = function, example.glue
        self._pooling = pooling.sentence or "mean"
        self.description = replace(origin, summary="a Python function")
        shown = self._answers([example])[0]
        self._shapes = {layer: (x.ndim, x.shape[-1]) for layer, x in shown.items()}
        self.layers = tuple(shown)
        self.gives_words = all(x.ndim == 2 for x in shown.values())
        if origin.sha256:
            self.fingerprint = fingerprint_of((origin.source, origin.sha256, self._pooling))

    def encode(self, sentences: Sequence[Sentence], words: bool) -> Encoded:
        answers = self._answers(sentences)
        for sentence, answer in zip(sentences, answers, strict=True):
            if {layer: (x.ndim, x.shape[-1]) for layer, x in answer.items()} != self._shapes:
                raise self._complaint(sentence, "gives other layers or sizes than it did before")
        tables = [np.vstack([answer[layer] for answer in answers]) for layer in self.layers]
        whole = Ranges.packed(list(map(len, sentences)))
        by_sentence = [
            table if ndim == 1 else pooled(torch.from_numpy(table), whole, self._pooling)
            for table, (ndim, _) in zip(tables, self._shapes.values(), strict=True)
        ]
        return Encoded(by_sentence, tables if words else None)

    def embed(self, words: Sequence[str]) -> Floats:
        return self.encode([Sentence((word,), self._glue) for word in words], False).sentences[0]

    def _answers(self, sentences: Sequence[Sentence]) -> list[dict[Layer, Floats]]:
        inputs = [sentence.for_functions for sentence in sentences]
        with torch.no_grad():
            answers = call_on_each(self._function, inputs, self.description.source)
        return [self._checked(*pair) for pair in zip(sentences, answers, strict=True)]

    def _checked(self, sentence: Sentence, answer: Any) -> dict[Layer, Floats]:
        try:
            layers = by_layer(answer)
        except (TypeError, ValueError, RuntimeError):
            raise self._complaint(sentence, "gives no array of numbers") from None
        if not layers or any(x.ndim not in (1, 2) or not x.size for x in layers.values()):
            raise self._complaint(
                sentence, "must give a vector, or a matrix with a row for each word"
            )
        if wrong := [len(x) for x in layers.values() if x.ndim == 2 and len(x) != len(sentence)]:
            raise self._complaint(sentence, f"gives {wrong[0]} rows for {len(sentence)} words")
        return {layer: np.array(x, np.float32) for layer, x in layers.items()}

    def _complaint(self, sentence: Sentence, what: str) -> InputError:
        return InputError(f"On {sentence.text[:60]!r}, {self.description.source} {what}.")


def by_layer(value: Any) -> dict[Layer, Any]:
    """A mapping names its layers; an array of three dimensions has them first."""
    if isinstance(value, Mapping):
        return {int(k) if str(k).isdecimal() else str(k): _array(v) for k, v in value.items()}
    array = _array(value)
    return dict(enumerate(array if array.ndim == 3 else [array]))


def _array(value: Any) -> Any:
    if isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor):
        value = torch.stack(list(value))
    array = np.asarray(value.detach().float().cpu() if isinstance(value, torch.Tensor) else value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"it holds {array.dtype}")
    return array
