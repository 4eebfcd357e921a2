"""Accuracies with their intervals and baselines, overall and by what is known of the pairs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.stats import binomtest  # type: ignore[import-untyped]

from seqaudit.core.errors import InputError, listing
from seqaudit.core.shares import Share, wilson_interval
from seqaudit.core.words import Bools, Ints
from seqaudit.data.pairs.pair import Pair
from seqaudit.data.pairs.tables import COUNTS, plain_name
from seqaudit.instruments.syntax.result_types import Comparison, Group, Tally
from seqaudit.instruments.syntax.scoring import Doubles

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
_FEWEST_TO_RESAMPLE = 10
_ALL = slice(None)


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

    def tally(self, margins: Doubles, among: Ints | Bools | slice = _ALL) -> Tally:
        is_scored = ~np.isnan(margins[among])
        share = self._share(margins[among][is_scored] > 0, self.clusters[among][is_scored])
        return Tally(
            correct=share.count,
            scored=share.of,
            skipped=len(is_scored) - share.of,
            accuracy=share.share,
            interval=share.interval,
            interval_method=share.method,
        )

    def breakdowns(self, margins: Doubles) -> dict[str, list[Group]]:
        return {
            name: [Group(value=x, **dict(self.tally(margins, own))) for x, own in groups.items()]
            for name, groups in self.groups.items()
        }

    def by_attraction(self, margins: Doubles) -> dict[Literal["without", "with"], Tally] | None:
        counts = np.array([int(pair.facts.get("attractors", -1)) for pair in self.pairs])
        none, some = self.tally(margins, counts == 0), self.tally(margins, counts > 0)
        return {"without": none, "with": some} if none.scored and some.scored else None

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

    def comparison(self, names: tuple[str, str], first: Doubles, second: Doubles) -> Comparison:
        both = ~np.isnan(first + second)
        a, b = first[both] > 0, second[both] > 0
        leads = np.bincount(self.clusters[both], a.astype(int) - b)
        ahead, differing = int((leads > 0).sum()), int((leads != 0).sum())
        return Comparison(
            models=names,
            scored=int(both.sum()),
            correct=(int(a.sum()), int(b.sum())),
            alone_correct=(int((a & ~b).sum()), int((b & ~a).sum())),
            p=binomtest(ahead, differing).pvalue if differing else 1.0,
        )

    def _share(self, wins: Bools, clusters: Ints) -> Share:
        """Wilson's interval, which is widened where several pairs are copies of one item."""
        share = Share.among(wins)
        _, owners, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        if len(sizes) == len(wins):
            return share
        if len(sizes) < _FEWEST_TO_RESAMPLE or share.count in (0, share.of):
            # Resampling would show too little spread, so each item counts as one pair.
            method = "wilson at the effective size"
            low, high = wilson_interval(share.count / share.of * len(sizes), len(sizes))
        else:
            method = "cluster bootstrap"
            tallies = np.stack([np.bincount(owners, wins), sizes], 1)
            kinds, counts = np.unique(tallies, axis=0, return_counts=True)
            rng = np.random.default_rng(self.seed)
            right, total = (rng.multinomial(len(sizes), counts / len(sizes), _RESAMPLES) @ kinds).T
            low, high = np.quantile(right / total, [0.025, 0.975]).tolist()
        widest = min(low, share.interval[0]), max(high, share.interval[1])
        return share.model_copy(update={"interval": widest, "method": method})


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
