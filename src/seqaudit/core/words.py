"""Many words at once, as symbol numbers in one flat array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

Word = tuple[str, ...]
"""A word as users see it. Symbols may be longer than a character."""

Code = tuple[int, ...]
"""A word as positions in an alphabet."""

Label = bool | int | str
"""What a classifier answers. Acceptors answer False or True."""

_NOTHING = np.zeros(0, np.int64)
_FIRST_PIECE, _LARGEST_PIECE = 4, 512
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(eq=False, slots=True)
class Words:
    """Word i is `symbols[starts[i] : starts[i] + lengths[i]]`, so slicing copies no symbols."""

    symbols: Ints
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, codes: Sequence[Sequence[int]]) -> "Words":
        lengths = np.fromiter(map(len, codes), np.int64, len(codes))
        return cls.packed(np.fromiter(chain.from_iterable(codes), np.int64), lengths)

    @classmethod
    def packed(cls, symbols: Ints, lengths: Ints) -> "Words":
        return cls(symbols, np.add.accumulate(lengths) - lengths, lengths)

    @classmethod
    def rows(cls, matrix: Ints) -> "Words":
        """One word for each row of a matrix."""
        return cls.packed(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))

    @classmethod
    def stack(cls, batches: Iterable["Words"]) -> "Words":
        """The words of all batches, one batch after another."""
        parts = list(batches)
        return cls.packed(
            np.concatenate([_NOTHING, *(part.flat() for part in parts)]),
            np.concatenate([_NOTHING, *(part.lengths for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[Code]:
        flat, ends = self.flat().tolist(), self.lengths.cumsum().tolist()
        return (tuple(flat[begin:end]) for begin, end in zip([0, *ends], ends, strict=False))

    def __getitem__(self, which: Ints | Bools | slice) -> "Words":
        return Words(self.symbols, self.starts[which], self.lengths[which])

    def __add__(self, tails: "Words") -> "Words":
        """Each word followed by its partner in `tails`."""
        symbols = _loops().joined(*self.arrays, *tails.arrays)
        return Words.packed(symbols, self.lengths + tails.lengths)

    @property
    def longest(self) -> int:
        return int(np.maximum.reduce(self.lengths, initial=0))

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        """As compiled kernels take words."""
        return np.asarray(self.symbols, np.int64), self.starts, self.lengths

    def code(self, index: int) -> Code:
        start = self.starts[index]
        return tuple(self.symbols[start : start + self.lengths[index]].tolist())

    def flat(self) -> Ints:
        return _loops().joined(*self.arrays, _NOTHING, _NOTHING, _NOTHING)

    def matrix(self, filler: int) -> Ints:
        """A row for each word, filled up to the length of the longest."""
        rows = np.full((len(self), self.longest), filler, np.int64)
        rows[np.arange(self.longest) < self.lengths[:, None]] = self.flat()
        return rows

    def before(self, positions: Ints) -> "Words":
        return Words(self.symbols, self.starts, np.minimum(positions, self.lengths))

    def after(self, positions: Ints) -> "Words":
        cut = np.minimum(positions, self.lengths)
        return Words(self.symbols, self.starts + cut, self.lengths - cut)

    def prefix_starts(self) -> Ints:
        """Where each word begins in an array with one entry for every prefix, the empty one too."""
        counts = self.lengths + 1
        return np.add.accumulate(counts) - counts

    def prefix_owners(self) -> tuple[Ints, Ints]:
        """The word and the length of each entry in such an array."""
        counts = self.lengths + 1
        return np.arange(len(self)).repeat(counts), spans(np.zeros_like(counts), counts)

    def prefixes(self) -> "Words":
        """The prefix that ends at each symbol, in the order of `flat`."""
        lengths = spans(np.ones_like(self.lengths), self.lengths)
        return Words(self.symbols, self.starts.repeat(self.lengths), lengths)

    def growing_pieces(self, first: int = _FIRST_PIECE) -> Iterator["Words"]:
        """All the words in order, a few at first, for work that may be cut short."""
        start, size = 0, first
        while start < len(self):
            yield self[start : start + size]
            start, size = start + size, min(2 * size, max(first, _LARGEST_PIECE))

    def columns(self) -> tuple[Ints, Iterator[Ints]]:
        """An order, longest first, and the symbols at each position of the words that reach it."""
        order = np.argsort(-self.lengths, kind="stable")
        starts = self.starts[order]
        reaching = len(self) - np.bincount(self.lengths).cumsum()[:-1]
        return order, (self.symbols[starts[:n] + at] for at, n in enumerate(reaching.tolist()))

    def hashes(self) -> Hashes:
        """Polynomial hashes, such that hash(u + v) = hash(u) + HASH_BASE ** len(u) * hash(v)."""
        return _loops().hashes(*self.arrays)

    def beginning_with(self, stems: "Words") -> Bools:
        found = np.zeros(len(self), bool)
        for length in np.unique(stems.lengths):
            found |= among(self.before(np.full(len(self), length)).hashes(), stems.hashes())
        return found

    def distinct(self) -> "Words":
        return self[firsts(self.hashes())]


@cache
def _loops() -> ModuleType:
    """Numba takes a while to import, and a command that only reads a result needs none of it."""
    return import_module("seqaudit.core.word_loops")


def firsts(values: Hashes | Ints) -> Ints:
    """Where each value first occurs, in order."""
    return _loops().firsts(values.view(np.uint64))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, one after another."""
    shifts = (starts - np.add.accumulate(lengths) + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def among(values: Hashes, pool: Hashes) -> Bools:
    """`np.isin`, several times faster on hashes."""
    if not len(pool):
        return np.zeros(len(values), bool)
    ordered = np.sort(pool)
    return ordered[np.minimum(ordered.searchsorted(values), len(pool) - 1)] == values
