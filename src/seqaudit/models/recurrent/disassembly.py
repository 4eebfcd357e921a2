"""From `RecurrentWeights` back to a state dict with a stored network's keys: assembly, undone."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.models.compute.head import Dense
from seqaudit.models.formats.tensors import bias_name
from seqaudit.models.recurrent.assembly import StoredNetwork, takes_numbers
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.layer_keys import LayerKeys
from seqaudit.models.recurrent.linear_cells import LinearKeys
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_TRIAL_LENGTHS = (0, 1, 2, 3, 5, 8, 13)
_SAME = 1e-4  # of the logits' size


@torch.no_grad()
def network_of(weights: RecurrentWeights, old: StoredNetwork) -> StoredNetwork:
    """In float32. A bias or an initial state that `old` lacks is added only if it is needed."""
    refusal = InputError(
        "The new weights cannot be stored in the model's own layers, which have no place for some "
        "of them."
    )
    try:
        new = StoredNetwork.of(_tensors_of(weights, old), old.card)
        is_same = _agree(weights, new.weights())
    except (InputError, RuntimeError, ValueError, IndexError) as error:
        raise refusal from error
    if not is_same:
        raise refusal
    return new


def with_one_bias(tensors: Mapping[str, Tensor], absent: Collection[str]) -> dict[str, Tensor]:
    """Where a file has one bias for a layer, the second is added to the first."""
    folded = dict(tensors)
    for second in absent:
        first = second.replace("bias_hh", "bias_ih")
        if first not in absent:
            folded[first] = tensors[first].float() + tensors[second].float()
            folded[second] = torch.zeros_like(tensors[second])
    return folded


def _tensors_of(weights: RecurrentWeights, old: StoredNetwork) -> dict[str, Tensor]:
    tensors, layout = dict(old.tensors), old.layout
    weights = _put_embedding(tensors, weights, old)
    sides = [side for side in (weights.layers, weights.backward) if side]
    layers = [way for depth in zip(*sides, strict=True) for way in depth]
    head = _stored_head(weights, old)
    if layout.by_hand and layout.is_joined:
        relaying, layers = layers[0], [weights.without_relay().layers[0]]
        own = layers[0].hidden
        sums = relaying.input_weight[own:], relaying.hidden_weight[own:, :own]
        head[0] = Dense(_joined(layout.by_hand, *sums), head[0].bias)

    for keys, layer in zip([way for at in layout.layers for way in at], layers, strict=True):
        _put_layer(tensors, keys, layer)
    for part, (name, usual) in enumerate(zip(layout.initial, ("h0", "c0"), strict=True)):
        states = [layer.initial[part] for layer in layers if part < len(layer.initial)]
        if name is not None:
            tensors[name] = torch.cat(states).reshape(*tensors[name].shape[:-1], -1)
        elif any(state.any() for state in states):
            tensors[usual] = torch.cat(states)
    for (weight, bias), dense in zip(layout.head, head, strict=True):
        tensors[weight] = dense.weight
        _put_bias(tensors, bias or bias_name(weight), dense.bias)
    return tensors


def _put_embedding(
    tensors: dict[str, Tensor], weights: RecurrentWeights, old: StoredNetwork
) -> RecurrentWeights:
    """Gives the weights with whatever the embedding cannot hold moved into the first layer."""
    conventions, table = old.card.conventions, weights.embedding
    if takes_numbers(old.layout, old.card.vocabulary):
        return weights
    shift = torch.zeros(table.shape[1])
    if conventions.reads_zeros:  # that row is not stored, so it must stay zero
        table, shift = table[:-1] - table[-1], table[-1]
    table = table / conventions.embedding_scale
    if old.layout.embedding is not None:
        tensors[old.layout.embedding] = table

    def adjusted(side: tuple[RecurrentLayer, ...]) -> tuple[RecurrentLayer, ...]:
        if not side:
            return side
        matrix = side[0].input_weight
        first = replace(side[0], input_bias=side[0].input_bias + matrix @ shift)
        if old.layout.embedding is None:
            first = replace(first, input_weight=matrix @ table.T)
        return first, *side[1:]

    return replace(weights, layers=adjusted(weights.layers), backward=adjusted(weights.backward))


def _stored_head(weights: RecurrentWeights, old: StoredNetwork) -> list[Dense]:
    """Without the identity layers that stand for activations, and in the stored class order."""
    *head, last = weights.head
    if old.card.conventions.output_activation == "none":
        if len(last.bias) <= 2 and old.card.accepting_class == 0:
            turned = (-x if len(x) == 1 else x.flip(0) for x in (last.weight, last.bias))
            last = Dense(next(turned), next(turned))
        head.append(last)
    return head[-len(old.layout.head) :]


def _put_layer(tensors: dict[str, Tensor], keys: LayerKeys, layer: RecurrentLayer) -> None:
    if isinstance(keys, LinearKeys):
        first, second = f"{keys.prefix}bias", bias_name(keys.second or "no weight")
        if keys.second is None:
            tensors[keys.weights[0]] = _joined(keys, layer.input_weight, layer.hidden_weight)
        else:
            tensors[keys.weights[0]], tensors[keys.second] = layer.input_weight, layer.hidden_weight
        home = second if second in tensors and first not in tensors else first
        if first in tensors and second in tensors:
            tensors[first], tensors[second] = layer.input_bias, layer.hidden_bias
        else:
            _put_bias(tensors, home, layer.input_bias + layer.hidden_bias)
        return
    matrices = {"ih": layer.input_weight, "hh": layer.hidden_weight, "hr": layer.projection}
    for part, matrix in matrices.items():
        name = f"weight_{part}{keys.suffix}"
        # Weight dropout keeps the matrix under a second name, which may be on a wrapper.
        raw = (
            f"{prefix}{name}_raw" for prefix in (keys.prefix, keys.prefix.removesuffix("module."))
        )
        for each in (f"{keys.prefix}{name}", *raw):
            if each in tensors and matrix is not None:
                tensors[each] = matrix
    first, second = (f"{keys.prefix}bias_{part}{keys.suffix}" for part in ("ih", "hh"))
    if first in tensors or layer.input_bias.any() or layer.hidden_bias.any():
        tensors[first], tensors[second] = layer.input_bias, layer.hidden_bias


def _put_bias(tensors: dict[str, Tensor], name: str, bias: Tensor) -> None:
    if name in tensors or bias.any():
        tensors[name] = bias


def _joined(keys: LinearKeys, from_input: Tensor, from_state: Tensor) -> Tensor:
    is_turned = keys.joining == "state+input"
    return torch.cat([from_state, from_input] if is_turned else [from_input, from_state], 1)


def _agree(wanted: RecurrentWeights, found: RecurrentWeights) -> bool:
    """On short words that hold every token, or the first few thousand."""
    tokens = np.random.default_rng(0).permutation(len(wanted.embedding))[:4096]
    lengths = np.resize(_TRIAL_LENGTHS, max(4 * len(_TRIAL_LENGTHS), len(tokens) // 4))
    rows = Words.packed(np.resize(tokens, lengths.sum()), lengths)
    ours, theirs = (OrdinaryForward(each, []).outputs(rows) for each in (wanted, found))
    return bool((ours - theirs).abs().max() <= _SAME * (1 + ours.abs().max()))
