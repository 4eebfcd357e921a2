"""The weights in an ONNX graph. This is a guess, to be checked against the runtime."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.cells import Cell
from seqaudit.models.formats.converted import ConvertedLayers

_BLOCKS = {"LSTM": (0, 2, 3, 1), "GRU": (1, 0, 2), "RNN": (0,)}
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")
_BIAS, _INITIAL_H, _INITIAL_C, _PEEPHOLES = 3, 5, 6, 7


def is_convolutional(graph: Any) -> bool:
    kinds = {node.op_type for node in graph.node}
    return "Conv" in kinds and kinds.isdisjoint(_BLOCKS)


def graph_weights(
    graph: Any, inputs: Sequence[str], evaluate: Callable[[list[str]], Mapping[str, Floats]]
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """A state dict and the conventions that the nodes state. `evaluate` gives inner values."""
    varying = set(inputs)
    for node in graph.node:
        if node.op_type != "Shape" and varying.intersection(node.input):
            varying.update(node.output)
    nodes = [node for node in graph.node if varying.intersection(node.output)]
    kinds = ("Conv",) if is_convolutional(graph) else tuple(_BLOCKS)
    places = [at for at, node in enumerate(nodes) if node.op_type in kinds]
    if not places:
        raise InputError("The graph has no LSTM, GRU or RNN node.")
    body = [nodes[at] for at in places]
    lookups = [n for n in nodes[: places[0]] if n.op_type == "Gather" and n.input[0] not in varying]
    norms = [n for n in nodes if n.op_type == "BatchNormalization" and "Conv" in kinds]
    head = [n for n in nodes[places[-1] :] if n.op_type in ("Gemm", "MatMul", "Add")]

    wanted = [name for node in body + norms for name in node.input[1:]]
    wanted += [name for node in lookups + head for name in node.input if name not in varying]
    values = evaluate(list(dict.fromkeys(filter(None, wanted))))

    layers = ConvertedLayers()
    for node in lookups:
        if (table := values[node.input[0]]).ndim == 2:
            layers.add_embedding(table)
    for node in body:
        if node.op_type == "Conv":
            layers.add_convolution(values[node.input[1]], values.get(_input(node, 2)))
        else:
            _add_recurrent(layers, node, values)
    for at, node in enumerate(norms):
        for part, name in zip(_NORM_PARTS, node.input[1:], strict=True):
            layers.put(f"norms.{at}.{part}", values[name])
    for name, slot in (("h0", _INITIAL_H), ("c0", _INITIAL_C)):
        starts = [values.get(_input(node, slot)) for node in body]
        given = [start[:, 0].ravel() for start in starts if start is not None]
        if any(start.any() for start in given):
            layers.put(name, np.concatenate(given))
    _add_head(layers, head, values)
    return layers.tensors, layers.conventions()


def _input(node: Any, slot: int) -> str:
    return node.input[slot] if slot < len(node.input) else ""


def _add_recurrent(layers: ConvertedLayers, node: Any, values: Mapping[str, Floats]) -> None:
    settings = {attribute.name: attribute for attribute in node.attribute}
    peepholes = values.get(_input(node, _PEEPHOLES))
    if "clip" in settings or (peepholes is not None and peepholes.any()):
        raise InputError(f"Its {node.op_type} node has clipping or peepholes.")
    cell: Cell = "lstm"
    if node.op_type == "GRU":
        is_torchs = "linear_before_reset" in settings and settings["linear_before_reset"].i
        cell = "gru" if is_torchs else "gru-paper"
    elif node.op_type == "RNN":
        is_relu = "activations" in settings and settings["activations"].strings[0] == b"Relu"
        cell = "relu" if is_relu else "rnn"
    input_weights, hidden_weights = values[node.input[1]], values[node.input[2]]
    no_bias = np.zeros((len(input_weights), 2 * input_weights.shape[1]), input_weights.dtype)
    parts = zip(
        input_weights, hidden_weights, values.get(_input(node, _BIAS), no_bias), strict=True
    )
    layers.add_recurrent(
        cell, [(w, r, *np.split(b, 2)) for w, r, b in parts], _BLOCKS[node.op_type]
    )


def _add_head(layers: ConvertedLayers, nodes: list[Any], values: Mapping[str, Floats]) -> None:
    denses: list[list[Floats]] = []
    for node in nodes:
        constants = [values[name] for name in node.input if name in values]
        if node.op_type != "Add" and constants and constants[0].ndim == 2:
            transposed = any(each.name == "transB" and each.i for each in node.attribute)
            weight = constants.pop(0) if transposed else constants.pop(0).T
            denses.append([weight, np.zeros_like(weight[:, 0])])
        if denses and constants and constants[0].size == len(denses[-1][1]):
            denses[-1][1] = denses[-1][1] + constants[0].ravel()
    for weight, bias in denses:
        layers.add_dense(weight, bias)
