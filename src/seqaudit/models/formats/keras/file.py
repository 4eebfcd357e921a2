"""The layers and arrays of a `.keras` or `.h5` file, through h5py. Keras never sees the file."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.files import parse_json
from seqaudit.core.words import Floats
from seqaudit.models.formats.detection import MAX_CHECKPOINT_BYTES
from seqaudit.models.formats.keras.builtins import AS_FUNCTION, CarriesCode, release_of
from seqaudit.models.formats.keras.graph import (
    MAX_DEPTH,
    MAX_LAYERS,
    KerasLayer,
    TooLarge,
    read_graph,
)

_PARTS = (
    *("cell", "forward_layer", "backward_layer", "activation"),
    *("query_dense", "key_dense", "value_dense", "output_dense"),
)
"""The layers within a layer, in the order of its weights."""

_WORD_STARTS = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OSError, RuntimeError)


@dataclass(frozen=True)
class KerasFile:
    """Attributes:
    zipped: Whether arrays come layer by layer. An `.h5` has a layer's trainable ones first.
    token_lists: The vocabularies that its text layers have saved.
    """

    model: KerasLayer
    version: tuple[int, ...]
    zipped: bool
    token_lists: tuple[bytes, ...] = ()


def read_keras_file(path: Path, zipped: bool) -> KerasFile:
    h5py = import_extra("h5py", "keras", "Reading a Keras file")
    try:
        return _read_zip(path, h5py) if zipped else _read_hdf5(path, h5py)
    except CarriesCode as error:
        raise InputError(f"{path} {error}. {AS_FUNCTION}") from None
    except InputError:
        raise
    except TooLarge:
        raise InputError(
            f"{path} is over the limit of {MAX_LAYERS:,} layers, nested {MAX_DEPTH} deep. "
            f"{AS_FUNCTION}"
        ) from None
    except (*_MALFORMED, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or is not laid out as Keras saves models ({error!s:.200})."
        ) from error


def _read_zip(path: Path, h5py: Any) -> KerasFile:
    with zipfile.ZipFile(path) as archive:
        metadata = parse_json(archive.read("metadata.json").decode(), path)
        version = _version(metadata["keras_version"], path)
        model = read_graph(parse_json(archive.read("config.json").decode(), path), version)
        lists = {archive.read(x) for x in archive.namelist() if x.endswith("vocabulary.txt")}
        if "model.weights.h5" not in archive.namelist():
            raise InputError(f"{path} has no model.weights.h5. Save it again, in one piece.")
        weights = io.BytesIO(archive.read("model.weights.h5"))
    with h5py.File(weights) as file:
        stored = _StoredByClass(_members(file, path, h5py))
        found = [list(stored.of(*each)) for each in stored.placed(model.layers, "layers")]
        return KerasFile(_with_arrays(model, found, path), version, True, tuple(lists))


def _read_hdf5(path: Path, h5py: Any) -> KerasFile:
    with h5py.File(path) as file:
        _members(file, path, h5py)
        if "model_config" not in file.attrs:
            raise InputError(
                f"{path} has weights but no architecture, as model.save_weights leaves them. "
                'Save the whole model, with model.save("model.keras").'
            )
        version = _version(_text(file.attrs["keras_version"]), path)
        model = read_graph(parse_json(_text(file.attrs["model_config"]), path), version)
        groups = [file["model_weights"].get(layer.name) for layer in model.layers]
        found = [[] if g is None else [g[x] for x in g.attrs["weight_names"]] for g in groups]
        return KerasFile(_with_arrays(model, found, path), version, False)


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _version(text: str, path: Path) -> tuple[int, ...]:
    version = release_of(text)
    if version < (2,):
        raise InputError(f"{path} is from Keras {text:.20}. Load it in Keras 2, and save it again.")
    return version


def _members(file: Any, path: Path, h5py: Any) -> dict[str, Any]:
    """Its groups and datasets. HDF5 can point into other files, and those are never opened."""
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    refusal = InputError(
        f"{path} has links or data outside itself, which Keras never writes and seqaudit never "
        "follows. Save the model again."
    )
    if not all(isinstance(link, h5py.HardLink) for link in links.values()):
        raise refusal
    members = {name: file[name] for name in links}
    datasets = [each for each in members.values() if isinstance(each, h5py.Dataset)]
    if any(dataset.external or dataset.is_virtual for dataset in datasets):
        raise refusal
    return members


class _StoredByClass:
    """In a `.keras` file, a layer's group is named after its class and a counter."""

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = {_usual_path(name): member for name, member in members.items()}
        self._groups = {name.removesuffix("/vars") for name in self._members}

    def placed(self, layers: Sequence[KerasLayer], within: str) -> Iterator[tuple[KerasLayer, str]]:
        """Keras 2 counts a layer with weights twice, so only the order of the numbers is used."""
        numbers: Counter[str] = Counter()
        for layer in layers:
            if layer.kind == "InputLayer" or layer.kind.startswith("ops."):
                yield layer, ""
                continue
            name = f"{within}/{_WORD_STARTS.sub('_', layer.stored['class_name']).lower()}"
            if numbers[name] and f"{name}_{numbers[name]}" not in self._groups:
                numbers[name] += 1
            yield layer, f"{name}_{numbers[name]}" if numbers[name] else name
            numbers[name] += 1

    def of(self, layer: KerasLayer, group: str) -> Iterator[Any]:
        """Its datasets, and those of the layers within it."""
        yield from self._variables(group)
        for name, layers in (("layers", layer.layers), ("cells", layer.config.get("cells", ()))):
            for inner, place in self.placed(layers, f"{group}/{name}"):
                yield from self.of(inner, place)
        if layer.kind == "TimeDistributed":
            yield from self.of(layer.config["layer"], f"{group}/layer")
        for part in _PARTS:
            wrapped = layer.config.get("layer" if part.endswith("layer") else part)
            if isinstance(wrapped, KerasLayer):
                yield from self.of(wrapped, f"{group}/{part}")
            else:
                yield from self._variables(f"{group}/{part}")

    def _variables(self, group: str) -> list[Any]:
        found: list[Any] = []
        while (name := f"{group}/vars/{len(found)}") in self._members:
            found.append(self._members[name])
        return found


def _usual_path(name: str) -> str:
    """Windows leaves backslashes, and releases differ in the names of their private parts."""
    name = name.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")
    return name.replace("/_", "/")


def _with_arrays(model: KerasLayer, found: list[list[Any]], path: Path) -> KerasLayer:
    if sum(dataset.nbytes for datasets in found for dataset in datasets) > MAX_CHECKPOINT_BYTES:
        raise InputError(f"{path} unpacks to over the limit of {MAX_CHECKPOINT_BYTES >> 30} GB.")
    layers = []
    for layer, datasets in zip(model.layers, found, strict=True):
        arrays = [np.asarray(dataset[()]) for dataset in datasets]
        if any(array.ndim and array.dtype.kind in "iu" for array in arrays):
            raise InputError(f"{path} has quantised weights. Give the model as it was before.")
        if layer.is_cudnn:
            arrays = _from_cudnn(arrays)
        layers.append(replace(layer, arrays=arrays, datasets=tuple(x.name for x in datasets)))
    return replace(model, layers=tuple(layers))


def _from_cudnn(arrays: list[Floats]) -> list[Floats]:
    """cuDNN lays out each gate's matrices in its own way, and has two biases."""
    converted = []
    for kernel, recurrent, bias in zip(arrays[::3], arrays[1::3], arrays[2::3], strict=True):
        gates = recurrent.shape[1] // len(recurrent)
        blocks = [block.T.reshape(block.shape, order="F") for block in np.hsplit(kernel, gates)]
        turned = [block.T for block in np.hsplit(recurrent, gates)]
        biases = bias.reshape(2, -1)
        converted += [np.hstack(blocks), np.hstack(turned), biases.sum(0) if gates == 4 else biases]
    return converted
