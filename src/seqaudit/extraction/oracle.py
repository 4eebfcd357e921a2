"""A model's answers as labels and margins, under a budget."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.stepper import States


class Answers(NamedTuple):
    labels: Ints
    """Positions in the model's labels."""
    margins: Floats
    """The logit by which the model prefers each answer to the next best."""


class Oracle:
    """Asks a model through its stepper. Only `confirm` takes the ordinary forward pass."""

    def __init__(
        self,
        model: Classifier,
        budget: Budget,
        threshold: float | None = None,
        device: str = "cpu",
    ) -> None:
        if threshold is not None and not model.is_acceptor:
            raise InputError("--threshold applies to models that accept or reject, not to classes.")
        self.threshold = model.threshold if threshold is None else threshold
        if not 0 < self.threshold < 1:
            raise InputError(f"The threshold must lie between 0 and 1, not at {self.threshold}.")
        self.model = model
        self.budget = budget
        self.device = device
        self.stepper = model.stepper(device)
        self.symbols = len(model.alphabet)
        self._offset = math.log(self.threshold / (1 - self.threshold))

    def read(self, states: States) -> Answers:
        return self._decide(self.stepper.scores(states, self.budget))

    def ask(self, words: Words) -> Answers:
        return self.ask_from(self.stepper.start(), np.zeros(len(words), np.int64), words)

    def ask_from(self, states: States, origins: Ints, words: Words) -> Answers:
        return self._decide(self.stepper.run(states, origins, words, self.budget))

    def ask_prefixes(self, words: Words) -> Answers:
        return self._decide(self.stepper.run_prefixes(words, self.budget))

    def confirm(self, word: Code, lengths: Ints) -> Answers:
        """The answers on the word's prefixes of these lengths."""
        return self._decide(self.model.scores_along(word, lengths))

    def _decide(self, scores: Floats) -> Answers:
        if scores.shape[1] == 2:
            lead = scores[:, 1] - scores[:, 0] - self._offset
            return Answers((lead > 0).astype(np.int64), np.abs(lead))
        ranked = np.sort(scores, axis=1)
        runner_up = ranked[:, -2] if scores.shape[1] > 1 else 0
        return Answers(scores.argmax(1), ranked[:, -1] - runner_up)


def join_states(batches: Sequence[States]) -> States:
    if isinstance(batches[0], np.ndarray):
        return np.concatenate(batches)
    import torch

    return torch.cat(list(batches))
