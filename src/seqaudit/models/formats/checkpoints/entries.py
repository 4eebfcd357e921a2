"""Finding the state dict in whatever a training script saved."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.data.pickles import StandIn
from seqaudit.models.compute.arrays import Array, is_tensor
from seqaudit.models.conventions.conventions import Basis, Conventions
from seqaudit.models.formats.checkpoints.pickled_module import is_module, layers_of, state_dict_of
from seqaudit.models.formats.checkpoints.tables import entries_of
from seqaudit.models.formats.detection import SAVE_WEIGHTS
from seqaudit.models.formats.modules.idle_tensors import AVERAGE
from seqaudit.models.formats.tensors import Tensors, is_convolutional, is_recurrent

_MAX_DEPTH = 4
_MAX_CONTAINERS = 10_000
_MOST_INSIDE = 200  # a container with more containers than this in it holds data
_USUAL_ENTRIES = ("state_dict", "model_state_dict", "model", "model_state", "net", "module")


class ArrayDict(dict[str, Array]):
    """A state dict whose tensors were read as NumPy arrays."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A dict, a list or an object in a checkpoint.

    Attributes:
        inside: Its items, or its attributes.
        state: What may be a state dict. For a module, its own.
    """

    inside: Mapping[Any, Any]
    state: Mapping[Any, Any]
    module: StandIn | None = None

    def is_weight(self, value: object) -> bool:
        """Any other array in a checkpoint is data, such as a confusion matrix."""
        return is_tensor(value) or (
            isinstance(value, np.ndarray) and isinstance(self.state, ArrayDict)
        )

    @property
    def tensors(self) -> dict[str, Array]:
        """Empty unless it has the look of a state dict, unlike `{"best_loss": tensor}`."""
        tensors = {k: v for k, v in self.state.items() if type(k) is str and self.is_weight(v)}
        is_state_dict = any(v.ndim > 1 or k.endswith("weight") for k, v in tensors.items())
        return tensors if is_state_dict else {}


def entries_in(content: object, source: object) -> Iterator[tuple[str, Entry]]:
    """Each by its dotted path, outermost first, without optimiser state."""
    waiting, seen = [("", content, 0, False)], set()
    for path, value, depth, is_in_module in waiting:
        if len(waiting) > _MAX_CONTAINERS:
            raise InputError(f"{source} has over {_MAX_CONTAINERS:,} entries. {SAVE_WEIGHTS}")
        inside = entries_of(value)
        if not inside or "param_groups" in inside:
            continue
        if isinstance(value, StandIn):
            if value in seen:
                continue
            seen.add(value)
        if is_module(value):
            state = {} if is_in_module else state_dict_of(layers_of(value, source))
            own, usual = value.attributes, _of_every_module()
            inside = {k: v for k, v in own.items() if k not in usual} | own["_modules"]
            yield path, Entry(inside, state, value)
            # The layers of a module without weights of its own can only be in its attributes.
            is_in_module = is_in_module or bool(state)
        else:
            yield path, Entry(inside, {} if is_in_module else inside)
        inner = {k: v for k, v in inside.items() if isinstance(k, str | int) and _may_hold(v)}
        if depth < _MAX_DEPTH and len(inner) <= _MOST_INSIDE:
            waiting += [
                (f"{path}.{key}" if path else str(key), each, depth + 1, is_in_module)
                for key, each in inner.items()
            ]


@cache
def _of_every_module() -> frozenset[str]:
    from torch import nn

    return frozenset(vars(nn.Module()))


def _may_hold(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple | StandIn)


def chosen_entries(
    entries: Mapping[str, Entry], conventions: Conventions, source: object
) -> tuple[list[str], Conventions]:
    """The paths of the network's parts, and the conventions with that choice."""
    groups = {path: tensors for path, entry in entries.items() if (tensors := entry.tensors)}
    if not groups:
        raise _no_weights(entries, source)
    if conventions.entry is not None:
        chosen = conventions.entry.split(",")
        if missing := [path for path in chosen if path not in groups]:
            raise InputError(
                f"--entry {missing[0]!r} is not one of the state dicts in {source}: "
                f"{listing(groups)}."
            )
        return chosen, conventions
    # Lightning itself loads this entry, which holds the average if there is one.
    if "state_dict" in groups and "pytorch-lightning_version" in entries[""].inside:
        return ["state_dict"], conventions.updated("read", {"entry": "state_dict"})
    networks = _networks(groups)
    chosen = _with_parts(_main(networks, source), groups, networks)
    if chosen == [""]:
        return chosen, conventions
    basis: Basis = "assumed" if len(chosen) > 1 or len(networks) > 1 else "read"
    return chosen, conventions.updated(basis, {"entry": ",".join(chosen)})


def _no_weights(entries: Mapping[str, Entry], source: object) -> InputError:
    values = (value for entry in entries.values() for value in entry.inside.values())
    named = next((value.name for value in values if isinstance(value, StandIn)), None)
    hint = f" It has pickled objects such as {named}, which are never run." if named else ""
    return InputError(f"{source} holds no state dict, and no torch module.{hint} {SAVE_WEIGHTS}")


def _networks(groups: Mapping[str, Tensors]) -> list[str]:
    """Those that could be the network, or its main part."""
    for is_known in (is_recurrent, is_convolutional):
        if known := [path for path in groups if is_known(groups[path])]:
            return known
    largest = max(groups, key=lambda path: len(groups[path]))
    if len(groups[largest]) <= 2:  # single layers, which are parts and no copies
        return [next((p for p in groups if any("weight" in k for k in groups[p])), largest)]
    return [path for path in groups if groups[path].keys() == groups[largest].keys()]


def _main(networks: list[str], source: object) -> str:
    usual = [
        path
        for path in networks
        if path.rpartition(".")[2] in _USUAL_ENTRIES
        and not any(map(AVERAGE.fullmatch, path.split(".")))
    ]
    if len(networks) > 1 and len(usual) != 1:
        raise InputError(
            f"{source} holds several networks: {listing(networks)}. Choose one with "
            "--entry, or name the parts of one, separated by commas."
        )
    return (usual or networks)[0]


def _with_parts(main: str, groups: Mapping[str, Tensors], networks: list[str]) -> list[str]:
    """Parts that were saved apart, as in {"encoder": ..., "classifier": ...}, belong together."""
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
