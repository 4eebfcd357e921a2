"""The cues of a data set, each with its measures in the whole and in every part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Ints
from seqaudit.instruments.cues.duplicates import first_occurrences, row_hashes
from seqaudit.instruments.cues.ngrams import tokens_of
from seqaudit.instruments.cues.result_types import Cue, Measures, SearchFacts
from seqaudit.instruments.cues.search import LEVEL, Counter, Key

_MOST_PARTS = 6


@dataclass(frozen=True)
class FoundCues:
    """As in `CueAudit`, but each cue has the key by which a `Counter` finds it."""

    cues: dict[Key, Cue]
    opposite: dict[Key, Cue]
    asked: dict[Key, Cue]
    search: SearchFacts


def find_cues(counter: Counter, least: int, most: int, asked: Sequence[str] = ()) -> FoundCues:
    """With a training split only that is searched, and the other splits check what it shows."""
    data, grams = counter.data, counter.grams
    hashes, rows = row_hashes(data, grams), np.arange(len(data))
    split = "train" if data.is_split and "train" in data.parts else None
    # A row that is repeated is no further evidence.
    distinct = first_occurrences(hashes, data.rows_of(split) if split else rows)
    held_out = first_occurrences(hashes, rows[~np.isin(hashes, hashes[distinct])])
    search = counter.search(distinct, least)

    named, absent = [], []
    for name in asked:
        if not 1 <= len(parts := tokens_of([name], grams.tokens)[:-1]) <= 2:
            raise InputError(f"--cue is {name!r}, but must be one or two {grams.tokens}.")
        if (gram := grams.find(parts)) is None:
            absent.append(name)
        else:
            named += counter.keys_for(gram, distinct)
    p = counter.p_values(counter.tally(named, distinct), len(distinct)) if named else np.zeros(0)
    wanted = [
        (key, min(1.0, own * max(1, search.tests))) for key, own in zip(named, p, strict=True)
    ]
    facts = SearchFacts(
        found=len(search.found),
        tried=search.tried,
        searched=len(distinct),
        absent=absent,
        split=split,
        tokens=grams.tokens,
        level=LEVEL,
    )
    return FoundCues(
        _described(counter, search.found[:most], held_out),
        _described(counter, search.opposite[:most], held_out[:0]),
        _described(counter, wanted, held_out),
        facts,
    )


def _described(counter: Counter, found: list[tuple[Key, float]], held_out: Ints) -> dict[Key, Cue]:
    if not found:
        return {}
    data, grams, keys = counter.data, counter.grams, [key for key, _ in found]

    def measured(rows: Ints) -> list[Measures]:
        counts = zip(*(each.tolist() for each in counter.tally(keys, rows)), strict=True)
        return [_measures(n, right, chance, len(rows)) for n, right, chance in counts]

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

    return {
        key: Cue(
            **dict(whole[key]),
            cue=grams.name(key.gram),
            column=key.column,
            label=None if key.label is None else data.classes[key.label],
            by_part={name: measures[at] for name, measures in by_part.items()},
            p_value=p_value,
            within=within(key),
            confirmed=confirmed[at],
        )
        for at, (key, p_value) in enumerate(found)
    }


def _measures(applicable: int, right: int, chance: float, rows: int) -> Measures:
    productivity = Share.counted(right, applicable)
    return Measures(
        applicability=applicable,
        productivity=productivity.share,
        coverage=applicable / max(1, rows),
        chance=chance,
        interval=productivity.interval,
    )
