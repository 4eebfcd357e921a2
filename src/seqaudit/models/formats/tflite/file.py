"""A TFLite file, run by LiteRT."""

import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.extras import import_extra
from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.settling.choices import InputKind
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.keras.input import KerasInput
from seqaudit.models.formats.keras.program import QueriedProgram
from seqaudit.models.formats.tflite.graph import TfliteGraph

_SUMMARY = "a TFLite model"
_AS_FUNCTION = "Give a function that runs it, as file.py:name."
_OUTPUTS = {"SOFTMAX": "probabilities", "LOGISTIC": "probabilities", "FULLY_CONNECTED": "logits"}
_SAFE_LENGTH = 40  # for convolutions of a width that is not known


def read_tflite(path: Path) -> Program:
    try:
        model = _Interpreted(path)
    except InputError:
        raise
    except (ValueError, RuntimeError, LookupError, TypeError, struct.error) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path} is damaged, or LiteRT cannot run it ({reason:.200}).") from error
    fed, outputs = model.fed, _OUTPUTS.get(model.graph.maker_of(model.output["index"]))

    def start(card: ModelCard) -> QueriedProgram:
        call = partial(model.call, pad=card.padding_row or 0)
        known = {"batch": model.batch, "ends_linear": outputs == "logits"}
        return QueriedProgram(
            "LiteRT",
            _SUMMARY,
            fed.runner(call, card, safe_length=_SAFE_LENGTH, **known),
            model.graph.is_convolutional,
            model.assumptions(),
            model.caveats(),
            "Only LiteRT runs a TFLite file.",
        )

    facts = {"outputs": outputs} if outputs else {}
    return Program(_SUMMARY, start, fed.sizes, partial(fed.stated, facts=facts))


class _Interpreted:
    """Always run at the file's own batch size, on which quantised results can depend.

    Attributes:
        batch: That size, unless it is 1: single texts are looped over here, which is quicker.
    """

    def __init__(self, path: Path) -> None:
        self._litert = import_extra("ai_edge_litert.interpreter", "tflite", "Running a TFLite file")
        self._content = path.read_bytes()
        self.graph = TfliteGraph(self._content, path)
        self._interpreter = self._fresh()
        self._inputs = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()
        self._tokens = next(x for x in self._inputs if x["index"] == self.graph.token_input)
        self._shape = tuple(map(int, self._tokens["shape"]))
        self.output = self._outputs[0]
        self.fed = self._fed(str(path))
        self.batch = self._shape[0] if self._shape[0] > 1 else None

    def call(self, x: Any, ids: Ints, pad: int) -> Floats:
        if not ids.size:
            raise ValueError("LiteRT's kernels are not safe on empty input")
        size, feeds = self._shape[0], {}
        for each in self._inputs:
            if each is self._tokens:
                values = x.reshape(*ids.shape, *self._shape[2:])
            elif self.graph.role_of(each["index"]) == "mask":
                values = ids != pad
            else:
                values = np.zeros_like(ids)
            feeds[each["index"]] = _quantised(values, each)
        parts = [
            self._invoke({index: values[at : at + size] for index, values in feeds.items()})
            for at in range(0, len(ids), size)
        ]
        outputs = np.concatenate(parts).astype(np.float32)
        scale, zero = self.output["quantization"]
        return (outputs - zero) * scale if scale else outputs

    def assumptions(self) -> tuple[str, ...]:
        if not self.output["quantization"][0]:
            return ()
        return (f"The outputs are quantised, in steps of {self.output['quantization'][0]:.2g}.",)

    def caveats(self) -> tuple[str, ...]:
        caveats = []
        if len(self._inputs) > 1:
            caveats.append(
                "Going by their names, the model's further inputs are given a mask of the padding, "
                "or segments of 0."
            )
        if len(self._outputs) > 1:
            caveats.append(f"Only the first of the model's {len(self._outputs)} outputs is read.")
        if self.fed.kind == "ids" and self._tokens["quantization"][0]:
            caveats.append("The model's input is quantised, which can turn one token into another.")
        return tuple(caveats)

    def _fresh(self) -> Any:
        # The default delegate announces itself on stderr, and gains little on single texts.
        plain = self._litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        interpreter = self._litert.Interpreter(
            model_content=self._content, experimental_op_resolver_type=plain
        )
        interpreter.allocate_tensors()
        self._allocated: tuple[int, ...] = ()
        return interpreter

    def _invoke(self, feeds: dict[int, Any]) -> Any:
        if self.graph.keeps_state:
            self._interpreter = self._fresh()
        interpreter, shape = self._interpreter, feeds[self._tokens["index"]].shape
        if shape != self._allocated:
            self._allocated = ()
            for index, values in feeds.items():
                interpreter.resize_tensor_input(index, values.shape, strict=True)
            interpreter.allocate_tensors()
            self._allocated = shape
        interpreter.reset_all_variables()  # a fused LSTM keeps its state from call to call
        for index, values in feeds.items():
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return np.atleast_1d(interpreter.get_tensor(self.output["index"]))

    def _fed(self, source: str) -> KerasInput:
        shape, dtype, rows = self._shape, np.dtype(self._tokens["dtype"]), self.graph.rows
        others = [each for each in self._inputs if each is not self._tokens]
        if dtype.kind not in "fiu":
            raise InputError(f"{source} takes strings, and not token ids. {_AS_FUNCTION}")
        if any(self.graph.role_of(each["index"]) is None for each in others):
            raise InputError(f"{source} has {len(self._inputs)} inputs, not one. {_AS_FUNCTION}")
        widths = [size for size in shape[2:] if size > 1]
        if len(shape) < 2 or len(widths) > 1 or (widths and rows):
            raise InputError(f"{source} takes {list(shape)}, not a run of tokens. {_AS_FUNCTION}")
        is_whole = len(shape) == 2 and dtype.kind != "f" and not self._tokens["quantization"][0]
        kind: InputKind = "ids" if rows or is_whole else "one-hot" if widths else "numbers"
        is_free = self._tokens["shape_signature"][1] < 0
        steps = self.output["shape_signature" if is_free else "shape"]
        tags = len(steps) == 3 and steps[1] == (-1 if is_free else shape[1]) and steps[1] != 1
        length = None if is_free else shape[1]
        rows = rows or next(iter(widths), None)
        return KerasInput(
            source, kind, rows, length, "needed" if length else "stated", tags=bool(tags)
        )


def _quantised(values: Any, details: dict[str, Any]) -> Any:
    (scale, zero), dtype = details["quantization"], np.dtype(details["dtype"])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if scale:
            values = np.clip(np.round(values / scale) + zero, limits.min, limits.max)
        elif not np.array_equal(values.astype(dtype), values):
            raise ValueError(f"its input of {dtype} cannot hold these values")
    return values.astype(dtype)
