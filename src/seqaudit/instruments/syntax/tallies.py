"""Accuracies with their intervals and baselines, overall and by what is known of the pairs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest  # type: ignore[import-untyped]

from seqaudit.core.errors import InputError, listing
from seqaudit.core.shares import wilson_interval
from seqaudit.core.words import Ints
from seqaudit.data.pairs.pair import Pair
from seqaudit.data.pairs.tables import COUNTS, plain_name
from seqaudit.instruments.syntax.scoring import Doubles

Fields = dict[str, Any]

MAX_GROUPS = 1000

_USUAL = (
    "phenomenon",
    "condition",
    "attractors",
    "distance",
    "last_intervening",
    "relative_clause",
    "subject_number",
    "type",
)
_UNASKED_GROUPS = 30  # a column with more values is broken down only on request
_HIGHEST_COUNT = 15
_RESAMPLES = 2000


@dataclass(frozen=True)
class Tallies:
    """Attributes:
    clusters: A number for each pair, shared by the copies made of one item.
    groups: For each breakdown, the pairs of each of its values.
    """

    pairs: Sequence[Pair]
    clusters: Ints
    groups: dict[str, dict[str, Ints]]
    seed: int

    @classmethod
    def of(cls, pairs: Sequence[Pair], by: Sequence[str] = (), seed: int = 0) -> "Tallies":
        firsts: dict[tuple[str, str], int] = {}
        clusters = [
            firsts.setdefault((pair.source, pair.facts["cluster"]), k)
            if "cluster" in pair.facts
            else k
            for k, pair in enumerate(pairs)
        ]
        return cls(pairs, np.array(clusters), _groups(pairs, by), seed)

    def overall(self, margins: Doubles) -> Fields:
        return self._tally(margins, self.clusters)

    def breakdowns(self, margins: Doubles) -> dict[str, list[Fields]]:
        return {
            name: [
                {"value": value, **self._tally(margins[own], self.clusters[own])}
                for value, own in groups.items()
            ]
            for name, groups in self.groups.items()
        }

    def by_attraction(self, margins: Doubles) -> dict[str, Fields] | None:
        counts = np.array([int(pair.facts.get("attractors", -1)) for pair in self.pairs])
        sides = {"without": counts == 0, "with": counts > 0}
        found = {name: self._tally(margins[own], self.clusters[own]) for name, own in sides.items()}
        return found if all(side["scored"] for side in found.values()) else None

    def baselines(self, margins: Doubles) -> dict[str, float]:
        """What rules that know no syntax get on the pairs that were scored."""
        pairs = [self.pairs[k] for k in np.flatnonzero(~np.isnan(margins)).tolist()]
        if not pairs:
            return {"chance": 0.5}
        signs = np.sign([len(pair.bad) - len(pair.good) for pair in pairs])
        found = {"chance": 0.5, "shorter_sentence": (float(signs.mean()) + 1) / 2}
        numbers = Counter(pair.facts.get("subject_number") for pair in pairs)
        if None not in numbers:
            found["majority_number"] = max(numbers.values()) / len(pairs)
        last = Counter(pair.facts.get("last_intervening") for pair in pairs)
        if last.keys() <= {"none", "agrees", "attracts"}:
            found["nearest_noun"] = 1 - last["attracts"] / len(pairs)
        return found

    def comparison(self, first: Doubles, second: Doubles) -> Fields:
        """Two models on the pairs that both scored, with a sign test over clusters."""
        both = ~np.isnan(first + second)
        wins = first[both] > 0, second[both] > 0
        leads = np.bincount(self.clusters[both], wins[0].astype(int) - wins[1])
        ahead, differing = int((leads > 0).sum()), int((leads != 0).sum())
        return {
            "scored": int(both.sum()),
            "correct": [int(own.sum()) for own in wins],
            "alone_correct": [int((wins[k] & ~wins[1 - k]).sum()) for k in (0, 1)],
            "p": float(binomtest(ahead, differing).pvalue) if differing else 1.0,
        }

    def _tally(self, margins: Doubles, clusters: Ints) -> Fields:
        is_scored = ~np.isnan(margins)
        wins = margins[is_scored] > 0
        correct, scored = int(wins.sum()), len(wins)
        return {
            "correct": correct,
            "scored": scored,
            "skipped": len(margins) - scored,
            "accuracy": correct / scored if scored else None,
            "interval": self._interval(wins, clusters[is_scored]),
        }

    def _interval(self, wins: Any, clusters: Ints) -> list[float]:
        """Wilson's, widened to that of a bootstrap over clusters where there are any."""
        low, high = wilson_interval(int(wins.sum()), len(wins))
        _, owners, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        if len(sizes) == len(wins):
            return [low, high]
        tallies = np.stack([np.bincount(owners, wins), sizes], 1)
        if len(sizes) < 10 or wins.all() or not wins.any():  # resampling would show no spread
            ends = wilson_interval(wins.mean().item() * len(sizes), len(sizes))
        else:
            kinds, counts = np.unique(tallies, axis=0, return_counts=True)
            rng = np.random.default_rng(self.seed)
            right, total = (rng.multinomial(len(sizes), counts / len(sizes), _RESAMPLES) @ kinds).T
            ends = tuple(np.quantile(right / total, [0.025, 0.975]).tolist())
        return [min(low, ends[0]), max(high, ends[1])]


def _groups(pairs: Sequence[Pair], by: Sequence[str]) -> dict[str, dict[str, Ints]]:
    known = list(dict.fromkeys(name for pair in pairs for name in pair.facts))
    asked = ["+".join(map(plain_name, name.split("+"))) for name in by]
    if missing := [p for name in asked for p in name.split("+") if p not in (*known, "file")]:
        raise InputError(
            f"--by is {missing[0]!r}, but the data has only {listing([*known, 'file'], 30)}."
        )
    usual = [name for name in _USUAL if name in known]
    others = [name for name in known if name not in ("cluster", *usual)]
    found: dict[str, dict[str, Ints]] = {}
    for name in asked or dict.fromkeys([*usual, *others, "file"]):
        parts = [_getter(part, pairs, known) for part in name.split("+")]
        members: dict[tuple[str, ...], list[int]] = {}
        most = MAX_GROUPS if asked or name in usual else _UNASKED_GROUPS
        for k, pair in enumerate(pairs):
            if all(value := tuple(part(pair) for part in parts)):
                members.setdefault(value, []).append(k)
                if len(members) > most:
                    break
        if asked and len(members) > most:
            raise InputError(f"--by {name} has over {MAX_GROUPS:,} values.")
        # A column that names each pair, or files that are just the conditions, say nothing.
        is_idle = name not in usual and len(members) > len(pairs) / 2
        is_idle |= name == "file" and len(members) == len(found.get("condition", ()))
        if asked or (1 < len(members) <= most and not is_idle):
            ordered = sorted(members, key=lambda value: tuple(map(_rank, value)))
            found[name] = {", ".join(value): np.array(members[value]) for value in ordered}
    return found


def _getter(name: str, pairs: Sequence[Pair], known: Sequence[str]) -> Callable[[Pair], str]:
    if name == "file" and name not in known:
        names = {source: Path(source).name for source in {pair.source for pair in pairs}}
        are_distinct = len(set(names.values())) == len(names)
        return lambda pair: names[pair.source] if are_distinct else pair.source
    if name in COUNTS:
        return lambda pair: _capped(pair.facts[name]) if name in pair.facts else ""
    return lambda pair: pair.facts.get(name, "")


def _capped(count: str) -> str:
    if abs(int(count)) < _HIGHEST_COUNT:
        return count
    return f"{_HIGHEST_COUNT} or more" if int(count) > 0 else f"-{_HIGHEST_COUNT} or less"


def _rank(value: str) -> tuple[bool, int, str]:
    """Numbers in their order, then names."""
    head = value.partition(" ")[0]
    is_number = head.removeprefix("-").isdecimal() and len(head) < 12
    return not is_number, int(head) if is_number else 0, value
