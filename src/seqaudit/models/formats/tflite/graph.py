"""What the operations of a TFLite file show, before any of them is run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.extras import import_extra

_KEEP_VALUES = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE")
_LOOKUPS = {"GATHER": (1, 0), "GATHER_ND": (1, 0), "EMBEDDING_LOOKUP": (0, 1)}
"""Which inputs are the rows to take, and the table."""


class TfliteGraph:
    """Attributes:
    rows: Of the first table in which the input is looked up.
    keeps_state: Whether a call writes to variables that the interpreter cannot reset.
    is_convolutional: Whether it has any convolution.
    """

    def __init__(self, content: bytes, path: Path) -> None:
        schema = import_extra("ai_edge_litert.schema_py_generated", "tflite", "Reading TFLite")
        self._model = model = schema.ModelT.InitFromPackedBuf(content, 0)
        self._graph = model.subgraphs[0]
        if custom := [code.customCode.decode() for code in model.operatorCodes if code.customCode]:
            raise _refusal(custom, path)
        names = {
            code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
        }
        # Older files have only the deprecated field, which stops at 127.
        codes = (max(each.builtinCode, each.deprecatedBuiltinCode) for each in model.operatorCodes)
        self._names = [names.get(code, "") for code in codes]
        self.rows = next(self._table_sizes(), None)
        self.is_convolutional = any("CONV" in name for name in self._names)
        once = [op.builtinOptions.initSubgraphIndex for op in self._all(self._graph, "CALL_ONCE")]
        repeated = (graph for at, graph in enumerate(model.subgraphs) if at not in once)
        self.keeps_state = any(self._all(graph, "ASSIGN_VARIABLE") for graph in repeated)

    def maker_of(self, tensor: int) -> str:
        """The last operation that changed its values."""
        for operator in reversed(self._graph.operators or ()):
            if tensor in operator.outputs:
                if (name := self._names[operator.opcodeIndex]) not in _KEEP_VALUES:
                    return name
                tensor = operator.inputs[0]
        return ""

    def _all(self, graph: Any, name: str) -> list[Any]:
        return [op for op in graph.operators or () if self._names[op.opcodeIndex] == name]

    def _table_sizes(self) -> Iterator[int]:
        tensors, from_input = self._graph.tensors, {self.token_input}
        for operator in self._graph.operators or ():
            name = self._names[operator.opcodeIndex]
            inputs = [] if operator.inputs is None else list(operator.inputs)
            if name in _LOOKUPS:
                ids, table = (inputs[at] for at in _LOOKUPS[name])
                if ids in from_input and table not in from_input:
                    yield int(tensors[table].shape[0])
            if name == "ONE_HOT" and inputs[0] in from_input:
                depth = self._model.buffers[tensors[inputs[1]].buffer].data
                yield int(np.frombuffer(bytes(depth), "<i4")[0])
            if from_input.intersection(inputs) and name != "SHAPE":
                from_input.update(operator.outputs)

    @property
    def token_input(self) -> int:
        """The first input that is not named as a mask or as segments."""
        inputs = [int(tensor) for tensor in self._graph.inputs]
        return next((tensor for tensor in inputs if self.role_of(tensor) is None), inputs[0])

    def role_of(self, tensor: int) -> str | None:
        name = (self._graph.tensors[tensor].name or b"").decode().lower()
        if "mask" in name:
            return "mask"
        return "segments" if "segment" in name or "type_ids" in name else None


def _refusal(custom: list[str], path: Path) -> InputError:
    if all(name.startswith("Flex") for name in custom):
        return InputError(
            f"{path} uses TensorFlow's own operations ({listing(custom)}), which LiteRT lacks. "
            "Give the Keras file that it was converted from."
        )
    return InputError(
        f"{path} uses custom operations ({listing(custom)}), whose code is not in the file. Give "
        "a function that runs it, as file.py:name."
    )
