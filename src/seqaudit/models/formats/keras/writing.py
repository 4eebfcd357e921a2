"""A copy of a Keras file with other arrays. All else stays, so the same release loads it."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.extras import import_extra
from seqaudit.core.words import Floats
from seqaudit.models.formats.keras.file import KerasFile
from seqaudit.models.formats.keras.graph import KerasLayer
from seqaudit.models.formats.keras.unconverting import LayerArrays

_WEIGHTS, _CONFIG = "model.weights.h5", "config.json"
_OPTIMISER_GROUPS = ("optimizer_weights", "optimizer")


def with_arrays(path: Path, file: KerasFile, arrays: LayerArrays) -> bytes:
    """`file` was read from `path` for this call, which changes its stored description."""
    config = _grown_config(file.model, arrays)
    if not file.zipped:
        return _patched(path.read_bytes(), file, arrays, config)
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for member in old.infolist():
            content = old.read(member)
            if member.filename == _WEIGHTS:
                content = _patched(content, file, arrays, config)
            elif member.filename == _CONFIG and config is not None:
                content = config.encode()
            new.writestr(member, content)
    return copy.getvalue()


def _patched(content: bytes, file: KerasFile, arrays: LayerArrays, config: str | None) -> bytes:
    h5py, copy = import_extra("h5py", "keras", "Writing a Keras file"), io.BytesIO(content)
    with h5py.File(copy, "r+") as stored:
        for layer in file.model.layers:
            if layer.name in arrays:
                new = _to_cudnn(arrays[layer.name]) if layer.is_cudnn else arrays[layer.name]
                for name, array in zip(layer.datasets, new, strict=True):
                    _put(stored, name, array)
        if config is not None:
            # Keras refuses a file whose optimiser has state for the old shapes.
            for name in set(_OPTIMISER_GROUPS) & set(stored):
                del stored[name]
            if not file.zipped:
                kind = stored.attrs.get_id("model_config").dtype
                text = np.bytes_(config) if kind.kind == "S" else np.array(config, kind)
                stored.attrs["model_config"] = text
    return copy.getvalue()


def _put(stored: Any, name: str, array: Floats) -> None:
    dataset = stored[name]
    if dataset.shape == array.shape:
        dataset[...] = array.astype(dataset.dtype)
        return
    dtype, attributes = dataset.dtype, dict(dataset.attrs)
    del stored[name]
    stored.create_dataset(name, data=array.astype(dtype)).attrs.update(attributes)


def _grown_config(model: KerasLayer, arrays: LayerArrays) -> str | None:
    """None if every array keeps its shape."""
    grown = [
        layer
        for layer in model.layers
        if [x.shape for x in arrays.get(layer.name, layer.arrays)]
        != [x.shape for x in layer.arrays]
    ]
    if not grown:
        return None
    for layer in grown:
        new = arrays[layer.name]
        for each in layer.walk():
            config = each.stored["config"]
            if each.kind == "Embedding":
                config["output_dim"] = new[0].shape[1]
            elif each.kind == "Dense":
                config["units"] = new[0].shape[1]
            elif "units" in config:
                config["units"] = len(new[1])
    # Each layer is then built for what the one before it gives, and not for the old width.
    for layer in model.layers:
        for each in layer.walk():
            each.stored.pop("build_config", None)
    return json.dumps(model.stored)


def _to_cudnn(arrays: list[Floats]) -> list[Floats]:
    """Undoes what reading did to cuDNN's layout."""
    stored = []
    for kernel, recurrent, bias in zip(arrays[::3], arrays[1::3], arrays[2::3], strict=True):
        gates = recurrent.shape[1] // len(recurrent)
        blocks = [block.reshape(block.T.shape, order="F").T for block in np.hsplit(kernel, gates)]
        turned = [block.T for block in np.hsplit(recurrent, gates)]
        biases = np.concatenate([bias, np.zeros_like(bias)]) if gates == 4 else bias.ravel()
        stored += [np.hstack(blocks), np.hstack(turned), biases]
    return stored
