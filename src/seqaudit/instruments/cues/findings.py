"""The cues of a data set, each with its measures in the whole and in every part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import wilson_interval
from seqaudit.core.words import Ints
from seqaudit.instruments.cues.duplicates import first_occurrences, row_hashes
from seqaudit.instruments.cues.ngrams import tokens_of
from seqaudit.instruments.cues.search import LEVEL, Counter, Key, Tally

_MOST_PARTS = 6


@dataclass(frozen=True)
class Measures:
    """Attributes:
    applicability: To how many rows the cue applies, and `coverage` their share of all.
    productivity: The share of them in which it points to the right answer. None with no rows.
    chance: The productivity that luck would give.
    """

    applicability: int
    productivity: float | None
    coverage: float
    chance: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Cue:
    """Attributes:
    p_value: In the rows that were searched, times the number of tests.
    within: A word of this bigram that is a cue too, and all but as productive.
    confirmed: Whether it beats luck in the splits that were not searched. None without any.
    """

    key: Key
    cue: str
    column: str | None
    label: str | None
    whole: Measures
    by_part: dict[str, Measures]
    p_value: float
    within: str | None
    confirmed: bool | None


@dataclass(frozen=True)
class Findings:
    """Attributes:
    found: How many cues there are, of which `cues` holds the strongest.
    asked: The n-grams that the user named, whether or not they are cues.
    searched: How many different rows were searched.
    """

    cues: list[Cue]
    opposite: list[Cue]
    asked: list[Cue]
    absent: list[str]
    found: int
    tried: int
    searched: int


def find_cues(counter: Counter, least: int, most: int, asked: Sequence[str] = ()) -> Findings:
    """With a training split only that is searched, and the other splits check what it shows."""
    data, grams = counter.data, counter.grams
    hashes, rows = row_hashes(data, grams), np.arange(len(data))
    is_searched = data.part == 0 if data.is_split and "train" in data.parts else rows >= 0
    # A row that is repeated is no further evidence.
    distinct = first_occurrences(hashes, rows[is_searched])
    held_out = first_occurrences(hashes, rows[~np.isin(hashes, hashes[distinct])])
    search = counter.search(distinct, least)

    named, absent = [], []
    for name in asked:
        if not 1 <= len(parts := tokens_of([name], grams.tokens)[:-1]) <= 2:
            raise InputError(f"--cue is {name!r}, but must be one or two {grams.tokens}.")
        gram = grams.find(parts)
        named += [] if gram is None else counter.keys_for(gram, distinct)
        absent += [name] * (gram is None)
    p = counter.p_values(counter.tally(named, distinct), len(distinct)) if named else np.zeros(0)
    wanted = [
        (key, min(1.0, own * max(1, search.tests))) for key, own in zip(named, p, strict=True)
    ]
    return Findings(
        _described(counter, search.found[:most], held_out),
        _described(counter, search.opposite[:most], held_out[:0]),
        _described(counter, wanted, held_out),
        absent,
        len(search.found),
        search.tried,
        len(distinct),
    )


def _described(counter: Counter, found: list[tuple[Key, float]], held_out: Ints) -> list[Cue]:
    if not found:
        return []
    data, grams, keys = counter.data, counter.grams, [key for key, _ in found]

    def measured(rows: Ints) -> list[Measures]:
        return _measures(counter.tally(keys, rows), len(rows))

    whole = dict(zip(keys, measured(np.arange(len(data))), strict=True))
    # One file for each class would give every cue a productivity of 0 or 1 in each.
    parts = {name: data.rows_of(name) for name in data.parts if 1 < len(data.parts) <= _MOST_PARTS}
    are_mixed = all(len(np.unique(data.gold[rows])) > 1 for rows in parts.values())
    by_part = {name: measured(rows) for name, rows in parts.items() if are_mixed or data.is_split}
    confirmed: list[bool | None] = [None] * len(keys)
    if len(held_out):
        p = counter.p_values(counter.tally(keys, held_out), len(held_out))
        confirmed = (p < LEVEL).tolist()

    def within(key: Key) -> str | None:
        words = (key._replace(gram=word) for word in grams.parts(key.gram) if word != key.gram)
        low, high = whole[key].interval
        for word in (word for word in words if word in whole):
            own = whole[word].productivity or 0
            if own >= low if own > whole[word].chance else own <= high:
                return grams.name(word.gram)
        return None

    return [
        Cue(
            key,
            grams.name(key.gram),
            key.column,
            None if key.label is None else data.classes[key.label],
            whole[key],
            {name: measures[at] for name, measures in by_part.items()},
            float(p_value),
            within(key),
            confirmed[at],
        )
        for at, (key, p_value) in enumerate(found)
    ]


def _measures(tally: Tally, rows: int) -> list[Measures]:
    return [
        Measures(n, right / n if n else None, n / max(1, rows), chance, wilson_interval(right, n))
        for n, right, chance in zip(*(part.tolist() for part in tally), strict=True)
    ]
