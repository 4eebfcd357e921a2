"""Choosing the slices that are worth a test."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Ints
from seqaudit.instruments.slices.candidates import FEWEST_ERRORS, Candidates
from seqaudit.instruments.slices.result_types import Condition
from seqaudit.instruments.slices.statistics import evidence, is_far_worse, rate_outside
from seqaudit.instruments.slices.table import Table

_MOST_SLICES = 8
_LEAST_SCORE = 3.5
_SEEDS = 4
_LARGEST_SHARE = 2 / 3  # of the rows that a slice is compared with
_COST_OF_A_LABEL = 1.0
_COST_OF_A_BOUND = 1.0
_ANY_LABEL = -1


class Proposal(NamedTuple):
    conditions: list[Condition]
    label: int | None


class _Scored(NamedTuple):
    score: float
    columns: tuple[int, ...]
    label: int


def proposals(table: Table, candidates: Candidates, budget: Budget) -> Iterator[Proposal]:
    """The best first. Each one's rows are then set aside, so that the next is not its twin."""
    left = np.ones(len(table), bool)
    for _ in range(_MOST_SLICES):
        best = _Round(table, candidates, left, budget).best()
        if best is None or best.score < _LEAST_SCORE:
            return
        conditions = _merged([candidates.condition(column) for column in sorted(best.columns)])
        proposal = Proposal(conditions, None if best.label == _ANY_LABEL else best.label)
        yield proposal
        left = left & ~table.meeting_all(*proposal)


class _Round:
    """The search for one slice among the rows that are left."""

    def __init__(self, table: Table, candidates: Candidates, left: Bools, budget: Budget) -> None:
        self._table, self._candidates, self._left, self._budget = table, candidates, left, budget
        self._rows = np.bincount(table.labels, left).astype(np.int64)
        self._errors = np.bincount(table.labels, left & table.wrong).astype(np.int64)
        self._is_length = np.zeros(len(candidates.costs), bool)
        self._is_length[: len(candidates.general)] = [
            condition.kind == "length" for condition in candidates.general
        ]

    def best(self) -> _Scored | None:
        single, seeds = self._extended(None)
        found = [single]
        # Half of a range of lengths shows little alone, so the best such half is always tried.
        halves = seeds[self._is_length[seeds]][:1]
        for seed in dict.fromkeys([*seeds[:_SEEDS].tolist(), *halves.tolist()]):
            found.append(self._extended(seed)[0])
        best = max(filter(None, found), default=None)
        if best is not None and len(best.columns) == 2:
            # The first condition was chosen without the second, and may now be bettered.
            best = max(best, self._extended(best.columns[1])[0] or best)
        return best

    def _extended(self, seed: int | None) -> tuple[_Scored | None, Ints]:
        """The best slice that adds a condition to `seed`, and all conditions by their promise."""
        self._budget.check()
        within, costs = self._left, self._candidates.costs
        if seed is not None:
            within = within & (self._candidates.holds[:, [seed]].toarray()[:, 0] > 0)
            # The best of many second conditions gains about this much by chance alone.
            by_chance = np.full(len(costs), math.log(len(costs)))
            if self._is_length[seed]:
                by_chance[self._is_length] = _COST_OF_A_BOUND
            costs = costs + costs[seed] + by_chance
        errors = self._counts(within & self._table.wrong)
        columns = np.flatnonzero(errors.sum(0) >= FEWEST_ERRORS)
        errors, rows = errors[:, columns], self._counts(within)[:, columns]
        outside = rate_outside(errors, rows, self._errors[:, None], self._rows[:, None])
        rates = self._errors / np.maximum(self._rows, 1)

        # Every condition is scored over all labels, and then within each label.
        own = np.nonzero(errors >= FEWEST_ERRORS)
        labels = np.append(np.full(len(columns), _ANY_LABEL), own[0])
        columns = np.append(columns, columns[own[1]])
        wrong, size = np.append(errors.sum(0), errors[own]), np.append(rows.sum(0), rows[own])
        due = np.append(rates @ rows, rates[own[0]] * rows[own])
        expected = np.append((outside * rows).sum(0), (outside * rows)[own]) / size
        all_errors = np.append(self._errors, self._errors.sum())[labels]
        all_rows = np.append(self._rows, self._rows.sum())[labels]
        scores = evidence(wrong, size, due, all_errors, all_rows) - costs[columns]
        scores -= _COST_OF_A_LABEL * (labels != _ANY_LABEL)

        order = np.argsort(-scores, kind="stable")
        is_slice = is_far_worse(wrong / size, expected) & (size <= _LARGEST_SHARE * all_rows)
        if not is_slice.any():
            return None, columns[order]
        at = order[is_slice[order]][0]
        chosen = (int(columns[at]),) if seed is None else (seed, int(columns[at]))
        return _Scored(float(scores[at]), chosen, int(labels[at])), columns[order]

    def _counts(self, chosen: Bools) -> Ints:
        """[label, condition]: how many of the chosen rows meet it."""
        rows = np.flatnonzero(chosen)
        ones = np.ones(len(rows), np.int32), (self._table.labels[rows], rows)
        by_label = sparse.csr_array(ones, (len(self._rows), len(chosen)))
        return (by_label @ self._candidates.holds).toarray()


def _merged(conditions: list[Condition]) -> list[Condition]:
    """Two bounds on the length become one range. Patterns come first."""
    if any(condition.kind != "length" for condition in conditions):
        return conditions[::-1]
    shortest = max(condition.shortest for condition in conditions)
    longest = min((x.longest for x in conditions if x.longest is not None), default=None)
    return [Condition(kind="length", shortest=shortest, longest=longest)]
