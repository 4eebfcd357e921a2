"""The format stage: from a file or an object to what it holds, and what it says of itself.

A reader is imported only when its format is met, since most of them import torch.
"""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.automata.formats.rules import RULE_SUFFIXES, read_rule
from seqaudit.core.errors import InputError
from seqaudit.core.imported import is_instance
from seqaudit.data.sources import suffix_of
from seqaudit.models.compute.arrays import is_tensor
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.checkpoints.reading import is_trained_encoder, read_checkpoint
from seqaudit.models.formats.checkpoints.wrappers import unwrap
from seqaudit.models.formats.contents import Arrays, EncoderFile, StoredTensors, UserFunction
from seqaudit.models.formats.detection import format_of
from seqaudit.models.formats.hub import HubModel, is_transformer_pair
from seqaudit.models.formats.tensors import on_cpu

_VECTOR_SUFFIXES = (".vec", ".txt", ".w2v", ".glove")
_FROM_WEIGHTS = "The module is run from its weights. Its own forward pass was not compared."


def holds_word_vectors(path: Path) -> bool:
    return suffix_of(path) in _VECTOR_SUFFIXES


def read_contents(
    found: object, card: ModelCard, name: str, has_outputs: bool
) -> tuple[object, ModelCard]:
    """One of the kinds in `contents`, a rule, or an object that needs no reading.

    Args:
        has_outputs: Whether the user's own outputs will check what is guessed.
    """
    if isinstance(found, Path):
        contents, card = _read_file(found, card, has_outputs)
    else:
        contents, card = _read_object(found, card, name)
    if card.conventions.module is None:
        return contents, card
    if not isinstance(found, Path | Mapping) or not isinstance(contents, StoredTensors):
        raise InputError(f"--module needs a file of torch weights to load, which {name} is not.")
    from seqaudit.models.formats.modules.live_module import module_program
    from seqaudit.models.formats.modules.user_class import module_with_weights

    module = module_with_weights(card.conventions.module, on_cpu(contents.tensors), card, name)
    if card.task != "language-model":
        return module_program(module, name), card
    stored, card = unwrap(dict(module.state_dict()), card, name)
    assumptions = (*module.assumptions, *stored.assumptions, _FROM_WEIGHTS)
    return replace(
        stored, assumptions=assumptions, caveats=(*module.caveats, *stored.caveats)
    ), card


def _read_file(path: Path, card: ModelCard, has_outputs: bool) -> tuple[object, ModelCard]:
    if suffix_of(path) in (".npy", ".npz"):
        return Arrays(_read_arrays(path)), card
    if suffix_of(path) in RULE_SUFFIXES:
        return read_rule(path), card
    stored = format_of(path)
    if stored == "onnx":
        from seqaudit.models.formats.onnx.file import read_onnx

        return read_onnx(path), card
    if stored in ("keras", "hdf5"):
        from seqaudit.models.formats.keras.model import read_keras

        return read_keras(path, stored == "keras", card, has_outputs)
    if stored == "tflite":
        from seqaudit.models.formats.tflite.file import read_tflite

        return read_tflite(path), card
    if stored == "safetensors" and is_trained_encoder(path):
        return EncoderFile(path), card
    return unwrap(read_checkpoint(path), card, path)


def _read_object(found: Any, card: ModelCard, name: str) -> tuple[object, ModelCard]:
    if isinstance(found, type):
        raise InputError(
            f"{name} is a class. Give the file of its weights as the model, and add "
            "--module 'file.py:Class(ARGS)'."
        )
    if hasattr(found, "tokenizer") and hasattr(getattr(found, "model", None), "config"):
        return HubModel.in_memory(found.model, found.tokenizer), card  # a pipeline
    if is_transformer_pair(found):
        return HubModel.in_memory(*found), card
    if is_instance(found, "torch.nn.Module"):
        return _read_module(found, card, name)
    if isinstance(found, Mapping) and not _holds_arrays(found):
        return unwrap(found, card, name)
    if isinstance(found, Mapping) or _is_array(found):
        return Arrays(found), card
    return found, card


def _read_module(module: Any, card: ModelCard, name: str) -> tuple[object, ModelCard]:
    from seqaudit.models.formats.modules.live_module import module_program

    if card.task == "language-model" and not hasattr(module, "base_model"):
        stored, card = unwrap(dict(module.state_dict()), card, name)
        return replace(stored, assumptions=(*stored.assumptions, _FROM_WEIGHTS)), card
    if len(card.vocabulary) or card.conventions.prepare:
        return module_program(module, name), card
    if hasattr(module, "config") and hasattr(module, "base_model"):
        raise InputError("Give a Hugging Face model with its tokenizer, as (model, tokenizer).")
    return UserFunction(module), card


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | list) or is_tensor(value)


def _holds_arrays(mapping: Mapping[Any, Any]) -> bool:
    """Vectors by layer, as against a state dict or a checkpoint."""
    is_flat = all(map(_is_array, mapping.values()))
    return bool(mapping) and is_flat and not any("weight" in str(key) for key in mapping)


def _read_arrays(file: Path) -> Any:
    try:
        loaded = np.load(file, mmap_mode="r", allow_pickle=False)
        return dict(loaded) if isinstance(loaded, Mapping) else loaded
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file} is not an array of numbers that numpy.save or numpy.savez wrote."
        ) from error
