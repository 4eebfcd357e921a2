"""From a text as a user types it to symbols: the steps that come before a vocabulary."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from seqaudit.core.errors import InputError
from seqaudit.core.words import Word
from seqaudit.data.tokenizer_files import loaded_tokenizer

Case = Literal["keep", "lower", "upper"]
Accents = Literal["keep", "strip"]

_NAMED_SPLITS: dict[str, tuple[Callable[[str], Sequence[str]], str]] = {
    "characters": (tuple, "into characters"),
    "words": (str.split, "at white space"),
    "punctuation": (re.compile(r"\w+|[^\w\s]").findall, "into words and single punctuation marks"),
}
SPLITS = "characters, words, punctuation, ngrams:N, blocks:N, regex:PATTERN or at:PATTERN"


@dataclass(frozen=True)
class TextRules:
    """The steps are taken in the order of the fields.

    Attributes:
        delete: A regex for what is taken out, leaving no space.
        split: One of `SPLITS`, or `tokenizer`.
        tokenizer: The JSON of a Hugging Face tokenizer, for that last way of splitting.
    """

    case: Case = "keep"
    accents: Accents = "keep"
    delete: str | None = None
    split: str = "words"
    tokenizer: str | None = None

    def normalised(self, text: str) -> str:
        if self.case != "keep":
            text = text.lower() if self.case == "lower" else text.upper()
        if self.accents == "strip" and not text.isascii():
            parts = unicodedata.normalize("NFD", text)
            text = "".join(part for part in parts if unicodedata.category(part) != "Mn")
        return re.sub(self.delete, "", text) if self.delete else text

    def symbols(self, text: str) -> Word:
        return tuple(self._splitter(self.normalised(text)))

    @property
    def makes_pieces(self) -> bool:
        """Whether tokens are pieces that cannot be chosen one by one, as overlapping n-grams are.
        Words are then made of what users type, and are split afresh each time."""
        if self.split == "tokenizer":
            return type(self._tokenizer.model).__name__ != "WordLevel"
        return self.split.startswith(("ngrams:", "blocks:"))

    @property
    def _tokenizer(self) -> Any:
        if self.tokenizer is None:
            raise InputError("--split tokenizer needs a tokenizer.json, given as --vocab.")
        try:
            return loaded_tokenizer(self.tokenizer)
        except ValueError as error:
            raise InputError(f"The card's tokenizer is not {error}.") from None

    @cached_property
    def _splitter(self) -> Callable[[str], Sequence[str]]:
        if self.split != "tokenizer":
            return parse_split(self.split)[0]
        tokenizer = self._tokenizer
        return lambda text: tokenizer.encode(text, add_special_tokens=False).tokens


def parse_split(split: str) -> tuple[Callable[[str], Sequence[str]], str]:
    """The function, and a phrase for "Texts are split ...". Raises ValueError if there is none."""
    if split in _NAMED_SPLITS:
        return _NAMED_SPLITS[split]
    kind, _, argument = split.partition(":")
    if kind in ("ngrams", "blocks") and re.fullmatch(r"[1-9]\d?", argument):
        size = int(argument)
        stride, how = (1, "overlapping") if kind == "ngrams" else (size, "consecutive")
        return (
            lambda text: [text[at : at + size] for at in range(0, len(text) - size + 1, stride)],
            f"into {how} runs of {size} characters",
        )
    if kind in ("regex", "at") and argument:
        pattern = compiled(argument)
        if kind == "regex":
            return (
                lambda text: [found[0] for found in pattern.finditer(text) if found[0]],
                f"into the matches of {argument!r}",
            )
        return lambda text: _between(pattern, text), f"at each {argument!r}, keeping empty tokens"
    raise ValueError(SPLITS)


def compiled(regex: str) -> re.Pattern[str]:
    try:
        return re.compile(regex)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"a regular expression ({error})") from None


def _between(separator: re.Pattern[str], text: str) -> list[str]:
    """As Java's `split`: two separators in a row leave an empty token, except at the end."""
    tokens = separator.split(text)[:: separator.groups + 1]
    while tokens and not tokens[-1]:
        tokens.pop()
    return tokens
