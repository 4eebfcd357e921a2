"""What `torch.save` wrote, in its zip format or its old one, with stand-ins for all but tensors."""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from seqaudit.core.errors import InputError, first_line
from seqaudit.data.pickles import PERSISTENT, Builders, StandIn, unpickle

_OLD_FORMAT_MARK = 0x1950A86A20F9469CFC6C
_MAX_AXES = 32
_STORED_TYPES = {
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "QInt32Storage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "BoolStorage": torch.bool,
    "ComplexFloatStorage": torch.complex64,
    "ComplexDoubleStorage": torch.complex128,
}
_DTYPES = {str(each): each for each in vars(torch).values() if isinstance(each, torch.dtype)}


@dataclass
class Use:
    """One mention of outside data in a pickle: a storage's key, and the tensor made of it."""

    key: str | None
    tensor: Tensor | None = None


@dataclass
class Journal:
    """What was met in reading a file, so that a copy can be written with other values.

    Attributes:
        storages: As flat tensors, of which the file's tensors are views.
        nested: After `pickle.dump`, each storage is a small file within the file.
    """

    storages: dict[str, Tensor] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    nested: list[tuple[bytes, "Journal"]] = field(default_factory=list)


def read_torch_file(path: Path, journal: Journal | None = None) -> object:
    """Tensors come out on the CPU. A sparse or quantised one stays a stand-in."""
    journal = journal or Journal()
    try:
        with path.open("rb") as stream:
            is_zip = stream.read(2) == b"PK"
        if is_zip:
            return _read_zip(path, journal)
        return _read_old(path.read_bytes(), path, journal, may_nest=True)
    except InputError:
        raise
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(path, first_line(error)) from error


def _damaged(source: object, reason: str) -> InputError:
    return InputError(f"{source} is damaged or cut short ({reason}). Copy or save it again.")


def _read_zip(path: Path, journal: Journal) -> object:
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
        main = min((name for name in names if name.rpartition("/")[2] == "data.pkl"), key=len)
        folder = main.removesuffix("data.pkl")
        if f"{folder}byteorder" in names:
            _require_little_endian(archive.read(f"{folder}byteorder") == b"little", path)

        def read(key: str, size: int) -> bytearray:
            name = f"{folder}data/{key}"
            if name not in names or archive.getinfo(name).file_size < size:
                raise _damaged(path, f"the values of storage {key!r:.20} are missing")
            return bytearray(archive.read(name))

        builders = _Tensors(read, path, journal).builders()
        return unpickle(io.BytesIO(archive.read(main)), path, builders)


def _read_old(content: bytes, source: object, journal: Journal, may_nest: bool) -> object:
    """A few pickles and then the values. After `pickle.dump`, each storage is such a file."""
    stream, buffers = io.BytesIO(content), dict[str, bytearray]()
    room = len(content)

    def reserve(key: str, size: int) -> bytearray:
        nonlocal room
        room -= size
        if room < 0:
            raise _damaged(source, "its tensors are larger than the file")
        buffers[key] = bytearray(size)
        return buffers[key]

    def nested(inner: bytes) -> object:
        reserve("", len(inner))
        journal.nested.append((inner, Journal()))
        return _read_old(inner, source, journal.nested[-1][1], may_nest=False)

    tensors = _Tensors(reserve, source, journal)
    outer = {"torch.storage._load_from_bytes": nested} if may_nest else {}
    first = unpickle(stream, source, {**tensors.builders(), **outer})
    if type(first) is not int or first != _OLD_FORMAT_MARK:
        if tensors.storages:
            raise _damaged(source, "the values of its tensors are in other files")
        return first
    _version, system = unpickle(stream, source), unpickle(stream, source)
    _require_little_endian(isinstance(system, dict) and system.get("little_endian") is True, source)
    saved, keys = unpickle(stream, source, tensors.builders()), unpickle(stream, source)
    is_listed = isinstance(keys, list) and all(type(key) is str for key in keys)
    if not isinstance(keys, list) or not is_listed or sorted(keys) != sorted(tensors.storages):
        raise _damaged(source, "its list of storages is wrong")
    for key in keys:
        count = len(tensors.storages[key]).to_bytes(8, "little")
        if stream.read(8) != count or stream.readinto(buffers[key]) < len(buffers[key]):
            raise _damaged(source, "the values of a tensor are missing")
    return saved


def _require_little_endian(holds: bool, source: object) -> None:
    if not holds:
        raise InputError(f"{source} was saved on a big-endian machine. Save it as safetensors.")


class _Tensors:
    """Makes tensors in place of torch's own functions. A storage is a flat tensor."""

    def __init__(
        self, values_of: Callable[[str, int], bytearray], source: object, journal: Journal
    ) -> None:
        self._values_of, self._source = values_of, source
        self.storages, self._uses = journal.storages, journal.uses

    def builders(self) -> Builders:
        unchanged = ("parameter", "parameter_with_state", "device_tensor_from_cpu_tensor")
        return {
            PERSISTENT: self._persistent,
            "torch._utils._rebuild_tensor": self._view,
            "torch._utils._rebuild_tensor_v2": self._view,
            "torch._utils._rebuild_tensor_v3": self._typed_view,
            **{f"torch._utils._rebuild_{name}": lambda data, *_: data for name in unchanged},
            "torch.nn.parameter.Parameter": lambda data, *_: data,
            "torch._tensor._rebuild_from_type": self._with_attributes,
            "torch._tensor._rebuild_from_type_v2": self._with_attributes,
        }

    def _persistent(self, identity: tuple[Any, ...]) -> object:
        if identity[0] == "module":  # the old format keeps a class's source text beside it
            self._uses.append(Use(None))
            return identity[1]
        _, kind, key, _device, count, *part = identity
        if type(key) is not str or type(count) is not int or count < 0:
            raise _damaged(self._source, "a storage has no name or no size")
        self._uses.append(Use(key))
        dtype = _STORED_TYPES.get(kind.name.rpartition(".")[2], torch.uint8)
        if key not in self.storages:
            values = self._values_of(key, count * dtype.itemsize)
            self.storages[key] = (
                torch.frombuffer(values, dtype=dtype, count=count)
                if count
                else torch.empty(0, dtype=dtype)
            )
        storage = self.storages[key].view(dtype) if count else torch.empty(0, dtype=dtype)
        if part and part[0] is not None:
            _, start, length = part[0]
            return storage[start : start + length]
        return storage

    def _view(self, storage: Tensor, offset: int, shape: Any, strides: Any, *rest: Any) -> Tensor:
        numbers = (offset, *shape[:_MAX_AXES], *strides[:_MAX_AXES])
        if len(shape) > _MAX_AXES or not all(type(n) is int and 0 <= n < 2**62 for n in numbers):
            raise _damaged(self._source, "a tensor has no proper shape")
        last = offset + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))
        if not isinstance(storage, Tensor) or (0 not in shape and last >= storage.numel()):
            raise _damaged(self._source, "a tensor reaches beyond its storage")
        if any(isinstance(flags, dict) and flags.get("neg") is True for flags in rest):
            return torch._neg_view(self._view(storage, offset, shape, strides))
        tensor = storage.as_strided(shape, strides, storage.storage_offset() + offset)
        if self._uses:
            self._uses[-1].tensor = tensor
        return tensor

    def _typed_view(self, storage: Tensor, *args: Any) -> Tensor:
        offset, shape, strides, _needs_gradient, _hooks, dtype, *flags = args
        return self._view(Tensor.view(storage, _DTYPES[dtype.name]), offset, shape, strides, *flags)

    def _with_attributes(self, maker: StandIn, _kind: object, args: Any, _state: object) -> object:
        if maker.name == "torch._utils._rebuild_tensor_v2":
            return self._view(*args)
        return StandIn(maker.name, args)
