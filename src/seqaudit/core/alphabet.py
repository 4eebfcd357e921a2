"""The symbols that a model or a machine reads."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Code, Word, Words


class UnknownSymbol(InputError):
    """The word at `index` of a batch has a symbol that the model cannot read."""

    def __init__(self, index: int, complaint: str) -> None:
        super().__init__(complaint)
        self.index = index


@dataclass(frozen=True)
class Alphabet:
    """Distinct symbols in a fixed order. A symbol's position is its number in a `Code`."""

    symbols: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.symbols:
            raise InputError("The alphabet is empty.")
        if not all(isinstance(symbol, str) and symbol for symbol in self.symbols):
            raise InputError("Every symbol of an alphabet must be a string that is not empty.")
        if len(self.positions) < len(self.symbols):
            repeated = [symbol for symbol, n in Counter(self.symbols).items() if n > 1]
            raise InputError(f"The alphabet repeats {listing(repeated)}.")

    @classmethod
    def of(cls, symbols: Iterable[str]) -> "Alphabet":
        return cls(tuple(symbols))

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {symbol: position for position, symbol in enumerate(self.symbols)}

    @cached_property
    def separator(self) -> str:
        """What stands between symbols in text: nothing if all are one character, else a space."""
        return "" if all(len(symbol) == 1 for symbol in self.symbols) else " "

    def split(self, text: str) -> Word:
        """The symbols of a word as people write it."""
        if self.separator:
            return tuple(text.split())
        return tuple(text if " " in self.positions else text.replace(" ", ""))

    def split_composing(self, text: str) -> Word:
        """As `split`. Accents that stand apart, as macOS keeps them, are joined if that helps."""
        word = self.split(text)
        if text.isascii() or self.positions.keys() >= set(word):
            return word
        composed = self.split(unicodedata.normalize("NFC", text))
        return composed if self.positions.keys() >= set(composed) else word

    def complaint_about(self, word: Word) -> str:
        """Names the first of its symbols that is not in the alphabet."""
        symbol = next(symbol for symbol in word if symbol not in self.positions)
        hint = ""
        if symbol == "\t":
            hint = " If this is a table, give it a header line with a column named 'word'."
        elif str(symbol).swapcase() in self.positions:
            hint = f" It has {symbol.swapcase()!r}: case matters."
        return f"the symbol {symbol!r} is not in the alphabet ({listing(self.symbols)}).{hint}"

    def encode(self, words: Sequence[Sequence[str]]) -> Words:
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        positions = map(self.positions.__getitem__, chain.from_iterable(words))
        try:
            return Words.packed(np.fromiter(positions, np.int64, lengths.sum()), lengths)
        except KeyError as error:
            raise InputError(
                f"The symbol {error.args[0]!r} is not in the alphabet ({listing(self.symbols)})."
            ) from None

    def decode(self, code: Code) -> Word:
        return tuple(map(self.symbols.__getitem__, code))
