"""New weights in a checkpoint, with its other entries, its keys and its dtypes as they were."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from seqaudit.core.errors import InputError, listing
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.formats.checkpoints.entries import chosen_entries, entries_in
from seqaudit.models.formats.checkpoints.torch_file import Journal, read_torch_file
from seqaudit.models.formats.checkpoints.torch_writing import with_values
from seqaudit.models.formats.modules.class_weights import stored_names
from seqaudit.models.formats.tensors import Tensors


def rewritten_safetensors(path: Path, new: Tensors) -> bytes:
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    tensors = load_file(path)
    names = names_in(tensors, new)
    for name, stored in names.items():
        tensors[stored] = new[name].to(tensors[stored].dtype)
    if all(name == stored for name, stored in names.items()):
        # `save_model` keeps a tied weight once, and lists its other names in the metadata.
        tensors |= {k: v for k, v in new.items() if k not in names and k not in (metadata or {})}
    return save({name: each.contiguous().clone() for name, each in tensors.items()}, metadata)


def rewritten_torch_file(path: Path, conventions: Conventions, new: Tensors) -> bytes:
    journal = Journal()
    entries = dict(entries_in(read_torch_file(path, journal), path))
    chosen, _ = chosen_entries(entries, conventions, path)
    old = {
        f"{entry}.{key}".lstrip(".") if len(chosen) > 1 else key: value
        for entry in chosen
        for key, value in entries[entry].state.items()
        if type(key) is str and isinstance(value, Tensor)
    }
    names = names_in(old, new)
    # The user's own class may have buffers that the file lacks.
    added = [name for name in new if name not in names and new[name].numel()]
    if added and conventions.module is None:
        raise InputError(f"it has no place for {listing(added)}")
    changes = [(old[stored], new[name]) for name, stored in names.items() if new[name].numel()]
    has_grown = any(before.shape != after.shape for before, after in changes)
    if has_grown and any(entries[entry].module for entry in chosen):
        raise InputError("it is a pickled module, whose own code knows the old sizes")
    with torch.no_grad():
        return with_values(path, journal, changes)


def names_in(stored: Mapping[str, Tensor], own: Tensors) -> dict[str, str]:
    """A file's name for each of these tensors that it has. A class may use other prefixes."""
    if stored.keys() <= own.keys() or own.keys() <= stored.keys():
        return {name: name for name in own if name in stored}
    return {name: key for name, key in stored_names(own, stored).items() if name in own}
