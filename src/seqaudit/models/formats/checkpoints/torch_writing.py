"""A copy of a torch file with other tensors. Its pickle is copied as bytes, and is never run."""

import io
import pickletools
import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.data.pickles import unpickle
from seqaudit.models.formats.checkpoints.torch_file import Journal

Changes = Sequence[tuple[Tensor, Tensor]]
"""Tensors as they were read from the file, each with its new values."""
_Numbers = dict[int, list[int]]
"""By the number of a `Use`: the size of its storage, and its offset, shape and strides."""

_INTEGERS = ("BININT", "BININT1", "BININT2", "INT", "LONG", "LONG1")
_ALIGNMENT = 64  # bytes, as torch aligns its storages so that they can be mapped
_HEADER_BYTES = 30


def with_values(path: Path, journal: Journal, changes: Changes) -> bytes:
    """`journal` is from the reading that gave the old tensors, which are overwritten."""
    for old, new in changes:
        if old.shape == new.shape and not torch.equal(old, new.to(old.dtype)):
            old.copy_(new)
    grown = [(old, new) for old, new in changes if old.shape != new.shape]
    if grown and journal.nested:
        raise InputError("the tensors in a file from pickle.dump cannot grow")
    numbers = _laid_out_again(journal, grown)
    content = path.read_bytes()
    if content.startswith(b"PK"):
        return _zip_with(content, journal, numbers)
    if not journal.nested:
        return _old_format_with(content, journal, numbers)
    copy, end = bytearray(content), 0
    for inner, own in journal.nested:
        start = content.index(inner, end)
        end = start + len(inner)
        copy[start:end] = _old_format_with(inner, own, {})
    return bytes(copy)


def _laid_out_again(journal: Journal, grown: Changes) -> _Numbers:
    """Gives each storage that has a grown tensor new content: its tensors, one after another."""

    def place(tensor: Tensor) -> tuple[object, ...]:
        return tensor.data_ptr(), tensor.shape, tensor.stride()

    values = {place(old): new.to(old.dtype) for old, new in grown}
    keys = {
        use.key for use in journal.uses if use.tensor is not None and place(use.tensor) in values
    }
    numbers: _Numbers = {}
    for key in filter(None, keys):
        uses = {at: use.tensor for at, use in enumerate(journal.uses) if use.key == key}
        tensors = {at: tensor for at, tensor in uses.items() if tensor is not None}
        if len(tensors) < len(uses):
            raise InputError("a tensor that must grow shares its storage with something else")
        parts = {place(x): values.get(place(x), x).contiguous() for x in tensors.values()}
        offsets, size = {}, 0
        for each, part in parts.items():
            offsets[each], size = size, size + part.numel()
        for at, tensor in tensors.items():
            part = parts[place(tensor)]
            numbers[at] = [size, offsets[place(tensor)], *part.shape, *part.stride()]
        journal.storages[key] = torch.cat([part.flatten() for part in parts.values()])
    return numbers


def _pickle_with(content: bytes, numbers: _Numbers) -> bytes:
    """A storage's size is the last integer before its reference. The other numbers follow that."""
    if not numbers:
        return content
    steps = [(opcode.name, start or 0) for opcode, _, start in pickletools.genops(content)]
    ends = [*(start for _, start in steps[1:]), len(content)]
    # Frames state their length, and a pickle can do without them.
    pieces = [
        b"" if name == "FRAME" else content[start:end]
        for (name, start), end in zip(steps, ends, strict=True)
    ]
    integers = [at for at, (name, _) in enumerate(steps) if name in _INTEGERS]
    references = [at for at, (name, _) in enumerate(steps) if name == "BINPERSID"]
    for use, values in numbers.items():
        first = sum(at < references[use] for at in integers) - 1
        for at, value in zip(integers[first:], values, strict=False):
            pieces[at] = b"J" + struct.pack("<i", value)
    return b"".join(pieces)


def _zip_with(content: bytes, journal: Journal, numbers: _Numbers) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(copy, "w") as new:
        main = min((x for x in old.namelist() if x.rpartition("/")[2] == "data.pkl"), key=len)
        folder = f"{main.removesuffix('data.pkl')}data/"
        for name in old.namelist():
            key = name.removeprefix(folder) if name.startswith(folder) else None
            if key in journal.storages:
                values = _bytes_of(journal.storages[key])
            else:
                values = _pickle_with(old.read(name), numbers if name == main else {})
            member = zipfile.ZipInfo(name)
            gap = -(copy.tell() + _HEADER_BYTES + len(name.encode()) + 4) % _ALIGNMENT
            member.extra = b"FB" + struct.pack("<H", gap) + b"Z" * gap
            new.writestr(member, values)
    return copy.getvalue()


def _old_format_with(content: bytes, journal: Journal, numbers: _Numbers) -> bytes:
    """Three pickles about the file, one of what was saved, one of the keys, and the values."""
    stream, pickles = io.BytesIO(content), []
    for _ in range(5):
        start = stream.tell()
        for _step in pickletools.genops(stream):
            pass
        pickles.append(content[start : stream.tell()])
    pickles[3] = _pickle_with(pickles[3], numbers)
    keys = unpickle(io.BytesIO(pickles[4]), "the list of storages")
    assert isinstance(keys, list)
    storages = [journal.storages[key] for key in keys]
    return b"".join([*pickles, *(struct.pack("<q", len(x)) + _bytes_of(x) for x in storages)])


def _bytes_of(storage: Tensor) -> bytes:
    return storage.view(torch.uint8).numpy().tobytes() if len(storage) else b""
