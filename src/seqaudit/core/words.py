"""Many words at once, as symbol numbers in one flat array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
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

_FIRST_PIECE, _LARGEST_PIECE = 4, 512
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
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
        return cls(symbols, lengths.cumsum() - lengths, lengths)

    @classmethod
    def rows(cls, matrix: Ints) -> "Words":
        """One word for each row of a matrix."""
        return cls.packed(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))

    @classmethod
    def stack(cls, batches: Iterable["Words"]) -> "Words":
        """The words of all batches, one batch after another."""
        parts = [cls.of([]), *batches]
        return cls.packed(
            np.concatenate([part.flat() for part in parts]),
            np.concatenate([part.lengths for part in parts]),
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
        lengths = self.lengths + tails.lengths
        joined = Words.packed(np.empty(lengths.sum(), np.int64), lengths)
        joined.symbols[spans(joined.starts, self.lengths)] = self.flat()
        joined.symbols[spans(joined.starts + self.lengths, tails.lengths)] = tails.flat()
        return joined

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        """As compiled kernels take words."""
        return self.symbols, self.starts, self.lengths

    def code(self, index: int) -> Code:
        start = self.starts[index]
        return tuple(self.symbols[start : start + self.lengths[index]].tolist())

    def flat(self) -> Ints:
        return self.symbols[spans(self.starts, self.lengths)]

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
        return (self.lengths + 1).cumsum() - self.lengths - 1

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
        """Polynomial hashes, such that hash(u + v) = hash(u) + shift(u) * hash(v)."""
        positions = spans(np.zeros_like(self.lengths), self.lengths)
        terms = (self.flat() + 1).astype(np.uint64) * _powers(self.longest)[positions]
        sums = np.concatenate([np.zeros(1, np.uint64), terms.cumsum()])
        ends = self.lengths.cumsum()
        return sums[ends] - sums[ends - self.lengths]

    def hash_shifts(self) -> Hashes:
        return _powers(self.longest)[self.lengths]

    def beginning_with(self, stems: "Words") -> Bools:
        found = np.zeros(len(self), bool)
        for length in np.unique(stems.lengths):
            found |= among(self.before(np.full(len(self), length)).hashes(), stems.hashes())
        return found

    def distinct(self) -> "Words":
        return self[np.sort(np.unique(self.hashes(), return_index=True)[1])]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, one after another."""
    shifts = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def _powers(highest: int) -> Hashes:
    factors = np.full(highest + 1, _HASH_BASE)
    factors[0] = 1
    return factors.cumprod()


def among(values: Hashes, pool: Hashes) -> Bools:
    """`np.isin`, several times faster on hashes."""
    if not len(pool):
        return np.zeros(len(values), bool)
    ordered = np.sort(pool)
    return ordered[np.minimum(ordered.searchsorted(values), len(pool) - 1)] == values
