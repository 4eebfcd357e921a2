"""The conditions from which slices are built, and the rows that meet each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.instruments.cues.ngrams import Matrix, positions_among
from seqaudit.instruments.robustness.result_types import Truncation
from seqaudit.instruments.slices.result_types import Condition, ConditionKind
from seqaudit.instruments.slices.table import Table

FEWEST_ERRORS = 3

_LONGEST_PATTERN = 6  # the start and the end of a word count as symbols
_LENGTH_QUANTILES = (0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99)
_COST_OF_A_SYMBOL = 0.3
# A cause that lies in the preprocessing says more than a pattern or a length with the same rows.
_COSTS = {"unknown": -1.0, "truncated": -1.0, "length": 0.0, "digit": 0.0, "capital": 0.0}
_KINDS: dict[tuple[bool, bool], ConditionKind] = {
    (False, False): "contains",
    (True, False): "begins",
    (False, True): "ends",
    (True, True): "equals",
}


@dataclass(frozen=True, eq=False)
class Candidates:
    """Attributes:
    holds: [row, condition]: 1 where the row meets it. `general` come first, then `patterns`.
    costs: What each adds to the length of a description, in units of log-likelihood.
    patterns: Over `symbols`, and two more numbers for the start and the end of a word.
    """

    holds: Matrix
    costs: Floats
    general: list[Condition]
    patterns: Words
    symbols: tuple[str, ...]

    def condition(self, column: int) -> Condition:
        if column < len(self.general):
            return self.general[column]
        code, start = self.patterns.code(column - len(self.general)), len(self.symbols)
        return Condition(
            kind=_KINDS[code[0] == start, code[-1] == start + 1],
            symbols=tuple(self.symbols[symbol] for symbol in code if symbol < start),
        )


def candidates_of(
    table: Table, truncation: Truncation | None, untypable: Ints, budget: Budget
) -> Candidates:
    """No pattern holds one of the `untypable` symbols."""
    general = list(_general_conditions(table, truncation))
    met = np.stack([table.meeting(condition) for condition in general], axis=1)
    levels = list(_patterns(table, untypable, budget))
    patterns = Words.stack(words for words, _ in levels)
    holds = sparse.hstack([sparse.csr_array(met), *(held for _, held in levels)], format="csr")
    costs = [_COSTS[condition.kind] for condition in general]
    return Candidates(
        holds=holds.astype(np.int32),
        costs=np.concatenate([costs, _COST_OF_A_SYMBOL * patterns.lengths]),
        general=general,
        patterns=patterns,
        symbols=table.alphabet.symbols,
    )


def _general_conditions(table: Table, truncation: Truncation | None) -> Iterator[Condition]:
    yield from (Condition(kind="unknown"), Condition(kind="digit"), Condition(kind="capital"))
    if truncation is not None:
        yield Condition(kind="truncated", shortest=truncation.length + 1)
    lengths = table.words.lengths
    for length in np.unique(np.quantile(lengths, _LENGTH_QUANTILES, method="lower")).tolist():
        if length < lengths.max():
            yield Condition(kind="length", longest=length)
            yield Condition(kind="length", shortest=length + 1)


def _patterns(table: Table, untypable: Ints, budget: Budget) -> Iterator[tuple[Words, Matrix]]:
    """For each length, the patterns that occur in several errors, and the rows that hold each.

    Only those are grown further, which keeps long patterns over a large alphabet affordable.
    """
    start, end = len(table.alphabet), len(table.alphabet) + 1
    marks = np.ones((len(table), 1), np.int64)
    marked = Words.rows(start * marks) + table.words + Words.rows(end * marks)
    stream, owners = marked.flat(), np.arange(len(table)).repeat(marked.lengths)
    is_typable = ~np.isin(np.arange(end + 1), untypable)
    lasts, stems = np.arange(len(stream)), np.zeros(len(stream), np.int64)
    for length in range(1, _LONGEST_PATTERN + 1):
        budget.check()
        keys = stems * (end + 1) + stream[lasts]
        in_errors = table.wrong[owners[lasts]] & is_typable[stream[lasts]]
        seen, first, counts = np.unique(keys[in_errors], return_index=True, return_counts=True)
        frequent = seen[counts >= FEWEST_ERRORS]
        if not len(frequent):
            return
        starts = lasts[in_errors][first[counts >= FEWEST_ERRORS]] - length + 1
        stems = positions_among(keys.copy(), frequent).clip(max=len(frequent) - 1)
        is_frequent = frequent[stems] == keys
        lasts, stems = lasts[is_frequent], stems[is_frequent]

        held = np.ones(len(lasts), bool), (owners[lasts], stems)
        holds = sparse.csr_array(held, (len(table), len(frequent)))
        has_symbol = stream[starts] < start
        if length > 1:
            has_symbol |= stream[starts + 1] < start
        patterns = Words(stream, starts, np.full(len(starts), length))
        yield patterns[has_symbol], holds[:, np.flatnonzero(has_symbol)]
        goes_on = stream[lasts] != end
        lasts, stems = lasts[goes_on] + 1, stems[goes_on]
