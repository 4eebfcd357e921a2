"""Omission scores by part of speech, relation, position and word."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit  # type: ignore[import-untyped]

from seqaudit.core.shares import Interval
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.instruments.omission.items import Item
from seqaudit.instruments.omission.result_types import WordGroup
from seqaudit.instruments.omission.scoring import Scored

POSITIONS = ("first", "second", "third", "middle", "third last", "second last", "last")
LEAST_OF_A_WORD = 5

_MOST_GROUPS = 200
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def distributions_of(
    scored: Sequence[Scored], part_names: Sequence[str]
) -> tuple[WordGroup | None, dict[str, list[WordGroup]]]:
    """All words as one group, and the groups of each kind."""
    words = _Words(scored)
    tags: dict[str, list[str]] = {}
    for each in scored:
        for kind, names in _tags(each.item, part_names):
            tags.setdefault(kind, []).extend(names)
    by = {}
    for kind, names in tags.items():
        groups = words.grouped(names, LEAST_OF_A_WORD if kind == "word" else 1)
        if kind == "position":
            groups.sort(key=lambda group: POSITIONS.index(group.name))
        if groups:
            by[kind] = groups
    everything = np.flatnonzero(words.is_scored)
    return words.summary("all", everything) if len(everything) else None, by


def position_name(at: int, length: int) -> str:
    """Counted from the nearer end."""
    behind = length - 1 - at
    return POSITIONS[min(at, 3)] if at <= behind else POSITIONS[-1 - min(behind, 3)]


def _tags(item: Item, part_names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """An empty name is in no group."""
    blank = [""] * len(item.words)
    tree = item.tree.words if item.tree else ()
    yield "upos", [word.upos.strip("_") for word in tree] or blank
    yield "deprel", [word.relation.partition(":")[0].strip("_") for word in tree] or blank
    yield "position", [position_name(at, len(p)) for p in item.parts for at in range(len(p))]
    if len(item.parts) > 1:
        parts = zip(part_names, item.parts, strict=True)
        yield "text", [name for name, part in parts for _ in part.words]
    yield "word", [word.lower() if item.parts[0].glue else word for word in item.words]


class _Words:
    """All the words of the texts, one after another."""

    def __init__(self, scored: Sequence[Scored]) -> None:
        lengths = np.array([len(each.scores) for each in scored], int)
        self._scores: Floats = np.concatenate([np.zeros(0), *(each.scores for each in scored)])
        self._owners = np.repeat(np.arange(len(scored)), lengths)
        self.is_scored: Bools = np.isfinite(self._scores)
        totals = np.bincount(self._owners, np.nan_to_num(self._scores))
        means = totals / np.bincount(self._owners, self.is_scored).clip(min=1)
        self._above = self._scores - means[self._owners]
        self._has_labels = any(each.label is not None for each in scored)
        self._flips = np.zeros(len(self._scores), bool)
        for start, each in zip(lengths.cumsum() - lengths, scored, strict=True):
            self._flips[start + np.array(each.flips, int)] = True

    def grouped(self, names: Sequence[str], least: int) -> list[WordGroup]:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        scored = np.flatnonzero(self.is_scored)
        groups = np.fromiter(map(numbers.__getitem__, names), int, len(names))[scored]
        sizes = np.bincount(groups, minlength=len(numbers))
        means = np.bincount(groups, self._scores[scored], len(numbers)) / sizes.clip(min=1)
        kept = [(-means[n], name, n) for name, n in numbers.items() if name and sizes[n] >= least]
        ranked = sorted(kept)[:_MOST_GROUPS]
        return [self.summary(name, scored[groups == number]) for _, name, number in ranked]

    def summary(self, name: str, chosen: Ints) -> WordGroup:
        scores = self._scores[chosen]
        return WordGroup(
            name=name,
            words=len(chosen),
            mean=float(scores.mean()),
            interval=mean_interval(scores, self._owners[chosen]),
            quantiles=np.quantile(scores, _QUANTILES).tolist(),
            above_sentence=float(self._above[chosen].mean()),
            flips=float(self._flips[chosen].mean()) if self._has_labels else None,
        )


def mean_interval(values: Floats, sentences: Ints) -> Interval | None:
    """At 95%. The words of a sentence vary together, so sentences are the independent units."""
    residuals = np.bincount(np.unique(sentences, return_inverse=True)[1], values - values.mean())
    if (count := len(residuals)) < 2:
        return None
    error = np.sqrt(count / (count - 1) * (residuals**2).sum()) / len(values)
    half = stdtrit(count - 1, 0.975) * error
    return float(values.mean() - half), float(values.mean() + half)
