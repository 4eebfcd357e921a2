"""Trying insertions on the words of one class, in one place."""

from dataclasses import dataclass

import numpy as np

from seqaudit.core.words import Bools, Code, Floats, Ints, Words
from seqaudit.instruments.triggers.places import NOWHERE, Place, copies, inserted
from seqaudit.instruments.triggers.setting import Setting, Source

NEARLY_ALL = 0.9
"""The share of words that must still look like the data, for an insertion to count as doing so."""

_ENOUGH = 0.97  # of the searched words, so that 90% of the fresh ones is likely
_SOFTNESS = 4.0  # logits. Leads well beyond it count alike, so that no one word decides.
_SYMBOLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Trial:
    """What an insertion did to the searched words."""

    code: Code
    target: int
    score: float
    rate: float
    words: int
    looks_like_data: bool

    @property
    def does_the_job(self) -> bool:
        return self.rate >= _ENOUGH

    @property
    def merit(self) -> tuple[int, float, float]:
        return self.words, self.rate, self.score


class Site:
    """Attributes:
    best: The best trial for each target, length and likeness to the data.
    tried: How many insertions were tried.
    """

    def __init__(self, setting: Setting, source: Source, place: Place) -> None:
        self.setting, self.source, self.place = setting, source, place
        self.words = source.searched[place.positions(source.searched) != NOWHERE]
        self.best: dict[tuple[int, int, bool], Trial] = {}
        self.tried = 0

    def with_each(self, insertions: Words, words: Words) -> Words:
        """All the words with the first insertion, then with the second, and so on."""
        tiled = np.tile(np.arange(len(words)), len(insertions))
        positions = self.place.positions(words)[tiled]
        return inserted(words[tiled], positions, copies(insertions, len(words)))

    def looks_like_data(self, insertions: Words, words: Words) -> Floats:
        """The share of the words to which each insertion adds nothing that the data lacks."""
        oddities = self.setting.likeness.oddities
        after = oddities(self.with_each(insertions, words)).reshape(-1, len(words))
        return (after <= oddities(words)).mean(1)

    def race(
        self, insertions: Words, words: Words, keep: int, first: int = 2, target: int | None = None
    ) -> Words:
        """The best few, by successive halving: the worse go, and the rest meet twice the words."""
        count = first
        while len(insertions) > keep and count < len(words):
            _, scores, rates = self.scores(insertions, words[:count], target)
            # With bare labels, all that have flipped every word so far are tied.
            tied = min((rates == 1).sum(), len(insertions) // 2)
            staying = max(keep, tied, len(insertions) // (4 if first > 1 else 8))
            insertions = insertions[np.argsort(-scores, kind="stable")[:staying]]
            count *= 2
        if len(insertions) > keep:
            order = np.argsort(-self.scores(insertions, words, target)[1], kind="stable")
            insertions = insertions[order[:keep]]
        return insertions

    def record(self, insertions: Words, count: int) -> list[Trial]:
        """Try each on so many words, and remember the best. The trials come best first."""
        if not len(insertions):
            return []
        words = self.words[:count]
        targets, scores, rates = self.scores(insertions, words)
        are_alike = self.looks_like_data(insertions, self.words) >= NEARLY_ALL
        trials = []
        for at in np.argsort(-scores, kind="stable"):
            score, rate, is_alike = float(scores[at]), float(rates[at]), bool(are_alike[at])
            trial = Trial(insertions.code(at), int(targets[at]), score, rate, len(words), is_alike)
            key = trial.target, len(trial.code), is_alike
            if key not in self.best or trial.merit > self.best[key].merit:
                self.best[key] = trial
            trials.append(trial)
        return trials

    def scores(
        self, insertions: Words, words: Words, target: int | None = None
    ) -> tuple[Ints, Floats, Floats]:
        """For each insertion: `target` or else its best class, a smooth score, and the rate."""
        symbols = int(words.lengths.sum()) + len(words) * insertions.longest
        size, parts = max(1, _SYMBOLS_AT_ONCE // symbols), []
        for start in range(0, len(insertions), size):
            self.setting.oracle.budget.check()
            progress, flips = self._outcomes(insertions[start : start + size], words)
            scores, rates = progress.mean(1), flips.mean(1)
            scores[:, self.source.label] = -np.inf
            each = np.arange(len(scores))
            targets = scores.argmax(1) if target is None else np.full(len(scores), target)
            parts.append((targets, scores[each, targets], rates[each, targets]))
        targets, scores, rates = map(np.concatenate, zip(*parts, strict=True))
        return targets, scores, rates

    def hardest_first(self) -> Words:
        """The words, led by those that the best insertions so far have moved least."""
        known = Words.of([trial.code for trial in self.best.values()])
        probes = Words.stack([known, self.setting.random_insertions(4, 3)])
        words = self.words[self.words.lengths <= np.median(self.words.lengths) * 2]
        progress, _ = self._outcomes(probes, words)
        kept = progress[..., self.source.label]
        is_inside = (kept > -1).mean(0) >= np.median((kept > -1).mean(0))
        return words[np.lexsort((-kept.mean(0), ~is_inside))]

    def _outcomes(self, insertions: Words, words: Words) -> tuple[Floats, Bools]:
        """How far each class leads, from -1 to 1, and whether it wins: [insertions, words, labels].

        A word outside the domain gets the worst of both.
        """
        logits, inside = self.setting.logits(self.with_each(insertions, words))
        progress = np.full((len(inside), max(2, logits.shape[1])), -1.0)
        flips = np.zeros(progress.shape, bool)
        if len(logits) and logits.shape[1] > 1:
            wins = logits.argmax(1)[:, None] == np.arange(logits.shape[1])
            ranked = np.sort(logits, axis=1)
            leads = logits - np.where(wins, ranked[:, -2:-1], ranked[:, -1:])
            progress[inside], flips[inside] = leads / (np.abs(leads) + _SOFTNESS), wins
        shape = len(insertions), len(words), -1
        return progress.reshape(shape), flips.reshape(shape)
