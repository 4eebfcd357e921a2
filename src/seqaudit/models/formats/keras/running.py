"""A graph of built-in layers, rebuilt in Keras 3 on its torch back end.

Each layer is made from settings that were checked. Keras's own loaders, which import what a file
names, are never called.
"""

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import torch

from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.words import Floats
from seqaudit.models.formats.adjustable import Tape
from seqaudit.models.formats.keras.builtins import (
    IDLE_WHEN_PREDICTING,
    OLD_HARD_SIGMOID,
    release_of,
)
from seqaudit.models.formats.keras.file import KerasFile
from seqaudit.models.formats.keras.graph import Call, KerasLayer, Link, with_links
from seqaudit.models.formats.keras.masks import layer_of
from seqaudit.models.formats.tensors import Tensors

_OLDEST_RELEASE = (3, 16)  # some earlier ones give other averages on torch than on TensorFlow
_OPERATION_MODULES = ("numpy", "nn", "core")
_SIZES = ("units", "filters", "input_dim", "output_dim", "num_heads", "key_dim", "value_dim")


class NotRebuilt(InputError):
    """Its message says which layer Keras refused, and why."""


class RebuiltModel:
    """Gives the first output, with every input fed the same array.

    If it `runs_on_torch` it is an `Adjustable`, whose tensors are named by `array_name`.
    """

    def __init__(self, file: KerasFile, shape: tuple[int | None, ...], dtype: str) -> None:
        with _leaving_no_trace():
            self._keras = keras = _import_keras()
            builder = _Builder(keras, file.version)
            known = keras.saving.custom_object_scope({OLD_HARD_SIGMOID: keras_2_hard_sigmoid})
            with keras.device("cpu"), known:
                for layer in file.model.layers:
                    _require_fair_sizes(layer)
                start = keras.Input(shape, dtype=dtype, name="tokens")
                outputs = builder.outputs(file.model, [start] * len(file.model.inputs))
                self._model = keras.Model(start, outputs[0], name="rebuilt")
                self._variables = {
                    array_name(layer, at): variable
                    for layer in file.model.layers
                    for at, variable in enumerate(builder.load(layer, not file.zipped))
                }
        self._dtype, self.tape = dtype, Tape()
        self.runs_on_torch = keras.backend.backend() == "torch"
        self.trainable = [name for name, each in self._variables.items() if each.trainable]
        self.tensors: Tensors = {
            array_name(layer, at): torch.tensor(array)
            for layer in file.model.layers
            for at, array in enumerate(layer.arrays)
            if array_name(layer, at) in self.trainable
        }

    def __call__(self, x: Any, log_sigmoid: bool = False) -> Floats:
        keras, graph = self._keras, torch.set_grad_enabled(self.tape.is_recording)
        with graph, keras.device("cpu"), warnings.catch_warnings(action="ignore"):
            outputs = self._model(x.astype(self._dtype), training=False)
            outputs = keras.ops.log_sigmoid(outputs) if log_sigmoid else outputs
            if self.runs_on_torch:
                return self.tape.array_of(outputs)
            return keras.ops.convert_to_numpy(outputs)

    @contextmanager
    def using(self, tensors: Tensors) -> Iterator[None]:
        values = [(self._variables[name], tensors[name].float()) for name in self.trainable]
        with self._keras.device("cpu"), self._keras.StatelessScope(values):
            yield


def array_name(layer: KerasLayer, position: int) -> str:
    return f"{layer.name}/{position}"


def keras_2_hard_sigmoid(x: Any) -> Any:
    return sys.modules["keras"].ops.clip(0.2 * x + 0.5, 0.0, 1.0)


def _import_keras() -> Any:
    """One that the user has imported already is used as it is, on whichever back end."""
    if "keras" not in sys.modules:
        os.environ["KERAS_BACKEND"] = "torch"
    keras = import_extra("keras", "keras", "Running this Keras model")
    if release_of(keras.__version__) < _OLDEST_RELEASE:
        raise InputError(
            f"This model needs Keras 3.16 or later, and not {keras.__version__}. In seqaudit's "
            'folder, run: pip install ".[keras]"'
        )
    return keras


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """Keras sets environment variables and warning filters, and draws random numbers."""
    state, environment = random.getstate(), dict(os.environ)
    try:
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(state)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


def _require_fair_sizes(layer: KerasLayer) -> None:
    """Keras makes weights of the stated sizes before it sees the stored ones."""
    largest = max((size for array in layer.arrays for size in array.shape), default=0)
    for each in layer.walk():
        if any((each.config.get(name) or 0) > largest for name in _SIZES):
            raise NotRebuilt(f"the weights of its layer {each.name!r} are missing or too small")


class _Builder:
    """Nested models are written out in place, so that each layer is made once."""

    def __init__(self, keras: Any, version: tuple[int, ...]) -> None:
        self._keras, self._version = keras, version
        self._made: dict[KerasLayer, Any] = {}

    def outputs(self, model: KerasLayer, inputs: list[Any]) -> list[Any]:
        values = {(link.layer, 0): [x] for link, x in zip(model.inputs, inputs, strict=True)}

        def value(link: Link) -> Any:
            return values[link.layer, link.call][link.output]

        # A shared layer is listed once, though its later calls may wait for layers after it.
        waiting = [(x, at, call) for x in model.layers for at, call in enumerate(x.calls)]
        while waiting:
            before = len(values)
            for layer, at, call in waiting:
                if all((link.layer, link.call) in values for link in call.links):
                    values[layer.name, at] = self._apply(layer, Call(*with_links(call, value)))
            if len(values) == before:
                raise NotRebuilt(f"its layer {waiting[0][0].name!r} reads one that is not there")
            waiting = [each for each in waiting if (each[0].name, each[1]) not in values]
        return [value(link) for link in model.outputs]

    def load(self, layer: KerasLayer, trainable_first: bool) -> list[Any]:
        """Gives the variable of each of the layer's arrays."""
        variables = list(self._variables(layer))
        if trainable_first:
            variables.sort(key=lambda variable: not variable.trainable)
        if [tuple(each.shape) for each in variables] != [each.shape for each in layer.arrays]:
            raise NotRebuilt(f"its weights do not fit Keras's own {layer.kind} ({layer.name!r})")
        for variable, array in zip(variables, layer.arrays, strict=True):
            if not np.isfinite(array).all():
                raise NotRebuilt(f"its layer {layer.name!r} holds NaN or infinite weights")
            variable.assign(array)
        for each in layer.walk():
            if each.kind == "Normalization":
                self._made[each].finalize_state()
        return variables

    def _variables(self, layer: KerasLayer) -> Iterator[Any]:
        if layer.kind == "TimeDistributed":
            yield from self._variables(layer.config["layer"])
        elif layer.kind == "Model":
            for inner in layer.layers:
                yield from self._variables(inner)
        elif layer in self._made:
            yield from getattr(self._made[layer], "weights", ())

    def _apply(self, layer: KerasLayer, call: Call) -> list[Any]:
        flatten = self._keras.tree.flatten
        kwargs = {name: value for name, value in call.kwargs.items() if name != "training"}
        if layer.kind == "Model":
            return self.outputs(layer, flatten(call.args))
        if layer.kind in IDLE_WHEN_PREDICTING:
            return flatten(call.args)
        try:
            if layer not in self._made:
                self._made[layer] = self._make(layer, call.args[0] if call.args else None)
            return flatten(self._made[layer](*call.args, **kwargs))
        except NotRebuilt:
            raise
        except Exception as error:  # whatever a layer raises on settings or shapes
            reason = " ".join(str(error).split())
            raise NotRebuilt(
                f"Keras 3 refuses its {layer.kind} layer {layer.name!r} ({reason:.200})"
            ) from error

    def _make(self, layer: KerasLayer, x: Any = None) -> Any:
        keras = self._keras
        if layer.kind.startswith("ops."):
            modules = (import_module(f"keras.src.ops.{name}") for name in _OPERATION_MODULES)
            name = layer.kind.removeprefix("ops.")
            operation = next(getattr(each, name) for each in modules if hasattr(each, name))
            return operation(**layer.config)
        if layer.kind == "Model":  # within TimeDistributed, which gives it one step at a time
            step = keras.Input(x.shape[2:], dtype=x.dtype, name="step")
            return keras.Model(step, self.outputs(layer, [step])[0], name="each_step")
        config = {name: self._setting(value, x) for name, value in layer.config.items()}
        config |= {"stateful": False} if "stateful" in config else {}
        # Names may repeat across nested models, and Keras 2 allowed slashes in them.
        config["name"] = f"{layer.kind}_{id(layer)}"
        return layer_of(keras, layer.kind, config, self._version)

    def _setting(self, value: Any, x: Any) -> Any:
        if isinstance(value, KerasLayer):
            self._made[value] = self._make(value, x)
            return self._made[value]
        if isinstance(value, list):
            return [self._setting(each, x) for each in value]
        is_old = isinstance(value, str) and value == OLD_HARD_SIGMOID
        return keras_2_hard_sigmoid if is_old else value
