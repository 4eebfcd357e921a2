"""Minimal pairs from files and folders in any of the layouts that they are published in."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, existing_file, parse_json, read_text
from seqaudit.data.columns import names_in
from seqaudit.data.pairs import linzen, published
from seqaudit.data.pairs.pair import NotPairs, Pair
from seqaudit.data.pairs.published import Row
from seqaudit.data.pairs.tables import BAD, GOOD, table_pairs, two_column_pairs
from seqaudit.data.tables import parse_table

MAX_PAIRS = 5_000_000

PairSource = PathLike | Sequence[PathLike] | Sequence[Sequence[str]] | Mapping[str, Sequence[Any]]

_KEYS = (
    *(name.replace("_", glue) for name in (*GOOD, *BAD) for glue in "_ -"),
    linzen.KEY_COLUMN,
    published.GULORDAVA_KEY,
)
_NOT_DATA = (".", "readme", "licen", "__")


@dataclass(frozen=True)
class PairSet:
    """Attributes:
    notes: How the files were read, where that was a choice.
    """

    pairs: Sequence[Pair]
    files: Sequence[Path] = ()
    notes: Sequence[str] = ()


def read_pairs(data: PairSource, columns: Sequence[str] = ()) -> PairSet:
    """`data` is files and folders, a list of (good, bad), or a mapping of columns."""
    given: Any = [data] if isinstance(data, str | os.PathLike) else data
    if hasattr(given, "keys"):  # a data frame is no Mapping
        found = PairSet(list(table_pairs(_rows_of_columns(given), "the data", columns)))
    elif all(isinstance(source, str | os.PathLike) for source in given):
        found = _read_files(list(map(Path, given)), columns)
    else:
        found = PairSet(list(table_pairs(_rows_of_objects(given), "the data", columns)))
    if not found.pairs:
        raise InputError(" ".join(["The data holds no minimal pairs.", *found.notes]))
    return found


def _read_files(sources: Sequence[Path], columns: Sequence[str]) -> PairSet:
    pairs: list[Pair] = []
    files: dict[Path, None] = {}
    notes, strangers = [], []
    seen: dict[int, Path] = {}
    for file, was_named in _files(sources):
        own_notes: list[str] = []
        try:
            parts = linzen.aligned_files(file) or (file,)
            if parts[0] in files:
                continue
            own = list(_read(file, columns, own_notes))
        except InputError as error:
            is_stranger = isinstance(error, NotPairs) or "is not text" in str(error)
            if was_named or not is_stranger:
                raise
            strangers.append(file.name)
            continue
        # Published sets come with copies that add a model's scores, or log a run on a part.
        content = hash(tuple((pair.good, pair.bad) for pair in own))
        is_log = own and own[0].origin == "gulordava" and "cluster" not in own[0].facts
        if own and content in seen:
            notes.append(f"{file} holds the same pairs as {seen[content]}, and was passed over.")
        elif is_log and any(p.origin == "gulordava" and "cluster" in p.facts for p in pairs):
            notes.append(f"{file} logs a run on pairs that were read already, and was passed over.")
        else:
            seen[content] = file
            files |= dict.fromkeys(parts)
            pairs += own
            notes += own_notes if own else [f"{file} has no rows."]
        if len(pairs) > MAX_PAIRS:
            raise InputError(f"The data is over the limit of {MAX_PAIRS:,} pairs.")
    notes += [f"Passed over for holding no pairs: {listing(strangers)}."] * bool(strangers)
    return PairSet(pairs, list(files), notes)


def _files(sources: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was named itself."""
    for source in sources:
        if not os.path.isdir(source):  # noqa: PTH112 - quiet on overlong names
            yield existing_file(source), True
            continue
        for path in sorted(source.rglob("*")):
            parts = path.relative_to(source).parts
            if path.is_file() and not any(part.lower().startswith(_NOT_DATA) for part in parts):
                yield path, False


def _read(file: Path, columns: Sequence[str], notes: list[str]) -> Iterable[Pair]:
    source = str(file)
    if (aligned := linzen.aligned_files(file)) or linzen.is_large_table(file):
        source = str(aligned[1]) if aligned else source
        return (linzen.linzen_pair(item, source) for item in linzen.linzen_items(file))
    text, plain = read_text(file), Path(file.name.removesuffix(".gz"))
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    head = [line for line in text[:200_000].split("\n") if line.strip(" \t,;|")][:20]
    if plain.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
        return table_pairs(_json_rows(text, lines, source), source, columns)
    if any(map(published.LOG_LINE.fullmatch, head)):
        return published.logged_pairs(lines, source)
    verdicts = sum(bool(published.VERDICT_LINE.fullmatch(line)) for line in head)
    if not columns and 2 * verdicts > len(head) and not set(names_in(head[0])[1:]) & set(_KEYS):
        filled = ((number, line) for number, line in lines if line.strip(" \t,;|"))
        return published.verdict_pairs(filled, source, plain.stem)
    keys = [column.strip().lower() for column in columns] or _KEYS
    if (table := parse_table(text, keys, file)) is None:
        if columns:
            raise NotPairs(f"{file} has no column {columns[0]!r}. It begins {head[:1]!s:.120}.")
        return two_column_pairs(text, source, notes)
    rows = ((line, dict(zip(table.columns, cells, strict=True))) for line, cells in table.rows)
    if not columns and linzen.KEY_COLUMN in table.columns:
        return (linzen.linzen_pair(item, source) for item in linzen.items_of_rows(rows, source))
    if not columns and {published.GULORDAVA_KEY, "form"} <= set(table.columns):
        return published.gulordava_pairs(rows, source)
    return table_pairs(rows, source, columns)


def _json_rows(text: str, lines: Iterable[tuple[int, str]], source: str) -> Iterator[Row]:
    if text.lstrip().startswith("["):
        yield from _rows_of_objects(parse_json(text, source), f"{source}, item")
        return
    if text.lstrip().partition("\n")[0].strip() == "{":
        raise NotPairs(f"{source} is one JSON object. Give a list of them, or one on each line.")
    for number, line in lines:
        if not isinstance(record := parse_json(line, f"{source}, line {number}"), dict):
            raise InputError(f"{source}, line {number} is not a JSON object.")
        yield number, _texts(record)


def _rows_of_objects(objects: Iterable[Any], unit: str = "the data, item") -> Iterator[Row]:
    for number, row in enumerate(objects, 1):
        if isinstance(row, list | tuple) and len(row) == 2:
            row = dict(zip(("good", "bad"), row, strict=True))
        if not isinstance(row, Mapping):
            raise NotPairs(f"{unit} {number} is not a good and a bad sentence.")
        yield number, _texts(row)


def _rows_of_columns(data: Any) -> Iterator[Row]:
    columns = {name: list(data[name]) for name in data}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("The columns of the data differ in length.")
    rows = zip(*columns.values(), strict=True)
    return _rows_of_objects(dict(zip(columns, values, strict=True)) for values in rows)


def _texts(record: Mapping[Any, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, list | tuple):  # a sentence as its words
            return " ".join(map(str, value))
        return "" if value is None or value != value else str(value)  # a data frame's NaN

    return {str(name): text(value) for name, value in record.items()}
