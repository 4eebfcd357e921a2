"""Opening a checkpoint file, without running any code from it."""

import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from seqaudit.core.errors import InputError
from seqaudit.models.compute.arrays import Array
from seqaudit.models.formats.checkpoints.entries import ArrayDict
from seqaudit.models.formats.detection import format_of

_NUMPY_TYPES = ("F64", "F32", "F16", "I64", "I32", "I16", "I8", "U8", "BOOL")
_PARAMETER = re.compile(r"(.*\.)?(weight|bias)\w*")


def read_checkpoint(path: Path) -> object:
    """What a safetensors or torch file holds: tensors, perhaps among other values and stand-ins."""
    if format_of(path) == "torch":
        from seqaudit.models.formats.checkpoints.torch_file import read_torch_file

        return read_torch_file(path)
    try:
        tensors, notes = _read_safetensors(path), _metadata(path)
    except SafetensorError as error:
        raise InputError(f"{path} is a damaged safetensors file ({error}).") from error
    # `save_model` keeps tied weights once, and notes each dropped name with the one that it kept.
    tied = {k: tensors[v] for k, v in notes.items() if v in tensors and _PARAMETER.fullmatch(k)}
    return ArrayDict(tied | tensors)


def is_trained_encoder(path: Path) -> bool:
    try:
        return "seqaudit-encoder" in _metadata(path)
    except SafetensorError:
        return False  # reading it as a checkpoint will say what is wrong


def _read_safetensors(path: Path) -> dict[str, Array]:
    """As NumPy arrays, unless it has a type that only torch knows, such as bfloat16."""
    with safe_open(path, "np") as stored:
        names = stored.keys()
        needs_torch = any(stored.get_slice(name).get_dtype() not in _NUMPY_TYPES for name in names)
    with safe_open(path, "pt" if needs_torch else "np") as stored:
        return {name: stored.get_tensor(name) for name in stored.offset_keys()}


def _metadata(path: Path) -> dict[str, str]:
    with safe_open(path, "np") as stored:
        return stored.metadata() or {}
