"""An ONNX graph with other weights, each fed straight to the node that reads it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.formats.converted import stored_direction
from seqaudit.models.formats.onnx.editing import GraphEditor
from seqaudit.models.formats.onnx.weights import (
    BIAS,
    BLOCKS,
    INITIAL,
    NORM_PARTS,
    DenseNodes,
    WeightNodes,
    input_at,
)


def with_weights(model: Any, nodes: WeightNodes, new: Mapping[str, Floats]) -> bytes:
    """`nodes` are those of `model`, which is changed. `new` is named as by `graph_weights`."""
    if any("Quantize" in node.op_type or "quantize" in node.op_type for node in model.graph.node):
        raise InputError("it is quantised. Repair the graph as it was before, and quantise that")
    return _Writer(model, nodes, new).written()


class _Writer:
    def __init__(self, model: Any, nodes: WeightNodes, new: Mapping[str, Floats]) -> None:
        self._graph, self._nodes, self._new = model.graph, nodes, new
        self._editor = GraphEditor(model)
        self._widths: dict[int, int] = {}  # each size that grew, with the new one
        self._seen: set[str] = set()
        self._starts = dict.fromkeys(INITIAL, 0)

    def written(self) -> bytes:
        nodes, new = self._nodes, self._new
        for at, node in enumerate(nodes.lookups):
            table = new[f"embedding{at or ''}.weight"]
            self._note_width(nodes.values[node.input[0]].shape[1], table.shape[1])
            self._put(node, 0, "embedding", table)
        for at, node in enumerate(nodes.body):
            if node.op_type != "Conv":
                self._put_recurrent(node, at)
                continue
            for slot, part in enumerate(("weight", "bias"), 1):
                if f"convs.{at}.{part}" in new:
                    self._put(node, slot, f"conv.{part}", new[f"convs.{at}.{part}"])
        for at, node in enumerate(nodes.norms):
            for slot, part in enumerate(NORM_PARTS, 1):
                self._put(node, slot, f"norm.{part}", new[f"norms.{at}.{part}"])
        for at, dense in enumerate(nodes.head):
            self._put_dense(dense, new[f"fc.{at}.weight"], new[f"fc.{at}.bias"])
        if self._widths:
            self._widen_shapes()
        return self._editor.finished()

    def _put(self, node: Any, slot: int, name: str, array: Floats) -> None:
        self._editor.feed(node, slot, self._editor.constant(name, array))

    def _note_width(self, old: int, new: int) -> None:
        if old != new:
            self._widths[old] = new

    def _put_recurrent(self, node: Any, depth: int) -> None:
        directions, _, old_units = self._nodes.values[node.input[2]].shape
        ways = [
            stored_direction(self._new, depth, bool(way), BLOCKS[node.op_type])
            for way in range(directions)
        ]
        inputs, hidden, *biases = map(np.stack, zip(*ways, strict=True))
        self._put(node, 1, "W", inputs)
        self._put(node, 2, "R", hidden)
        self._put(node, BIAS, "B", np.concatenate(biases, 1))
        units = hidden.shape[2]
        self._note_width(old_units, units)
        self._note_width(directions * old_units, directions * units)
        for attribute in node.attribute:
            if attribute.name == "hidden_size":
                attribute.i = units
        for name, slot in INITIAL.items():
            if name in self._new or (units != old_units and input_at(node, slot)):
                self._put_initial(node, name, (directions, 1, units))

    def _put_initial(self, node: Any, name: str, shape: tuple[int, int, int]) -> None:
        editor, slot = self._editor, INITIAL[name]
        if input_at(node, slot) in self._nodes.varying:
            raise InputError("the graph is fed its first state, which would have to change")
        if name not in self._new:
            editor.feed(node, slot, "")  # which stands for zeros of any size
            return
        start = self._starts[name]
        self._starts[name] += shape[0] * shape[2]
        state = editor.constant(name, self._new[name][start : self._starts[name]].reshape(shape))
        # The node reads [length, batch, width], and each word of the batch needs the state.
        sizes = editor.insert_before(node, "Shape", node.input[0])
        for kind, numbers in (("Mul", [0, 1, 0]), ("Add", [1, 0, 1])):
            other = editor.constant("sizes", np.array(numbers, np.int64))
            sizes = editor.insert_before(node, kind, sizes, other)
        editor.feed(node, slot, editor.insert_before(node, "Expand", state, sizes))

    def _put_dense(self, dense: DenseNodes, weight: Floats, bias: Floats) -> None:
        self._put(dense.node, dense.slot, "fc.weight", weight.T if dense.is_turned else weight)
        for at, (node, slot) in enumerate(dense.biases):
            axes = self._nodes.values[node.input[slot]].shape[:-1]
            self._put(
                node, slot, "fc.bias", (np.zeros_like(bias) if at else bias).reshape(*axes, -1)
            )
        if not dense.biases and bias.any():
            self._editor.add_to_output(dense.node, self._editor.constant("fc.bias", bias))

    def _widen_shapes(self) -> None:
        """Exporters write the widths into each Reshape, and into what they note of each value."""
        for node in self._graph.node:
            if node.op_type == "Reshape" and node.input[0] in self._nodes.varying:
                self._widen_last(node, 1)
        del self._graph.value_info[:]
        for output in self._graph.output:
            sizes = output.type.tensor_type.shape.dim
            if len(sizes) == 3 and sizes[2].dim_value in self._widths:  # a state
                sizes[2].dim_param = "width"

    def _widen_last(self, node: Any, slot: int) -> None:
        sizes = self._editor.constant_value(node.input[slot])
        maker = self._editor.maker_of(node.input[slot])
        if sizes is not None and sizes.size and int(sizes.flat[-1]) in self._widths:
            self._put(node, slot, "sizes", np.append(sizes[:-1], self._widths[int(sizes[-1])]))
        elif maker is not None and maker.op_type == "Concat" and maker.output[0] not in self._seen:
            self._seen.add(maker.output[0])  # several nodes may share it
            self._widen_last(maker, len(maker.input) - 1)
