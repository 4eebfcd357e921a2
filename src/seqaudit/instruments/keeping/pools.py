"""The words of one round of tuning: kept words and their variations, and the demands' cases."""

from collections.abc import Sequence

import numpy as np
import torch

from seqaudit.core.words import Floats, Words, among
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.variation import pick
from seqaudit.instruments.keeping.demand import Cases, Demand, asked_by
from seqaudit.instruments.keeping.descent import Pool, divergence
from seqaudit.instruments.keeping.drawing import varied
from seqaudit.instruments.keeping.kept import FREE, KeptWords
from seqaudit.instruments.rows import lead_of

_KEPT_POOL, _CASE_POOL, _BYSTANDERS = 2_400, 800, 200
_MOST_APART = 0.2  # so that a few odd words do not take all the steps


class Pools:
    def __init__(
        self, old: Oracle, demands: Sequence[Demand], kept: KeptWords, rng: np.random.Generator
    ) -> None:
        self._old, self._demands, self._kept, self._rng = old, demands, kept, rng
        # A splice may happen to be a word that was set aside.
        unseen = Words.stack(sample.words for sample in (*kept.choosing, *kept.held_back))
        self._unseen = unseen.hashes()

    def drawn(self, latest: Oracle, weights: Floats, faults: Sequence[Cases]) -> Pool | None:
        """Words are drawn the more often, the further the latest model is off on them.

        `weights` and `faults` have an entry for each demand.
        """
        rng, words = self._rng, self._kept.tuning
        words = Words.stack(
            [pick(words, _KEPT_POOL // 6, rng), varied(words, _KEPT_POOL, self._old.symbols, rng)]
        )
        words = words[~among(words.hashes(), self._unseen)]
        free, logits = self.free_of_demands(words)
        kept, old, lessons, chances = [free], [logits], [], []
        active = np.flatnonzero(weights).tolist()
        for at in active:
            demand, count = self._demands[at], max(100, _CASE_POOL // len(active))
            bystanders = demand.bystanders(_BYSTANDERS // len(active), rng)
            is_new = ~among(bystanders.words.hashes(), self._unseen)
            kept.append(bystanders.words[is_new])
            old.append(self._old.logits(bystanders.like[is_new]))
            asked = demand.asked(words)
            inside = rng.permutation(np.flatnonzero(asked != FREE))[: count // 4]
            real = Cases.firm(words[inside], asked[inside])
            cases = Cases.stack([demand.lesson(latest, count, rng), real, faults[at]])
            short = cases.leads - lead_of(latest.logits(cases.words), cases.classes)
            lessons.append(cases)
            chances.append(weights[at] * _chances(short.clip(0, 6)))
        words, logits, cases = Words.stack(kept), np.concatenate(old), Cases.stack(lessons)
        if not len(words) or not len(cases):
            return None
        apart = divergence(torch.from_numpy(logits), torch.from_numpy(latest.logits(words)))
        of_cases = np.concatenate(chances)
        of_kept = _chances(apart.numpy().clip(0, _MOST_APART))
        return Pool(words, logits, of_kept, cases, of_cases / of_cases.sum(), of_cases.sum())

    def free_of_demands(self, words: Words) -> tuple[Words, Floats]:
        """Those of which no demand asks another answer, with the old model's logits."""
        logits, asked = self._old.logits(words), asked_by(self._demands, words)
        free = (asked == FREE) | (asked == logits.argmax(1))
        return words[free], logits[free]


def _chances(losses: Floats) -> Floats:
    """Half in proportion to the losses, and half even."""
    weights = losses.astype(np.float64) + (losses.sum() / max(1, len(losses)) or 1)
    return weights / weights.sum()
