"""The layers and arrays of a `.keras` or `.h5` file, through h5py. Keras itself is not needed."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json
from seqaudit.core.words import Floats
from seqaudit.models.formats.detection import MAX_CHECKPOINT_BYTES
from seqaudit.models.formats.extras import import_extra

AS_FUNCTION = (
    "Load the model with Keras in a Python file, and give a function that runs it, as "
    "file.py:name. It will be audited as a black box."
)

# Some releases of Keras 3 list the operations that compute a mask among the layers.
_MASK_OPERATIONS = ("NotEqual", "Any")

IDLE_WHEN_PREDICTING = {
    *("InputLayer", "Identity", "ActivityRegularization", "GaussianNoise"),
    *("Dropout", "SpatialDropout1D", "GaussianDropout", "AlphaDropout"),
}


@dataclass(frozen=True)
class KerasLayer:
    """Attributes:
    arrays: In the order of `layer.get_weights()`.
    inputs: The names of the layers that it reads.
    """

    kind: str
    config: dict[str, Any]
    arrays: list[Floats]
    inputs: tuple[str, ...]


def read_keras_layers(path: Path, zipped: bool) -> list[KerasLayer]:
    """The model's layers from input to output. Only convolutions may branch."""
    h5py = import_extra("h5py", "keras", "Reading a Keras file")
    try:
        if zipped:
            with zipfile.ZipFile(path) as archive:
                config = archive.read("config.json").decode()
                file = h5py.File(io.BytesIO(archive.read("model.weights.h5")))
        else:
            file = h5py.File(path)
            config = file.attrs.get("model_config")
        with file:
            if config is None:
                raise InputError(
                    f"{path} has weights but no architecture, as model.save_weights leaves them. "
                    'Save the whole model, with model.save("model.keras").'
                )
            entries, links = _graph(parse_json(config, path), path)
            arrays = _by_class(file, entries) if zipped else _by_name(file, entries)
            return [
                KerasLayer(kind_of(entry), entry["config"], _load(datasets, path), inputs)
                for entry, datasets, inputs in zip(entries, arrays, links, strict=True)
            ]
    except (KeyError, TypeError, AttributeError, OSError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged, or is not laid out as Keras saves models ({error})."
        ) from error


def has_only_convolutions(kinds: Iterable[str]) -> bool:
    body = {"Conv1D", "Conv2D", "LSTM", "GRU", "SimpleRNN", "Bidirectional"}.intersection(kinds)
    return bool(body) and body <= {"Conv1D", "Conv2D"}


def kind_of(entry: dict[str, Any]) -> str:
    """A custom class keeps its module's name, lest it pass for the built-in one."""
    module = entry.get("module", "keras") or "custom"
    return entry["class_name"] if "keras" in module else f"{module}.{entry['class_name']}"


def _graph(model: dict[str, Any], path: Path) -> tuple[list[dict[str, Any]], list[tuple[str, ...]]]:
    config = model["config"]
    if model["class_name"] not in ("Sequential", "Functional", "Model") or "layers" not in config:
        raise InputError(
            f"{path} is a model of the custom class {model['class_name']}, whose code is not in "
            f"the file. {AS_FUNCTION}"
        )
    entries = [entry for entry in config["layers"] if entry["class_name"] not in _MASK_OPERATIONS]
    names = [entry["config"]["name"] for entry in entries]
    links: list[tuple[str, ...]] = [(name,) for name in names]
    if model["class_name"] != "Sequential":
        nodes = [entry["inbound_nodes"] for entry in entries[1:]] + [config["output_layers"]]
        links = [tuple(text for text in _strings(node) if text in names) for node in nodes]
    kinds = [entry["class_name"] for entry in entries]
    head = kinds.index("Dense") if "Dense" in kinds and has_only_convolutions(kinds) else 0
    for before, link in zip(names[head:], links[head:], strict=True):
        if link != (before,):
            raise InputError(f"{path} branches near its layer {before!r}. {AS_FUNCTION}")
    return entries, [(), *links[:-1]]


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)


def _by_class(file: Any, entries: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """In a `.keras` file, a layer's group is named after its class and a counter."""
    seen: Counter[str] = Counter()
    for entry in entries:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", entry["class_name"]).lower()
        group = f"layers/{name}_{seen[name]}" if seen[name] else f"layers/{name}"
        seen[name] += 1
        parts = ("vars", "cell/vars", "forward_layer/cell/vars", "backward_layer/cell/vars")
        found = [file[f"{group}/{part}"] for part in parts if f"{group}/{part}" in file]
        yield [each[str(n)] for each in found for n in range(len(each))]


def _by_name(file: Any, entries: list[dict[str, Any]]) -> Iterator[list[Any]]:
    for entry in entries:
        group = file["model_weights"].get(entry["config"]["name"])
        yield [] if group is None else [group[name] for name in group.attrs["weight_names"]]


def _load(datasets: list[Any], path: Path) -> list[Floats]:
    if sum(dataset.nbytes for dataset in datasets) > MAX_CHECKPOINT_BYTES:
        raise InputError(f"{path} unpacks to over the limit of {MAX_CHECKPOINT_BYTES >> 30} GB.")
    return [dataset[()] for dataset in datasets]
