"""A Keras model as a state dict and a card.

No runtime is at hand to check the result, so a layer or a setting that is not known is refused.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.corpora.vocabulary import Vocabulary
from seqaudit.models.compute.cells import Cell
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.contents import StoredTensors
from seqaudit.models.formats.converted import ConvertedLayers
from seqaudit.models.formats.keras_convolutions import Bank, pooled_banks
from seqaudit.models.formats.keras_file import (
    AS_FUNCTION,
    IDLE_WHEN_PREDICTING,
    KerasLayer,
    has_only_convolutions,
    kind_of,
    read_keras_layers,
)

_BLOCKS = {"LSTM": (0, 1, 2, 3), "GRU": (1, 0, 2), "SimpleRNN": (0,)}
_POOLINGS = {"GlobalAveragePooling1D": "mean", "GlobalMaxPooling1D": "max"}
_MERGES = {"concat": "concat", "sum": "sum", "ave": "mean"}
_SAME_IN_TORCH = ("relu", "tanh", "sigmoid", "gelu", "elu", "silu")
_ACTIVATIONS = {"linear": "none", "swish": "silu", **{name: name for name in _SAME_IN_TORCH}}
_PLAIN_SETTINGS = {
    "recurrent_activation": "sigmoid",
    "stateful": False,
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


def read_keras(path: Path, zipped: bool) -> StoredTensors:
    layers, chain = read_keras_layers(path, zipped), _Chain()
    try:
        kinds, head = [layer.kind for layer in layers], 0
        if has_only_convolutions(kinds) and "Dense" in kinds:
            head = kinds.index("Dense")
            chain.add_convolutions(*pooled_banks(layers[: head + 1], _input_length(layers)))
        for layer in layers[head:]:
            chain.add(layer)
        facts = chain.conventions()
    except InputError as error:
        raise InputError(f"{path} cannot be converted: {error}. {AS_FUNCTION}") from None
    except (KeyError, IndexError, ValueError) as error:
        raise InputError(f"{path} is damaged: its arrays do not fit its layers.") from error

    statement = partial(_stated, path, chain, facts, _input_length(layers))
    return StoredTensors(chain.converted.tensors, statement)


def _stated(
    path: Path, chain: "_Chain", facts: dict[str, Any], length: int | None, card: ModelCard
) -> ModelCard:
    stated = {
        name: value for name, value in facts.items() if card.conventions.basis(name) != "given"
    }
    vocabulary, conventions = card.vocabulary, card.conventions.updated("read", stated)
    if chain.masked:
        if conventions.pad_to is not None:
            raise InputError(f"{path} masks its padding, so leave out --pad-to.")
        conventions = conventions.updated("read", {"pad_to": None})
        if (embedding := chain.converted.tensors.get("embedding.weight")) is not None:
            vocabulary = _with_masked_row(vocabulary, len(embedding), path)
    elif length and vocabulary.padding_row is not None:
        conventions = conventions.completed("inferred", {"pad_to": length})
    if conventions.pad_to is not None:  # as keras.utils.pad_sequences does by default
        conventions = conventions.completed("assumed", {"pad_side": "left", "truncate": "left"})
    return replace(card, vocabulary=vocabulary, conventions=conventions)


class _Chain:
    """Follows an embedding, recurrent layers or convolutions, pooling, and dense layers."""

    def __init__(self) -> None:
        self.converted = ConvertedLayers()
        self.masked = False
        self._facts: dict[str, Any] = {"readout": "last"}
        self._is_sequence = True
        self._activations: list[Any] = ["linear"]  # before the first dense layer, and after each

    def add(self, layer: KerasLayer) -> None:
        kind, config, begun = layer.kind, layer.config, bool(self.converted.tensors)
        if kind in IDLE_WHEN_PREDICTING:
            return
        if kind == "Embedding" and not begun:
            self.converted.add_embedding(*layer.arrays)
            self.masked = config.get("mask_zero", False)
        elif kind == "Masking" and not begun:
            self.masked = True
        elif kind in (*_BLOCKS, "Bidirectional") and self._is_sequence:
            self._add_recurrent(layer)
        elif kind in _POOLINGS and self._is_sequence and self.converted.cells:
            if kind == "GlobalMaxPooling1D" and self._facts.get("directions", "concat") != "concat":
                raise InputError("it takes a maximum over merged directions")
            self._facts["readout"], self._is_sequence = _POOLINGS[kind], False
        elif kind == "Dense" and not self._is_sequence:
            kernel, *bias = layer.arrays
            self.converted.add_dense(kernel.T, bias[0] if bias else np.zeros_like(kernel[0]))
            self._activations.append(config["activation"])
        elif kind in ("Activation", "ReLU", "Softmax") and not self._is_sequence:
            if self._activations[-1] != "linear":
                raise InputError("it has two activations in a row")
            self._activations[-1] = config.get("activation", kind.lower())
        else:
            raise InputError(f"its {kind} layer {config.get('name')!r} is not supported there")
        _require_plain(config)

    def add_convolutions(self, embedding: Floats | None, banks: list[Bank]) -> None:
        if embedding is not None:
            self.converted.add_embedding(embedding)
        for bank in banks:
            self.converted.add_convolution(bank.kernel.transpose(2, 1, 0), bank.bias)
        self._facts = {"readout": "max", "conv_padding": banks[0].padding}
        self._is_sequence, self._activations = False, [banks[0].activation]

    def conventions(self) -> dict[str, Any]:
        if not self.converted.denses:
            raise InputError("it has no Dense layer after its recurrent ones")
        *inner, last = map(str, self._activations)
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
        return facts | ({"head_activation": between} if between else {})

    def _add_recurrent(self, layer: KerasLayer) -> None:
        kind, configs = layer.kind, [layer.config]
        if self._facts.get("directions", "concat") != "concat":
            raise InputError("it merges directions below its top layer")
        if kind == "Bidirectional":
            forward, backward = layer.config["layer"], layer.config.get("backward_layer")
            kind, merge = kind_of(forward), layer.config["merge_mode"]
            if kind not in _BLOCKS or kind_of(backward or forward) != kind or merge not in _MERGES:
                raise InputError(f"its Bidirectional layer joins {kind} by {merge!r}")
            configs = [forward["config"], (backward or forward)["config"]]
            self._facts["directions"] = _MERGES[merge]
        if configs[0].get("go_backwards"):
            raise InputError(f"its layer {configs[0]['name']!r} reads backwards")
        first, *others = (_cell(kind, config) for config in configs)
        if others not in ([], [first]):
            raise InputError("its two directions have different cells")
        each = len(layer.arrays) // len(configs)
        directions = [_direction(layer.arrays[n * each :][:each]) for n in range(len(configs))]
        self.converted.add_recurrent(first, directions, _BLOCKS[kind])
        self._is_sequence = configs[0]["return_sequences"]


def _cell(kind: str, config: dict[str, Any]) -> Cell:
    _require_plain(config)
    if kind == "SimpleRNN" and config["activation"] == "relu":
        return "relu"
    if config["activation"] != "tanh":
        raise InputError(f"its layer {config['name']!r} has activation={config['activation']!r}")
    if kind == "GRU":
        return "gru" if config.get("reset_after") else "gru-paper"
    return "lstm" if kind == "LSTM" else "rnn"


def _direction(arrays: list[Floats]) -> list[Floats]:
    """A layer has no bias, one, or (a GRU that resets after the matrix) two rows of them."""
    kernel, recurrent, *bias = arrays
    zeros = np.zeros_like(kernel[0])
    return [kernel.T, recurrent.T, *[*np.reshape(bias, (-1, len(zeros))), zeros, zeros][:2]]


def _require_plain(config: dict[str, Any]) -> None:
    for name, plain in _PLAIN_SETTINGS.items():
        if config.get(name, plain) != plain:
            raise InputError(f"its layer {config.get('name')!r} has {name}={config[name]!r}")


def _input_length(layers: list[KerasLayer]) -> int | None:
    config = layers[0].config
    shape = config.get("batch_shape") or config.get("batch_input_shape")
    return shape[1] if shape else None


def _with_masked_row(vocabulary: Vocabulary, rows: int, path: Path) -> Vocabulary:
    if 0 not in vocabulary.rows:
        return vocabulary
    if len(vocabulary) != rows - 1:
        raise InputError(
            f"{path} masks row 0 of its {rows} embedding rows as padding. Give the other "
            f"{rows - 1} symbols, or begin the vocabulary with <pad>."
        )
    return Vocabulary(("<pad>", *vocabulary.tokens))
