"""Word vectors, with their mean for a sentence: the CBOW encoder of Adi et al."""

import hashlib
import string
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.data.sentence import Sentence
from seqaudit.models.capabilities.encoder import Encoded, Encoder, Pooling, fingerprint_of
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.pieces import Ranges, pooled

_MARKS = string.punctuation + "“”«»…"


def spellings(word: str) -> tuple[str, ...]:
    """The forms under which a word is looked up, in order."""
    bare = word.strip(_MARKS)
    return word, word.lower(), bare, bare.lower()


class AveragedVectors(Encoder):
    """A word without a vector plays no part in its sentence's."""

    layers = (0,)
    reads_words = True

    def __init__(
        self, vectors: Mapping[str, Floats], origin: Description, pooling: Pooling
    ) -> None:
        if not vectors:
            raise InputError(f"{origin.source} has a vector for none of the data's words.")
        self._rows = {word: row for row, word in enumerate(vectors)}
        self._table = torch.from_numpy(np.stack(list(vectors.values())).astype(np.float32))
        self._origin, self._given, self._pooling = origin, pooling, pooling.sentence or "mean"
        self.fingerprint = fingerprint_of((list(vectors), self._pooling), [self._table])
        note = (
            f"A sentence's vector is the {self._pooling} of its words'. A word that has none is "
            "looked up in lower case and without punctuation, and else left out."
        )
        summary = f"word vectors of size {self._table.shape[1]}"
        self.description = replace(origin, summary=summary, assumptions=(*origin.assumptions, note))

    def encode(self, sentences: Sequence[Sentence], words: bool) -> Encoded:
        rows = self._look_up([word for sentence in sentences for word in sentence.words])
        owners = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        known = Ranges.packed(np.bincount(owners[rows >= 0], minlength=len(sentences)))
        by_sentence = pooled(self._table[rows[rows >= 0]], known, self._pooling)
        return Encoded([by_sentence], [self._table[rows].numpy()] if words else None)

    def embed(self, words: Sequence[str]) -> Floats:
        return self._table[self._look_up(words)].numpy()

    def obstacles(self, sentences: Sequence[Sentence]) -> list[str | None]:
        usable = (any(self._row(word) >= 0 for word in each.words) for each in sentences)
        return [None if ok else "has no word with a vector" for ok in usable]

    def knows(self, words: Sequence[str]) -> Bools:
        return self._look_up(words) >= 0

    def untrained(self, seed: int) -> Encoder:
        def drawn(word: str) -> Floats:  # the same whichever other words were loaded
            digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=8).digest()
            rng = np.random.default_rng([seed, int.from_bytes(digest)])
            return rng.standard_normal(self._table.shape[1], np.float32)

        return AveragedVectors({w: drawn(w) for w in self._rows}, self._origin, self._given)

    def _row(self, word: str) -> int:
        if word in self._rows:
            return self._rows[word]
        return next((self._rows[form] for form in spellings(word) if form in self._rows), -1)

    def _look_up(self, words: Sequence[str]) -> Ints:
        return np.fromiter(map(self._row, words), np.int64, len(words))
