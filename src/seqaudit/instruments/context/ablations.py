"""The ways to spoil a window of context, all of which keep its nearest words as they are."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Ints
from seqaudit.instruments.context.stream import Stream

USUAL = ("truncate", "shuffle", "reverse", "drop")
ABLATIONS = (*USUAL, "local-shuffle", "local-reverse", "replace", "classes", "copy")

LOCAL_WORDS = 20
FREQUENT_WORDS = 100

_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "ADV"}
_FUNCTION = {"ADP", "AUX", "CCONJ", "CONJ", "DET", "PART", "PRON", "SCONJ"}
_NEIGHBOURS = 5  # A word of like frequency is at most this many ranks away.

Mask = NDArray[np.bool_]
Change = Callable[[Ints, int, Generator], Ints]
"""From the far words, the target's position and a source of chance, to what stands for them."""


class Series(NamedTuple):
    """Attributes:
    distances: For each condition, how many of the nearest words are kept.
    control_of: The series whose number of words it drops, at random.
    """

    name: str
    ablation: str
    change: Change
    distances: Sequence[int]
    control_of: str | None = None


def word_classes(stream: Stream, tags: Sequence[str]) -> dict[str, Mask]:
    """Two kinds of word: by the given tags, else content and function, else by frequency."""
    if not stream.is_tagged:
        if tags:
            raise InputError("--tags needs parts of speech. Give the text as CoNLL-U.")
        frequent = stream.types < min(FREQUENT_WORDS, stream.types.max() // 2)
        return {"rare words": ~frequent, "frequent words": frequent}

    def among(wanted: set[str]) -> Mask:
        return np.array([not wanted.isdisjoint(map(str.upper, w.tags)) for w in stream.words])

    if not tags:
        return {"content words": among(_CONTENT), "function words": among(_FUNCTION)}
    if absent := [tag for tag in tags if not among({tag.upper()}).any()]:
        known = sorted({word.tags[0] for word in stream.words[:-1]})
        raise InputError(f"No word has the tag {absent[0]!r}. The text has {listing(known, 20)}.")
    chosen, name = among(set(map(str.upper, tags))), "+".join(tags)
    return {name: chosen, f"all but {name}": ~chosen}


class Ablations:
    def __init__(self, stream: Stream, classes: dict[str, Mask], window: int, seed: int) -> None:
        self._stream, self._classes, self._window, self._seed = stream, classes, window, seed

    def series(self, names: Sequence[str], distances: Sequence[int]) -> Iterator[Series]:
        simple: dict[str, Change] = {
            "truncate": lambda far, *_: far[:0],
            "shuffle": lambda far, _, rng: rng.permutation(far),
            "reverse": lambda far, *_: far[::-1],
            "drop": lambda far, _, rng: far[rng.random(len(far)) < 0.5],
            "local-shuffle": lambda far, _, rng: _locally(far, rng.permutation),
            "local-reverse": lambda far, *_: _locally(far, np.flip),
            "replace": self._other_text,
        }
        for name in names:
            if name in simple:
                yield Series(name, name, simple[name], distances)
            elif name == "classes":
                for kind, members in self._classes.items():
                    pick = partial(_members, members)
                    yield from _dropping(f"drop {kind}", name, pick, distances)
            else:
                yield from _dropping("drop its copies", name, self.copies, [0])
                yield Series("replace them by a like word", name, self._like_word, [0])
                if self._stream.words[-1].tokens:
                    yield Series("replace them by the unknown token", name, self._unknown, [0])

    def windows(self, series: Series, target: int) -> Iterator[Ints]:
        """Chance depends on the seed, the target and the series, and not on what else is run."""
        whole = self._stream.text[target - self._window : target]
        rng = np.random.default_rng([self._seed, target, zlib.crc32(series.name.encode())])
        start = rng.bit_generator.state
        for distance in series.distances:
            # The same draws are made at every distance, so the same far words are dropped.
            rng.bit_generator.state = start
            edge = self._window - distance
            yield np.concatenate([series.change(whole[:edge], target, rng), whole[edge:]])

    def copies(self, far: Ints, target: int) -> Mask:
        types = self._stream.types
        return types[far] == types[self._stream.text[target]]

    def _other_text(self, far: Ints, target: int, rng: Generator) -> Ints:
        """From elsewhere in the data, and never the target."""
        text = self._stream.text
        room = max(1, len(text) - 2 * self._window)
        return text.take(target + 1 + rng.integers(room) + np.arange(len(far)), mode="wrap")

    def _unknown(self, far: Ints, target: int, _: Generator) -> Ints:
        return np.where(self.copies(far, target), len(self._stream.words) - 1, far)

    def _like_word(self, far: Ints, target: int, rng: Generator) -> Ints:
        """Of the target's part of speech, if known, and of like frequency."""
        types, word = self._stream.types, self._stream.text[target]
        ranks, words = self._by_tag[self._stream.words[word].tags[:1]]
        at = int(np.searchsorted(ranks, types[word]))
        near = np.delete(words[: at + _NEIGHBOURS + 1], at)[max(0, at - _NEIGHBOURS) :]
        copies = self.copies(far, target)
        return np.where(copies, rng.choice(near), far) if len(near) else far[~copies]

    @cached_property
    def _by_tag(self) -> dict[tuple[str, ...], tuple[Ints, Ints]]:
        """The ranks of each tag's spellings, and a word for each."""
        members: dict[tuple[str, ...], list[int]] = {}
        for k, word in enumerate(self._stream.words[:-1]):
            members.setdefault(word.tags[:1], []).append(k)
        found = {}
        for tag, own in members.items():
            ranks, firsts = np.unique(self._stream.types[own], return_index=True)
            found[tag] = ranks, np.array(own)[firsts]
        return found


def _locally(far: Ints, change: Callable[[Ints], Ints]) -> Ints:
    return np.concatenate([far[:-LOCAL_WORDS], change(far[-LOCAL_WORDS:])])


def _members(members: Mask, far: Ints, _: int) -> Mask:
    return members[far]


def _dropping(
    name: str, ablation: str, pick: Callable[[Ints, int], Mask], distances: Sequence[int]
) -> Iterator[Series]:
    yield Series(name, ablation, lambda far, at, _: far[~pick(far, at)], distances)
    yield Series(
        f"{name}: as many at random",
        ablation,
        lambda far, at, rng: far[~rng.permutation(pick(far, at))],
        distances,
        name,
    )
