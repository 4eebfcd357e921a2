"""From a text as a user types it to symbols: the steps that come before a vocabulary."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from seqaudit.core.words import Word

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
        split: One of `SPLITS`.
    """

    case: Case = "keep"
    accents: Accents = "keep"
    delete: str | None = None
    split: str = "words"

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
        return self.split.startswith(("ngrams:", "blocks:"))

    @cached_property
    def _splitter(self) -> Callable[[str], Sequence[str]]:
        return parse_split(self.split)[0]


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
