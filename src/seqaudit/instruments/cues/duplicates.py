"""Rows that occur twice: within a file, across splits, or with different labels."""

from itertools import combinations

import numpy as np

from seqaudit.core.words import Bools, Hashes, Ints
from seqaudit.data.task_data import TaskData
from seqaudit.instruments.cues.ngrams import Grams, mixed
from seqaudit.instruments.cues.result_types import Duplicates, Overlap

_EXAMPLES = 5
_MOST_PARTS = 24


def candidate_hashes(data: TaskData, grams: Grams) -> Hashes:
    """The same for the same candidates in any order."""
    return sum((grams.hashes[name] for name in data.choices), np.zeros(len(data), np.uint64))


def row_hashes(data: TaskData, grams: Grams) -> Hashes:
    hashes = candidate_hashes(data, grams)
    for name in data.texts:
        hashes = mixed(hashes) + grams.hashes[name]
    return hashes


def first_occurrences(hashes: Hashes, rows: Ints) -> Ints:
    return np.sort(rows[np.unique(hashes[rows], return_index=True)[1]])


def find_duplicates(data: TaskData, grams: Grams) -> Duplicates:
    _, first, kind = np.unique(row_hashes(data, grams), return_index=True, return_inverse=True)
    answers: Ints | Hashes = data.gold
    if data.choices:  # The answer is the right candidate's text, not its position.
        answers = np.stack([grams.hashes[n] for n in data.choices])[data.gold, np.arange(len(data))]
    conflicts = first[np.unique(kind[answers != answers[first][kind]])]
    columns = {name: grams.hashes[name] for name in data.texts}
    if data.choices:
        columns["candidates"] = candidate_hashes(data, grams)
    kinds = {name: np.unique(hashes, return_inverse=True)[1] for name, hashes in columns.items()}
    rows = [np.flatnonzero(data.part == at) for at in range(min(len(data.parts), _MOST_PARTS))]

    def seen(kinds: Ints, earlier: int, later: int) -> Bools:
        return np.bincount(kinds[rows[earlier]], minlength=len(data))[kinds[rows[later]]] > 0

    overlaps = []
    for earlier, later in combinations(range(len(rows)), 2):
        repeated = rows[later][seen(kind, earlier, later)]
        by_column = {name: int(seen(own, earlier, later).sum()) for name, own in kinds.items()}
        overlaps.append(
            Overlap(
                part=data.parts[later],
                earlier=data.parts[earlier],
                rows=len(rows[later]),
                repeated=len(repeated),
                by_column=by_column if len(by_column) > 1 else {},
                examples=_shown(data, repeated),
            )
        )
    return Duplicates(
        repeated=len(data) - len(first),
        conflicting=len(conflicts),
        conflicts=_shown(data, np.sort(conflicts)),
        overlaps=overlaps,
    )


def _shown(data: TaskData, rows: Ints) -> list[list[str]]:
    columns = [*data.texts.values(), *data.choices.values()]
    return [[column[row][:300] for column in columns] for row in rows[:_EXAMPLES]]
