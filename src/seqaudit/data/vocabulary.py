"""A model's tokens in embedding order, and which of them are not symbols of words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError

_SPECIAL_NAMES = ("pad", "unk", "bos", "eos", "sos", "cls", "sep", "mask")
_ROLES = {
    **{form.format(name): name for name in _SPECIAL_NAMES for form in ("<{}>", "[{}]")},
    "<s>": "bos",
    "</s>": "eos",
}
_LOOKALIKES = {
    "pad": re.compile(r"[<\[_]*pad(ding)?[>\]_]*"),
    "unk": re.compile(r"[<\[_]*(unk|oov)[>\]_]*|[<\[_]+unknown[>\]_]+"),
    "bos": re.compile(r"[<\[_]*(bos|sos)[>\]_]*|[<\[_]+(start|go|begin|cls|s)[>\]_]+"),
    "eos": re.compile(r"[<\[_]*eos[>\]_]*|[<\[_]+(end|stop|sep|/s)[>\]_]+"),
}
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
MAX_ROWS = 2_000_000


def special_role(token: str) -> str | None:
    """`pad`, `unk`, `bos`, `eos`, `sos`, `cls`, `sep` or `mask`; None for an ordinary symbol."""
    return _ROLES.get(token.lower())


def is_number(token: str | None) -> bool:
    return token is not None and bool(_NUMBER.fullmatch(token))


@dataclass(frozen=True)
class Vocabulary:
    """One token for each embedding row. None stands for a row that no token names.

    Attributes:
        admits_unknown: Whether the unknown token counts as a symbol. It does once an example needs
            it; otherwise searches would report faults on inputs that nobody can type.
        reserved: Tokens that look ordinary, but serve as a start, end or padding token, or that no
            text can produce.
        stand_in: The symbol that stands for all unknown ones, and the row that it reads, where
            that is not simply the unknown token.
        conventions: What its file says about the text, such as `{"case": "lower"}`.
        other_readings: Tokens that its file could mean as well. The embedding's size decides.
    """

    tokens: tuple[str | None, ...]
    admits_unknown: bool = False
    reserved: frozenset[str] = frozenset()
    stand_in: tuple[str, int] | None = None
    conventions: Mapping[str, Any] = field(default_factory=dict, compare=False)
    other_readings: tuple[tuple[str | None, ...], ...] = field(default=(), compare=False)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def rows(self) -> list[int]:
        """The embedding row of each symbol of the alphabet."""
        return list(self._rows_of_symbols.values())

    @cached_property
    def _rows_of_symbols(self) -> dict[str, int]:
        has_own_unknown = self.admits_unknown and self.stand_in is None
        allowed = (None, "unk") if has_own_unknown else (None,)
        symbols = [
            (token, row)
            for row, token in enumerate(self.tokens)
            if token is not None and special_role(token) in allowed and token not in self.reserved
        ]
        Alphabet.of(token for token, _ in symbols)  # refuses repeats, which a dict would hide
        if self.admits_unknown and self.stand_in is not None:
            symbols.append(self.stand_in)
        return dict(symbols)

    @cached_property
    def row_of(self) -> dict[str, int]:
        """The row of every token, special ones too."""
        return {token: row for row, token in enumerate(self.tokens) if token is not None}

    @property
    def unknown_token(self) -> str | None:
        return self.stand_in[0] if self.stand_in else self.token_for("unk")

    @property
    def unknown_row(self) -> int | None:
        return self.stand_in[1] if self.stand_in else self.row_of.get(self.unknown_token or "")

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet.of(self._rows_of_symbols)

    @property
    def ordinary_alphabet(self) -> Alphabet:
        """Without the unknown token, whether or not that is admitted."""
        return (
            replace(self, admits_unknown=False).alphabet if self.admits_unknown else self.alphabet
        )

    @cached_property
    def padding_row(self) -> int | None:
        """That of the padding token, or else row 0 if the symbols are numbered from 1."""
        if (token := self.token_for("pad")) is not None:
            return self.tokens.index(token)
        return 0 if self.tokens[:1] == (None,) else None

    @cached_property
    def numbers(self) -> tuple[float, ...] | None:
        """The value of each token, if all are numbers that a network could take as they are."""
        if len(self) > 1 and all(map(is_number, self.tokens)):
            return tuple(float(str(token)) for token in self.tokens)
        return None

    def tokens_for(self, *roles: str) -> list[str]:
        return [token for token in self._specials if special_role(token) in roles]

    def token_for(self, *roles: str) -> str | None:
        return next(iter(self.tokens_for(*roles)), None)

    @cached_property
    def _specials(self) -> list[str]:
        return [token for token in self.tokens if token is not None and special_role(token)]

    def looking_like(self, role: str) -> list[str]:
        """The tokens that may serve as `pad`, `unk`, `bos` or `eos`, going by their names."""
        return [t for t in self._unusual if _LOOKALIKES[role].fullmatch(t.lower())]

    @cached_property
    def _unusual(self) -> list[str]:
        return [t for t in self.tokens if t and len(t) > 2 and (t.isupper() or not t.isalnum())]

    def fits(self, rows: int) -> bool:
        """One that skips rows, or begins with a special token, has shown how it is numbered. So it
        may leave spare rows at the end."""
        first = self.tokens[0] if self.tokens else ""
        is_numbered = None in self.tokens or special_role(str(first)) is not None
        return len(self) == rows or (len(self) < rows and is_numbered)

    def with_tokens(self, more: Iterable[str]) -> "Vocabulary":
        """With those of these tokens that it lacks, at the end."""
        new = (token for token in dict.fromkeys(more) if token not in self.row_of)
        return replace(self, tokens=(*self.tokens, *new))

    def extended_to(self, rows: int) -> "Vocabulary":
        return replace(self, tokens=self.tokens + (None,) * (rows - len(self)))

    def reserving(self, *tokens: str | None) -> "Vocabulary":
        return replace(self, reserved=frozenset(token for token in tokens if token is not None))

    def with_unknown(self) -> "Vocabulary":
        return replace(self, admits_unknown=True)


def vocabulary_from(data: Any, source: str) -> Vocabulary:
    """From a list of tokens, or a mapping between tokens and rows in either direction."""
    if isinstance(data, dict) and data and all(type(value) is str for value in data.values()):
        rows = [int(row) for row in map(str, data) if row.isdecimal() and len(row) < 9]
        if len(rows) == len(data) == len(set(data.values())):
            data = dict(zip(data.values(), rows, strict=True))
    if isinstance(data, list):
        tokens = [str(token) if type(token) is int else token for token in data]
    elif isinstance(data, dict) and all(type(row) is int for row in data.values()):
        by_row = {row: str(token) for token, row in data.items()}
        if len(by_row) < len(data) or not all(0 <= row < MAX_ROWS for row in by_row):
            raise InputError(f"{source}: each token needs its own row, from 0 to {MAX_ROWS:,}.")
        tokens = [by_row.get(row) for row in range(max(by_row, default=-1) + 1)]
    else:
        raise InputError(f"{source} must be a list of tokens, or an object from token to row.")
    if not all(token is None or isinstance(token, str) for token in tokens):
        raise InputError(f"{source}: every token must be a string.")
    if tokens[:1] == [""]:  # Keras's name for padding
        tokens[0] = None
    vocabulary = Vocabulary(tuple(tokens))
    try:
        _ = vocabulary.alphabet
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return vocabulary
