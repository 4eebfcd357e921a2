"""Opening a checkpoint file, without running any code from it."""

import pickle
import re
import warnings
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from seqaudit.core.errors import InputError
from seqaudit.models.formats.detection import SAVE_WEIGHTS, format_of


class Unread:
    """Takes the place of an object of bookkeeping, whose own class is never imported or called."""

    def __init__(self, *_: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...


def _plain_dict(*_: object) -> dict[Any, Any]:
    return {}


# What training scripts save beside their weights: arguments, a best score, a path, a date.
_BOOKKEEPING = [
    "argparse.Namespace",
    "types.SimpleNamespace",
    *(f"numpy.{core}.multiarray.scalar" for core in ("core", "_core")),
    *(f"numpy.{core}.multiarray._reconstruct" for core in ("core", "_core")),
    "numpy.dtype",
    "numpy.ndarray",
    *(f"pathlib.{kind}Path" for kind in ("Posix", "Windows", "_local.Posix", "_local.Windows")),
    *(f"datetime.{kind}" for kind in ("date", "datetime", "timedelta")),
    *(f"builtins.{kind}" for kind in ("dict", "float", "int", "list")),
    "torch.torch_version.TorchVersion",
]
_LIGHTNING_DICTS = [
    "lightning.fabric.utilities.data.AttributeDict",
    "lightning_fabric.utilities.data.AttributeDict",
    "pytorch_lightning.utilities.parsing.AttributeDict",
]
_STAND_INS: list[Any] = [
    *((Unread, name) for name in _BOOKKEEPING),
    *((OrderedDict, name) for name in _LIGHTNING_DICTS),
    (_plain_dict, "collections.defaultdict"),
]


def read_checkpoint(path: Path) -> object:
    """What a safetensors or torch file holds: tensors, perhaps in dicts among other values."""
    if format_of(path) == "torch":
        return _load_torch(path)
    try:
        return load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path} is a damaged safetensors file ({error}).") from error


def is_trained_encoder(path: Path) -> bool:
    try:
        with safe_open(path, "pt") as stored:
            return "seqaudit-encoder" in (stored.metadata() or {})
    except SafetensorError:
        return False  # reading it as a checkpoint will say what is wrong


def _load_torch(path: Path) -> object:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            torch.serialization.safe_globals(_STAND_INS),
            path.open("rb") as stream,
        ):
            return torch.load(stream, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        named = re.search(r"GLOBAL ([\w.]+)", str(error))
        raise InputError(
            f"{path} holds pickled Python objects{f', such as {named[1]}' if named else ''}. "
            f"Opening them could run code, so seqaudit does not. {SAVE_WEIGHTS}"
        ) from error
    except Exception as error:  # torch raises many kinds on a damaged file
        reason = str(error).strip().split("\n")[0] or type(error).__name__
        raise InputError(
            f"{path} cannot be read as a torch checkpoint ({reason}). {SAVE_WEIGHTS}"
        ) from error
