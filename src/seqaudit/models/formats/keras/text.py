"""A Keras model that begins by looking its tokens up: that layer becomes part of the card."""

import re
import string
from dataclasses import replace
from typing import Any

from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.keras.builtins import AS_FUNCTION, TEXT_LAYERS
from seqaudit.models.formats.keras.file import KerasFile
from seqaudit.models.formats.keras.graph import KerasLayer, Link

_SPLITS = {"whitespace": r"regex:[^ \t\n\r\f\v]+", "character": "characters"}
_STANDARDS = (None, "lower", "strip_punctuation", "lower_and_strip_punctuation")
_PLAIN_SETTINGS = {
    "output_mode": "int",
    "ngrams": None,
    "ragged": False,
    "invert": False,
    "num_oov_indices": 1,
    "encoding": "utf-8",
}
_ONLY_ASCII = (
    "Keras puts only A to Z in lower case, and seqaudit every letter. A text with another capital "
    "may be read differently."
)


def without_text_layer(
    file: KerasFile, card: ModelCard, source: str
) -> tuple[KerasFile, ModelCard, tuple[str, ...]]:
    """The model from its token ids on, the card with what comes before them, and any caveats."""
    model = file.model
    found = [layer for layer in model.walk() if layer.kind in TEXT_LAYERS]
    if not found:
        return file, card, ()
    layer = found[0]
    try:
        readers = [each for each in model.layers if model.inputs[0].layer in each.reads]
        if len(found) > 1 or len(model.inputs) > 1 or readers != [layer]:
            raise InputError("is not the one layer that reads the input")
        facts, tokens = _conventions(layer), _tokens(layer, file)
    except InputError as error:
        raise InputError(f"{source}: its {layer.kind} layer {error}. {AS_FUNCTION}") from None
    if card.vocabulary.tokens[: len(tokens)] not in ((), tokens):
        raise InputError(f"{source} has its own vocabulary. Leave out the one that you gave.")

    shape = {"name": layer.name, "batch_shape": (None, _length(layer, model))}
    start = KerasLayer("InputLayer", shape, {"config": shape | {"dtype": "int32"}})
    rest = [each for each in model.layers if each is not layer and each.kind != "InputLayer"]
    model = replace(model, layers=(start, *rest), inputs=(Link(layer.name),))
    if not card.conventions.prepare:
        conventions = card.conventions.completed("read", facts)
        card = replace(card, vocabulary=Vocabulary(tokens), conventions=conventions)
    is_ascii = all(token is None or token.isascii() for token in tokens)
    caveats = (_ONLY_ASCII,) if facts["case"] == "lower" and not is_ascii else ()
    return replace(file, model=model), card, caveats


def _length(layer: KerasLayer, model: KerasLayer) -> int | None:
    if layer.kind == "TextVectorization":
        return layer.config.get("output_sequence_length")
    config = model.named(model.inputs[0].layer).stored["config"]
    return (config.get("batch_shape") or config.get("batch_input_shape") or (None, None))[-1]


def _conventions(layer: KerasLayer) -> dict[str, Any]:
    config = layer.config
    for name, plain in _PLAIN_SETTINGS.items():
        if config.get(name, plain) not in (plain, None):
            raise InputError(f"has {name}={config[name]!r:.60}, which is not supported")
    if layer.kind == "StringLookup":  # which is given texts that are split already
        unknown = {} if config["oov_token"] == "[UNK]" else {"unknown": config["oov_token"]}
        return {"case": "keep", **unknown}
    standard, split = config["standardize"], config["split"]
    if standard not in _STANDARDS or split not in _SPLITS:
        raise InputError(f"has standardize={standard!r:.60} and split={split!r:.60}")
    steps = (standard or "").split("_and_")
    return {
        "case": "lower" if "lower" in steps else "keep",
        "accents": "keep",
        "delete": f"[{re.escape(string.punctuation)}]" if "strip_punctuation" in steps else None,
        "split": _SPLITS[split],
        "pad_side": "right",
        **({"truncate": "right"} if config.get("output_sequence_length") else {}),
    }


def _tokens(layer: KerasLayer, file: KerasFile) -> tuple[str | None, ...]:
    """The mask token, if there is one, has row 0, and the unknown token the next."""
    listed = layer.config.get("vocabulary")
    if isinstance(listed, str):
        raise InputError(f"reads another file ({listed!r:.100})")
    if listed is None:
        if len(file.token_lists) != 1:
            raise InputError("has no vocabulary in the file")
        try:
            listed = re.split(r"\r?\n", file.token_lists[0].decode().rstrip("\r\n"))
        except UnicodeDecodeError:
            raise InputError("has a vocabulary that is not in UTF-8") from None
    mask = layer.config.get("mask_token", "")
    special = [
        token for token in (mask, layer.config.get("oov_token", "[UNK]")) if token is not None
    ]
    tokens = [str(token) for token in listed]
    if tokens[: len(special)] != special:
        tokens = special + tokens
    if layer.config.get("vocabulary_size") not in (None, len(tokens)):
        raise InputError("has a vocabulary of another size than it states")
    return (None, *tokens[1:]) if mask is not None else tuple(tokens)
