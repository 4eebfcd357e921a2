"""A Keras file: converted if seqaudit's own layers express it exactly, else run by Keras."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS, Conventions
from seqaudit.models.conventions.settling.choices import InputKind
from seqaudit.models.formats.contents import Program, StoredTensors
from seqaudit.models.formats.keras.builtins import AS_FUNCTION
from seqaudit.models.formats.keras.file import KerasFile, read_keras_file
from seqaudit.models.formats.keras.graph import KerasLayer, input_shape
from seqaudit.models.formats.keras.input import Firmness, KerasInput
from seqaudit.models.formats.keras.layers import Conversion, convert
from seqaudit.models.formats.keras.masks import keeps_masks
from seqaudit.models.formats.keras.text import without_text_layer
from seqaudit.models.formats.keras.unconverting import layer_arrays
from seqaudit.models.formats.keras.writing import with_arrays

_TABLE_SIZES = {
    "Embedding": "input_dim",
    "CategoryEncoding": "num_tokens",
    "ops.OneHot": "num_classes",
}


def read_keras(
    path: Path, zipped: bool, card: ModelCard, has_outputs: bool
) -> tuple[StoredTensors | Program, ModelCard]:
    file = read_keras_file(path, zipped)
    try:
        file, card, caveats = without_text_layer(file, card, str(path))
        fed, step = _input_of(file, str(path))
        if has_outputs and fed.firmness == "first batch":  # which is then worth trying first
            fed = replace(fed, firmness="likely")
        return _contents(file, fed, step, card.conventions, caveats), card
    except InputError:
        raise
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is damaged: its layers and arrays do not fit together."
        ) from error


def run_by_keras(path: Path, zipped: bool, card: ModelCard) -> Program:
    """Even if seqaudit's own layers could run it."""
    from seqaudit.models.formats.keras.program import keras_program

    file = without_text_layer(read_keras_file(path, zipped), card, str(path))[0]
    return keras_program(file, *_input_of(file, str(path)), "", ((), ()))


def rewritten_keras(path: Path, zipped: bool, card: ModelCard, new: Mapping[str, Floats]) -> bytes:
    """`new` has the tensors of a model that was opened from this file, with other values."""
    from seqaudit.models.formats.keras.running import array_name

    file = without_text_layer(read_keras_file(path, zipped), card, str(path))[0]
    model = file.model
    arrays = {
        layer.name: [new.get(array_name(layer, at), old) for at, old in enumerate(layer.arrays)]
        for layer in model.layers
        if any(array_name(layer, at) in new for at in range(len(layer.arrays)))
    }
    if not arrays:  # then it was converted, and its tensors have torch's names
        arrays = layer_arrays(model, convert(model, _input_of(file, str(path))[0].length), new)
    return with_arrays(path, file, arrays)


def _contents(
    file: KerasFile,
    fed: KerasInput,
    step: tuple[int, ...],
    conventions: Conventions,
    caveats: tuple[str, ...],
) -> StoredTensors | Program:
    assumptions, caveats = notes = _assumptions(file, fed), (*caveats, *_caveats(file.model))
    try:
        if fed.kind != "ids" and not step:
            raise InputError("It has no embedding")
        converted = convert(file.model, fed.length)
        if converted.masked:
            _require_no_masked_input(fed, conventions)
    except InputError as obstacle:
        from seqaudit.models.formats.keras.program import keras_program

        return keras_program(file, fed, step, str(obstacle), notes)
    if converted.masked and not _ignores_padding(converted, file.version):
        from seqaudit.models.formats.keras.program import keras_program

        # Its weights are of use only if no padding is added, which is not yet settled.
        program = keras_program(file, fed, step, (converted.tensors, converted.facts), notes)
        return replace(program, absent=converted.absent)
    fed = replace(fed, skips_padding=converted.masked, tags=converted.tags)
    if converted.needs_length:
        fed = replace(fed, firmness="needed")
    statement = partial(fed.stated, facts=converted.facts)
    assumptions += fed.assumptions
    return StoredTensors(converted.tensors, statement, assumptions, caveats, converted.absent)


def _ignores_padding(converted: Conversion, version: tuple[int, ...]) -> bool:
    """Keras's maximum takes in the masked steps too, where a recurrent layer gives zeros."""
    is_lost = converted.relays_mask and not keeps_masks(version)
    return converted.facts.get("readout") != "max" and not is_lost


def _require_no_masked_input(fed: KerasInput, conventions: Conventions) -> None:
    """seqaudit's own layers have no mask. They only leave out padding that changes nothing."""
    if fed.kind == "numbers":
        raise InputError("It skips every step whose number is 0")
    is_token = fed.kind == "one-hot" and conventions.pad not in (None, ZEROS)
    if conventions.prepare or conventions.unknown in ("pad", ZEROS) or is_token:
        raise InputError("It is fed padding that it must mask")


def _input_of(file: KerasFile, source: str) -> tuple[KerasInput, tuple[int, ...]]:
    """Also the shape of the input at each step."""
    model = file.model
    starts = [model.named(link.layer) for link in model.inputs]
    tables = [layer for layer in model.walk() if layer.kind in _TABLE_SIZES]
    sizes = [layer.config[_TABLE_SIZES[layer.kind]] for layer in tables]
    shapes = {input_shape(start) for start in starts}
    if len(shapes) > 1 or (len(starts) > 1 and len(set(sizes)) > 1):
        raise InputError(f"{source} has {len(starts)} inputs of different kinds. {AS_FUNCTION}")
    shape = shapes.pop() or ((None, None) if tables else ())
    step = tuple(size for size in shape[2:] if size)
    widths = [size for size in step if size > 1]
    if len(shape) < 2 or None in shape[2:] or (len(shape) > 2 and tables) or len(widths) > 1:
        raise InputError(f"{source} takes {list(shape)}, and not a run of tokens. {AS_FUNCTION}")
    kind: InputKind = "ids" if tables else "one-hot" if widths else "numbers"
    masked = any(x.kind == "Masking" and not tables for x in model.walk()) or any(
        table.config.get("mask_zero") for table in tables
    )
    rows = next(iter(sizes or widths), None)
    return KerasInput(source, kind, rows, shape[1], _firmness(file, starts[0]), masked), step


def _firmness(file: KerasFile, start: KerasLayer) -> Firmness:
    """A Sequential that has no input makes one of its own, from the first batch that it meets."""
    if file.model.stored["class_name"] != "Sequential":
        return "stated"
    if file.version >= (3,):  # which cannot be told from an Input with the default name and type
        is_float = start.stored["config"].get("dtype") != "int32"
        is_automatic = start.name.startswith("input_layer") and is_float
    else:
        first = file.model.layers[1]
        is_named_so = start.name in (f"{first.name}_input", f"input of {file.model.name}")
        is_automatic = is_named_so and input_shape(first) is None
    if not is_automatic:
        return "stated"
    is_stateful = any(layer.config.get("stateful") for layer in file.model.walk())
    has_batch = (input_shape(start) or (None,))[0] is not None
    return "first batch" if has_batch and not is_stateful else "likely"


def _assumptions(file: KerasFile, fed: KerasInput) -> tuple[str, ...]:
    model, notes = file.model, []
    has_sequences = any(layer.config.get("return_sequences") for layer in model.walk())
    if fed.masked and has_sequences and keeps_masks(file.version) is False:
        notes.append("As in the Keras that saved it, the mask is lost after a recurrent layer.")
    if any(layer.config.get("stateful") for layer in model.walk()):
        notes.append("The model is stateful, and each text is read from a state of zeros.")
    if any("16" in str(x.stored["config"].get("dtype")) for x in model.walk() if x.kind != "Model"):
        notes.append("The model was saved for half precision, and is run in float32.")
    return tuple(notes)


def _caveats(model: KerasLayer) -> list[str]:
    caveats = []
    if len(model.inputs) > 1:
        caveats.append(f"Each of the model's {len(model.inputs)} inputs is given the same text.")
    if len(model.outputs) > 1:
        first, count = model.outputs[0].layer, len(model.outputs)
        caveats.append(f"Only the first of the model's {count} outputs ({first}) is read.")
    if any(call.kwargs.get("training") for layer in model.walk() for call in layer.calls):
        caveats.append("A layer is called with training=True, but is run here as for prediction.")
    return caveats
