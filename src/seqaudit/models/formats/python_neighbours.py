"""The modules that a user's Python file imports from its own folder."""

import ast
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seqaudit.core.files import sha256_of

_homes: dict[str, Path] = {}
"""The folder of each top-level module that was imported for a user's file."""
_digests: dict[Path, str] = {}
"""Of each neighbour, when it was last seen."""


def neighbours_of(file: Path) -> list[Path]:
    """Those that it imports directly or through others. No code is run to find them."""
    file = file.resolve()
    found, waiting = {file}, [file]
    while waiting:
        new = set(_imported_by(waiting.pop(), file.parent)) - found
        found |= new
        waiting += new
    return sorted(found - {file})


def forget_stale_neighbours(file: Path, package: str) -> None:
    """Make Python import them afresh if one was edited, or another folder had one of their names.

    Relative imports find them in `package`. What the caller's own program imported is left alone.
    """
    folder = file.parent
    digests = {each: sha256_of(each) for each in neighbours_of(file)}
    names = {each.relative_to(folder).parts[0].removesuffix(".py") for each in digests}
    edited = [each for each in digests if _digests.get(each, digests[each]) != digests[each]]
    if edited or any(_homes.get(name, folder) != folder for name in names):
        for name in list(sys.modules):
            top = name.partition(".")[0]
            if top == package or _homes.get(top) == folder or (top in names and top in _homes):
                del sys.modules[name]
    for each in edited:  # cached bytecode misses an edit that is made within the same second
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(each))).unlink()
    if names:
        importlib.invalidate_caches()
    _digests.update(digests)
    for name in names - sys.modules.keys():
        if _is_found_in(name, folder):
            _homes[name] = folder


def _is_found_in(name: str, folder: Path) -> bool:
    """An installed package of the same name comes first."""
    spec = importlib.util.find_spec(name)
    places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
    return any(Path(place).parent.resolve() == folder for place in places)


def _imported_by(source: Path, folder: Path) -> Iterator[Path]:
    try:
        nodes = ast.walk(ast.parse(source.read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return  # importing the file will say what is wrong with it
    for node in nodes:
        match node:
            case ast.Import():
                for alias in node.names:
                    yield from _files_of(alias.name, folder)
            case ast.ImportFrom() if node.level <= len(source.relative_to(folder).parts):
                start = source.parents[node.level - 1] if node.level else folder
                for alias in node.names:
                    yield from _files_of(f"{node.module or ''}.{alias.name}", start)
            case ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"):
                yield from (each for each in folder.glob("*.py") if each.stem.isidentifier())


def _files_of(dotted_name: str, start: Path) -> Iterator[Path]:
    """A module's file, and that of each package above it."""
    for part in filter(None, dotted_name.split(".")):
        start /= part
        yield from filter(Path.is_file, [start / "__init__.py", start.with_suffix(".py")])
