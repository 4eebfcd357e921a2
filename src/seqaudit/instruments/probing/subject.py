"""A model under study, with its untrained twin and their cached vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.probing.cache import Stored, VectorCache
from seqaudit.instruments.probing.features import Features
from seqaudit.instruments.probing.task import Task, numbered
from seqaudit.models.capabilities.encoder import Encoder, Layer

_SPARE_BYTES = 2**29


class Subject:
    """Attributes:
    layers: Those that are to be probed.
    """

    def __init__(
        self, name: str, encoder: Encoder, layers: Sequence[Layer], cache: Path, seed: int
    ) -> None:
        self.name, self.encoder, self.layers = name, encoder, layers
        self.trained = VectorCache(encoder, cache, name)
        twin = encoder.untrained(seed)
        self.untrained = VectorCache(twin, cache, f"{name}, untrained") if twin else None

    @property
    def encoded(self) -> int:
        return self.trained.encoded + (self.untrained.encoded if self.untrained else 0)


@dataclass(frozen=True, eq=False)
class Vectors:
    """What one encoder makes of one task's examples."""

    task: Task
    encoder: Encoder
    stored: Stored

    @classmethod
    def of(cls, task: Task, cache: VectorCache, spare_words: bool = False) -> "Vectors":
        """With `spare_words`, words' vectors are kept for later tasks if they take little room."""
        encoder, words = cache.encoder, task.position is not None
        if spare_words and encoder.gives_words and encoder.fingerprint and not words:
            first = cache.fill(task.sentences[:1], True)
            width = sum(first.read(layer, np.arange(1)).size for layer in encoder.layers)
            words = 4 * width * sum(map(len, task.sentences)) < _SPARE_BYTES
        return cls(task, encoder, cache.fill(task.sentences, words))

    def table(self, layer: Layer) -> Floats:
        """The vector of each example's word or sentence."""
        return self.stored.read(layer, self.task.owner, self.task.position)

    def features(self, layer: Layer) -> Features:
        if self.task.asked is None:
            return Features.of(self.table(layer))
        owners, rows = np.unique(self.task.owner, return_inverse=True)
        return Features([(self.stored.read(layer, owners), rows), *self.asked_words])

    @cached_property
    def asked_words(self) -> list[tuple[Floats, Ints]]:
        assert self.task.asked is not None
        words = self.task.asked.ravel().tolist()
        table = self.encoder.embed(list(dict.fromkeys(words)))
        return [(table, rows) for rows in numbered(words).reshape(self.task.asked.shape).T]
