"""The vocabulary and the class names that a checkpoint keeps beside its weights."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.data.pickles import StandIn
from seqaudit.data.vocabulary import Vocabulary, vocabulary_from

Containers = Mapping[str, Mapping[Any, Any]]
"""The dicts, lists and objects of a checkpoint, by their dotted paths."""


def _table_of(things: str) -> str:
    """Names such as `tag2idx`, `id_to_tag` and `tag_vocab`."""
    row, to = "(i|id|idx|ix|index|int)s?", "_?(2|to)_?"
    kept_as = "_?(vocab|names|list|map|index|dict|set)"
    return f"({things})s?({to}{row}|{kept_as})|{row}{to}({things})s?|all_({things})s?"


_SURELY_SYMBOLS = re.compile(
    r"vocab(ulary)?|alphabet|stoi|itos|(char|token|word|symbol)s?_?(2|to)_?(id|idx|ix|index)"
)
_SYMBOLS = re.compile(
    rf"{_SURELY_SYMBOLS.pattern}|\w+_vocab|chars|letters|[wc]2i|i2[wc]|"
    + _table_of("char|letter|token|word|symbol")
)
_CLASS = "label|class|classe|category|categorie|intent|target"
_CLASSES = re.compile(rf"classes_?|labels|categories|{_table_of(_CLASS)}")
_TAGS = re.compile(_table_of("tag|pos_?tag|ner|slot"))
_OWNS_CLASSES = re.compile(r"(\w+_)?(label|target|class|classes)s?(_\w+)?")
_OWNS_TAGS = re.compile(r"(\w+_)?(ud|ptb|pos|ner)?tags?(_\w+)?")


@dataclass(frozen=True)
class Table:
    """Attributes:
    entry: Where it is in the checkpoint.
    kind: `tags`, `classes`, `symbols`, or `maybe symbols` if its name leaves doubt.
    """

    entry: str
    kind: str
    names: Vocabulary


def entries_of(value: object) -> Mapping[Any, Any] | None:
    """What is inside a dict or an object, or at the start of a list."""
    if isinstance(value, list | tuple):
        return dict(enumerate(value[:16]))
    if not isinstance(value, StandIn):
        return value if isinstance(value, Mapping) else None
    if value.name.startswith("omegaconf."):
        content = value.attributes.get("_content")
        return content if isinstance(content, dict) else None
    return value.items or value.attributes


def tables_in(containers: Containers) -> Iterator[Table]:
    """Outermost first. An entry that only has the name of a table is passed over."""
    for path, container in containers.items():
        for key, value in container.items():
            if type(key) is str and (kind := _kind(path.lower(), key.lower())):
                with suppress(InputError):
                    names = vocabulary_from(_plain(value, key), key)
                    yield Table(f"{path}.{key}".lstrip("."), kind, names)


def _kind(path: str, key: str) -> str | None:
    if _TAGS.fullmatch(key):
        return "tags"
    if _CLASSES.fullmatch(key):
        return "classes"
    if not _SYMBOLS.fullmatch(key):
        return None
    # In torchtext the labels have a vocabulary too, as in `LABEL.vocab.itos`.
    owners = [*path.split("."), key]
    if any(map(_OWNS_TAGS.fullmatch, owners)):
        return "tags"
    if any(map(_OWNS_CLASSES.fullmatch, owners)):
        return "classes"
    return "symbols" if _SURELY_SYMBOLS.fullmatch(key) else "maybe symbols"


def _plain(value: Any, key: str) -> Any:
    """As a list or a dict of texts and numbers, where it is one."""
    if isinstance(value, str):
        is_spelt = key.lower().endswith(("alphabet", "letters", "chars"))
        return list(value) if is_spelt else None
    if isinstance(value, StandIn):
        value = value.items or value.elements or _listed(value)
    if isinstance(value, Mapping):
        pairs = [(_scalar(k), _scalar(v)) for k, v in value.items()]
        return dict(pairs) if all(None not in pair for pair in pairs) else None
    if isinstance(value, list | tuple):
        parts = [_scalar(part) for part in value]
        return parts if parts.count(None) == sum(part is None for part in value) else None
    return None


def _listed(value: StandIn) -> Any:
    state = value.state if isinstance(value.state, tuple) else ()
    if value.name.startswith("omegaconf."):
        return value.attributes.get("_content")
    if value.name.startswith("torchtext.") and len(state) == 4:  # version, numbers, texts, tensors
        return state[2]
    if value.name.startswith("numpy.") and len(state) == 5:  # version, shape, dtype, order, values
        return state[4] if isinstance(state[4], list) else _decoded(state[2], state[4])
    if value.name.endswith("numeric._frombuffer") and len(value.args or ()) >= 2:
        return _decoded(*(value.args or ())[1::-1])
    return None


def _scalar(value: Any) -> str | int | None:
    if isinstance(value, StandIn):
        args = value.args or ()
        if value.name.endswith("multiarray.scalar") and len(args) == 2:
            value = next(iter(_decoded(*args)), None)
        else:
            value = value.attributes.get("_val")  # a node of omegaconf
    return value if type(value) in (str, int) else None


def _decoded(dtype: Any, raw: Any) -> list[Any]:
    """The values of a NumPy array of texts or whole numbers."""
    code = dtype.args[0] if isinstance(dtype, StandIn) and dtype.args else None
    if type(code) is not str or not isinstance(raw, bytes | bytearray):
        return []
    with suppress(ValueError):
        if re.fullmatch(r"[iu][1248]", code):
            return np.frombuffer(raw, f"<{code}").tolist()
        if re.fullmatch(r"U\d{1,4}", code):
            text, width = raw.decode("utf-32-le"), int(code[1:])
            return [text[at : at + width].rstrip("\0") for at in range(0, len(text), width)]
    return []
