"""Reading a pickle as plain data. Nothing that it names is ever imported or called.

`pickletools` parses the file, and the few dozen instructions are followed here. A subclass of
`pickle.Unpickler` would still take real objects from the cache of extension codes, and a file
could still make it reserve gigabytes or overflow the interpreter's stack.
"""

import io
import pickletools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, existing_file

MAX_BYTES = 256 * 2**20
MAX_STEPS = 10_000_000
MAX_DEPTH = 100
PERSISTENT = "persistent id"
"""The name given to a reference to data outside the pickle, whose id is its one argument."""

Builders = Mapping[str, Callable[..., object]]
"""Functions of seqaudit's own, by the qualified names of the ones that they replace."""

_MAX_KEY_PARTS = 100
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "BINBYTES", "SHORT_BINBYTES", "BINBYTES8"),
    *("BYTEARRAY8", "UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_OLD_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}


@dataclass(eq=False, repr=False)
class StandIn:
    """Takes the place of a class or a function that a pickle names, or of what one would make.

    Attributes:
        name: The qualified name, such as `argparse.Namespace`.
        args: What it would be called with. None for the class or the function itself.
        items, elements: What it would hold as a dict, and as a list or a set.
    """

    name: str
    args: tuple[Any, ...] | None = None
    keywords: dict[Any, Any] = field(default_factory=dict)
    state: Any = None
    items: dict[Any, Any] = field(default_factory=dict)
    elements: list[Any] = field(default_factory=list)

    @property
    def attributes(self) -> dict[Any, Any]:
        """Its `__dict__` and its slots, where its state has the usual form."""
        if isinstance(self.state, dict):
            return self.state
        parts = self.state if isinstance(self.state, tuple) else ()
        return {k: v for part in parts[:2] if isinstance(part, dict) for k, v in part.items()}

    def __repr__(self) -> str:
        return f"<{self.name}>"


def read_pickle(path: PathLike) -> object:
    """What the file holds: plain values and containers, and a `StandIn` for all else."""
    file = existing_file(path)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{file} is over the limit of {MAX_BYTES >> 20} MB for pickles.")
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    return unpickle(io.BytesIO(content), file)


def unpickle(stream: BinaryIO, source: object, builders: Builders | None = None) -> object:
    """The next pickle of a stream, which is left at that pickle's end."""
    machine = _Machine(source, builders or {})
    try:
        for opcode, argument, _ in pickletools.genops(stream):
            machine.follow(opcode.name, argument)
        content = machine.stack.pop()
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(f"{source} is a damaged pickle, or none ({str(error)[:80]}).") from error
    _check_depth(content, source)
    return content


class _Machine:
    """The stack machine for which a pickle is a program."""

    def __init__(self, source: object, builders: Builders) -> None:
        self.source = source
        self.builders = {**self._plain_builders(), **builders}
        self.stack: list[Any] = []
        self.marked: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.steps = 0

    def follow(self, op: str, argument: Any) -> None:
        self._spend(1)
        if op in _LITERALS:
            self.stack.append(_old_text(argument) if op.endswith("STRING") else argument)
        elif op in ("MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif op in ("GET", "BINGET", "LONG_BINGET"):
            self.stack.append(self.memo[argument])
        elif op == "MARK":
            self.marked.append(self.stack)
            self.stack = []
        elif op in ("SETITEM", "SETITEMS", "APPEND", "APPENDS", "ADDITEMS", "BUILD"):
            self._fill(op)
        elif op in ("POP", "POP_MARK"):
            self._take(1 if op == "POP" and self.stack else None)
        elif op not in ("PROTO", "FRAME", "STOP"):
            value = self._value(op, argument)
            self.stack.append(value)

    def _value(self, op: str, argument: Any) -> Any:
        match op:
            case "EMPTY_DICT" | "DICT":
                return self._dict(_pairs(self._take() if op == "DICT" else []))
            case "EMPTY_LIST" | "LIST":
                return self._take() if op == "LIST" else []
            case "EMPTY_SET" | "FROZENSET":
                return frozenset(self._set(self._take())) if op == "FROZENSET" else set()
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(self._take(None if op == "TUPLE" else int(op[-1])))
            case "GLOBAL" | "STACK_GLOBAL":
                return _named(*(argument.split(" ", 1) if op == "GLOBAL" else self._take(2)))
            case "EXT1" | "EXT2" | "EXT4":
                return StandIn(f"extension {argument}")
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                return self._made(*self._take(3 if op == "NEWOBJ_EX" else 2))
            case "INST" | "OBJ":
                args = self._take()
                maker = args.pop(0) if op == "OBJ" else _named(*argument.split(" ", 1))
                return self._made(maker, tuple(args))
            case "PERSID" | "BINPERSID":
                identity = argument if op == "PERSID" else self.stack.pop()
                return self._made(StandIn(PERSISTENT), (identity,))
        return self.stack[-1] if op == "DUP" else _CONSTANTS[op]

    def _fill(self, op: str) -> None:
        values = self._take({"SETITEM": 2, "APPEND": 1, "BUILD": 1}.get(op))
        target = self.stack[-1]
        if op == "BUILD":
            # A plain container has no place for attributes, such as a state dict's versions.
            if isinstance(target, StandIn):
                target.state = values[0]
        elif op.startswith("SETITEM"):
            items = target.items if isinstance(target, StandIn) else target
            dict.update(items, self._dict(_pairs(values)))
        elif isinstance(target, set):
            target.update(self._set(values))
        else:
            list.extend(target.elements if isinstance(target, StandIn) else target, values)

    def _take(self, count: int | None = None) -> list[Any]:
        """The top of the stack: so many values, or all since the last mark."""
        if count is None:
            taken, self.stack = self.stack, self.marked.pop()
            return taken
        return [self.stack.pop() for _ in range(count)][::-1]

    def _made(self, maker: Any, args: Any, keywords: Any = None) -> Any:
        if not isinstance(maker, StandIn) or not isinstance(args, tuple):
            raise TypeError("it calls a plain value")
        if maker.args is None and maker.name in self.builders:
            return self.builders[maker.name](*args)
        return StandIn(maker.name, args, self._dict(keywords or {}))

    def _plain_builders(self) -> Builders:
        dicts = ("builtins.dict", "collections.OrderedDict", "collections.Counter")
        return {
            **dict.fromkeys(dicts, self._dict),
            "collections.defaultdict": lambda *_: {},
            "collections.deque": lambda values=(), *_: self._list(values),
            "builtins.list": self._list,
            "builtins.set": self._set,
            "builtins.frozenset": lambda values=(): frozenset(self._set(values)),
            "builtins.bytes": lambda: b"",
            "_codecs.encode": self._bytes,
            "copyreg._reconstructor": self._reconstructed,
        }

    def _list(self, values: Any = ()) -> list[Any]:
        # Copies count as steps, since a short file could ask for a long list again and again.
        self._spend(len(values))
        return list(values)

    def _set(self, values: Any = ()) -> set[Any]:
        return {self._key(value) for value in self._list(values)}

    def _dict(self, pairs: Any = ()) -> dict[Any, Any]:
        listed = self._list(pairs.items() if isinstance(pairs, dict) else pairs)
        return {self._key(key): value for key, value in listed}

    def _bytes(self, text: str, _encoding: str) -> bytes:
        """Protocol 2 has no instruction for bytes, and writes them as Latin-1."""
        self._spend(len(text) // 32)
        return str.encode(text, "latin-1")

    def _reconstructed(self, kind: StandIn, _base: object, content: object) -> StandIn:
        items = self._dict(content) if isinstance(content, dict) else {}
        elements = self._list(content) if isinstance(content, list) else []
        return StandIn(str(kind.name), (), items=items, elements=elements)

    def _key(self, key: Any) -> Any:
        """Hashing a tuple visits all that is in it, with no limit of its own."""
        if isinstance(key, tuple | frozenset):
            parts = [key]
            for part in parts:
                parts += part if isinstance(part, tuple | frozenset) else ()
                if len(parts) > _MAX_KEY_PARTS:
                    raise InputError(f"{self.source} has a key of over {_MAX_KEY_PARTS} parts.")
        return key

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise InputError(f"{self.source} is over the limit of {MAX_STEPS:,} pickled parts.")


def _named(module: str, name: str) -> StandIn:
    if type(module) is not str or type(name) is not str or len(module) + len(name) > 1000:
        raise TypeError("a class has no proper name")
    return StandIn(f"{_OLD_MODULES.get(module, module)}.{name}")


def _pairs(values: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(values[::2], values[1::2], strict=True))


def _old_text(text: str) -> str:
    """Python 2 wrote text as bytes, which `pickletools` gives as Latin-1."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, StandIn):
        return (value.args, value.keywords, value.state, value.items, value.elements)
    return value.values() if isinstance(value, dict) else value


def _check_depth(content: object, source: object) -> None:
    seen: set[int] = set()
    level = [content]
    for _ in range(MAX_DEPTH + 1):
        holders = {id(v): v for v in level if isinstance(v, dict | list | tuple | StandIn)}
        level = [part for key, each in holders.items() if key not in seen for part in _parts(each)]
        seen.update(holders)
    if level:
        raise InputError(f"{source} is nested over {MAX_DEPTH} levels deep.")
