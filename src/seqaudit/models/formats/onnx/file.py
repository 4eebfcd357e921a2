"""An ONNX file, run by onnxruntime."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.batch_check import ONE_AT_A_TIME, mended
from seqaudit.models.formats.calling import Axes, Runner
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.one_step import OneStep, looped
from seqaudit.models.formats.onnx.inputs import GraphInput, graph_inputs, role_of, side_input
from seqaudit.models.formats.onnx.loading import load_graph, start_session, unloadable
from seqaudit.models.formats.onnx.weights import (
    WeightNodes,
    graph_weights,
    is_convolutional,
    weight_nodes,
)
from seqaudit.models.formats.onnx.writing import with_weights
from seqaudit.models.formats.side_inputs import STATE_NAME, Call, Fill, find_call, guessed_padding
from seqaudit.models.formats.tensors import Tensors, safe_length

_LINEAR, _SQUASHING = ("Gemm", "MatMul"), ("Sigmoid", "Softmax", "Exp")
_FLOATS = ("tensor(float)", "tensor(double)", "tensor(float16)")
_EXPORT_AGAIN = "Export it again, or give a function that runs it, as file.py:name."


def read_onnx(path: Path) -> Program:
    file = OnnxFile(path)
    return Program(OnnxGraph.summary, lambda card: OnnxGraph(file, card), file.rows)


class OnnxFile:
    """What is known of a graph before its vocabulary is.

    Attributes:
        others: The inputs beside the tokens.
        output: The name of the class scores.
        states: The names of the other outputs that are floats.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.model = path, load_graph(path)
        try:
            self.session = start_session(self.model)
        except InputError:
            raise
        except Exception as error:  # the runtime has many of its own
            raise unloadable(path, error) from error
        declared = self.session.get_inputs()
        floats = [each.name for each in self.session.get_outputs() if each.type in _FLOATS]
        is_numeric = all(x.type.startswith("tensor") and "string" not in x.type for x in declared)
        if not declared or not floats or not is_numeric:
            raise InputError(f"{path} does not map token ids to class scores. {_EXPORT_AGAIN}")
        self.tokens, *self.others = graph_inputs(self.model.graph, declared)
        self.output = max(floats, key=lambda x: (x == "logits", not STATE_NAME.fullmatch(x)))
        self.states = [name for name in floats if name != self.output]

    @property
    def width(self) -> int | None:
        """Of its one-hot vectors, if it takes those."""
        tokens = self.tokens
        has_vectors = len(tokens.sizes) == 3 or (len(tokens.sizes) == 2 and self.may_step)
        return tokens.frozen[-1] if tokens.is_float and not tokens.rows and has_vectors else None

    @property
    def rows(self) -> list[int]:
        size = self.tokens.rows or self.width
        return [max(2, size)] if size else []

    @property
    def may_step(self) -> bool:
        takes_states = all(role_of(each, self.tokens) == "state" for each in self.others)
        return takes_states and 0 < len(self.others) <= len(self.states)

    @property
    def ends_linear(self) -> bool:
        needed = {self.output}
        for node in reversed(self.model.graph.node):
            if needed.intersection(node.output):
                if node.op_type in _LINEAR + _SQUASHING:
                    return node.op_type in _LINEAR
                needed.update(node.input)
        return False

    def feed(self, x: Any, values: Mapping[str, Any], axes: Axes) -> dict[str, Any]:
        x = np.ascontiguousarray(x.swapaxes(1, 2)) if self.tokens.is_turned else x
        feed = {self.tokens.name: x.astype(self.tokens.dtype)}
        for each in self.others:
            value = _laid_out(values[each.name], each, role_of(each, self.tokens), axes)
            feed[each.name] = value.astype(each.dtype)
        return feed

    def step(self, x: Tensor, parts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        if x.is_floating_point() != (self.width is not None):
            raise TypeError("ids and vectors cannot stand in for each other")
        values = {each.name: part.numpy() for each, part in zip(self.others, parts, strict=True)}
        wanted = [self.output, *self.states[: len(parts)]]
        results = self.session.run(wanted, self.feed(x.numpy(), values, "batch-first"))
        output, *states = map(torch.from_numpy, results)
        return output, states


def _laid_out(value: Any, each: GraphInput, role: str, axes: Axes) -> Any:
    if role == "lengths":
        return value.reshape([-1, 1][: len(each.sizes)])
    if role not in ("positions", "segments"):
        return value
    if len(each.sizes) == 1:
        return value[0]
    if axes == "time-first":
        return value.T[:, : each.frozen[1]]
    return value[: each.frozen[0]]  # one row may serve all words


class OnnxGraph:
    name = "onnxruntime"
    summary = "an ONNX graph"

    def __init__(self, file: OnnxFile, card: ModelCard) -> None:
        self._file, self._card, graph = file, card, file.model.graph
        self.is_convolutional = is_convolutional(graph)
        stored = graph.initializer if self.is_convolutional else ()
        self._safe = safe_length(tensor.dims for tensor in stored)
        tokens = len(card.vocabulary)
        self._numbers = card.vocabulary.numbers if file.width == 1 else None
        if file.width and not self._numbers and not card.vocabulary.fits(file.width):
            raise InputError(
                f"The alphabet has {tokens} symbols, but the graph takes vectors of {file.width}. "
                "List every token in --vocab, or give the first one's row with --first-row."
            )
        self._spare = file.width - tokens if file.width and not self._numbers else 0

        inputs = [side_input(each, file.tokens) for each in file.others]
        call = self._in_a_loop() or find_call(self._forms, inputs, card, str(file.path))
        runner, notes = mended(call.runner, card)
        if call.runner.batch == 1 and 1 not in file.tokens.frozen and runner.axes != "unbatched":
            notes = (ONE_AT_A_TIME,)
        self._fill = call.fill
        self.runner = replace(runner, ends_linear=file.ends_linear)
        self.assumptions = (*call.assumptions, *notes)
        self.caveats = (*self._doubts(), *call.caveats, *guessed_padding(inputs, card, None))

    def weights(self) -> tuple[Tensors, dict[str, Any]]:
        """A state dict, and the conventions that the nodes state."""
        if self.runner.make_stepper is not None:
            raise InputError("The graph does one step at a time.")
        return graph_weights(self._weight_nodes(self._file.model))

    def rewritten(self, new: Mapping[str, Floats]) -> bytes:
        """The file with other values for `weights`, in one piece."""
        model = copy.deepcopy(self._file.model)
        return with_weights(model, self._weight_nodes(model), new)

    def _weight_nodes(self, model: Any) -> WeightNodes:
        names = [each.name for each in (self._file.tokens, *self._file.others)]
        return weight_nodes(model.graph, names, self._values)

    def _doubts(self) -> Iterator[str]:
        tokens, vocabulary = self._file.tokens, self._card.vocabulary
        if any(each.likeness == tokens.likeness for each in self._file.others):
            yield f"The tokens go to the input {tokens.name!r}, which is a guess."
        if tokens.rows and not vocabulary.fits(tokens.rows):
            yield (
                f"The {len(vocabulary):,} symbols are taken to be the first of the graph's "
                f"{tokens.rows:,} tokens (see --first-row)."
            )

    def _in_a_loop(self) -> Call | None:
        """For a graph whose tokens have no axis of time, and that hands its state back."""
        file = self._file
        axes = file.tokens.frozen[:-1] if file.width else file.tokens.frozen
        wide = [size for size in axes if size != 1]
        if not file.may_step or len(wide) > 1:
            return None

        def step(x: Tensor, parts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            return file.step(torch.from_numpy(self._widened(x.numpy())), parts)

        first = [torch.zeros([size or 1 for size in each.frozen]) for each in file.others]
        found = looped([OneStep(step, first, nullcontext)], self._card)
        if found is None or (wide and found.cell.axis is None):  # then that axis is one of time
            return None
        return Call(found.runner, lambda ids: {}, (*found.notes, "Its first state is zeros."))

    def _forms(self, fill: Fill) -> Iterator[Runner]:
        """Each reading of the tokens' axes, with the sizes that the export has frozen."""
        tokens, count = self._file.tokens, len(self._card.vocabulary)
        for one_hot in (None, count) if tokens.is_float and not tokens.rows else (None,):
            sizes = tokens.frozen[:-1] if one_hot else tokens.frozen
            readings: dict[Axes, list[int | None]] = {}
            if len(sizes) == 1:
                readings = {"unbatched": [1, *sizes]}
            elif len(sizes) == 2:
                readings = {"batch-first": sizes, "time-first": sizes[::-1]}
            for axes, (batch, length) in readings.items():
                if length != 1:
                    call = partial(self._call, fill, axes)
                    form = Runner(call, axes, one_hot, batch, length, self._numbers)
                    yield replace(form, safe_length=self._safe)

    def _call(self, fill: Fill, axes: Axes, x: Any, ids: Ints) -> Floats:
        if not ids.size:
            raise ValueError("the runtime's recurrent kernels are not safe on empty input")
        feed = self._file.feed(self._widened(x), fill(ids), axes)
        return self._file.session.run([self._file.output], feed)[0]

    def _widened(self, x: Any) -> Any:
        return np.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, self._spare)]) if self._spare else x

    def _values(self, names: list[str]) -> dict[str, Floats]:
        """The runtime works out inner values, however the exporter slices and joins its weights."""
        model, runner = type(self._file.model)(), self.runner
        model.CopyFrom(self._file.model)
        del model.graph.output[:]
        for name in names:
            model.graph.output.add(name=name)
        length = runner.length or runner.safe_length + 1
        ids = np.full((runner.batch or 1, length), self._card.symbols.rows[0])
        feed = self._file.feed(self._widened(runner.arrange(ids)), self._fill(ids), runner.axes)
        return dict(zip(names, start_session(model).run(names, feed), strict=True))
