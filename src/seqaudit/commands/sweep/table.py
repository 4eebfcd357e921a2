"""A sweep's results as one table, with a row for each point of the grid."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from seqaudit.commands.common.dict_headlines import headlines_of, value_at
from seqaudit.commands.common.dict_result import Fields
from seqaudit.core.files import inert_cell


def cells_of(result: Fields, paths: Sequence[str]) -> Fields:
    """A result's main figures, and the values at the dotted `paths` of its `result.json`."""
    asked = {path: value_at(result, path) for path in paths}
    return {**headlines_of(result), **asked, "seconds": result["run"]["seconds"]}


def as_columns(rows: Sequence[Fields], order: Sequence[str]) -> dict[str, list[Any]]:
    """Each column holds one type: numbers, truth values or text. `order` is of their prefixes."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {}
    for name in sorted(names, key=lambda name: order.index(name.partition(".")[0])):
        values = [row.get(name) for row in rows]
        kinds = {type(value) for value in values if value is not None}
        if not (kinds <= {int, float} or kinds == {bool}):
            values = [_as_text(value) for value in values]
        columns[name] = values
    return columns


def as_csv(columns: Mapping[str, Sequence[Any]]) -> str:
    text = io.StringIO()
    for row in [columns, *zip(*columns.values(), strict=True)]:
        csv.writer(text).writerow(map(inert_cell, row))
    return text.getvalue()


def as_parquet(columns: Mapping[str, Sequence[Any]]) -> bytes:
    import pyarrow
    import pyarrow.parquet

    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(dict(columns)), stream)
    return stream.getvalue()


def _as_text(value: Any) -> str | None:
    plain = value is None or isinstance(value, str)
    return value if plain else json.dumps(value, ensure_ascii=False, default=str)
