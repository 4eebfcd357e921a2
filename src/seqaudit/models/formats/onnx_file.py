"""An ONNX file, run by onnxruntime."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.corpora.vocabulary import Vocabulary
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.calling import Axes, Runner, first_that_works
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.extras import import_extra
from seqaudit.models.formats.onnx_weights import graph_weights, is_convolutional
from seqaudit.models.formats.tensors import safe_length

_LINEAR, _SQUASHING = ("Gemm", "MatMul"), ("Sigmoid", "Softmax", "Exp")
_EXPORT_AGAIN = "Export it again, or give a function that runs it, as file.py:name."


def read_onnx(path: Path) -> Program:
    return Program(OnnxGraph.summary, lambda card: OnnxGraph(path, card))


class OnnxGraph:
    """The first input is the word. Others may be lengths, a mask, or a state to start at zero."""

    name = "onnxruntime"
    summary = "an ONNX graph"
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()

    def __init__(self, path: Path, card: ModelCard) -> None:
        self._onnx = import_extra("onnx", "onnx", "Reading an ONNX file")
        self._runtime = import_extra("onnxruntime", "onnx", "Running an ONNX file")
        try:
            self._model = self._onnx.load(path, format="protobuf")
            self._session = self._start(self._model)
        except Exception as error:  # protobuf, onnx and the runtime each have their own
            reason = str(error).strip().split("\n")[0]
            raise InputError(
                f"{path} cannot be loaded as ONNX ({reason}). If the exporter wrote a .data file, "
                "keep it in the same folder."
            ) from error
        self._inputs = self._session.get_inputs()
        scores = [each.name for each in self._session.get_outputs() if _is_float(each.type)]
        if not self._inputs or not scores or "string" in self._inputs[0].type:
            raise InputError(f"{path} does not map token ids to class scores. {_EXPORT_AGAIN}")
        self._output = "logits" if "logits" in scores else scores[0]
        self._pad = card.conventions.padding_row(card.vocabulary)
        self._row = card.symbols.rows[0]

        self.is_convolutional = is_convolutional(self._model.graph)
        stored = self._model.graph.initializer if self.is_convolutional else ()
        safe = safe_length(tensor.dims for tensor in stored)
        forms = (replace(form, safe_length=safe) for form in self._forms(card.vocabulary))
        runner = first_that_works(forms, card.symbols.rows, str(path))
        decisive = [n.op_type for n in self._model.graph.node if n.op_type in _LINEAR + _SQUASHING]
        self.runner = replace(runner, ends_linear=bool(decisive) and decisive[-1] in _LINEAR)

    def weights(self) -> tuple[Mapping[str, Tensor], dict[str, Any]]:
        """A state dict, and the conventions that the nodes state."""
        return graph_weights(self._model.graph, [each.name for each in self._inputs], self._values)

    def _start(self, model: Any) -> Any:
        options = self._runtime.SessionOptions()
        options.log_severity_level = 4  # failures arrive as exceptions, and most are trials
        options.intra_op_num_threads = 1 if model.ByteSize() < 2**22 else 0
        return self._runtime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _forms(self, vocabulary: Vocabulary) -> Iterator[Runner]:
        """Each reading of the first input's axes, with the sizes that the export has frozen."""
        first = self._inputs[0]
        sizes = [size if isinstance(size, int) and size > 0 else None for size in first.shape]
        tokens, numbers = len(vocabulary), vocabulary.numbers if sizes[2:] == [1] else None
        if len(sizes) == 3 and sizes[2] not in (None, tokens) and not numbers:
            raise InputError(
                f"The alphabet has {tokens} symbols, but the graph takes vectors of {sizes[2]}."
            )
        for one_hot in (None, tokens) if _is_float(first.type) else (None,):
            axes = sizes[:-1] if one_hot else sizes
            if len(axes) == 1:
                yield Runner(self._call, "unbatched", one_hot, 1, axes[0])
            elif len(axes) == 2:
                readings: dict[Axes, list[int | None]] = {
                    "batch-first": axes,
                    "time-first": axes[::-1],
                }
                for name, (batch, length) in readings.items():
                    if length != 1:
                        yield Runner(self._call, name, one_hot, batch, length, numbers)

    def _call(self, x: Any, ids: Ints) -> Floats:
        if not ids.size:
            raise ValueError("the runtime's recurrent kernels are not safe on empty input")
        return self._session.run([self._output], self._feed(x, ids))[0]

    def _feed(self, x: Any, ids: Ints) -> dict[str, Any]:
        feed: dict[str, Any] = {}
        real = ids != self._pad
        for each in self._inputs:
            if not feed:
                value = x
            elif "mask" in each.name.lower():
                value = real
            elif _is_float(each.type):
                value = np.zeros([n if isinstance(n, int) else len(ids) for n in each.shape])
            else:
                value = real.sum(1) if len(each.shape) == 1 else np.zeros_like(ids)
            kind = each.type.removeprefix("tensor(").removesuffix(")")
            feed[each.name] = value.astype({"float": "float32"}.get(kind, kind))
        return feed

    def _values(self, names: list[str]) -> dict[str, Floats]:
        """The runtime works out inner values, however the exporter slices and joins its weights."""
        model = self._onnx.ModelProto()
        model.CopyFrom(self._model)
        del model.graph.output[:]
        model.graph.output.extend(self._onnx.ValueInfoProto(name=name) for name in names)
        length = self.runner.length or self.runner.safe_length + 1
        ids = np.full((self.runner.batch or 1, length), self._row)
        values = self._start(model).run(names, self._feed(self.runner.arrange(ids), ids))
        return dict(zip(names, values, strict=True))


def _is_float(kind: str) -> bool:
    return kind in ("tensor(float)", "tensor(double)", "tensor(float16)")
