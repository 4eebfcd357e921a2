"""Tuning weights on faults, with ordinary words beside them so that nothing is unlearned."""

import numpy as np
import torch

from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.variation import edited, pick
from seqaudit.instruments.proof.panel import WordDraw
from seqaudit.instruments.proof.statement import logit_offsets
from seqaudit.instruments.proof.tuning.optimiser import ScaledAdam, Tunable
from seqaudit.instruments.proof.tuning.word_loss import Lesson
from seqaudit.models.recurrent.classifier import RecurrentClassifier

LONGEST_TAUGHT = 2_000  # symbols

_STEPS = 40
_RATE = 0.004
_ORDINARY, _FAULTS = 96, 16  # words in a batch


class Retraining:
    """Attributes:
    steps: Of the optimiser, so far.
    """

    def __init__(
        self,
        model: RecurrentClassifier,
        draw: WordDraw,
        threshold: float | None,
        budget: Budget,
        rng: np.random.Generator,
        device: str,
    ) -> None:
        self._draw, self._budget, self._rng = draw, budget, rng
        self._model, self._symbols = model, len(model.alphabet)
        self._tunable = Tunable(model, device)
        self._optimiser = ScaledAdam(self._tunable.groups())
        offsets = logit_offsets(model.labels, threshold or 0.5)
        self._offsets = torch.from_numpy(offsets).float().to(device)
        self._faults = Words.of([])
        self.steps = 0

    def round(self, faults: Words) -> RecurrentClassifier:
        """Learn from these faults, from earlier ones, and from words like them."""
        rng, draw = self._rng, self._draw
        faults = faults[faults.lengths <= LONGEST_TAUGHT]
        self._faults = Words.stack([self._faults, faults]).distinct()
        ordinary = draw.typical(_STEPS * _ORDINARY // 2, rng)
        for step in range(_STEPS):
            self._budget.check()
            # A batch takes as long as its longest word, so long faults are taken less often.
            longest = draw.typical_length * 4 // (step % 4 + 1) if step % 4 else LONGEST_TAUGHT
            recent, known = (each[each.lengths <= longest] for each in (faults, self._faults))
            wrong = Words.stack([pick(recent, _FAULTS, rng), pick(known, _FAULTS, rng)])
            varied = edited(wrong, self._symbols, rng) if len(wrong) else wrong
            words = Words.stack([pick(ordinary, _ORDINARY, rng), wrong, varied])
            loss = Lesson.of(self._model, words, draw.reference, draw.domain).loss(
                self._tunable.network(), self._offsets
            )
            self._optimiser.step(loss, _RATE, min((step + 1) / 4, 1 - step / _STEPS))
            self.steps += 1
        return self._tunable.snapshot()
