"""Running text as one row of words, each with the tokens that a model makes of it."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints
from seqaudit.data.corpus import Entry
from seqaudit.models.capabilities.scorer import UNREADABLE, Scorer, Tokens

MAX_WORDS = 5_000_000

# Put before a line and left out again, so that its first word gets the tokens of any other word.
_ANCHOR = "a "
_LINES_AT_ONCE = 2000


class Word(NamedTuple):
    """Attributes:
    tags: Its universal and its specific part of speech, if the text is a treebank.
    """

    text: str
    tokens: tuple[int, ...]
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stream:
    """Attributes:
    words: Each distinct word. The last is the unknown token, which has no tokens if there is none.
    text: An index into `words` for each position.
    starts: Where each stretch begins, and the last one ends. No window crosses these.
    unreadable: How many words were left out because the model has no token for them.
    """

    words: Sequence[Word]
    text: Ints
    starts: Ints
    unreadable: int

    @cached_property
    def types(self) -> Ints:
        """For each of `words`, the rank by frequency of its spelling, whatever its case."""
        counts = Counter[str]()
        for word, count in zip(self.words, self.counts.tolist(), strict=True):
            counts[word.text.casefold()] += count
        ranks = {text: rank for rank, (text, _) in enumerate(counts.most_common())}
        return np.array([ranks[word.text.casefold()] for word in self.words])

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.text, minlength=len(self.words))

    @property
    def is_tagged(self) -> bool:
        return all(word.tags and word.tags[0] != "_" for word in self.words[:-1])

    @cached_property
    def _tokens(self) -> list[tuple[int, ...]]:
        return [word.tokens for word in self.words]

    def tokens_of(self, words: Ints) -> Iterator[int]:
        return chain.from_iterable(map(self._tokens.__getitem__, words.tolist()))

    def words_before(self) -> Ints:
        """For each position, how many words of its stretch precede it."""
        return np.arange(len(self.text)) - np.repeat(self.starts[:-1], np.diff(self.starts))


def stream_of(entries: Sequence[Entry], scorer: Scorer, joined: bool) -> Stream:
    """A stretch is a file if lines are `joined`, and else a line."""
    if sum(len(entry.sentence) for entry in entries) > MAX_WORDS:
        raise InputError(f"The text is over the limit of {MAX_WORDS:,} words. Give a part of it.")
    known: dict[Word, int] = {}
    text, starts, unreadable, previous = array("q"), [], 0, None
    for at in range(0, len(entries), _LINES_AT_ONCE):
        report_progress(f"reading the text: {len(text):,} words")
        own = entries[at : at + _LINES_AT_ONCE]
        anchors = [_ANCHOR if entry.sentence.glue else "" for entry in own]
        lines = [anchor + entry.sentence.text for anchor, entry in zip(anchors, own, strict=True)]
        for entry, anchor, tokens in zip(own, anchors, scorer.tokenize(lines), strict=True):
            stretch = entry.source, 0 if joined else entry.line
            if stretch != previous:
                starts.append(len(text))
            previous = stretch
            for word in _words(entry, tokens, len(anchor)):
                if UNREADABLE in word.tokens:
                    unreadable += 1
                else:
                    text.append(known.setdefault(word, len(known)))
    if unreadable >= len(text):
        raise InputError(
            f"{scorer.description.source} has no tokens for {unreadable:,} of the text's "
            f"{unreadable + len(text):,} words. Give text of the kind that it learned from."
        )
    unknown = Word("", () if scorer.unknown is None else (scorer.unknown,))
    return Stream([*known, unknown], np.array(text), np.array([*starts, len(text)]), unreadable)


def _words(entry: Entry, tokens: Tokens, shift: int) -> Iterable[Word]:
    """A token belongs to the word in which it ends. A word left with none joins the next."""
    sentence = entry.sentence
    spans, text = sentence.spans, sentence.text
    ends = [end + shift for _, end in spans]
    owned: dict[int, list[int]] = {}
    for token, (_, end) in zip(tokens.ids, tokens.spans, strict=True):
        if end >= shift and ends:
            owned.setdefault(min(bisect_left(ends, end), len(ends) - 1), []).append(token)
    start = 0
    for at, own in owned.items():
        tags = (entry.tree.words[at].upos, entry.tree.words[at].xpos) if entry.tree else ()
        spelt = text[start : spans[at][1]]
        yield Word(spelt.strip() or spelt, tuple(own), tags)
        start = spans[at][1]
