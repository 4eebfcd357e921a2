"""Finding the state dict, and perhaps the vocabulary, in whatever a training script saved."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor

from seqaudit.core.errors import InputError, listing
from seqaudit.corpora.vocabulary_files import vocabulary_from
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.contents import StoredTensors
from seqaudit.models.formats.detection import SAVE_WEIGHTS
from seqaudit.models.formats.tensors import is_convolutional

_MAX_DEPTH = 4
_MAX_CONTAINERS = 10_000
_USUAL_ENTRIES = ("state_dict", "model_state_dict", "model", "model_state", "net", "module")
_VOCABULARY = re.compile(
    r"vocab(ulary)?|alphabet|stoi|itos|(char|token|word|symbol)s?_?(2|to)_?(id|idx|ix|index)"
)
_LOSS_WEIGHT = re.compile(r"(.*\.)?(criterion|loss\w*)\.(pos_)?weight")


def unwrap(content: object, card: ModelCard, source: object) -> tuple[StoredTensors, ModelCard]:
    """The weights under their own keys, and the card with what was decided in finding them."""
    containers = dict(_containers(content, source))
    groups = {path: tensors for path, each in containers.items() if (tensors := _tensors(each))}
    if not groups:
        raise InputError(f"{source} holds no state dict. {SAVE_WEIGHTS}")
    conventions = card.conventions
    if conventions.entry is not None:
        chosen = conventions.entry.split(",")
        if missing := [path for path in chosen if path not in groups]:
            raise InputError(
                f"--entry {missing[0]!r} is not one of the state dicts in {source}: "
                f"{listing(groups)}."
            )
    else:
        chosen = _choose(groups, source)
        if chosen != [""]:
            rivals = len(chosen) > 1 or len(_networks(groups)) > 1
            entry = {"entry": ",".join(chosen)}
            conventions = conventions.updated("assumed" if rivals else "read", entry)
    if len(chosen) == 1:
        tensors = groups[chosen[0]]
    else:
        tensors = {f"{p}.{k}".lstrip("."): v for p in chosen for k, v in groups[p].items()}

    # Copied, so that the model stays the same if its file is rewritten or its module trains on.
    tensors = {name: tensor.clone() for name, tensor in tensors.items()}
    if of_loss := [k for k, v in tensors.items() if _LOSS_WEIGHT.fullmatch(k) and v.ndim < 2]:
        conventions = conventions.completed("assumed", {"ignore": of_loss})
    vocabulary = card.vocabulary
    if not len(vocabulary) and (found := next(_vocabularies(containers), None)):
        vocabulary = vocabulary_from(found[1], f"The entry {found[0]!r} of {source}")
    return StoredTensors(tensors), replace(card, vocabulary=vocabulary, conventions=conventions)


def _containers(content: object, source: object) -> Iterator[tuple[str, Mapping[Any, Any]]]:
    """Each dict, list or tuple by its dotted path, outermost first, without optimiser state."""
    waiting = [("", content, 0)]
    for path, value, depth in waiting:
        if len(waiting) > _MAX_CONTAINERS:
            raise InputError(f"{source} has over {_MAX_CONTAINERS:,} entries. {SAVE_WEIGHTS}")
        items = dict(enumerate(value[:16])) if isinstance(value, list | tuple) else value
        if isinstance(items, Mapping) and "param_groups" not in items:
            yield path, items
            waiting += [
                (f"{path}.{key}" if path else str(key), inner, depth + 1)
                for key, inner in items.items()
                if depth < _MAX_DEPTH and isinstance(inner, Mapping | list | tuple)
            ]


def _tensors(container: Mapping[Any, Any]) -> dict[str, Tensor]:
    """Empty unless the container has the look of a state dict, unlike `{"best_loss": tensor}`."""
    tensors = {
        k: v.detach() for k, v in container.items() if type(k) is str and isinstance(v, Tensor)
    }
    is_state_dict = any(v.ndim > 1 or k.endswith("weight") for k, v in tensors.items())
    return tensors if is_state_dict else {}


def _networks(groups: Mapping[str, Mapping[str, Tensor]]) -> list[str]:
    recurrent = [path for path in groups if any("weight_hh" in name for name in groups[path])]
    return recurrent or [path for path in groups if is_convolutional(groups[path])]


def _choose(groups: Mapping[str, Mapping[str, Tensor]], source: object) -> list[str]:
    networks = _networks(groups)
    usual = [path for path in networks if path.rpartition(".")[2] in _USUAL_ENTRIES]
    if len(networks) > 1 and len(usual) != 1:
        raise InputError(
            f"{source} holds several networks: {listing(networks)}. Choose one with "
            "--entry, or name the parts of one, separated by commas."
        )
    main = (usual or networks or list(groups))[0]
    # Parts that were saved apart, as in {"encoder": ..., "classifier": ...}, belong together.
    parent = main.rpartition(".")[0]
    return [
        path
        for path in groups
        if path == main
        or (
            path not in networks
            and path.rpartition(".")[0] == parent
            and any(name.endswith("weight") for name in groups[path])
        )
    ]


def _vocabularies(containers: Mapping[str, Mapping[Any, Any]]) -> Iterator[tuple[str, Any]]:
    for container in containers.values():
        for key, value in container.items():
            if _VOCABULARY.fullmatch(str(key).lower()):
                if isinstance(value, Mapping):
                    yield key, dict(value)
                elif isinstance(value, list | tuple) or (key == "alphabet" and type(value) is str):
                    yield key, list(value)
