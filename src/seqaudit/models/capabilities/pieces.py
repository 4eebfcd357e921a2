"""From the pieces that a model reads to vectors of words and sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor, from_numpy
from torch.nn.functional import embedding_bag

from seqaudit.core.words import Floats, Ints, spans
from seqaudit.models.capabilities.encoder import Pool


class Ranges(NamedTuple):
    """Runs of rows: the pieces of each word, or of each sentence."""

    starts: Ints
    lengths: Ints

    @classmethod
    def packed(cls, lengths: Sequence[int] | Ints) -> "Ranges":
        counts = np.asarray(lengths, np.int64)
        return cls(counts.cumsum() - counts, counts)

    @classmethod
    def joined(cls, parts: Sequence["Ranges"], offsets: Ints) -> "Ranges":
        starts = [part.starts + offset for part, offset in zip(parts, offsets, strict=True)]
        return cls(np.concatenate(starts), np.concatenate([part.lengths for part in parts]))


def pooled(vectors: Tensor, ranges: Ranges, how: Pool) -> Floats:
    """One vector for each range; zeros for an empty one."""
    starts, lengths = ranges
    if how == "last":
        starts = starts + lengths - 1
    if how != "mean":
        lengths = lengths.clip(max=1)
    rows, offsets = from_numpy(spans(starts, lengths)), from_numpy(lengths.cumsum() - lengths)
    return embedding_bag(rows, vectors.detach().float().cpu(), offsets, mode="mean").numpy()


def aligned(words: Sequence[tuple[int, int]], pieces: Sequence[tuple[int, int]]) -> Ranges:
    """The pieces whose characters overlap each word's. Special pieces have no characters."""
    word_spans, piece_spans = np.reshape(words, (-1, 2)), np.reshape(pieces, (-1, 2))
    real = np.flatnonzero(piece_spans[:, 1] > piece_spans[:, 0])
    first = np.searchsorted(piece_spans[real, 1], word_spans[:, 0], "right")
    end = np.searchsorted(piece_spans[real, 0], word_spans[:, 1], "left")
    positions = np.append(real, 0)
    lengths = np.where(end > first, positions[end - 1] - positions[first] + 1, 0)
    return Ranges(positions[first], lengths)
