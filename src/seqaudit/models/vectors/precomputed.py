"""Vectors that the user made beforehand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, spans
from seqaudit.data.sentence import Sentence
from seqaudit.models.blackbox.encoder import by_layer
from seqaudit.models.capabilities.encoder import Encoded, Encoder, Pooling
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.pieces import Ranges, pooled


class PrecomputedVectors(Encoder):
    """Arrays with a row for each sentence of the data, or for each word, in the data's order."""

    def __init__(
        self, arrays: Any, sentences: Sequence[Sentence], origin: Description, pooling: Pooling
    ) -> None:
        try:
            self._tables = by_layer(arrays)
        except (TypeError, ValueError) as error:
            raise InputError(f"{origin.source} is not an array of numbers ({error}).") from error
        self._whole = Ranges.packed(list(map(len, sentences)))
        self._pooling = pooling.sentence or "mean"
        counts = {len(sentences), words := int(self._whole.lengths.sum())}
        shapes = [table.shape for table in self._tables.values()]
        if not any(
            shapes and all(len(s) == 2 and s[0] == n and s[1] for s in shapes) for n in counts
        ):
            raise InputError(
                f"{origin.source} has layers of the shapes {shapes[:3]}, but each needs a row for "
                f"each of the data's {len(sentences):,} sentences, or of its {words:,} words."
            )
        self.layers = tuple(self._tables)
        self.gives_words = shapes[0][0] == words
        note = f"The rows are the data's {'words' if self.gives_words else 'sentences'}, in order."
        self.description = replace(origin, summary="precomputed vectors", assumptions=(note,))

    def encode(self, sentences: Sequence[Sentence], words: bool) -> Encoded:
        rows = np.array([sentence.row for sentence in sentences])
        if not self.gives_words:
            return Encoded([np.array(x[rows], np.float32) for x in self._tables.values()], None)
        lengths = self._whole.lengths[rows]
        chosen = spans(self._whole.starts[rows], lengths)
        tables: list[Floats] = [np.array(x[chosen], np.float32) for x in self._tables.values()]
        whole = Ranges.packed(lengths)
        by_sentence = [pooled(torch.from_numpy(x), whole, self._pooling) for x in tables]
        return Encoded(by_sentence, tables if words else None)

    def embed(self, words: Sequence[str]) -> Floats:
        raise InputError(
            "The tasks content and order need vectors of single words, which precomputed arrays "
            "lack. Give the model, or a function as file.py:name."
        )

    def obstacles(self, sentences: Sequence[Sentence]) -> list[str | None]:
        return ["has no precomputed vector" if each.row is None else None for each in sentences]

    def key(self, sentence: Sentence) -> str:
        return str(sentence.row)
