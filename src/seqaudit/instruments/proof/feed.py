"""How the symbols of a word become the tokens that a network is fed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Ints, Words
from seqaudit.models.conventions.framing import Framing, as_rows, count_ends
from seqaudit.models.recurrent.classifier import RecurrentClassifier

DROPPED = -1
"""In place of a row, for a symbol that is left out before the word is cut or padded."""


@dataclass(frozen=True, eq=False)
class Feed:
    """Rows are those of the embedding.

    Attributes:
        symbols: The row of each symbol of a claim. Several may share one.
        columns: The row of each token that the checker can feed, the model's symbols first.
        tokens: A name for each column.
        own: How many columns are the model's symbols.
        admits_unknown: Whether one of those stands for the unknown symbols.
        framing: Empty unless words are padded or cut, since the checker then reads the start and
            end tokens by itself.
    """

    symbols: Ints
    columns: Ints
    tokens: Alphabet
    own: int
    admits_unknown: bool
    framing: Framing

    @classmethod
    def of(cls, model: RecurrentClassifier, alphabet: Alphabet) -> "Feed":
        """A symbol that the model lacks is unknown, and it must then admit or drop such symbols."""
        columns, framing = _columns(model), model.weights.framing
        known = dict(zip(model.alphabet.symbols, model.vocabulary.rows, strict=True))
        if not known.keys() >= set(alphabet.symbols):
            unknown = DROPPED if drops_unknown(model) else known[str(model.unknown_token)]
            known = dict.fromkeys(alphabet.symbols, unknown) | known
        symbols = np.array([known[symbol] for symbol in alphabet.symbols], np.int64)
        framing = Framing() if framing.limit is None else framing
        rows = np.array(list(columns.values()))
        admits = model.vocabulary.admits_unknown
        return cls(symbols, rows, Alphabet.of(columns), len(model.alphabet), admits, framing)

    def unframed(self) -> "Feed":
        tokens = Alphabet(self.tokens.symbols[: self.own])
        return replace(self, columns=self.columns[: self.own], tokens=tokens, framing=Framing())

    def description(self) -> str | None:
        """Such as "cut to the last 32 symbols and padded on the left to 32 tokens"."""
        framing, steps = self.framing, []
        if framing.room is not None:
            kept = "first" if framing.truncate == "right" else "last"
            steps.append(f"cut to the {kept} {framing.room:,} symbols")
        if framing.pad_to is not None:
            steps.append(f"padded on the {framing.pad_side} to {framing.pad_to:,} tokens")
        return " and ".join(steps) or None

    @property
    def ends(self) -> int:
        return count_ends(self.framing.bos, self.framing.eos)

    @property
    def filled(self) -> int:
        """The number of symbols up to which a word is padded."""
        return 0 if self.framing.pad_to is None else self.framing.pad_to - self.ends

    @property
    def room(self) -> float:
        """The most symbols that are read."""
        return self.framing.room or math.inf


def drops_unknown(model: RecurrentClassifier) -> bool:
    return model.card.conventions.unknown == "drop"


def token_rows(model: RecurrentClassifier) -> tuple[list[int], int | None, int | None]:
    """The embedding rows that are read, and which of them the checker puts around each word."""
    rows, framing = list(_columns(model).values()), model.weights.framing
    if framing.limit is not None:  # padding lies outside them, so they are part of the claim
        return rows, None, None
    first = None if framing.bos is None else len(rows)
    last = None if framing.eos is None else len(rows) + 1
    return [*rows, framing.bos or 0, framing.eos or 0], first, last


def fed_words(model: RecurrentClassifier, words: Words) -> Words:
    """Words over the model's alphabet as the columns of a claim, after any cutting and padding."""
    if model.weights.framing.limit is None:
        return words
    rows = token_rows(model)[0]
    column_of = np.zeros(max(rows) + 1, np.int64)
    column_of[rows] = np.arange(len(rows))
    return as_rows(model.card.framed(words), column_of)


def _columns(model: RecurrentClassifier) -> dict[str, int]:
    columns = dict(zip(model.alphabet.symbols, model.vocabulary.rows, strict=True))
    framing = model.weights.framing
    if framing.limit is not None:
        pad = None if framing.pad_to is None else framing.pad
        for name, row in (
            ("start token", framing.bos),
            ("end token", framing.eos),
            ("padding", pad),
        ):
            if row is not None and row not in columns.values():
                while name in columns:
                    name += "'"
                columns[name] = row
    return columns
