"""Which words and bigrams each text of a data set holds, as sparse matrices."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]

from seqaudit.core.budget import report_progress
from seqaudit.core.words import Hashes, Ints
from seqaudit.data.sentence import Tokens, usual_tokens
from seqaudit.data.task_data import TaskData

Matrix = Any
"""A `scipy.sparse.csr_array`."""

# Punctuation, and the characters of scripts that are written without spaces, stand alone.
_ALONE = r"!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u2010-\u2027\u3001-\u9fff\uff01-\uff1f"
_WORD = re.compile(rf"[^\s{_ALONE}]+|'(?:s|re|ve|ll|d|m)\b|[{_ALONE}\n]")
_NEGATIONS = (  # a pattern that begins with letters is found far faster than one with \b
    (re.compile(r"ca(?<!\wca)(?: ?n't|nnot)\b"), "can not"),
    (re.compile(r"wo(?<!\wwo) ?n't\b"), "will not"),
    (re.compile(r"sha(?<!\wsha) ?n't\b"), "shall not"),
    (re.compile(r"n't\b"), " not"),
)
_TEXTS_AT_ONCE = 10_000
_KEYS_AT_ONCE = 2**20


def tokens_of(texts: Sequence[str], tokens: Tokens) -> list[str]:
    """Those of all texts, with a line break after each text's."""
    whole = unicodedata.normalize("NFC", "".join(t.replace("\n", " ") + "\n" for t in texts))
    if tokens == "characters":
        return list(whole)
    whole = whole.lower().replace("\u2019", "'")
    for pattern, apart in _NEGATIONS:
        whole = pattern.sub(apart, whole)
    return _WORD.findall(whole)


@dataclass(frozen=True)
class Grams:
    """Attributes:
    holds: For each column of the data, [row, n-gram]: 1 where the text holds the n-gram. The
        words come first, and then the bigrams.
    bigrams: The number of each bigram's first word times `len(words)`, plus that of its second.
    lengths: For each column, how many tokens each text has.
    hashes: For each column, a number that texts share if they have the same tokens.
    """

    tokens: Tokens
    words: Sequence[str]
    bigrams: Ints
    holds: Mapping[str, Matrix]
    lengths: Mapping[str, Ints]
    hashes: Mapping[str, Hashes]

    def parts(self, gram: int) -> tuple[int, ...]:
        """Its one or two words."""
        if gram < len(self.words):
            return (gram,)
        return divmod(int(self.bigrams[gram - len(self.words)]), len(self.words))

    def name(self, gram: int) -> str:
        glue = " " if self.tokens == "words" else ""
        return glue.join(self.words[word] for word in self.parts(gram))

    def find(self, parts: Sequence[str]) -> int | None:
        """The number of a word or a bigram, if the data holds it."""
        if not all(part in self.words for part in parts):
            return None
        first, *rest = map(self.words.index, parts)
        if not rest:
            return first
        found = np.flatnonzero(self.bigrams == first * len(self.words) + rest[0])
        return len(self.words) + int(found[0]) if len(found) else None


def grams_of(data: TaskData, tokens: Tokens | None = None) -> Grams:
    if tokens is None:
        sample = [text for own in data.texts.values() for text in own[:: 1 + len(data) // 1000]]
        tokens = "words" if data.choices else usual_tokens(sample)
    numbers: dict[str, int] = defaultdict(count().__next__)
    end = numbers["\n"]
    streams = {}
    for name, texts in {**data.texts, **data.choices}.items():
        parts = []
        for at in range(0, len(texts), _TEXTS_AT_ONCE):
            report_progress(f"counting the words of {name}: {at:,} of {len(texts):,}")
            found = tokens_of(texts[at : at + _TEXTS_AT_ONCE], tokens)
            parts.append(np.fromiter(map(numbers.__getitem__, found), np.int32, len(found)))
        streams[name] = np.concatenate(parts)

    def bigrams_in(stream: Any) -> tuple[Any, Ints]:
        is_inside = (stream[:-1] != end) & (stream[1:] != end)
        keys = stream[:-1][is_inside].astype(np.int64) * len(numbers) + stream[1:][is_inside]
        return is_inside, keys

    bigrams = _distinct(np.concatenate([_distinct(bigrams_in(s)[1]) for s in streams.values()]))
    holds, lengths, hashes = {}, {}, {}
    for name, stream in streams.items():
        ends = np.flatnonzero(stream == end)
        lengths[name] = np.diff(ends, prepend=-1) - 1
        hashes[name] = _hashes(stream, ends - lengths[name], lengths[name] + 1)
        # Each word is followed by the bigram that it begins, so a text's n-grams lie together.
        is_inside, keys = bigrams_in(stream)
        both = np.zeros((len(stream), 2), np.int32)
        both[:, 0] = stream
        both[:-1, 1][is_inside] = len(numbers) + positions_among(keys, bigrams)
        columns = both[both != end]
        starts = np.concatenate([[0], np.maximum(2 * lengths[name] - 1, 0).cumsum()])
        held = np.ones(len(columns), bool), columns, starts.astype(np.int32)
        matrix = sparse.csr_array(held, (len(data), len(numbers) + len(bigrams)))
        matrix.sum_duplicates()
        holds[name] = matrix.astype(np.int8)
    return Grams(tokens, list(numbers), bigrams, holds, lengths, hashes)


def mixed(values: Any) -> Hashes:
    """The finaliser of SplitMix64: numbers that are near each other become unrelated."""
    values = values.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values


def _distinct(values: Ints) -> Ints:
    values.sort()  # several times faster than the hash table of np.unique
    return values[np.diff(values, prepend=-1) != 0]


def positions_among(keys: Ints, among: Ints) -> Ints:
    """Overwrites `keys`. Looking them up in order spares most misses of the cache."""
    for at in range(0, len(keys), _KEYS_AT_ONCE):
        part = keys[at : at + _KEYS_AT_ONCE]
        order = part.argsort()
        part[order] = np.searchsorted(among, part[order])
    return keys


def _hashes(stream: Any, starts: Ints, sizes: Ints) -> Hashes:
    placed = np.arange(1, len(stream) + 1) - np.repeat(starts, sizes)
    placed <<= 32
    placed += stream
    return np.add.reduceat(mixed(placed), starts)
