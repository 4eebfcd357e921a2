"""The weights in an ONNX graph. This is a guess, to be checked against the runtime."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.compute.cells import Cell
from seqaudit.models.formats.converted import ConvertedLayers

BLOCKS = {"LSTM": (0, 2, 3, 1), "GRU": (1, 0, 2), "RNN": (0,)}
NORM_PARTS = ("weight", "bias", "running_mean", "running_var")
BIAS, _PEEPHOLES = 3, 7
INITIAL = {"h0": 5, "c0": 6}
"""Among the inputs of a recurrent node."""

Evaluate = Callable[[list[str]], Mapping[str, Floats]]
"""Gives the inner values that have these names."""


def is_convolutional(graph: Any) -> bool:
    kinds = {node.op_type for node in graph.node}
    return "Conv" in kinds and kinds.isdisjoint(BLOCKS)


@dataclass
class DenseNodes:
    """One linear layer of the head.

    Attributes:
        slot: Of its matrix among the node's inputs.
        is_turned: Whether that is stored as [inputs, outputs].
        biases: The node and the slot of each constant that is added to its outputs.
    """

    node: Any
    slot: int
    is_turned: bool
    biases: list[tuple[Any, int]] = field(default_factory=list)


@dataclass(frozen=True)
class WeightNodes:
    """The nodes of a graph that have weights, in the order in which they run.

    Attributes:
        body: The recurrent nodes, or else the convolutions.
        values: Of their inputs.
        varying: The names of the values that depend on the graph's input.
    """

    lookups: list[Any]
    body: list[Any]
    norms: list[Any]
    head: list[DenseNodes]
    values: Mapping[str, Floats]
    varying: set[str]


def weight_nodes(graph: Any, inputs: Sequence[str], evaluate: Evaluate) -> WeightNodes:
    varying = set(inputs)
    for node in graph.node:
        if node.op_type != "Shape" and varying.intersection(node.input):
            varying.update(node.output)
    nodes = [node for node in graph.node if varying.intersection(node.output)]
    kinds = ("Conv",) if is_convolutional(graph) else tuple(BLOCKS)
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
    tables = [node for node in lookups if values[node.input[0]].ndim == 2]
    return WeightNodes(tables, body, norms, _dense_nodes(head, values), values, varying)


def graph_weights(nodes: WeightNodes) -> tuple[dict[str, Floats], dict[str, Any]]:
    """A state dict and the conventions that the nodes state."""
    layers, values = ConvertedLayers(), nodes.values
    for node in nodes.lookups:
        layers.add_embedding(values[node.input[0]])
    for node in nodes.body:
        if node.op_type == "Conv":
            layers.add_convolution(values[node.input[1]], values.get(input_at(node, 2)))
        else:
            _add_recurrent(layers, node, values)
    for at, node in enumerate(nodes.norms):
        for part, name in zip(NORM_PARTS, node.input[1:], strict=True):
            layers.put(f"norms.{at}.{part}", values[name])
    for name, slot in INITIAL.items():
        starts = [values.get(input_at(node, slot)) for node in nodes.body]
        given = [start[:, 0].ravel() for start in starts if start is not None]
        if any(start.any() for start in given):
            layers.put(name, np.concatenate(given))
    for dense in nodes.head:
        weight = values[dense.node.input[dense.slot]]
        weight = weight.T if dense.is_turned else weight
        biases = (values[node.input[slot]].ravel() for node, slot in dense.biases)
        layers.add_dense(weight, sum(biases, np.zeros_like(weight[:, 0])))
    return layers.tensors, layers.conventions()


def input_at(node: Any, slot: int) -> str:
    return node.input[slot] if slot < len(node.input) else ""


def _add_recurrent(layers: ConvertedLayers, node: Any, values: Mapping[str, Floats]) -> None:
    settings = {attribute.name: attribute for attribute in node.attribute}
    peepholes = values.get(input_at(node, _PEEPHOLES))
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
        input_weights, hidden_weights, values.get(input_at(node, BIAS), no_bias), strict=True
    )
    layers.add_recurrent(cell, [(w, r, *np.split(b, 2)) for w, r, b in parts], BLOCKS[node.op_type])


def _dense_nodes(nodes: list[Any], values: Mapping[str, Floats]) -> list[DenseNodes]:
    denses: list[DenseNodes] = []
    outputs = 0
    for node in nodes:
        slots = [slot for slot, name in enumerate(node.input) if name in values]
        if node.op_type != "Add" and slots and (matrix := values[node.input[slots[0]]]).ndim == 2:
            is_turned = not any(each.name == "transB" and each.i for each in node.attribute)
            denses.append(DenseNodes(node, slots.pop(0), is_turned))
            outputs = matrix.shape[1] if is_turned else len(matrix)
        if denses and slots and values[node.input[slots[0]]].size == outputs:
            denses[-1].biases.append((node, slots[0]))
    return denses
