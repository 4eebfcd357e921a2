"""A Keras model that Keras itself runs, and that is queried."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.calling import Runner
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.keras.builtins import AS_FUNCTION
from seqaudit.models.formats.keras.file import KerasFile
from seqaudit.models.formats.keras.graph import KerasLayer
from seqaudit.models.formats.keras.input import KerasInput
from seqaudit.models.formats.keras.running import NotRebuilt, RebuiltModel
from seqaudit.models.formats.tensors import Tensors

Converted = tuple[Tensors, dict[str, Any]] | str
"""Weights and their conventions, or else why there are none."""

_SUMMARY = "a Keras model"
_TRIAL_LENGTHS = (3, 10, 40, 150, 600)  # convolutions and pooling fail on short texts
_SIGMOIDS = (
    "The model ends in {} separate sigmoids. They are scaled to sum to 1, and the largest is "
    "taken as its one label."
)


@dataclass(eq=False)
class QueriedProgram:
    """A `RunningProgram` whose weights are offered only where they have been converted."""

    name: str
    summary: str
    runner: Runner
    is_convolutional: bool
    assumptions: tuple[str, ...]
    caveats: tuple[str, ...]
    converted: Converted

    def weights(self) -> tuple[Tensors, dict[str, Any]]:
        if isinstance(self.converted, str):
            raise InputError(self.converted)
        return self.converted


def keras_program(
    file: KerasFile,
    fed: KerasInput,
    step: tuple[int, ...],
    converted: Converted,
    notes: tuple[tuple[str, ...], tuple[str, ...]],
) -> Program:
    """Args:
    step: The shape of the input at each step.
    notes: Assumptions and caveats.
    """
    assumptions, caveats = notes
    bare, closing = _without_closing(file.model)
    model, fed, outputs = _rebuilt(replace(file, model=bare), fed, step)
    length, classes = outputs.shape[1], outputs.shape[-1]
    fed = replace(fed, tags=outputs.ndim == 3 and length > 1)
    are_separate = closing == "sigmoid" and classes > 1
    caveats += (_SIGMOIDS.format(classes),) if are_separate else ()

    safe_length = _shortest(model, fed, step)[0]
    has_windows = any("Conv" in layer.kind for layer in file.model.walk())

    def call(x: Any, ids: Any) -> Any:
        return model(x.reshape(*ids.shape, *step), log_sigmoid=are_separate)

    def start(card: ModelCard) -> QueriedProgram:
        runner = fed.runner(call, card, ends_linear=closing is not None, safe_length=safe_length)
        runner = replace(runner, weights=model if model.runs_on_torch else None)
        assumed = assumptions + fed.assumptions
        return QueriedProgram("Keras", _SUMMARY, runner, has_windows, assumed, caveats, converted)

    facts = {} if closing is None else {"outputs": "logits"}
    return Program(_SUMMARY, start, fed.sizes, partial(fed.stated, facts=facts))


def _without_closing(model: KerasLayer) -> tuple[KerasLayer, str | None]:
    """The model up to its logits, since a probability rounds a wide margin off.

    Also the activation that was left out, which is None if the outputs are not known to be logits.
    """
    if model.kind == "TimeDistributed":
        inner, closing = _without_closing(model.config["layer"])
        return replace(model, config=model.config | {"layer": inner}), closing
    if model.kind == "Model":
        last = model.named(model.outputs[0].layer)
        if any(last.name in layer.reads for layer in model.layers):
            return model, None
        bare, closing = _without_closing(last)
        return replace(model, layers=tuple(bare if x is last else x for x in model.layers)), closing
    if model.kind == "Softmax" and model.config["axis"] == -1:
        return replace(model, kind="Identity"), "softmax"
    closing = model.config.get("activation") if model.kind in ("Dense", "Activation") else None
    if closing in ("softmax", "sigmoid", "log_softmax"):
        return replace(model, config=model.config | {"activation": "linear"}), closing
    return model, "linear" if closing == "linear" and model.kind == "Dense" else None


def _rebuilt(
    file: KerasFile, fed: KerasInput, step: tuple[int, ...]
) -> tuple[RebuiltModel, KerasInput, Any]:
    """For any length if its layers allow that. Also its outputs for one text."""
    dtype = "int32" if fed.kind == "ids" and fed.rows else "float32"
    try:
        if fed.length is not None:
            with suppress(Exception):
                model = RebuiltModel(file, (None, *step), dtype)
                longer = model(np.zeros((1, 2 * fed.length, *step)))
                if longer.ndim == 3 or longer.shape == _shortest(model, fed, step)[1].shape:
                    return model, fed, _checked(model, fed, step)
            fed = replace(fed, firmness="needed")
        model = RebuiltModel(file, (fed.length, *step), dtype)
        return model, fed, _checked(model, fed, step)
    except NotRebuilt as error:
        raise InputError(f"{fed.source} cannot be run: {error}. {AS_FUNCTION}") from error


def _checked(model: RebuiltModel, fed: KerasInput, step: tuple[int, ...]) -> Any:
    length, outputs = _shortest(model, fed, step)
    if outputs.ndim > 3 or (outputs.ndim == 3 and outputs.shape[1] not in (1, length)):
        shape = list(outputs.shape[1:])
        raise NotRebuilt(f"it gives {shape} values for {length} tokens, which are no class scores")
    return outputs.reshape(1, -1) if outputs.ndim < 2 else outputs


def _shortest(model: RebuiltModel, fed: KerasInput, step: tuple[int, ...]) -> tuple[int, Any]:
    """A length that it surely takes, and its outputs there."""
    for length in [fed.length] if fed.length else _TRIAL_LENGTHS:
        try:
            return length, model(np.ones((1, length, *step)))
        except Exception as error:  # whatever a layer raises on shapes
            reason = " ".join(str(error).split())
    raise NotRebuilt(f"Keras 3 fails on it ({reason:.200})")
