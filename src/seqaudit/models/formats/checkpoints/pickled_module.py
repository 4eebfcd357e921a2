"""A whole pickled module, as a tree of stand-ins: its tensors, and what its layers state.

Its `forward` is code, and is not in the file. So a fact that `forward` could overrule is only
`inferred`, and stays open.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeGuard

from seqaudit.core.errors import InputError
from seqaudit.data.pickles import StandIn
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.tensors import AS_PYTHON, INTO_STATE

Layers = Mapping[str, StandIn]
"""Modules by their dotted names, each before those inside it."""

MAX_MODULES = 10_000
_ACTIVATIONS = {
    "ReLU": "relu",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "GELU": "gelu",
    "LeakyReLU": "leaky-relu",
    "ELU": "elu",
    "SiLU": "silu",
}
_USUAL_SETTINGS = {"negative_slope": 0.01, "alpha": 1.0, "approximate": "none"}
_WITHOUT_EFFECT = ("Dropout", "Dropout1d", "Dropout2d", "AlphaDropout", "Identity", "Flatten")
_RECURRENT = ("LSTM", "GRU", "RNN", "LSTMCell", "GRUCell", "RNNCell")


def is_module(value: object) -> TypeGuard[StandIn]:
    attributes = value.attributes if isinstance(value, StandIn) else {}
    return all(isinstance(attributes.get(name), dict) for name in ("_parameters", "_modules"))


def layers_of(module: StandIn, source: object, prefix: str = "") -> dict[str, StandIn]:
    """As `named_modules` gives them, with those that have two names under both."""
    layers, waiting = {}, [(prefix, module)]
    for _ in range(MAX_MODULES):
        name, layer = waiting.pop()
        layers[name] = layer
        waiting += reversed(list(_children(name, layer)))
        if not waiting:
            return layers
        if len(name) > 1000 or len(waiting) > MAX_MODULES:
            break
    raise InputError(f"{source} has over {MAX_MODULES:,} modules, or one that holds itself.")


def state_dict_of(layers: Layers) -> dict[str, Any]:
    state = {}
    for name, layer in layers.items():
        attributes = layer.attributes
        buffers, unsaved = attributes.get("_buffers"), attributes.get("_non_persistent_buffers_set")
        own = attributes["_parameters"] | (buffers if isinstance(buffers, dict) else {})
        for key, value in own.items():
            if type(key) is str and not (isinstance(unsaved, set) and key in unsaved):
                state[_joined(name, key)] = value
        if len(state) > 10 * MAX_MODULES:
            raise InputError(f"A module has over {10 * MAX_MODULES:,} tensors.")
    return state


def idle_layers(layers: Layers) -> list[str]:
    """Losses, metrics, and layers under their second name."""
    idle, seen = [], set()
    for name, layer in layers.items():
        if layer in seen or layer.name.startswith(("torch.nn.modules.loss.", "torchmetrics.")):
            idle.append(name)
        seen.add(layer)
    return idle


def stated(layers: Layers, card: ModelCard) -> ModelCard:
    """With what the layers in use say. Raises if one does what seqaudit's own layers cannot."""
    for name, table in _of_kind(layers, "Embedding").items():
        card = _with_embedding(card, name, table.attributes)
    read: dict[str, Any]
    if convolutions := _of_kind(layers, "Conv1d", "Conv2d"):
        read, likely = {}, _about_convolutions(convolutions)
    else:
        read, likely = _about_head(layers, card)
        read |= _about_cells(layers)
    return card.completed("read", read).completed("inferred", likely)


def _joined(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key


def _children(name: str, layer: StandIn) -> Iterator[tuple[str, StandIn]]:
    for key, child in layer.attributes["_modules"].items():
        if type(key) is str and is_module(child):
            yield _joined(name, key), child


def _kind(layer: StandIn) -> str:
    """The short name of one of torch's own classes, or the full name of any other."""
    is_torchs = layer.name.startswith("torch.nn.modules.")
    return layer.name.rpartition(".")[2] if is_torchs else layer.name


def _of_kind(layers: Layers, *kinds: str) -> dict[str, StandIn]:
    return {name: layer for name, layer in layers.items() if _kind(layer) in kinds}


def _setting(attributes: Mapping[Any, Any], name: str, default: Any = None) -> Any:
    """A number, a text or a tuple of numbers. Nothing else is safe to compare or to print."""
    value = attributes.get(name, default)
    if isinstance(value, tuple | list):
        return tuple(value) if all(type(part) is int for part in value) else default
    return value if isinstance(value, int | float | str) else default


def _unsupported(name: str, what: str) -> InputError:
    return InputError(f"The layer {name!r} {what}, which seqaudit's layers cannot run. {AS_PYTHON}")


def _with_embedding(card: ModelCard, name: str, attributes: Mapping[Any, Any]) -> ModelCard:
    conventions, vocabulary = card.conventions, card.vocabulary
    if (limit := _setting(attributes, "max_norm")) is not None:
        if _setting(attributes, "norm_type", 2) != 2:
            raise _unsupported(name, "limits a norm other than the Euclidean one")
        conventions = conventions.completed("read", {"max_norm": limit})
    row, tokens = _setting(attributes, "padding_idx"), vocabulary.tokens
    if type(row) is int and 0 <= row <= len(tokens):
        lacks_it = vocabulary.padding_row is None and not vocabulary.looking_like("pad")
        is_one_short = len(tokens) + 1 == _setting(attributes, "num_embeddings")
        if lacks_it and is_one_short and row in (0, len(tokens)):
            vocabulary = replace(vocabulary, tokens=(*tokens[:row], "<pad>", *tokens[row:]))
        elif row < len(tokens) and tokens[row] in vocabulary.looking_like("pad"):
            conventions = conventions.completed("read", {"pad": tokens[row]})
    return replace(card, vocabulary=vocabulary, conventions=conventions)


def _about_cells(layers: Layers) -> dict[str, Any]:
    plain = _of_kind(layers, "RNN", "RNNCell")
    uses_relu = {
        _setting(layer.attributes, "nonlinearity") == "relu"
        or _setting(layer.attributes, "mode") == "RNN_RELU"
        for layer in plain.values()
    }
    if len(uses_relu) > 1:
        raise _unsupported(next(iter(plain)), "is one of a mix of tanh and ReLU layers")
    if uses_relu:
        return {"cell": "relu" if uses_relu.pop() else "rnn"}
    return {"cell": "gru"} if _of_kind(layers, "GRU", "GRUCell") else {}


def _about_convolutions(convolutions: Layers) -> dict[str, Any]:
    fitting = []
    for name, layer in convolutions.items():
        attributes = layer.attributes
        for setting in ("stride", "dilation"):
            if _first(attributes, setting, 1) != 1:
                raise _unsupported(name, f"has a {setting}")
        padding, width = _first(attributes, "padding", 0), _first(attributes, "kernel_size", 1)
        if padding and _setting(attributes, "padding_mode", "zeros") != "zeros":
            raise _unsupported(name, "pads with other values than zeros")
        named = {"half": width // 2, "full": width - 1} if type(width) is int else {}
        fitting.append([str(padding), *(key for key in named if named[key] == padding)])
    shared = [way for way in fitting[0] if all(way in others for others in fitting)]
    return {"conv_padding": shared[0]} if shared else {}


def _first(attributes: Mapping[Any, Any], name: str, default: int) -> Any:
    """A convolution's setting along the text."""
    value = _setting(attributes, name) or default
    return value[0] if isinstance(value, tuple) else value


def _activation(layer: StandIn) -> str | None:
    attributes = layer.attributes
    is_usual = all(_setting(attributes, k, usual) == usual for k, usual in _USUAL_SETTINGS.items())
    return _ACTIVATIONS.get(_kind(layer)) if is_usual else None


def _about_head(layers: Layers, card: ModelCard) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is certain, and what is likely."""
    linears = _of_kind(layers, "Linear")
    is_plain = bool(linears) and not any(map(_is_own_make, layers.values()))
    for name in reversed(_of_kind(layers, "Sequential")):
        steps = dict(_steps(name, layers[name]))
        if is_plain and linears.keys() <= steps.keys():
            return _about_sequential(steps, layers, card)
    # An activation that is kept beside the layers is likely to come between them.
    used = {_activation(layer) for layer in layers.values()} - {None, "sigmoid"}
    if len(used) != 1:
        return {}, {}
    if _of_kind(layers, *_RECURRENT):
        return {}, {"head_activation": used.pop()} if len(linears) > 1 else {}
    cell = {"tanh": "rnn", "relu": "relu"}.get(str(used.pop()))
    has_cell = any(INTO_STATE.fullmatch(f"{name}.weight") for name in linears)
    return {}, {"cell": cell} if cell and has_cell else {}


def _is_own_make(layer: StandIn) -> bool:
    """Whether a class of the author's has weights, and so could be any part of the network."""
    names = layer.attributes["_parameters"]
    return _kind(layer) == layer.name and any(type(n) is str and "weight" in n for n in names)


def _steps(name: str, sequential: StandIn) -> Iterator[tuple[str, StandIn]]:
    waiting = [(name, sequential)]
    while waiting:
        name, layer = waiting.pop()
        if _kind(layer) == "Sequential":
            waiting += reversed(list(_children(name, layer)))
        elif _kind(layer) not in _WITHOUT_EFFECT:
            yield name, layer


def _about_sequential(
    steps: Layers, layers: Layers, card: ModelCard
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of one that holds all the linear layers, and so the head."""
    linears = list(_of_kind(steps, "Linear"))
    gaps: list[list[str]] = [[]]  # the layers before each linear one, and after the last
    for name in steps:
        if name in linears:
            gaps.append([])
        else:
            gaps[-1].append(name)
    before, *between, after = gaps

    def activation(names: list[str], convention: str) -> str:
        known = [_activation(steps[name]) for name in names]
        if (len(known) > 1 or None in known) and card.conventions.is_open(convention):
            odd = names[known.index(None) if None in known else 1]
            raise _unsupported(odd, f"puts {_kind(steps[odd])} in the head")
        return next(filter(None, known), "none")

    read: dict[str, Any] = {}
    if between:
        read["head_activation"] = [activation(names, "head_activation") for names in between]
        tables, stack = _of_kind(layers, "Embedding"), _of_kind(layers, *_RECURRENT)
        if len(tables) <= len(stack) == 1:
            read["order"] = [*tables, *stack, *linears]
    if ends_in_softmax := bool(after) and _kind(steps[after[-1]]) in ("Softmax", "LogSoftmax"):
        after.pop()
    last = activation(after, "output_activation")
    # A sigmoid at the very end only turns the logits into probabilities.
    if last != "none" and (ends_in_softmax or last != "sigmoid"):
        read["output_activation"] = last
    first = _activation(steps[before[-1]]) if before else None
    return read, {"state_activation": first} if first else {}
