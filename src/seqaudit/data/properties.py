"""The properties file: what must hold of a model, in a form that people edit."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, read_toml

FORMAT = 1
MOST_PROPERTIES = 1_000

Kind = Literal["words", "replace", "same_as"]

_KEYS_OF_KIND: dict[Kind, tuple[str, ...]] = {
    "words": ("label", "max_length"),
    "replace": ("of",),
    "same_as": ("of",),
}
_Text = Annotated[str, Field(min_length=1)]


class Property(BaseModel):
    """One entry. It has exactly one of `words`, `replace` and `same_as`."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    name: _Text
    words: _Text | None = None
    """A SPEC, all of whose words must get `label`."""
    label: bool | int | _Text | None = None
    max_length: Annotated[int, Field(ge=0)] | None = None
    replace: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    """A regex and its replacement, which must not change the answer to a word of the data."""
    same_as: _Text | None = None
    """A MODEL that must give the same answers on the data."""
    of: bool | int | _Text | None = None
    """Only the words to which the model gives this label."""
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of cases that may fail."""

    @property
    def kind(self) -> Kind:
        return next(kind for kind in _KEYS_OF_KIND if getattr(self, kind) is not None)

    def edited(self, text: str) -> str:
        """The text with the first match of a `replace` property replaced."""
        assert self.replace is not None
        return re.sub(self.replace[0], self.replace[1], text, count=1)


@dataclass(frozen=True)
class PropertyFile:
    path: Path
    properties: Sequence[Property]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        data = read_toml(path)
        if strangers := data.keys() - {"format", "property"}:
            raise InputError(
                f"{path} has the key {min(strangers)!r} outside any property. Begin each property "
                "with the line [[property]]."
            )
        if data.get("format", FORMAT) != FORMAT:
            raise InputError(f"{path}: `format` must be {FORMAT}, not {data['format']!r:.40}.")
        entries = data.get("property")
        is_list = isinstance(entries, list) and all(isinstance(each, dict) for each in entries)
        if not entries or not is_list:
            raise InputError(f"{path} states no property. Begin each with the line [[property]].")
        if len(entries) > MOST_PROPERTIES:
            raise InputError(f"{path} has over {MOST_PROPERTIES:,} properties, which is the limit.")
        properties = [_property(path, at, entry) for at, entry in enumerate(entries, 1)]
        name, times = Counter(each.name for each in properties).most_common(1)[0]
        if times > 1:
            raise mistake(path, name, "name", "another property has the same name")
        return cls(Path(path), properties)


def mistake(path: PathLike, name: str | int, key: str, problem: str) -> InputError:
    """An error in one key of a property, which goes by its name or else by its number."""
    return InputError(f"{path}, property {name!r:.80}, key {key!r:.40}: {problem.rstrip('.')}.")


def properties_text(heading: str, entries: Sequence[tuple[str, Property]]) -> str:
    """A file with a comment at its top, and one above each property."""
    import tomlkit

    parts = [f"{_as_comment(heading)}format = {FORMAT}\n"]
    for remark, entry in entries:
        fields = entry.model_dump(exclude_defaults=True)
        for key in _KEYS_OF_KIND.keys() & fields.keys():
            fields[key] = _without_escapes(fields[key])
        parts.append(f"{_as_comment(remark)}[[property]]\n{tomlkit.dumps(fields)}")
    return "\n".join(parts)


def _without_escapes(value: Any) -> Any:
    """A regex is easier to edit in single quotes, where a backslash stands for itself."""
    import tomlkit

    if isinstance(value, list):
        return list(map(_without_escapes, value))
    return tomlkit.string(value, literal=value.isprintable() and "'" not in value)


def _as_comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "".join(f"# {line}\n" for line in textwrap.wrap(printable, 98))


def _property(path: PathLike, number: int, entry: Mapping[str, Any]) -> Property:
    name = entry["name"] if isinstance(entry.get("name"), str) and entry["name"] else number
    try:
        found = Property.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[-1]
        key = str(problem["loc"][0])
        raise mistake(path, name, key, _explained(key, problem["type"], problem["msg"])) from None
    kinds = [kind for kind in _KEYS_OF_KIND if kind in entry]
    if len(kinds) != 1:
        advice = "a property has exactly one of `words`, `replace` and `same_as`"
        raise mistake(path, name, kinds[-1] if kinds else "words", advice)
    if idle := entry.keys() - {"name", "tolerance", found.kind, *_KEYS_OF_KIND[found.kind]}:
        raise mistake(path, name, min(idle), f"it does not go with `{found.kind}`")
    if found.kind == "words" and found.label is None:
        raise mistake(path, name, "label", "it is missing. Name the answer that the words must get")
    if found.kind == "replace":
        try:
            found.edited("")
        except (re.error, IndexError, OverflowError, RecursionError) as error:
            raise mistake(path, name, "replace", f"it is not valid ({error})") from None
    return found


def _explained(key: str, error_type: str, message: str) -> str:
    if error_type == "extra_forbidden":
        return f"there is no such key. The keys are {listing(Property.model_fields, 10)}"
    if error_type == "missing":
        return "it is missing"
    return {
        "replace": "it must be a regex and its replacement, such as ['a$', 'b']",
        "tolerance": "it must be a share from 0 to below 1, such as 0.02",
    }.get(key, message.lower())
