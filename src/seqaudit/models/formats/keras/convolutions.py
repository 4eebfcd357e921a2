"""A Keras CNN up to its head: convolutions side by side, each pooled over the whole text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.formats.keras.builtins import IDLE_WHEN_PREDICTING
from seqaudit.models.formats.keras.graph import KerasLayer

_RISING = ("linear", "relu", "tanh", "sigmoid", "elu")  # which can change places with a maximum
_PLAIN_SETTINGS = {
    "data_format": "channels_last",
    "groups": 1,
    "max_value": None,
    "negative_slope": 0,
    "threshold": 0,
}


@dataclass(frozen=True, eq=False)
class Bank:
    """Attributes:
    kernel: [width, embedding, filters]
    layer, norm: The convolution, and the batch normalisation that is folded into it.
    """

    kernel: Floats
    bias: Floats
    padding: str
    activation: str
    layer: KerasLayer
    norm: KerasLayer | None = None

    @property
    def has_bias(self) -> bool:
        return len(self.layer.arrays) > 1 or self.norm is not None


@dataclass(frozen=True)
class _Value:
    """What a layer gives."""

    stage: Literal["input", "embedded", "convolved", "pooled"]
    banks: tuple[Bank, ...] = ()


def pooled_banks(
    layers: Sequence[KerasLayer], length: int | None
) -> tuple[Floats | None, list[Bank]]:
    """The embedding, and the filters in the order in which the last of these layers reads them."""
    *body, head = layers
    tables = [layer.arrays[0] for layer in body if layer.kind == "Embedding"]
    if len(tables) > 1 or any(not layer.reads for layer in body[1:]):
        raise InputError("it has more than one embedding or input")
    values: dict[str, _Value] = {}
    for layer in body:
        if not values.keys() >= set(layer.reads):
            raise InputError(f"its layer {layer.name!r} is shared, or reads a mask")
        given = [values[name] for name in layer.reads] or [_Value("input")]
        require_plain(layer.config, _PLAIN_SETTINGS)
        if (value := _after(layer, given, length, bool(tables))) is None:
            raise no_counterpart(layer)
        values[layer.name] = value
    read = values[head.reads[0]]
    if read.stage != "pooled":
        raise InputError("its head does not read one maximum from each filter")
    if len({(bank.padding, bank.activation) for bank in read.banks}) > 1:
        raise InputError("its convolutions differ in their padding or activation")
    if read.banks[0].activation not in _RISING:
        raise InputError(f"its convolutions have the activation {read.banks[0].activation}")
    return next(iter(tables), None), list(read.banks)


def no_counterpart(layer: KerasLayer) -> InputError:
    return InputError(f"seqaudit's own layers have no place for its {layer.kind} {layer.name!r}")


def _after(
    layer: KerasLayer, given: Sequence[_Value], length: int | None, is_embedded: bool
) -> _Value | None:
    """None for a layer that does not fit its place."""
    kind, config, value = layer.kind, layer.config, given[0]
    stage, banks = value.stage, value.banks
    if kind == "Concatenate":
        is_by_filter = stage == "pooled" or (stage == "convolved" and config["axis"] == -1)
        fits = is_by_filter and all(each.stage == stage for each in given)
        return _Value(stage, tuple(b for each in given for b in each.banks)) if fits else None
    if len(given) > 1:
        return None
    if kind in IDLE_WHEN_PREDICTING or (kind in ("Flatten", "Reshape") and stage == "pooled"):
        return value
    if kind == "Embedding" and stage == "input":
        return _Value("embedded")
    if kind == "Reshape" and stage == "embedded":  # into an image of one channel, for Conv2D
        rows, _, *channels = config["target_shape"]
        return value if rows == length and channels == [1] else None
    if kind in ("Conv1D", "Conv2D") and stage == ("embedded" if is_embedded else "input"):
        return _Value("convolved", (_bank(layer),))
    is_linear = bool(banks) and all(bank.activation == "linear" for bank in banks)
    if kind in ("Activation", "ReLU") and is_linear:
        activation = str(config.get("activation", "relu"))
        return _Value(stage, tuple(replace(bank, activation=activation) for bank in banks))
    if kind == "BatchNormalization" and stage == "convolved" and is_linear and len(banks) == 1:
        return _Value(stage, (_normalised(banks[0], layer),))
    if stage == "convolved" and _pools_everything(kind, config, banks[0], length):
        return _Value("pooled", banks)
    return None


def _bank(layer: KerasLayer) -> Bank:
    config, (kernel, *bias) = layer.config, layer.arrays
    for name in ("strides", "dilation_rate"):
        if np.max(config[name]) > 1:
            raise InputError(f"its layer {layer.name!r} has {name}={config[name]!r}")
    if layer.kind == "Conv2D":
        if config["padding"] != "valid" or kernel.shape[2] != 1:
            raise InputError(f"its layer {layer.name!r} does not read whole word vectors")
        kernel = kernel[:, :, 0]
    if not isinstance(config["activation"], str):
        raise InputError(f"its layer {layer.name!r} has a layer as its activation")
    zeros = np.zeros_like(kernel[0, 0])
    return Bank(kernel, bias[0] if bias else zeros, config["padding"], config["activation"], layer)


def _normalised(bank: Bank, layer: KerasLayer) -> Bank:
    config, (*learned, mean, _) = layer.config, layer.arrays
    if np.ravel(config["axis"]).tolist() not in ([-1], [2], [3]) or mean.shape != bank.bias.shape:
        raise InputError(f"its layer {layer.name!r} has axis={config['axis']!r}")
    scale, shift = scale_of(layer), learned[-1] if config["center"] else 0
    bias = (bank.bias - mean) * scale + shift
    return replace(bank, kernel=bank.kernel * scale, bias=bias, norm=layer)


def scale_of(norm: KerasLayer) -> Floats:
    """What a batch normalisation multiplies each filter by."""
    config, arrays = norm.config, norm.arrays
    return (arrays[0] if config["scale"] else 1) / np.sqrt(arrays[-1] + config["epsilon"])


def _pools_everything(kind: str, config: dict[str, Any], bank: Bank, length: int | None) -> bool:
    if kind in ("MaxPooling1D", "MaxPooling2D") and length and config["padding"] == "valid":
        windows = length - len(bank.kernel) + 1 if bank.padding == "valid" else length
        return bool(np.ravel(config["pool_size"])[0] == windows)
    return kind in ("GlobalMaxPooling1D", "GlobalMaxPooling2D")


def require_plain(config: dict[str, Any], settings: dict[str, Any]) -> None:
    for name, plain in settings.items():
        if config.get(name, plain) != plain:
            raise InputError(f"its layer {config.get('name')!r} has {name}={config[name]!r}")
