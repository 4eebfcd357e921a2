"""Choosing the rows of a beam: the lowest of each group, by each of several scores."""

import numpy as np

from seqaudit.core.compiling import DOUBLE_TABLE, INT, INTS, inner, kernel
from seqaudit.core.words import Floats, Ints


def lowest_in_each_group(
    groups: Ints, scores: list[Floats], width: int, rng: np.random.Generator
) -> Ints:
    """About `width` rows: each group's lowest by each score, then its second lowest, and so on."""
    rows = _lowest(groups, np.array(scores, np.float64), width // len(scores))
    return rows if len(rows) <= 2 * width else np.sort(rng.permutation(rows)[: 2 * width])


@inner
def _by_group(groups: Ints) -> tuple[Ints, Ints]:
    """The rows with each group's together, and where each group begins and the last one ends."""
    mask = 1
    while mask < 2 * len(groups):
        mask = 2 * mask + 1
    first_row, numbers = np.full(mask + 1, -1), np.empty(len(groups), np.int64)
    bounds, count = np.zeros(len(groups) + 2, np.int64), 0
    for row, group in enumerate(groups):
        slot = (group * 0x2545F4914F6CDD1D >> 32) & mask
        while first_row[slot] >= 0 and groups[first_row[slot]] != group:
            slot = (slot + 1) & mask
        if first_row[slot] < 0:
            first_row[slot], numbers[row] = row, count
            count += 1
        numbers[row] = numbers[first_row[slot]]
        bounds[numbers[row] + 2] += 1
    for at in range(count):
        bounds[at + 2] += bounds[at + 1]
    rows = np.empty(len(groups), np.int64)
    for row, number in enumerate(numbers):
        rows[bounds[number + 1]] = row
        bounds[number + 1] += 1
    return rows, bounds[: count + 1]


@inner
def _quota(bounds: Ints, total: int) -> int:
    """The most rows that each group can give without passing `total`, and at least one."""
    low, high = 1, max(1, total)
    while low < high:
        middle, taken = (low + high + 1) // 2, 0
        for group in range(len(bounds) - 1):
            taken += min(middle, bounds[group + 1] - bounds[group])
        low, high = (middle, high) if taken <= total else (low, middle - 1)
    return low


@inner
def _move_lowest_to_front(rows: Ints, score: Floats, count: int) -> None:
    """Hoare's selection."""
    low, high = 0, len(rows) - 1
    while low < count <= high:
        pivot, left, right = score[rows[(low + high) // 2]], low, high
        while left <= right:
            while score[rows[left]] < pivot:
                left += 1
            while score[rows[right]] > pivot:
                right -= 1
            if left <= right:
                rows[left], rows[right] = rows[right], rows[left]
                left, right = left + 1, right - 1
        low, high = (low, right) if count <= right else (left, high)


@kernel(INTS, DOUBLE_TABLE, INT)
def _lowest(groups: Ints, scores: Floats, total: int) -> Ints:
    rows, bounds = _by_group(groups)
    quota, is_chosen = _quota(bounds, total), np.zeros(len(groups), np.bool_)
    for score in scores:
        for group in range(len(bounds) - 1):
            own = rows[bounds[group] : bounds[group + 1]]
            _move_lowest_to_front(own, score, quota)
            for row in own[:quota]:
                is_chosen[row] = True
    return np.flatnonzero(is_chosen)
