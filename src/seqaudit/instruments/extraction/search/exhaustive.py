"""Every word, shortest first."""

from collections.abc import Iterator

import numpy as np

from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.search.lockstep import Frontier, Lockstep

_LONGEST = 2_000
_PIECES = 8
_LEVEL_OVERHEAD = 32  # what a level costs beside its rows, in steps


class ExhaustiveSearch:
    """Goes on where it stopped. Levels too large to keep are walked depth first, in pieces.

    Attributes:
        length: Every word of the domain up to this length has been tried; -1 at first.
        clean_length: None of the words up to this length was wrong.
        words: How many words that was.
        wrong: On how many of them the model was wrong.
        exhausted: Whether the domain holds no longer word.
    """

    def __init__(self, lockstep: Lockstep) -> None:
        self._lockstep = lockstep
        self._kept = lockstep.start(), np.zeros((1, 0), np.int64)
        self._level_size = 1
        self.length = self.clean_length = -1
        self.words = self.wrong = 0
        self.exhausted = False

    def advance(self, work: int) -> Iterator[Words]:
        """Try further lengths while they fit into `work` steps."""
        lockstep, bound = self._lockstep, self._lockstep.domain.max_length
        if bound is not None and self._cost(min(bound - self.length, 64)) <= 10 * work:
            work *= 10  # finishing a bounded domain is worth more than any search
        while not self.exhausted and self.length < _LONGEST and self._cost(1) <= work:
            work -= self._cost(1)
            keep = self._level_size * lockstep.symbols <= lockstep.most_rows
            keep &= self._level_size * self.length <= 2**21
            # A piece waits at each depth, so they are small, and memory hardly grows with time.
            piece = max(1, lockstep.most_rows // lockstep.symbols // (1 if keep else _PIECES))
            rows = words = wrong_words = 0
            for frontier, matrix in self._descend(*self._kept, self.length + 1, piece):
                wrong = lockstep.wrong(frontier)
                if self.length < 0 and not lockstep.reads_empty_word:
                    wrong[:] = False
                found = np.count_nonzero(wrong)
                rows, wrong_words = rows + frontier.size, wrong_words + int(found)
                within = lockstep.domain.within
                words += int((within.read(frontier.within) == 1).sum()) if within else frontier.size
                if keep and self._kept[1].shape[1] == self.length:
                    self._kept = frontier, matrix
                if found:
                    yield Words.rows(matrix[wrong])
            self.length, self._level_size = self.length + 1, rows
            self.words, self.wrong = self.words + words, self.wrong + wrong_words
            self.clean_length = self.clean_length if self.wrong else self.length
            self.exhausted = rows == 0 or self.length == bound

    def _cost(self, levels: int) -> int:
        branchings = levels if self.length >= 0 else levels - 1  # the empty word comes first
        rows = self._level_size * self._lockstep.symbols**branchings
        return rows * (1 + max(self.length, 0) // 64) + _LEVEL_OVERHEAD

    def _descend(
        self, frontier: Frontier, matrix: Ints, length: int, piece: int
    ) -> Iterator[tuple[Frontier, Ints]]:
        """The words of `length` below a frontier, whose own words are the rows of `matrix`."""
        lockstep = self._lockstep
        stack = [(frontier, matrix)]
        while stack:
            frontier, matrix = stack.pop()
            if matrix.shape[1] == length:
                yield frontier, matrix
                continue
            if frontier.size > piece:
                stack.append((frontier.part(slice(piece, None)), matrix[piece:]))
                frontier, matrix = frontier.part(slice(piece)), matrix[:piece]
            frontier, edges = lockstep.expand(frontier)
            if frontier.size:
                parents, symbols = np.divmod(edges, lockstep.symbols)
                stack.append((frontier, np.concatenate([matrix[parents], symbols[:, None]], 1)))
