"""Rows of a table that are no data: units under its header, and a total at its foot."""

import re
from collections.abc import Sequence

_ROWS_COMPARED = 100
_LONGEST_UNIT = 20
_IN_BRACKETS = re.compile(r"\([^()]*[\w%][^()]*\)|\[[^\[\]]*[\w%-][^\[\]]*\]|<\w+>")
_TYPE = re.compile(r"str|string|text|chr|int|integer|float|double|number|numeric|bool|boolean")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?")


def begins_with_units(rows: Sequence[Sequence[str]]) -> bool:
    """Whether each filled cell of the first row is a unit, and unlike the cells below it."""
    if len(rows) < 3 or len(rows[0]) < 2:
        return False
    columns = zip(*rows[:_ROWS_COMPARED], strict=True)
    tidied = ([cell.strip().lower() for cell in column] for column in columns)
    return all(_is_unit(top, list(filter(None, below))) for top, *below in tidied if top)


def reads_as_a_total(cells: Sequence[str]) -> bool:
    words = " ".join(re.findall(r"[^\W\d]+", " ".join(cells).lower()))
    return words.removeprefix("grand ").removesuffix(" rows") in ("total", "totals", "sum")


def _is_unit(cell: str, below: Sequence[str]) -> bool:
    if not below or len(cell) > _LONGEST_UNIT:
        return False
    for form in (_IN_BRACKETS, _TYPE):
        if form.fullmatch(cell):
            return not any(map(form.fullmatch, below))
    return not _NUMBER.fullmatch(cell) and all(map(_NUMBER.fullmatch, below))
