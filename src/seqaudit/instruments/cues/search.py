"""Words and bigrams that give the answer away, beyond what so many tries would find by luck."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, stats  # type: ignore[import-untyped]

from seqaudit.core.words import Floats, Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.cues.ngrams import Grams, Matrix

LEVEL = 0.05
"""The chance that data with no cues is said to have one."""

NOWHERE = -1


class Key(NamedTuple):
    """Attributes:
    column: Where the n-gram is looked for. None for the candidates of a question.
    label: The class that it points to. None where it points to the candidate that holds it.
    """

    gram: int
    column: str | None = None
    label: int | None = None


class Tally(NamedTuple):
    """For each of several cues: where it applies, where it is right, and what luck would give."""

    applicable: Ints
    right: Ints
    chance: Floats

    def at(self, which: Any) -> "Tally":
        return Tally(self.applicable[which], self.right[which], self.chance[which])


@dataclass(frozen=True)
class Search:
    """Attributes:
    found: Each cue with its corrected p-value, the strongest first.
    opposite: N-grams that mark a candidate as wrong.
    tried: How many n-grams were common enough to test, and `tests` how many tests that made.
    """

    found: list[tuple[Key, float]]
    opposite: list[tuple[Key, float]]
    tried: int
    tests: int


class Counter(ABC):
    """Counts cues in any rows of a data set."""

    def __init__(self, data: TaskData, grams: Grams) -> None:
        self.data, self.grams = data, grams

    @abstractmethod
    def search(self, rows: Ints, least: int) -> Search:
        """Among the n-grams that apply to at least `least` of these rows."""

    @abstractmethod
    def tally(self, keys: list[Key], rows: Ints) -> Tally: ...

    @abstractmethod
    def p_values(self, tally: Tally, rows: int) -> Floats:
        """Of being right so often by luck, uncorrected."""

    @abstractmethod
    def answers(self, key: Key, rows: Ints) -> Ints:
        """What the cue points to in each row, or `NOWHERE`."""

    @abstractmethod
    def keys_for(self, gram: int, rows: Ints) -> list[Key]:
        """The cues that an n-gram makes, each pointing where it does best in these rows."""


class ChoiceCounter(Counter):
    """Niven and Kao's: a cue applies where exactly one candidate holds it."""

    def __init__(self, data: TaskData, grams: Grams) -> None:
        super().__init__(data, grams)
        holds = [grams.holds[name] for name in data.choices]
        once = sum(holds[1:], holds[0])
        once.data = (once.data == 1).astype(np.int8)
        self._alone = [matrix * once for matrix in holds]
        self._present = np.array([list(map(bool, column)) for column in data.choices.values()])

    def search(self, rows: Ints, least: int) -> Search:
        whole = self._tally(self._alone, rows)
        grams = np.flatnonzero(whole.applicable >= least)
        tally, tests = whole.at(grams), 2 * len(grams)
        below = stats.binom.cdf(tally.right, tally.applicable, tally.chance)

        def passing(p: Floats) -> list[tuple[Key, float]]:
            passes = p * tests < LEVEL
            keys = [Key(int(gram)) for gram in grams[passes]]
            return _ranked(keys, tally.at(passes), p[passes] * tests)

        return Search(passing(self.p_values(tally, len(rows))), passing(below), len(grams), tests)

    def tally(self, keys: list[Key], rows: Ints) -> Tally:
        return self._tally(self._alone, rows).at([key.gram for key in keys])

    def p_values(self, tally: Tally, rows: int) -> Floats:
        return stats.binom.sf(tally.right - 1, tally.applicable, tally.chance)

    def answers(self, key: Key, rows: Ints) -> Ints:
        held = np.hstack([matrix[:, [key.gram]].toarray()[rows] for matrix in self._alone])
        return np.where(held.any(1), held.argmax(1), NOWHERE)

    def keys_for(self, gram: int, rows: Ints) -> list[Key]:
        return [Key(gram)]

    def _tally(self, alone: list[Matrix], rows: Ints) -> Tally:
        gold, sizes = self.data.gold, self._present.sum(0)
        chosen = np.bincount(rows, minlength=len(gold)) > 0
        totals = np.zeros((3, alone[0].shape[1]))
        for position, matrix in enumerate(alone):
            # If the first candidate is mostly right, a word that is mostly in it is no cue.
            right = np.bincount(sizes[rows], gold[rows] == position, sizes.max() + 1)
            share = right / np.maximum(1, np.bincount(sizes[rows], minlength=sizes.max() + 1))
            totals += (
                np.stack([chosen, chosen & (gold == position), chosen * share[sizes]]) @ matrix
            )
        applicable, hits = totals[:2].round().astype(np.int64)
        return Tally(applicable, hits, np.minimum(1, totals[2] / np.maximum(1, applicable)))


class ClassCounter(Counter):
    """An adaptation to classes: a cue applies where a text holds it, and points to one class."""

    def search(self, rows: Ints, least: int) -> Search:
        priors = self._priors(rows)
        keys, tallies, tried = [], [], 0
        for column, counts in self._counts(rows):
            applicable = counts.sum(0)
            tried += int((applicable >= least).sum())
            cells = counts.tocoo()
            label, gram, right = cells.row, cells.col, cells.data
            tally = Tally(applicable[gram], right, priors[label])
            # The exact test is slow, so counts that are hardly above luck are ruled out first.
            is_open = (tally.applicable >= least) & (right - tally.applicable * tally.chance >= 1)
            is_open &= _deviations(tally) > 1
            tallies.append(tally.at(is_open))
            keys += [(column, gram[is_open], label[is_open])]
        tests = tried * len(self.data.classes)
        tally = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
        p = self.p_values(tally, len(rows)) * tests
        every = (
            Key(int(g), name, int(c)) for name, *own in keys for g, c in zip(*own, strict=True)
        )
        passing = [key for key, passes in zip(every, p < LEVEL, strict=True) if passes]
        ranked = _ranked(passing, tally.at(p < LEVEL), p[p < LEVEL])
        best = {key[:2]: (key, p) for key, p in reversed(ranked)}
        return Search([pair for pair in ranked if best[pair[0][:2]] == pair], [], tried, tests)

    def tally(self, keys: list[Key], rows: Ints) -> Tally:
        grams, labels = (np.array([key[at] for key in keys], np.int64) for at in (0, 2))
        applicable, right = np.zeros((2, len(keys)), np.int64)
        for column, counts in self._counts(rows):
            if len(own := np.flatnonzero([key.column == column for key in keys])):
                applicable[own] = counts.sum(0)[grams[own]]
                right[own] = counts[labels[own], grams[own]]
        return Tally(applicable, right, self._priors(rows)[labels])

    def p_values(self, tally: Tally, rows: int) -> Floats:
        """Fisher's exact test, worked out once for each different table."""
        tables = np.stack([tally.right, (tally.chance * rows).round(), tally.applicable], 1)
        distinct, which = np.unique(tables, axis=0, return_inverse=True)
        right, labelled, applicable = distinct.T
        return stats.hypergeom.sf(right - 1, rows, labelled, applicable)[which.ravel()]

    def answers(self, key: Key, rows: Ints) -> Ints:
        assert key.column is not None and key.label is not None
        held = self.grams.holds[key.column][:, [key.gram]].toarray()[rows, 0]
        return np.where(held, key.label, NOWHERE)

    def keys_for(self, gram: int, rows: Ints) -> list[Key]:
        keys = []
        for column in self.data.texts:
            rivals = [Key(gram, column, label) for label in range(len(self.data.classes))]
            keys.append(rivals[int(_deviations(self.tally(rivals, rows)).argmax())])
        return keys

    def _priors(self, rows: Ints) -> Floats:
        sizes = np.bincount(self.data.gold[rows], minlength=len(self.data.classes))
        return sizes / max(1, len(rows))

    def _counts(self, rows: Ints) -> Iterator[tuple[str, Any]]:
        """For each column, [class, n-gram]: how many of these rows."""
        cells = np.ones(len(rows), np.int32), (self.data.gold[rows], rows)
        members = sparse.csr_array(cells, (len(self.data.classes), len(self.data)))
        for column in self.data.texts:
            counts = members @ self.grams.holds[column]
            counts.sort_indices()
            yield column, counts


def _deviations(tally: Tally) -> Floats:
    """How far above luck, in standard deviations."""
    expected = tally.applicable * tally.chance
    return (tally.right - expected) / np.sqrt(np.maximum(expected * (1 - tally.chance), 1e-9))


def _ranked(keys: list[Key], tally: Tally, p: Floats) -> list[tuple[Key, float]]:
    order = np.lexsort((-abs(_deviations(tally)), p))  # p underflows to zero in large data
    return [(keys[at], float(p[at])) for at in order]
