"""The one place where a command's files are written."""

import os
from collections.abc import Mapping
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.core.files import Content, PathLike, parse_json, read_text, write_atomically

_MODEL_MAKERS = ("train", "repair", "prove", "compile")


def check_folder(directory: PathLike, command: str) -> Path:
    """The folder, if a result of this command can go there without harm."""
    folder = Path(directory)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so results cannot be written under it.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to.")
    record = folder / "result.json"
    if record.is_file() and (folder / "model.safetensors").exists():
        earlier = parse_json(read_text(record), record)
        maker = earlier.get("command") if isinstance(earlier, dict) else None
        if maker in _MODEL_MAKERS and maker != command:
            raise InputError(f"{folder} holds a model made by `{maker}`. Choose another folder.")
    return folder


def write_result(directory: Path, command: str, files: Mapping[str, Content]) -> Path:
    folder = check_folder(directory, command)
    for name, content in files.items():
        write_atomically(folder / name, content)
    if "figures.json" not in files:  # those of an earlier result would be drawn with this one
        (folder / "figures.json").unlink(missing_ok=True)
    return folder
