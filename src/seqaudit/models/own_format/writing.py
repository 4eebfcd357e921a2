"""The file that a model was opened from, written again with the model's new weights."""

from pathlib import Path

import torch

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.files import sha256_of
from seqaudit.core.words import Floats
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.checkpoints.writing import rewritten_safetensors, rewritten_torch_file
from seqaudit.models.formats.detection import format_of
from seqaudit.models.formats.keras.model import rewritten_keras
from seqaudit.models.formats.onnx.file import OnnxFile, OnnxGraph
from seqaudit.models.formats.tensors import Tensors
from seqaudit.models.sources import REPAIRED

_SUFFIXES = {"safetensors": ".safetensors", "keras": ".keras", "hdf5": ".h5", "onnx": ".onnx"}
_TORCH_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".pkl", ".tar")


def rewritten(path: Path, card: ModelCard, tensors: Tensors) -> tuple[str, bytes]:
    """The new file's name and content. An InputError has a clause that says why there is none."""
    if not path.is_file() or sha256_of(path) != card.weights_sha256:
        raise InputError(f"{path} has changed since it was opened")
    stored = format_of(path)
    if stored == "tflite":
        raise InputError("TFLite cannot be written. Repair the model that it was converted from")
    try:
        if stored == "safetensors":
            content = rewritten_safetensors(path, tensors)
        elif stored == "torch":
            content = rewritten_torch_file(path, card.conventions, tensors)
        elif stored == "onnx":
            content = OnnxGraph(OnnxFile(path), card).rewritten(_arrays(tensors))
        else:
            content = rewritten_keras(path, stored == "keras", card, _arrays(tensors))
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, RuntimeError, OSError) as error:
        raise InputError(
            f"the new weights do not fit into it ({first_line(error):.200})"
        ) from error
    own = path.suffix.lower() if path.suffix.lower() in _TORCH_SUFFIXES else _TORCH_SUFFIXES[0]
    return REPAIRED + _SUFFIXES.get(stored, own), content


def _arrays(tensors: Tensors) -> dict[str, Floats]:
    """NumPy has no bfloat16."""
    return {k: (v.float() if v.dtype == torch.bfloat16 else v).numpy() for k, v in tensors.items()}
