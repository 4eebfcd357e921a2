"""Opening a checkpoint file, without running any code from it."""

import re
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from seqaudit.core.errors import InputError
from seqaudit.models.formats.checkpoints.torch_file import read_torch_file
from seqaudit.models.formats.detection import format_of

_PARAMETER = re.compile(r"(.*\.)?(weight|bias)\w*")


def read_checkpoint(path: Path) -> object:
    """What a safetensors or torch file holds: tensors, perhaps among other values and stand-ins."""
    if format_of(path) == "torch":
        return read_torch_file(path)
    try:
        tensors, notes = load_file(path), _metadata(path)
    except SafetensorError as error:
        raise InputError(f"{path} is a damaged safetensors file ({error}).") from error
    # `save_model` keeps tied weights once, and notes each dropped name with the one that it kept.
    tied = {k: tensors[v] for k, v in notes.items() if v in tensors and _PARAMETER.fullmatch(k)}
    return tied | tensors


def is_trained_encoder(path: Path) -> bool:
    try:
        return "seqaudit-encoder" in _metadata(path)
    except SafetensorError:
        return False  # reading it as a checkpoint will say what is wrong


def _metadata(path: Path) -> dict[str, str]:
    with safe_open(path, "pt") as stored:
        return stored.metadata() or {}
