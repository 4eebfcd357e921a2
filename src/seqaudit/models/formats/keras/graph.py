"""A Keras model's description, from any release since 2.0, as one plain graph of layers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from seqaudit.core.words import Floats
from seqaudit.models.formats.keras.builtins import (
    RECURRENT,
    CarriesCode,
    activation_named,
    in_keras_3,
    is_for_training,
    is_kerass,
    kind_of,
)

MAX_DEPTH = 12
MAX_LAYERS = 2000

_MODELS = ("Sequential", "Functional", "Model")
_WRAPPED = ("layer", "backward_layer", "cell")


@dataclass(frozen=True)
class Link:
    """One output of one call of a layer."""

    layer: str
    call: int = 0
    output: int = 0


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def links(self) -> list[Link]:
        return list(_within((self.args, self.kwargs), Link))


@dataclass(frozen=True, eq=False)
class KerasLayer:
    """A layer, or with the kind `Model`, a graph of them.

    Attributes:
        config: As Keras 3 takes it. A wrapper's holds the layers that it wraps.
        stored: Its entry as the file has it.
        arrays: All of its weights, for a layer of the outermost model.
        datasets: Where each of those is in the HDF5 file.
        layers, inputs, outputs: A model's.
    """

    kind: str
    config: dict[str, Any]
    stored: dict[str, Any]
    calls: tuple[Call, ...] = ()
    arrays: list[Floats] = field(default_factory=list)
    layers: tuple["KerasLayer", ...] = ()
    inputs: tuple[Link, ...] = ()
    outputs: tuple[Link, ...] = ()
    datasets: tuple[str, ...] = ()

    @property
    def is_cudnn(self) -> bool:
        """Whether the file has its arrays in cuDNN's layout, which `arrays` does not keep."""
        return bool(self.config.get("layer", self).stored.get("class_name", "").startswith("CuDNN"))

    @property
    def name(self) -> str:
        return str(self.config.get("name"))

    @property
    def reads(self) -> tuple[str, ...]:
        """The layers whose outputs are its positional arguments."""
        return tuple(link.layer for call in self.calls for link in _within(call.args, Link))

    def named(self, name: str) -> "KerasLayer":
        return {layer.name: layer for layer in self.layers}[name]

    def walk(self) -> Iterator["KerasLayer"]:
        """Itself, and every layer within it."""
        yield self
        for layer in (*self.layers, *_within(self.config, KerasLayer)):
            yield from layer.walk()


class TooLarge(Exception):
    """Past `MAX_DEPTH` or `MAX_LAYERS`."""


def read_graph(entry: dict[str, Any], version: tuple[int, ...]) -> KerasLayer:
    """Nothing that the description names is imported or called."""
    if not _is_model(entry):
        name = f"{entry['class_name']:.60}"
        raise CarriesCode(f"is a model of the custom class {name}, whose code is not in the file")
    return _Reader(version).layer(entry, 0)


class _Reader:
    def __init__(self, version: tuple[int, ...]) -> None:
        self._version, self._count = version, 0

    def layer(self, entry: dict[str, Any], depth: int) -> KerasLayer:
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_LAYERS:
            raise TooLarge
        if _is_model(entry):
            return self._model(entry, depth)
        kind = kind_of(entry)
        settings = {
            name: self._setting(name, value, depth + 1)
            for name, value in entry["config"].items()
            if not is_for_training(name) or (name == "dtype" and kind.startswith("ops."))
        }
        name = entry.get("name", settings.get("name", f"layer_{self._count}"))
        return KerasLayer(*in_keras_3(kind, settings | {"name": name}), entry)

    def _setting(self, name: str, value: Any, depth: int) -> Any:
        is_activation = name.endswith("activation")
        is_layer = isinstance(value, dict) and value.get("class_name") != "function"
        if is_layer and (is_activation or name in _WRAPPED):
            return self.layer(value, depth)
        if name == "cells":
            return [self.layer(cell, depth) for cell in value]
        return activation_named(value, self._version) if is_activation else _plain(value)

    def _model(self, entry: dict[str, Any], depth: int) -> KerasLayer:
        config = entry["config"]
        if isinstance(config, list):  # a Sequential from before Keras 2.2
            config = {"layers": config}
        layers = [self.layer(each, depth + 1) for each in config["layers"]]
        name = entry.get("name", config.get("name", f"sequential_{self._count}"))
        model = KerasLayer("Model", {"name": name}, entry)
        if entry["class_name"] == "Sequential":
            return _chained(model, layers, config.get("build_input_shape"))
        layers = [replace(layer, calls=_calls(layer)) for layer in layers]
        inputs, outputs = (_links(config[side]) for side in ("input_layers", "output_layers"))
        return _renumbered(replace(model, layers=tuple(layers), inputs=inputs, outputs=outputs))


def _is_model(entry: dict[str, Any]) -> bool:
    is_built_in = entry["class_name"] in _MODELS and is_kerass(entry.get("module", "keras") or "")
    return is_built_in and (isinstance(entry["config"], list) or "layers" in entry["config"])


def _chained(model: KerasLayer, layers: list[KerasLayer], built_for: Any) -> KerasLayer:
    """A Sequential leaves its links unsaid, and may leave its input unsaid too."""
    if layers[0].kind != "InputLayer":
        shape = input_shape(layers[0]) or _plain(built_for)
        config = {"name": f"input of {model.name}", "batch_shape": shape}
        layers = [KerasLayer("InputLayer", config, {"config": config}), *layers]
    linked = [layers[0]]
    for layer in layers[1:]:
        linked.append(replace(layer, calls=(Call((Link(linked[-1].name),), {}),)))
    ends = (Link(layers[0].name),), (Link(layers[-1].name),)
    return replace(model, layers=tuple(linked), inputs=ends[0], outputs=ends[1])


def input_shape(layer: KerasLayer) -> tuple[int | None, ...] | None:
    """With the batch first. Keras 2 may put it on any first layer, or on the one that it wraps."""
    for each in layer.walk():
        config = each.stored["config"]
        if each.kind != "Model" and (
            shape := config.get("batch_shape") or config.get("batch_input_shape")
        ):
            return _plain(shape)
        if each.kind == "TimeDistributed":  # whose inner layer sees one step
            break
    return None


def _calls(layer: KerasLayer) -> tuple[Call, ...]:
    calls = []
    for node in layer.stored["inbound_nodes"]:
        if isinstance(node, dict):
            calls.append(Call(_plain(node["args"]), _plain(node["kwargs"])))
            continue
        # Keras 2 lists the links of the first argument, each followed by the other arguments.
        links, others = list(_links(node)), _plain(node[0][3]) if node[0][3:] else {}
        kwargs = {name: _as_link(value) or value for name, value in others.items()}
        if layer.kind in RECURRENT and len(links) > 1:
            links, kwargs["initial_state"] = links[:1], links[1:]
        calls.append(Call((links if len(links) > 1 else links[0],), kwargs))
    return tuple(calls)


def _as_link(data: Any) -> Link | None:
    is_link = isinstance(data, list | tuple) and list(map(type, data[:3])) == [str, int, int]
    return Link(*data[:3]) if is_link else None


def _links(data: Any) -> tuple[Link, ...]:
    if link := _as_link(data):
        return (link,)
    parts = data.values() if isinstance(data, dict) else data
    return tuple(link for part in parts if not isinstance(part, str) for link in _links(part))


def _renumbered(model: KerasLayer) -> KerasLayer:
    """Some releases count a nested model's own construction as its first call."""
    used = [link for layer in model.layers for call in layer.calls for link in call.links]
    nested = [layer for layer in model.layers if layer.kind == "Model"]
    late = {x.name for x in nested if any(u == Link(x.name, len(x.calls), u.output) for u in used)}
    last = {layer.name: len(layer.calls) for layer in nested}

    def moved(link: Link) -> Link:
        return replace(link, call=link.call - 1) if link.layer in late else link

    def moved_output(link: Link) -> Link:
        is_late = link.layer in late or link.call == last.get(link.layer)
        return replace(link, call=link.call - 1) if is_late else link

    layers = [
        replace(layer, calls=tuple(Call(*with_links(tuple(call), moved)) for call in layer.calls))
        for layer in model.layers
    ]
    return replace(model, layers=tuple(layers), outputs=tuple(map(moved_output, model.outputs)))


def with_links(data: Any, change: Any) -> Any:
    """The same arguments, with each link changed."""
    if isinstance(data, dict):
        return {name: with_links(value, change) for name, value in data.items()}
    if isinstance(data, list | tuple):
        parts = [with_links(part, change) for part in data]
        return parts if isinstance(data, list) else tuple(parts)
    return change(data) if isinstance(data, Link) else data


def _within(data: Any, kind: type) -> Iterator[Any]:
    if isinstance(data, kind):
        yield data
    elif isinstance(data, list | tuple | dict):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _within(part, kind)


def _plain(data: Any) -> Any:
    """Keras's JSON as plain values. Any other object that it names is refused."""
    if isinstance(data, list):
        parts = [_plain(part) for part in data]
        return parts if any(isinstance(part, Link) for part in parts) else tuple(parts)
    if not isinstance(data, dict):
        return data
    if "class_name" not in data:
        return {name: _plain(value) for name, value in data.items()}
    kind, config = data["class_name"], data.get("config")
    if kind in ("__tuple__", "TensorShape"):
        return _plain(data["items"] if "items" in data else data["config"]["value"])
    if kind == "__keras_tensor__":
        return Link(*_plain(data["config"]["keras_history"]))
    if kind in ("__numpy__", "__tensor__"):
        values = np.array(data["config"]["value"])
        return values.astype(np.float32) if values.dtype.kind == "f" else values
    if kind == "__slice__":
        return slice(*(data["config"][part] for part in ("start", "stop", "step")))
    if kind == "__ellipsis__":
        return Ellipsis
    name = config if kind == "function" else kind
    raise CarriesCode(f"has {name!r:.60} among a layer's settings, which is code")
