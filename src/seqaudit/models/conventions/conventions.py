"""What the shapes of a model's weights cannot tell, and how each such fact came to be known."""

import math
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal, get_args, get_origin

from seqaudit.core.errors import InputError, listing
from seqaudit.core.options import flag, names_in
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.compute.cells import CELLS, Cell
from seqaudit.models.compute.head import Activation, Readout
from seqaudit.models.conventions.framing import Cut, Framing, Side, count_ends
from seqaudit.models.conventions.text import SPLITS, Accents, Case, compiled, parse_split

Basis = Literal["assumed", "given", "read", "inferred", "verified"]
"""A default; the user's option; stated by the model's file; the best fit; matched on logits."""

Directions = Literal["concat", "sum", "mean", "forward", "backward"]
Outputs = Literal["logits", "probabilities"]

MAX_PADDED_LENGTH = 100_000
CONV_PADDINGS = ("none", "same", "half", "full", "causal")
ALWAYS_STATED = ("readout", "state_activation", "bos", "eos", "pad_to")
TEXT_RULES = ("case", "accents", "delete", "split")
FRAMING = ("bos", "eos", "pad", "pad_to", "pad_side", "truncate", "truncate_to")
ZEROS = "zeros"
"""In place of a token: a vector of zeros, which takes the row after the vocabulary's last."""

_LONGEST_SHOWN_SPLIT = 30  # characters

_Reader = Callable[[Any], Any]
"""Gives a value in its usual form, or raises ValueError with what it should have been."""


def _such_that(holds: Callable[[Any], bool], expected: str) -> _Reader:
    def read(value: Any) -> Any:
        if not holds(value):
            raise ValueError(expected)
        return value

    return read


def _one_of(literal: Any) -> _Reader:
    return _such_that(get_args(literal).__contains__, f"one of {', '.join(get_args(literal))}")


def _optional(read: _Reader) -> _Reader:
    return lambda value: None if value in (None, "none", "", 0) else read(value)


def _listed(read: _Reader) -> _Reader:
    is_list = _such_that(lambda value: isinstance(value, list | tuple), "a list")
    return lambda value: tuple(
        map(read, names_in(value) if isinstance(value, str) else is_list(value))
    )


def _conv_padding(value: Any) -> str:
    text = {"valid": "none", "0": "none"}.get(str(value), str(value))
    if text not in CONV_PADDINGS and not (text.isdecimal() and len(text) < 4):
        raise ValueError(f"one of {', '.join(CONV_PADDINGS)}, or a number under 1,000")
    return text


def _regex(value: Any) -> str:
    return compiled(_TEXT(value)).pattern


def _split(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(SPLITS)
    if value != "tokenizer":
        parse_split(value)
    return value


_TEXT = _such_that(lambda value: isinstance(value, str), "text")
_CLASS = _such_that(lambda value: type(value) in (int, str), "a class's name or number")
_POSITIVE = _such_that(lambda x: isinstance(x, int | float) and 0 < x < math.inf, "above 0")
_NUMBER = _such_that(lambda x: isinstance(x, int | float) and math.isfinite(x), "a number")
_CELL = _such_that(lambda name: name in list(CELLS), f"one of {', '.join(CELLS)}")
_LENGTH = _such_that(
    lambda n: type(n) is int and 0 < n <= MAX_PADDED_LENGTH,
    f"a whole number up to {MAX_PADDED_LENGTH:,}",
)


_Text = Annotated[str | None, _optional(_TEXT)]
_Names = Annotated[tuple[str, ...], _listed(_TEXT)]
_Length = Annotated[int | None, _optional(_LENGTH)]


# Not a pydantic model: every checkpoint needs it, and that import would slow every command.
@dataclass(frozen=True)
class Conventions:
    """Each field is an option of `seqaudit.load`, a flag, and an entry of a card.

    Its type lists its choices, or is annotated with its reader.

    Attributes:
        module, prepare: The Python code that the model was opened with. They are only a record:
            a card never makes code run.
        tokenizer: The content of a Hugging Face `tokenizer.json`. It has no flag of its own.
        unknown: What a symbol outside the vocabulary becomes: a token, `pad`, `zeros` or `drop`.
        bases: How each field is known. One that is missing here is assumed.
    """

    module: _Text = None
    prepare: _Text = None
    case: Case = "keep"
    accents: Accents = "keep"
    delete: Annotated[str | None, _optional(_regex)] = None
    split: Annotated[str | None, _optional(_split)] = None
    tokenizer: _Text = None
    unknown: _Text = None
    entry: _Text = None
    ignore: _Names = ()
    order: _Names = ()
    embedding_scale: Annotated[float, _POSITIVE] = 1.0
    max_norm: Annotated[float | None, _optional(_POSITIVE)] = None
    number_offset: Annotated[float, _NUMBER] = 0.0
    cell: Annotated[Cell | None, _optional(_CELL)] = None
    bos: _Text = None
    eos: _Text = None
    pad: _Text = None
    pad_to: _Length = None
    pad_side: Side = "right"
    truncate: Cut = "none"
    truncate_to: _Length = None
    conv_padding: Annotated[str, _conv_padding] = "none"
    readout: Readout = "last"
    directions: Directions = "concat"
    state_activation: Activation = "none"
    head_activation: Annotated[tuple[Activation, ...], _listed(_one_of(Activation))] = ("relu",)
    output_activation: Activation = "none"
    outputs: Outputs = "logits"
    accept: Annotated[int | str, _CLASS] = 1
    bases: Mapping[str, Basis] = field(default_factory=dict)

    @classmethod
    def of(cls, basis: Basis, /, **values: Any) -> "Conventions":
        return cls().updated(basis, values)

    @classmethod
    def known(cls, **values: Any) -> "Conventions":
        """For a network whose maker knows that these are its only departures from the defaults."""
        defaults = {name: getattr(cls(), name) for name in (*ALWAYS_STATED, "accept")}
        return cls.of("read", **(defaults | values))

    def basis(self, name: str) -> Basis:
        return self.bases.get(name, "assumed")

    def is_open(self, name: str) -> bool:
        """Whether evidence may change it."""
        return self.basis(name) in ("assumed", "inferred")

    def updated(self, basis: Basis, values: Mapping[str, Any]) -> "Conventions":
        read = {}
        for name, value in values.items():
            if name not in _READERS:
                raise InputError(f"{name!r} is not a convention ({', '.join(CONVENTIONS)}).")
            try:
                read[name] = _READERS[name](value)
            except ValueError as error:
                raise InputError(
                    f"{flag(name)} cannot be {value!r:.60}. It must be {error}."
                ) from None
        return replace(self, **read, bases={**self.bases, **dict.fromkeys(values, basis)})

    def completed(self, basis: Basis, values: Mapping[str, Any]) -> "Conventions":
        """As `updated`, for those of the values about which nothing has been said yet."""
        return self.updated(basis, {k: v for k, v in values.items() if k not in self.bases})

    def rebased(self, old: Basis, new: Basis) -> "Conventions":
        bases = {name: new if basis == old else basis for name, basis in self.bases.items()}
        return replace(self, bases=bases)

    def overridden(self, other: "Conventions") -> "Conventions":
        changes = {name: getattr(other, name) for name in other.bases}
        return replace(self, **changes, bases={**self.bases, **other.bases})

    def refuse(self, names: Iterable[str], what: str) -> None:
        """An option that would have no effect is an error, lest the user rely on it."""
        if idle := [flag(name) for name in names if self.basis(name) == "given"]:
            raise InputError(f"{', '.join(idle)} cannot be applied to {what}.")

    @property
    def were_verified(self) -> bool:
        """Whether the user's own outputs have confirmed what is put around a word."""
        return "verified" in (self.basis("pad_to"), self.basis("bos"))

    @property
    def reads_zeros(self) -> bool:
        return ZEROS in (self.pad, self.unknown)

    def padding_row(self, vocabulary: Vocabulary) -> int | None:
        row = _row(vocabulary, "pad", self.pad)
        return vocabulary.padding_row if row is None else row

    def unknown_row(self, vocabulary: Vocabulary) -> int | None:
        """None if unknown symbols are dropped or refused."""
        if self.unknown == "drop":
            return None
        if self.unknown is None:
            return vocabulary.row_of.get(vocabulary.token_for("unk") or "")
        if self.unknown != "pad":
            return _row(vocabulary, "unknown", self.unknown)
        if (row := self.padding_row(vocabulary)) is None:
            raise InputError("--unknown pad needs a padding token. Name it with --pad.")
        return row

    def framing(self, vocabulary: Vocabulary) -> Framing:
        bos, eos = _row(vocabulary, "bos", self.bos), _row(vocabulary, "eos", self.eos)
        pad = self.padding_row(vocabulary)
        if self.pad_to is None and self.truncate_to is None and self.truncate != "none":
            raise InputError(
                "--truncate needs --pad-to or --truncate-to, the length to cut words to."
            )
        if self.pad_to is not None and pad is None:
            raise InputError(
                "--pad-to needs a padding token. List <pad> in the vocabulary, or name another "
                "token with --pad. For a vector of zeros, give --pad zeros."
            )
        if self.pad_to is not None and self.pad_to <= count_ends(bos, eos):
            raise InputError(f"--pad-to {self.pad_to} leaves no room beside --bos and --eos.")
        return Framing(bos, eos, pad, self.pad_to, self.pad_side, self.truncate, self.truncate_to)


def _reader_of(kind: Any) -> _Reader:
    return get_args(kind)[1] if get_origin(kind) is Annotated else _one_of(kind)


_READERS = {x.name: _reader_of(x.type) for x in fields(Conventions) if x.name != "bases"}
CONVENTIONS = tuple(_READERS)


def as_flags(values: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        if isinstance(value, tuple):
            return ",".join(value)
        if isinstance(value, float):
            return f"{value:g}"
        return "none" if value is None else shlex.quote(str(value))

    parts = []
    for name, value in values.items():
        # The usual way to split has no name, and a tokenizer's own regex is too long to read.
        is_shown = name != "split" or (value is not None and len(value) <= _LONGEST_SHOWN_SPLIT)
        parts.append(f"{flag(name)} {written(value)}" if is_shown else flag(name))
    return " ".join(parts)


def _row(vocabulary: Vocabulary, option: str, token: str | None) -> int | None:
    if token is None:
        return None
    if token == ZEROS and option in ("pad", "unknown"):
        return len(vocabulary)
    if token not in vocabulary.row_of:
        raise InputError(
            f"{flag(option)} names {token!r}, which is not in the vocabulary "
            f"({listing(vocabulary.tokens)}). List it there, at its embedding row."
        )
    return vocabulary.row_of[token]
