"""Models that read any text, asked about the texts that an alphabet's words spell."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Word, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import NoSymbols


class Spelling(NamedTuple):
    """Attributes:
    glue: What stands between the symbols of a text as users type it.
    skips_spaces: Whether a space between characters is only there to make them readable.
    """

    alphabet: Alphabet
    glue: str
    skips_spaces: bool = False

    @classmethod
    def of_texts(cls, texts: Sequence[str], is_spaced: bool, advice: str) -> "Spelling":
        """Over their words or their characters. `advice` is for when they have none."""
        symbols = {symbol for text in texts for symbol in (text.split() if is_spaced else text)}
        if not symbols:
            raise NoSymbols(advice)
        return cls(Alphabet.of(sorted(symbols)), " " if is_spaced else "")


class SpeltClassifier(Classifier):
    """Joins a word's symbols into a text, which the model splits in its own way."""

    knows_its_text = True

    def __init__(self, spelling: Spelling) -> None:
        self.alphabet, self._glue, self._skips_spaces = spelling

    def split(self, text: str) -> Word:
        if self._skips_spaces:
            return super().split(text)
        return tuple(text.split() if self._glue else text)

    def unknown_symbols(self, word: Word) -> list[str]:
        return []

    def covering(self, words: Sequence[Word]) -> tuple[Classifier, Words]:
        """The alphabet grows by the symbols that it lacks."""
        model = self
        if new := {symbol for word in words for symbol in word} - self.alphabet.positions.keys():
            model = copy.copy(self)
            model.alphabet = Alphabet((*self.alphabet.symbols, *sorted(new, key=str)))
        return model, model.alphabet.encode(words)

    def _texts(self, words: Words) -> list[str]:
        return [self._glue.join(self.alphabet.decode(code)) for code in words]
