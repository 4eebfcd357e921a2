"""Reading the folder of an earlier result."""

from pathlib import Path

from seqaudit.commands.base.catalogue import result_names as command_names
from seqaudit.commands.common.dict_result import FORMAT, Fields
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text


def read_result(source: PathLike) -> Fields:
    """`source` is a result's folder, or its `result.json`."""
    path = _result_file(source)
    fields = _read(path)
    if fields.get("command") not in command_names():
        raise InputError(f"{path} names no command that this seqaudit has. It may need upgrading.")
    return fields


def read_figures(source: PathLike) -> Fields:
    path = _result_file(source).with_name("figures.json")
    return _read(path) if path.is_file() else {}


def _result_file(source: PathLike) -> Path:
    path = Path(source)
    if path.is_dir() and not (path / "result.json").is_file():
        raise InputError(f"{path} has no result.json. Give a folder that a command wrote.")
    return path / "result.json" if path.is_dir() else path


def _read(path: Path) -> Fields:
    fields = parse_json(read_text(path), path)
    if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
        raise InputError(f"{path} is not a result of seqaudit.")
    if fields["format"] != FORMAT:
        raise InputError(f"{path} has format {fields['format']}. Upgrade seqaudit.")
    return fields
