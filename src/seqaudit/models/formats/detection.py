"""Which format a model's file has."""

import os
import zipfile
from pathlib import Path
from typing import Literal

from seqaudit.core.errors import InputError

MAX_CHECKPOINT_BYTES = 4 * 2**30


Format = Literal["safetensors", "torch", "keras", "hdf5", "onnx", "tflite"]


SAVE_WEIGHTS = (
    "Save the weights alone, with torch.save(model.state_dict(), path). Or, if you trust the "
    "file, load it in a Python file of your own and give file.py:name."
)


def require_fair_size(path: Path) -> Path:
    if path.stat().st_size > MAX_CHECKPOINT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_CHECKPOINT_BYTES >> 30} GB.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read: Permission denied.")
    return path


def format_of(path: Path) -> Format:
    """Told from the content, since people give any suffix to any of them."""
    try:
        with path.open("rb") as stream:
            opening = stream.read(32)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if opening[5:9] == b"\0\0\0{":
        return "safetensors"
    if opening[4:8] == b"TFL3":
        return "tflite"
    if opening.startswith(b"PK"):
        return _zip_format(path)
    starts: dict[bytes, Format] = {b"\x80": "torch", b"\x89HDF": "hdf5", b"\x08": "onnx"}
    for start, name in starts.items():
        if opening.startswith(start):
            return name
    if opening.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer. Fetch the model with `git lfs pull`.")
    raise InputError(
        f"{path} is {'not' if opening else 'empty, and so not'} a model in a known format: "
        "safetensors, a torch file, ONNX, Keras (.keras or .h5), TFLite, or an automaton. Any "
        "other model can be given as a Python function, with file.py:name."
    )


def _zip_format(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is damaged or cut short ({error}).") from error
    if sum(member.file_size for member in members) > MAX_CHECKPOINT_BYTES:
        raise InputError(f"{path} unpacks to over the limit of {MAX_CHECKPOINT_BYTES >> 30} GB.")
    names = {member.filename.rpartition("/")[2] for member in members}
    if names & {"constants.pkl", "archive_format"}:
        raise InputError(
            f"{path} is a TorchScript or torch.export archive, which holds code. {SAVE_WEIGHTS}"
        )
    if not names & {"data.pkl", "config.json"}:
        raise InputError(f"{path} is a zip file, but not torch's or Keras's. Unpack it first.")
    return "torch" if "data.pkl" in names else "keras"
