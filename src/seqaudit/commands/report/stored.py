"""Reading an earlier result, from its folder or from its JSON."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seqaudit.commands.base.catalogue import result_names, result_type_of
from seqaudit.commands.base.result import FORMAT, Result
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text


def read_result(source: PathLike) -> dict[str, Any]:
    """`source` is a result's folder, or its `result.json`."""
    path = _result_file(source)
    fields = _read(path)
    if fields.get("command") not in result_names():
        raise InputError(f"{path} names no command that this seqaudit has. It may need upgrading.")
    return fields


def read_figures(source: PathLike) -> dict[str, Any]:
    path = _result_file(source).with_name("figures.json")
    return _read(path) if path.is_file() else {}


def typed_result(fields: Mapping[str, Any], figures: Mapping[str, Any] | None = None) -> Result:
    """From what `result.json`, and perhaps `figures.json`, hold."""
    return result_type_of(fields["command"]).from_dict(fields, figures)


@contextmanager
def naming_damage(folder: PathLike) -> Iterator[None]:
    """For code that reads or draws a stored result."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(f"The result in {folder} is damaged ({problem}).") from error
    # Fields of the right types can still disagree, as when a move leads to a missing state.
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"The result in {folder} is damaged ({error!r}).") from error


def _result_file(source: PathLike) -> Path:
    path = Path(source)
    if path.is_dir() and not (path / "result.json").is_file():
        raise InputError(f"{path} has no result.json. Give a folder that a command wrote.")
    return path / "result.json" if path.is_dir() else path


def _read(path: Path) -> dict[str, Any]:
    fields = parse_json(read_text(path), path)
    if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
        raise InputError(f"{path} is not a result of seqaudit.")
    if fields["format"] != FORMAT:
        raise InputError(f"{path} has format {fields['format']}. Upgrade seqaudit.")
    return fields
