"""Scores kept on disk while a long run lasts, so that the same run goes on where it was stopped."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.files import write_atomically
from seqaudit.core.words import Floats
from seqaudit.models.capabilities.scorer import Query, Scorer

FOLDER = "scores-1"


class Journal:
    """A file of float32 for each call, named by a hash of the weights and the queries.

    So other weights, text or options never meet an old score.

    Attributes:
        recalled: How many calls were answered from disk.
    """

    def __init__(self, cache: Path | None = None) -> None:
        self._folder = cache and cache / FOLDER
        self._files: list[Path] = []
        self.recalled = 0

    def read(self, scorer: Scorer, queries: Sequence[Query], logits: bool = False) -> Floats:
        if self._folder is None or not queries:
            return _finite(scorer.read(queries, logits), scorer)
        key = repr((scorer.fingerprint, logits, queries))
        file = self._folder / hashlib.sha256(key.encode()).hexdigest()
        self._files.append(file)
        with suppress(OSError):
            if len(kept := file.read_bytes()) == 4 * sum(len(query.reads) for query in queries):
                self.recalled += 1
                return np.frombuffer(kept, "<f4")
        scores = _finite(scorer.read(queries, logits), scorer)
        try:
            write_atomically(file, scores.astype("<f4").tobytes())
        except InputError as error:
            raise InputError(f"{error} Give --cache DIR, or --no-cache.") from error
        return scores

    def discard(self) -> None:
        """Once the run is complete."""
        while self._files:
            self._files.pop().unlink(missing_ok=True)


def _finite(scores: Floats, scorer: Scorer) -> Floats:
    if not np.isfinite(scores).all():
        raise InputError(
            f"{scorer.description.source} gave a score that is not a finite number. Check its "
            "weights, and run it in float32."
        )
    return scores
