"""Angluin's L*, as Weiss, Goldberg and Yahav (2018) run it, with each fill as one batch."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Code, Ints, Words
from seqaudit.instruments.extraction.learning.teacher import Teacher
from seqaudit.instruments.extraction.learning.tree_learner import TooManyStates

_CELLS_PER_BATCH = 50_000
_CELLS_SCANNED = 4_000_000  # at once, for a list of all empty cells is larger than the table
_MOST_CELLS = 100_000_000


class TableLearner:
    """An observation table. Its prefixes and their successors are the teacher's rows."""

    def __init__(self, teacher: Teacher, max_states: int) -> None:
        self._teacher = teacher
        self._max_states = max_states
        self._symbols = np.arange(teacher.oracle.symbols)
        self._suffixes: list[Code] = [()]
        self._successors: dict[int, Ints] = {}  # of each prefix in S
        self._cells = np.zeros((0, 0), np.int16)
        self._add_prefixes([0])

    def add_counterexample(self, word: Code) -> None:
        """Put every prefix of the word into S."""
        row = 0
        for symbol in word:
            row = int(self._successors[row][symbol])
            self._add_prefixes([row])

    def hypothesis(self) -> Automaton:
        """Make the table consistent and closed, and read the automaton off it."""
        while True:
            kinds = self._fill()
            prefixes = np.fromiter(self._successors, np.int64)
            successors = np.stack(list(self._successors.values()))
            present, first, states = np.unique(kinds[prefixes], True, True)
            if len(present) > self._max_states:
                raise TooManyStates
            clashes = np.argwhere(kinds[successors] != kinds[successors[first[states]]])
            unmatched = successors[~np.isin(kinds[successors], present)]
            if len(clashes):
                prefix, symbol = clashes[0].tolist()
                one, other = successors[[prefix, first[states[prefix]]], symbol]
                column = int((self._cells[one] != self._cells[other]).argmax())
                self._suffixes.append((symbol, *self._suffixes[column]))
            elif len(unmatched):
                newcomers = np.sort(np.unique(kinds[unmatched], return_index=True)[1])
                self._add_prefixes(unmatched[newcomers].tolist())
            else:
                model = self._teacher.oracle.model
                table = present.searchsorted(kinds[successors[first]])
                outputs = self._cells[prefixes[first], 0].astype(np.int64)
                start, labels = int(states[0]), tuple(model.labels)
                return Automaton(model.alphabet, table, outputs, start, labels).trimmed()

    def _add_prefixes(self, rows: list[int]) -> None:
        if not (rows := [row for row in rows if row not in self._successors]):
            return
        if self._teacher.rows + len(rows) * len(self._symbols) > self._teacher.capacity:
            raise TooManyStates
        created = self._teacher.extend(np.array(rows), self._symbols)
        self._successors.update(zip(rows, created, strict=True))

    def _fill(self) -> Ints:
        """Ask for the empty cells. Gives a number for each row, equal where the rows are."""
        shape, (rows, columns) = (self._teacher.rows, len(self._suffixes)), self._cells.shape
        if shape[0] * shape[1] > _MOST_CELLS:
            raise TooManyStates
        growth = (0, shape[0] - rows), (0, shape[1] - columns)
        cells = self._cells = np.pad(self._cells, growth, constant_values=-1)
        suffixes, rows_at_once = Words.of(self._suffixes), max(1, _CELLS_SCANNED // shape[1])
        for top in range(0, shape[0], rows_at_once):
            empty = top * shape[1] + np.flatnonzero(cells[top : top + rows_at_once] < 0)
            for start in range(0, len(empty), _CELLS_PER_BATCH):
                row, column = np.divmod(empty[start : start + _CELLS_PER_BATCH], shape[1])
                cells[row, column] = self._teacher.ask(row, suffixes[column])
        return np.unique(cells.view(f"V{cells[0].nbytes}").ravel(), return_inverse=True)[1]
