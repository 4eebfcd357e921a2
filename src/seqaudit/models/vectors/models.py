"""The family of models that give vectors and nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqaudit.data.sentence import Sentence
from seqaudit.data.word_vectors import read_word_vectors
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Capability, Description, Model
from seqaudit.models.vectors.averaged import AveragedVectors, spellings
from seqaudit.models.vectors.precomputed import PrecomputedVectors
from seqaudit.models.vectors.trained import TrainedEncoder


class _VectorsOnly(Model):
    kind = "encoder"
    capabilities = frozenset[Capability]({"encoder"})


class WordVectors(_VectorsOnly):
    """The file may be huge, so it is read only once it is known which words are wanted."""

    reads_words = True

    def __init__(self, path: Path, origin: Description) -> None:
        self._path = path
        self.description = replace(origin, summary="word vectors, by its name")

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        words = {word for sentence in sentences for word in sentence.words}
        wanted = {form for word in words for form in spellings(word) if form}
        vectors = read_word_vectors(self._path, wanted.__contains__)
        return AveragedVectors(vectors, self.description, pooling)


class StoredVectors(_VectorsOnly):
    reads_new_text = False

    def __init__(self, arrays: Any, origin: Description) -> None:
        self._arrays = arrays
        self.description = replace(origin, summary="precomputed vectors")

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        return PrecomputedVectors(self._arrays, sentences, self.description, pooling)


class TrainedVectors(_VectorsOnly):
    def __init__(self, trained: TrainedEncoder, origin: Description) -> None:
        self._trained = trained
        self._origin = replace(origin, source=trained.kind) if origin.sha256 is None else origin
        plain = trained.encoder(self._origin, Pooling())
        self.description, self.reads_words = plain.description, plain.reads_words

    def encoder(
        self, pooling: Pooling, sentences: Sequence[Sentence], device: str = "cpu"
    ) -> Encoder:
        return self._trained.encoder(self._origin, pooling)
