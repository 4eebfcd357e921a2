"""The texts to delete words from, and what is left of one without a word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seqaudit.data.conllu import Tree
from seqaudit.data.sentence import Sentence

Parts = tuple[Sentence, ...]
"""A sentence, or the two of a pair."""

_OPENING, _CLOSING = tuple("([{“«"), tuple(".,;:!?)]}”»")
_MARKS = re.escape("".join((*_OPENING, *_CLOSING, '"')))
_WORD = re.compile(rf"[^\s{_MARKS}](?:\S*[^\s{_MARKS}])?|\.+|\S")


@dataclass(frozen=True)
class Item:
    """Attributes:
    row: Its position in the data, from 0.
    """

    parts: Parts
    row: int
    tree: Tree | None = None

    @property
    def words(self) -> list[str]:
        return [word for part in self.parts for word in part.words]

    def omissions(self) -> Iterator[tuple[int, Parts]]:
        """Each word's position, and the text without it. A text's only word is not deleted."""
        before = 0
        for number, part in enumerate(self.parts):
            for at in range(len(part) if len(part) > 1 else 0):
                left = (*self.parts[:number], without(part, at), *self.parts[number + 1 :])
                yield before + at, left
            before += len(part)


def without(sentence: Sentence, at: int) -> Sentence:
    """The other words stay as they were written, for a model that does its own tokenising."""
    words = sentence.words[:at] + sentence.words[at + 1 :]
    if sentence.written is None:
        return Sentence(words, sentence.glue)
    text, places = sentence.written
    start, end = places[at]
    # Several words can share one written form, as French `de` and `le` share `du`.
    fused = [n for n, place in enumerate(places) if place == (start, end)]
    kept = Sentence(tuple(sentence.words[n] for n in fused if n != at))
    left, right = text[:start], text[end:]
    if not kept.words:
        is_tight = right.startswith(_CLOSING) or left.endswith(_OPENING) or " " not in text
        left, right = left.rstrip(), right.lstrip()
        if left and right and not is_tight:
            left += " "
    shorter = left + kept.text + right
    shift = len(shorter) - len(text)
    spans = (
        *places[: fused[0]],
        *((a + start, b + start) for a, b in kept.spans),
        *((a + shift, b + shift) for a, b in places[fused[-1] + 1 :]),
    )
    return Sentence(words, sentence.glue, (shorter, spans))


def has_attached_marks(texts: Sequence[str]) -> bool:
    """Whether punctuation more often ends a word than stands alone, as it does once tokenised."""
    marked = [word for text in texts[:1000] for word in text.split() if word.endswith(_CLOSING)]
    return 2 * sum(any(map(str.isalnum, word)) for word in marked) > len(marked)


def with_marks_apart(text: str) -> Sentence:
    """Punctuation around a word is a word of its own, and the text stays as it is."""
    text = " ".join(text.split())
    found = list(_WORD.finditer(text))
    return Sentence(tuple(m[0] for m in found), " ", (text, tuple(m.span() for m in found)))
