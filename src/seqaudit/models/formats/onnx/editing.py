"""Small changes to an ONNX graph, after which nothing is left in it that no output needs."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from seqaudit.core.extras import import_extra

_FIRST_WITH_CONSTANTS = 4  # before this IR version, each initializer had to be an input too


class GraphEditor:
    def __init__(self, model: Any) -> None:
        self._onnx = import_extra("onnx", "onnx", "Writing an ONNX file")
        self._model, self._graph = model, model.graph
        self._taken = {*_names_read(model.graph), *(each.name for each in model.graph.initializer)}
        self._taken.update(name for node in model.graph.node for name in node.output)
        self._inserted: dict[str, list[Any]] = {}

    def constant(self, name: str, array: np.ndarray) -> str:
        """Adds an initializer, and gives its name."""
        name = self.fresh_name(name)
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def constant_value(self, name: str) -> np.ndarray | None:
        """None unless it is an initializer, or the tensor of a Constant node."""
        tensors = [each for each in self._graph.initializer if each.name == name]
        if (node := self.maker_of(name)) is not None and node.op_type == "Constant":
            tensors = [each.t for each in node.attribute if each.name == "value"]
        return self._onnx.numpy_helper.to_array(tensors[0]) if tensors else None

    def maker_of(self, name: str) -> Any:
        return next((node for node in self._graph.node if name in node.output), None)

    def feed(self, node: Any, slot: int, name: str) -> None:
        node.input.extend([""] * (slot + 1 - len(node.input)))
        node.input[slot] = name

    def insert_before(self, node: Any, kind: str, *inputs: str) -> str:
        """Adds a node, and gives the name of its output."""
        output = self.fresh_name(kind)
        new = self._onnx.helper.make_node(kind, inputs, [output])
        self._inserted.setdefault(_identity(node), []).append(new)
        return output

    def add_to_output(self, node: Any, name: str) -> None:
        """The node's work moves to a new one before it, and the node becomes the sum."""
        first = type(node)()
        first.CopyFrom(node)
        first.name, first.output[0] = "", self.fresh_name(node.op_type)
        self._inserted.setdefault(_identity(node), []).append(first)
        node.op_type, node.input[:] = "Add", [first.output[0], name]
        del node.attribute[:]

    def fresh_name(self, stem: str) -> str:
        names = (f"repaired.{stem}.{number}" for number in count())
        name = next(each for each in names if each not in self._taken)
        self._taken.add(name)
        return name

    def finished(self) -> bytes:
        graph = self._graph
        nodes = [x for node in graph.node for x in (*self._inserted.get(_identity(node), ()), node)]
        needed, kept = {each.name for each in graph.output}, []
        for node in reversed(nodes):
            if needed.intersection(node.output):
                kept.append(node)
                needed.update(filter(None, _names_read_by(node)))
        unused = {each.name for each in graph.initializer} - needed
        _keep(graph.node, kept[::-1])
        _keep(graph.initializer, [each for each in graph.initializer if each.name not in unused])
        _keep(graph.input, [each for each in graph.input if each.name not in unused])
        _keep(graph.value_info, [each for each in graph.value_info if each.name in needed])
        self._model.ir_version = max(self._model.ir_version, _FIRST_WITH_CONSTANTS)
        return self._model.SerializeToString()


def _identity(node: Any) -> str:
    return ",".join(node.output)


def _keep(listed: Any, items: list[Any]) -> None:
    stored = [(type(each), each.SerializeToString()) for each in items]
    del listed[:]
    listed.extend(kind.FromString(content) for kind, content in stored)


def _names_read(graph: Any) -> Iterator[str]:
    yield from (each.name for each in graph.output)
    for node in graph.node:
        yield from _names_read_by(node)


def _names_read_by(node: Any) -> Iterator[str]:
    """A graph within a node can read the values around it."""
    yield from node.input
    for attribute in node.attribute:
        for graph in (attribute.g, *attribute.graphs):
            yield from _names_read(graph)
