"""A Keras model as a state dict and conventions, where seqaudit's own layers express it exactly.

Keras is not imported to check the result, so any layer or setting that is not known is left to it.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.cells import Cell
from seqaudit.models.formats.converted import ConvertedLayers
from seqaudit.models.formats.keras.builtins import IDLE_WHEN_PREDICTING, MASK_OPERATIONS, RECURRENT
from seqaudit.models.formats.keras.convolutions import (
    Bank,
    no_counterpart,
    pooled_banks,
    require_plain,
)
from seqaudit.models.formats.keras.graph import KerasLayer, Link
from seqaudit.models.formats.tensors import Tensors

BLOCKS = {"LSTM": (0, 1, 2, 3), "GRU": (1, 0, 2), "SimpleRNN": (0,)}
_POOLINGS = {"GlobalAveragePooling1D": "mean", "GlobalMaxPooling1D": "max"}
_MERGES = {"concat": "concat", "sum": "sum", "ave": "mean"}
_SAME_IN_TORCH = ("relu", "tanh", "sigmoid", "gelu", "elu", "silu")
_ACTIVATIONS = {"linear": "none", "swish": "silu", **{name: name for name in _SAME_IN_TORCH}}
_PLAIN_SETTINGS = {
    "recurrent_activation": "sigmoid",
    "return_state": False,
    "time_major": False,
    "data_format": "channels_last",
    "keepdims": False,
    "mask_value": 0,
    "max_value": None,
    "negative_slope": 0,
    "threshold": 0,
    "axis": -1,
}


@dataclass(frozen=True, eq=False)
class Conversion:
    """Attributes:
    facts: The conventions that its layers state.
    masked: Whether its recurrent layers skip padding.
    relays_mask: Whether that mask is needed again after the first of them.
    tags: Whether it has an output for each step.
    needs_length: Whether it holds only at the length of the model's input.
    absent: As in a `Provenance`.
    banks: Its convolutions, in the order of their tensors.
    """

    tensors: Tensors
    facts: dict[str, Any]
    masked: bool
    relays_mask: bool
    tags: bool
    needs_length: bool
    absent: frozenset[str]
    banks: list[Bank]


def convert(model: KerasLayer, length: int | None) -> Conversion:
    """Or raises an InputError that says what stands in the way. Only convolutions may branch."""
    layers = [_unwrapped(layer) for layer in model.layers if layer.kind not in MASK_OPERATIONS]
    kinds, head, chain = [layer.kind for layer in layers], 0, _Chain()
    if len(model.inputs) > 1 or model.outputs != (Link(layers[-1].name),):
        raise InputError("it has more than one input or output")
    if {"Conv1D", "Conv2D"} & set(kinds) and "Dense" in kinds and not set(RECURRENT) & set(kinds):
        head = kinds.index("Dense")
        chain.add_convolutions(*pooled_banks(layers[: head + 1], length))
    for layer in layers[head:]:
        chain.add(layer)
    for before, layer in pairwise(layers[head:]):
        if layer.reads != (before.name,):
            raise InputError(f"it branches near its layer {before.name!r}")
    for layer in model.layers:
        _require_plain_calls(layer, chain.masked)
    needs_length = bool({"MaxPooling1D", "MaxPooling2D"} & set(kinds))
    facts = chain.conventions()
    relays = len(chain.converted.cells) > 1 or facts.get("readout") == "mean"
    tensors, absent = chain.converted.tensors, frozenset(chain.converted.absent)
    return Conversion(
        tensors, facts, chain.masked, relays, chain.is_sequence, needs_length, absent, chain.banks
    )


def _unwrapped(layer: KerasLayer) -> KerasLayer:
    """A dense layer or an activation acts on each step, with this wrapper or without it."""
    inner = layer.config["layer"] if layer.kind == "TimeDistributed" else layer
    if inner.kind not in ("Dense", "Activation", *IDLE_WHEN_PREDICTING):
        return layer
    return replace(layer, kind=inner.kind, config=inner.config | {"name": layer.name})


def _require_plain_calls(layer: KerasLayer, masked: bool) -> None:
    """The only further argument may be the mask that the first layer makes."""
    plain = ("training", "mask") if masked else ("training",)
    for call in layer.calls:
        is_usual = layer.kind != "ops.NotEqual" or np.array_equal(call.args[1], 0)
        others = [name for name, x in call.kwargs.items() if x is not None and name not in plain]
        if others or not is_usual or len(layer.calls) > 1:
            raise InputError(f"its layer {layer.name!r} is shared, or is given further arguments")


class _Chain:
    """Follows an embedding, recurrent layers or convolutions, pooling, and dense layers."""

    def __init__(self) -> None:
        self.converted = ConvertedLayers()
        self.masked = False
        self.banks: list[Bank] = []
        self._facts: dict[str, Any] = {"readout": "last"}
        self.is_sequence = True
        self._activations: list[Any] = ["linear"]  # before the first dense layer, and after each

    def add(self, layer: KerasLayer) -> None:
        kind, config, begun = layer.kind, layer.config, bool(self.converted.tensors)
        if kind in IDLE_WHEN_PREDICTING:
            return
        is_body = self.is_sequence and not self.converted.denses
        if kind == "Embedding" and not begun:
            self.converted.add_embedding(*layer.arrays)
            self.masked = config.get("mask_zero", False)
        elif kind == "Masking" and not begun:
            self.masked = True
        elif kind in (*BLOCKS, "Bidirectional") and is_body:
            self._add_recurrent(layer)
        elif kind in _POOLINGS and is_body and self.converted.cells:
            if kind == "GlobalMaxPooling1D" and self._facts.get("directions", "concat") != "concat":
                raise InputError("it takes a maximum over merged directions")
            self._facts["readout"], self.is_sequence = _POOLINGS[kind], False
        elif kind == "Dense" and (self.converted.cells or self.converted.convolutions):
            kernel, *bias = layer.arrays
            self.converted.add_dense(kernel.T, bias[0] if bias else None)
            self._activations.append(config["activation"])
        elif kind in ("Activation", "ReLU", "Softmax") and not is_body:
            if self._activations[-1] != "linear":
                raise InputError("it has two activations in a row")
            self._activations[-1] = config.get("activation", kind.lower())
        else:
            raise no_counterpart(layer)
        require_plain(config, _PLAIN_SETTINGS)

    def add_convolutions(self, embedding: Floats | None, banks: list[Bank]) -> None:
        if embedding is not None:
            self.converted.add_embedding(embedding)
        self.banks = banks
        for bank in banks:
            if not bank.has_bias:
                self.converted.absent.add(f"convs.{self.converted.convolutions}.bias")
            self.converted.add_convolution(bank.kernel.transpose(2, 1, 0), bank.bias)
        self._facts = {"readout": "max", "conv_padding": banks[0].padding}
        self.is_sequence, self._activations = False, [banks[0].activation]

    def conventions(self) -> dict[str, Any]:
        if not self.converted.denses:
            raise InputError("it has no Dense layer after its recurrent ones")
        *inner, last = (getattr(each, "kind", each) for each in self._activations)
        outputs = len(self.converted.tensors[f"fc.{self.converted.denses - 1}.bias"])
        closing = ("sigmoid",) if outputs == 1 else ("softmax", "log_softmax")
        unknown = [name for name in inner if name not in _ACTIVATIONS]
        if unknown or last not in ("linear", *closing):
            raise InputError(f"it has the activation {[*unknown, last][0]} in its head")
        first, *between = (_ACTIVATIONS[name] for name in inner)
        facts = {**self._facts, **self.converted.conventions(), "state_activation": first}
        if self.converted.convolutions:
            modules = (name.rpartition(".")[0] for name in self.converted.tensors)
            facts["order"] = tuple(dict.fromkeys(modules))
        if self.is_sequence:
            del facts["readout"]
        return facts | ({"head_activation": between} if between else {})

    def _add_recurrent(self, layer: KerasLayer) -> None:
        kind, configs = layer.kind, [layer.config]
        if self._facts.get("directions", "concat") != "concat":
            raise InputError("it merges directions below its top layer")
        if self.converted.cells and (kind == "Bidirectional") != ("directions" in self._facts):
            raise InputError("only some of its layers read in both directions")
        if kind == "Bidirectional":
            forward, merge = layer.config["layer"], layer.config["merge_mode"]
            kind, backward = forward.kind, layer.config.get("backward_layer") or forward
            if kind not in BLOCKS or backward.kind != kind or merge not in _MERGES:
                raise InputError(f"its Bidirectional layer joins {kind} by {merge!r}")
            configs = [forward.config, backward.config]
            if backward.config["units"] != forward.config["units"]:
                raise InputError("its two directions differ in size")
            self._facts["directions"] = _MERGES[merge]
        if configs[0].get("go_backwards"):
            raise InputError(f"its layer {configs[0]['name']!r} reads backwards")
        first, *others = (_cell(kind, config) for config in configs)
        if others not in ([], [first]):
            raise InputError("its two directions have different cells")
        each = len(layer.arrays) // len(configs)
        directions = [_direction(layer.arrays[n * each :][:each]) for n in range(len(configs))]
        self.converted.add_recurrent(first, directions, BLOCKS[kind])
        self.is_sequence = configs[0]["return_sequences"]


def _cell(kind: str, config: dict[str, Any]) -> Cell:
    require_plain(config, _PLAIN_SETTINGS)
    if kind == "SimpleRNN" and config["activation"] == "relu":
        return "relu"
    if config["activation"] != "tanh":
        raise InputError(f"its layer {config['name']!r} has an activation other than tanh")
    if kind == "GRU":
        return "gru" if config.get("reset_after") else "gru-paper"
    return "lstm" if kind == "LSTM" else "rnn"


def _direction(arrays: list[Floats]) -> list[Floats | None]:
    """A layer has no bias, one, or (a GRU that resets after the matrix) two rows of them."""
    kernel, recurrent, *bias = arrays
    return [kernel.T, recurrent.T, *[*np.reshape(bias, (-1, kernel.shape[1])), None, None][:2]]
