"""Pairs in a table of two columns, with any header or with none."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.data.pairs.pair import NotPairs, Pair, tidy
from seqaudit.data.pairs.rows import filled_lines
from seqaudit.data.pairs.tables import APPROVING, REJECTING, plain_name
from seqaudit.data.tables import split_rows

_HEADING = re.compile(r"(sentence|text|column|col|option|version)[ _]?\w", re.IGNORECASE)
_NO_SENTENCE = re.compile(r"[-+\d.,]+|true|false|yes|no", re.IGNORECASE)
_SAMPLE = 50  # lines from which the separator is told


def two_column_pairs(text: str, source: str, notes: list[str]) -> Iterator[Pair]:
    """A table whose header, if it has one, does not say which column is the good one."""
    sample = [line for _, line in islice(filled_lines(text, " \t,;|"), _SAMPLE)]
    widths = {mark: [len(_cells(line, mark)) for line in sample] for mark in "\t;|,"}
    separator = next((m for m, own in widths.items() if 2 * own.count(2) >= len(own) > 0), None)
    if separator is None or (
        separator != "\t" and 2 * sum("\t" in x for x in sample) > len(sample)
    ):
        raise NotPairs(
            f"{source} holds no minimal pairs that seqaudit knows. Give a table with the columns "
            "good and bad, name yours with --columns GOOD,BAD, or give just two columns."
        )
    is_all_quoted = all(re.fullmatch(r'\s*".*"\t".*"\s*', line) for line in sample)
    split = split_rows(text.split("\n"), 0, separator, source, '"' if is_all_quoted else "")
    rows = [(line, _trimmed(cells)) for line, cells in split]
    first = next((at for at, (_, cells) in enumerate(rows) if len(cells) == 2), 0)
    names, below = rows[first][1], [cells for _, cells in rows[first + 1 :][:_SAMPLE]]
    good = _good_column(names)
    has_header = good is not None or _is_header(names, below)
    rows, good = rows[first + 1 :] if has_header else rows, good or 0
    _refuse_other_tables([cells for _, cells in rows[:_SAMPLE] if len(cells) == 2], good, source)
    named = f" ({names[good]})" if has_header else ""
    notes.append(
        f"The {('first', 'second')[good]} column of {source}{named} is taken as the good one."
    )
    for line, cells in rows:
        if len(cells) != 2:
            count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
            raise InputError(
                f"{source}, line {line} has {count}, not a good "
                f"and a bad sentence. Put a sentence that contains {separator!r} in double quotes, "
                "and a title above a header such as good, bad."
            )
        yield Pair(cells[good], cells[1 - good], source, line)


def _good_column(names: Sequence[str]) -> int | None:
    """Under a header such as "Incorrect form" and "Correct form"."""
    words = [plain_name(name).split("_") for name in names]
    for at in (0, 1) if len(words) == 2 and max(map(len, words)) <= 2 else ():
        if set(words[at]) & set(APPROVING) and set(words[1 - at]) & set(REJECTING):
            return at
    return None


def _refuse_other_tables(rows: Sequence[Sequence[str]], good: int, source: str) -> None:
    for at in (0, 1) if rows else ():
        own, others = [row[at] for row in rows], [row[1 - at] for row in rows]
        are_sentences = 2 * sum(" " in cell for cell in others) > len(rows)
        are_few = len(rows) >= 10 and len(set(own)) <= 3 and len(set(others)) > len(rows) / 2
        if (are_few and " " not in "".join(own)) or (
            are_sentences and all(map(_NO_SENTENCE.fullmatch, own))
        ):
            raise NotPairs(
                f"{source}: column {at + 1} holds labels or numbers, such as {own[0][:20]!r}. "
                "Each row of a table of pairs has a good sentence and a bad one."
            )
        if 2 * sum(cell.startswith("*") for cell in own) > len(rows) and at == good:
            raise InputError(
                f"{source}: the good sentences are expected in column {at + 1}, but those have "
                "stars. Add a header with the names good and bad, and take the stars out."
            )


def _cells(line: str, separator: str) -> list[str]:
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    return _trimmed(next(csv.reader([line[:50_000]], delimiter=separator, quoting=quoting)))


def _trimmed(cells: Sequence[str]) -> list[str]:
    kept = list(map(tidy, cells))
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _is_header(cells: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Names are single words above sentences, or such as "Sentence 1"."""
    are_sentences = bool(others) and all(" " in row[0] for row in others)
    return all(_HEADING.fullmatch(cell) or (are_sentences and " " not in cell) for cell in cells)
