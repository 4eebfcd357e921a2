"""The symbols that a model with its own tokenizer is asked about, and the texts that they spell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Word
from seqaudit.models.capabilities.model import NoSymbols
from seqaudit.models.conventions.alignment import is_spaced
from seqaudit.models.conventions.card import ModelCard


@dataclass(frozen=True)
class Spelling:
    """Attributes:
    glue: What stands between the symbols of a text as users type it.
    skips_spaces: Whether a space between characters is only there to make them readable.
    """

    alphabet: Alphabet
    glue: str
    skips_spaces: bool = False

    def split(self, text: str) -> Word:
        if self.skips_spaces:
            return self.alphabet.split_composing(text)
        return tuple(text.split() if self.glue else text)

    def covering(self, words: Sequence[Word]) -> "Spelling":
        new = {symbol for word in words for symbol in word} - self.alphabet.positions.keys()
        if not new:
            return self
        return replace(self, alphabet=Alphabet((*self.alphabet.symbols, *sorted(new, key=str))))


def spelling_of(card: ModelCard, texts: Sequence[str], is_tagger: bool) -> Spelling:
    """Over the symbols that the user named, or else over those of the texts."""
    split = card.conventions.split
    if split not in (None, "words", "characters") or (is_tagger and split == "characters"):
        choices = "words" if is_tagger else "words or characters"
        raise InputError(f"This model has its own tokenizer, so --split can only be {choices}.")
    if len(card.vocabulary):
        alphabet = card.vocabulary.alphabet
        if split is None:
            return Spelling(alphabet, alphabet.separator, skips_spaces=not alphabet.separator)
        return Spelling(alphabet, " " if split == "words" else "")
    if split is None:
        split = "words" if is_tagger or is_spaced(texts, None) else "characters"
    symbols = {symbol for text in texts for symbol in (text.split() if split == "words" else text)}
    if not symbols:
        raise NoSymbols(
            "Pick the words that texts are to be made of, with --symbols good,bad,not or with "
            "--vocab FILE. Or give --examples, whose words are then used."
        )
    return Spelling(Alphabet.of(sorted(symbols)), " " if split == "words" else "")
