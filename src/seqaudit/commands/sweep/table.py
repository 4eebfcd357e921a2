"""A sweep's results as one table, with a row for each point of the grid."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from seqaudit.core.files import Content
from seqaudit.core.spreadsheets import table_lines

Columns = Mapping[str, Sequence[Any]]


def value_at(result: Mapping[str, Any], path: str) -> Any:
    """The value at a path such as `probes.0.accuracy`, or None if there is none."""
    value: Any = result
    for key in path.split("."):
        if isinstance(value, list) and key.removeprefix("-").isdecimal():
            value = value[int(key)] if -len(value) <= int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def as_columns(rows: Sequence[Mapping[str, Any]], order: Sequence[str]) -> Columns:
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


def table_files(columns: Columns) -> dict[str, Content]:
    import pyarrow
    import pyarrow.parquet

    parquet = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(dict(columns)), parquet)
    rows = [columns, *zip(*columns.values(), strict=True)]
    return {"table.csv": table_lines(rows, ","), "table.parquet": parquet.getvalue()}


def _as_text(value: Any) -> str | None:
    plain = value is None or isinstance(value, str)
    return value if plain else json.dumps(value, ensure_ascii=False, default=str)
