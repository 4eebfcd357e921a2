"""Labelled rows, and which of them meet a condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Bools, Ints, Words
from seqaudit.instruments.slices.result_types import Condition

CHARACTER_SETS = {"digit": "0123456789", "capital": "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}


@dataclass(frozen=True, eq=False)
class Table:
    """Attributes:
    wrong: Whether the model answers each row against its label.
    has_unknown: Whether it holds a symbol that the model does not know.
    """

    alphabet: Alphabet
    words: Words
    labels: Ints
    wrong: Bools
    has_unknown: Bools

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: Ints) -> "Table":
        return replace(
            self,
            words=self.words[rows],
            labels=self.labels[rows],
            wrong=self.wrong[rows],
            has_unknown=self.has_unknown[rows],
        )

    def meeting_all(self, conditions: Sequence[Condition], label: int | None) -> Bools:
        rows = np.arange(len(self)) if label is None else np.flatnonzero(self.labels == label)
        for condition in conditions:
            rows = rows[self.take(rows).meeting(condition)]
        return np.bincount(rows, minlength=len(self)) > 0

    def meeting(self, condition: Condition) -> Bools:
        lengths = self.words.lengths
        if condition.kind == "unknown":
            return self.has_unknown
        if condition.kind in ("length", "truncated"):
            longest = np.inf if condition.longest is None else condition.longest
            return (condition.shortest <= lengths) & (lengths <= longest)
        if condition.kind in CHARACTER_SETS:
            characters = set(CHARACTER_SETS[condition.kind])
            is_member = np.array([not characters.isdisjoint(x) for x in self.alphabet.symbols])
            rows = lengths.cumsum().searchsorted(
                np.flatnonzero(is_member[self.words.flat()]), "right"
            )
        else:
            rows = self._with_pattern(condition)
        return np.bincount(rows, minlength=len(self)) > 0

    def _with_pattern(self, condition: Condition) -> Ints:
        flat, lengths = self.words.flat(), self.words.lengths
        first, *rest = (self.alphabet.positions[symbol] for symbol in condition.symbols)
        places, ends = np.flatnonzero(flat == first), lengths.cumsum()
        rows = ends.searchsorted(places, "right")
        room = ends[rows] - places
        fits = room >= len(condition.symbols)
        if condition.kind in ("begins", "equals"):
            fits &= room == lengths[rows]
        if condition.kind in ("ends", "equals"):
            fits &= room == len(condition.symbols)
        for offset, symbol in enumerate(rest, 1):
            fits[fits] = flat[places[fits] + offset] == symbol
        return rows[fits]
