"""Queries laid out as rows of input, so that what they share is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from seqaudit.models.capabilities.scorer import Query, shared_length
from seqaudit.models.compute.batches import by_length

# A wider tree pays more for attention than it saves, unless it saves a long prefix.
_USUAL_NODES = 256
_LONG_PREFIX = 48


@dataclass
class Row:
    """A prefix tree in depth-first order. With no branches it is an ordinary sequence.

    Attributes:
        depths: Each node's position in its own sequence.
        reads: Each a node, a token, and the place of its score among all the queries' reads.
    """

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    reads: list[tuple[int, int, int]] = field(default_factory=list)

    @property
    def branches(self) -> bool:
        return self.depths[-1] + 1 < len(self.depths)

    def ends(self) -> list[int]:
        """Past each node's last descendant: those from a node up to its end attend to it."""
        ends = [len(self.depths)] * len(self.depths)
        path: list[int] = []
        for node, depth in enumerate(self.depths):
            for closed in path[depth:]:
                ends[closed] = node
            path[depth:] = [node]
        return ends


def _numbered(queries: Sequence[Query]) -> Iterator[tuple[Query, int]]:
    starts = accumulate((len(query.reads) for query in queries), initial=0)
    return ((query, at) for query, at in zip(queries, starts, strict=False) if query.reads)


def causal_rows(queries: Sequence[Query], widest: int) -> list[Row]:
    """A row with branches has at most `widest` nodes. Nothing after the last read runs."""
    needed = sorted(
        (query.ids[: max(query.reads)[0] + 1], first, query.reads)
        for query, first in _numbered(queries)
    )
    rows: list[Row] = []
    previous: tuple[int, ...] = ()
    path: list[int] = []  # its nodes
    for ids, first, reads in needed:
        shared, previous = shared_length(previous, ids), ids
        size = len(rows[-1].tokens) if rows else 0
        width = widest if shared >= max(_LONG_PREFIX, len(ids) / 2) else min(widest, _USUAL_NODES)
        if not rows or (size + len(ids) - shared > width and shared < size):
            rows.append(Row())
            shared = size = 0
        path[shared:] = range(size, size + len(ids) - shared)
        rows[-1].tokens += ids[shared:]
        rows[-1].depths += range(shared, len(ids))
        rows[-1].reads += [(path[at], token, first + k) for k, (at, token) in enumerate(reads)]
    return rows


def whole_rows(queries: Sequence[Query]) -> list[Row]:
    """For a model that sees both sides: only equal inputs have anything in common."""
    rows: dict[tuple[int, ...], Row] = {}
    for (ids, reads), first in _numbered(queries):
        if ids not in rows:
            rows[ids] = Row(list(ids), list(range(len(ids))))
        rows[ids].reads += [(at, token, first + k) for k, (at, token) in enumerate(reads)]
    return list(rows.values())


def batches_of(rows: Sequence[Row], tokens: int, padding: float) -> Iterator[list[Row]]:
    """Trees and plain rows apart. Of a batch's `tokens`, at most the share `padding` is filler."""
    for branches in (False, True):
        alike = [row for row in rows if row.branches == branches]
        lengths = np.array([len(row.tokens) for row in alike], np.int64)
        for batch in by_length(lengths, tokens, padding * tokens):
            yield [alike[at] for at in batch]
