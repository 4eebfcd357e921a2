"""The files and folders that the options of a run name."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path


def paths_in(value: object, base: Path = Path()) -> list[Path]:
    """Those that exist. Lists and mappings are searched, and relative paths start at `base`."""
    names = dict.fromkeys(name for text in texts_in(value) for name in _names_in(text))
    return [base / name for name in names if name and os.path.exists(base / name)]  # noqa: PTH110


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)


def is_input(file: Path, inputs: Iterable[Path], *, is_summary: bool = False) -> bool:
    """Whether the file is one of the inputs or lies in one, under whichever name or link.

    A summary, such as `result.json`, is never read from a subfolder of an input. That lets
    `check FOLDER --out FOLDER/audit` be run twice.
    """
    parents = Path(os.path.realpath(file)).parents
    for path in inputs:
        with suppress(OSError):
            if not is_summary and any(_is_same(path, parent) for parent in parents):
                return True
            if any(_is_same(each, file) for each in (path.iterdir() if path.is_dir() else [path])):
                return True
    return False


def _is_same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _names_in(text: str) -> list[str]:
    """What may be a path in `model:PATH`, `file.py:Class(ARGS)`, `train=FILE` or `a.csv,b.csv`."""
    if text.startswith("regex:"):
        return []
    names = [text, text.partition(":")[2], text.rpartition(":")[0]]
    if ".py:" in text:  # the arguments may have colons of their own
        file = text.partition(".py:")[0].strip() + ".py"
        names += [file, file.partition(":")[2]]
    for part in [text, *text.split(",")]:
        names += [part, part.partition("=")[2]]
    return names
