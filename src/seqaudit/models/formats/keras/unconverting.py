"""From a converted state dict back to the arrays of each Keras layer."""

from collections.abc import Mapping

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats
from seqaudit.models.formats.converted import stored_direction
from seqaudit.models.formats.keras.convolutions import Bank, scale_of
from seqaudit.models.formats.keras.graph import KerasLayer
from seqaudit.models.formats.keras.layers import BLOCKS, Conversion

LayerArrays = dict[str, list[Floats]]
"""By the name of a layer, all of its arrays."""


def layer_arrays(model: KerasLayer, old: Conversion, new: Mapping[str, Floats]) -> LayerArrays:
    """`old` is the conversion of `model`, and `new` has other values for its tensors."""
    homeless = [x for x in new if x not in old.tensors or (x in old.absent and new[x].any())]
    if homeless:
        raise InputError(f"its layers have no place for {listing(homeless)}")
    arrays: LayerArrays = {}
    depth = denses = 0
    for layer in model.layers:
        kind = layer.config.get("layer", layer).kind
        if kind == "Embedding":
            arrays[layer.name] = [new["embedding.weight"]]
        elif kind in BLOCKS:
            arrays[layer.name] = _recurrent(layer, new, depth, BLOCKS[kind])
            depth += 1
        elif kind == "Dense":
            both = [new[f"fc.{denses}.weight"].T, new[f"fc.{denses}.bias"]]
            arrays[layer.name] = both[: len(layer.arrays)]
            denses += 1
    for at, bank in enumerate(old.banks):
        kernel = new[f"convs.{at}.weight"].transpose(2, 1, 0)
        arrays |= _convolution(bank, kernel, new[f"convs.{at}.bias"])
    return arrays


def _recurrent(
    layer: KerasLayer, new: Mapping[str, Floats], depth: int, blocks: tuple[int, ...]
) -> list[Floats]:
    sides = (False, True) if layer.kind == "Bidirectional" else (False,)
    stored_bias = layer.arrays[2 : len(layer.arrays) // len(sides)]
    arrays = []
    for is_backward in sides:
        kernel, recurrent, *biases = stored_direction(new, depth, is_backward, blocks)
        arrays += [kernel.T, recurrent.T]
        arrays += [np.stack(biases) if like.ndim == 2 else biases[0] for like in stored_bias]
    return arrays


def _convolution(bank: Bank, kernel: Floats, bias: Floats) -> LayerArrays:
    """A batch normalisation keeps its scale, and its shift or else its mean takes the bias."""
    layer, norm = bank.layer, bank.norm
    if norm is None:
        return {layer.name: [kernel.reshape(layer.arrays[0].shape), bias][: len(layer.arrays)]}
    scale, arrays = scale_of(norm), list(norm.arrays)
    divisor = np.where(scale == 0, 1, scale)
    if norm.config["center"]:
        arrays[-3] = arrays[-3] + (bias - bank.bias)
    else:
        arrays[-2] = arrays[-2] - (bias - bank.bias) / divisor
    unscaled = (kernel / divisor).reshape(layer.arrays[0].shape)
    return {layer.name: [unscaled, *layer.arrays[1:]], norm.name: arrays}
