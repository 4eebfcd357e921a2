"""Finding out by trial where a function from a text to tokens puts each symbol's token."""

from collections.abc import Callable, Sequence

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints, Word
from seqaudit.data.sentence import usual_tokens
from seqaudit.models.capabilities.tagger import UNANSWERED

_LONG = 2_000  # symbols; a function that cuts only longer texts is refused when it does so


def is_spaced(texts: Sequence[str], split: str | None) -> bool:
    """Whether the symbols of these texts are words, as against characters."""
    if split:
        return split == "words"
    return usual_tokens(texts) == "words"


class Alignment:
    """Two words that differ in every symbol differ in exactly the tokens of those symbols.

    Attributes:
        longest: The most symbols that the function keeps, if it cuts.
    """

    def __init__(self, tokenize: Callable[[str], Word], symbols: Sequence[str], glue: str) -> None:
        self._tokenize, self._glue = tokenize, glue
        self._alone: dict[str, Word] = {}
        self._places: dict[int, Ints] = {}
        first = symbols[0]
        others = (other for other in symbols if self._tokens_of(other) != self._tokens_of(first))
        if (second := next(others, None)) is None:
            raise InputError("All symbols give the same tokens. Give other --symbols or examples.")
        self._pair = first, second
        kept = len(self._differences(_LONG))
        self.longest = kept if kept < _LONG else None
        self._keeps_end = self._tokens([first] * _LONG) != self._tokens(
            [first] * (_LONG - 1) + [second]
        )

    def places(self, word: Word, tokens: Word) -> Ints:
        """The position among `tokens`, the word's own, of each symbol, or `UNANSWERED`."""
        if not word:
            return np.zeros(0, np.int64)
        places, (alone,) = self._places_for(len(word)), self._places_for(1)
        for symbol, place in zip(word, places.tolist(), strict=True):
            own = self._tokens_of(symbol)
            is_whole = len(own) == len(self._tokens_of(self._pair[0]))
            is_there = is_whole and tokens[place : place + 1] == (own[alone],)
            if place != UNANSWERED and not is_there:
                raise self._refusal(word)
        return places

    def _places_for(self, length: int) -> Ints:
        if length not in self._places:
            found = self._differences(length)
            if not len(found) or len(found) != min(length, self.longest or length):
                raise self._refusal((self._pair[0],) * length)
            cut = np.full(length - len(found), UNANSWERED)
            self._places[length] = np.concatenate([cut, found] if self._keeps_end else [found, cut])
        return self._places[length]

    def _differences(self, length: int) -> Ints:
        first, second = (self._tokens([symbol] * length) for symbol in self._pair)
        if len(first) != len(second):
            raise self._refusal((self._pair[1],) * length)
        return np.flatnonzero(np.array(first) != np.array(second))

    def _tokens(self, word: Sequence[str]) -> Word:
        return self._tokenize(self._glue.join(word))

    def _tokens_of(self, symbol: str) -> Word:
        if symbol not in self._alone:
            self._alone[symbol] = self._tokenize(symbol)
        return self._alone[symbol]

    def _refusal(self, word: Word) -> InputError:
        return InputError(
            f"A tagger needs one token for each symbol, but the tokens of "
            f"{self._glue.join(word)!r:.60} cannot be matched with its symbols. Check --split, or "
            "give a function that returns a tag for each symbol, as file.py:name."
        )
