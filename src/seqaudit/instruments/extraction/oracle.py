"""A model's answers as labels and margins, under a budget."""

import copy
import math
import time
from typing import NamedTuple

import numpy as np

# These two are compiled or loaded now, and not out of a budget.
from seqaudit.automata import walking  # noqa: F401
from seqaudit.core import word_loops  # noqa: F401
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.stepper import States
from seqaudit.models.capabilities.tagger import Tagger

_BATCH_SYMBOLS = (64, 2**16)
_QUICK_SECONDS = 0.02


class Answers(NamedTuple):
    labels: Ints
    """Positions in the model's labels."""
    margins: Floats
    """The logit by which the model prefers each answer to the next best."""


class Oracle:
    """Asks a model through its stepper. Confirming takes the ordinary forward pass."""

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
        self._batch_symbols = _BATCH_SYMBOLS[0]

    def with_budget(self, budget: Budget) -> "Oracle":
        """For one stage of a longer job. What the model has answered so far stays cached."""
        oracle = copy.copy(self)
        oracle.budget = budget
        return oracle

    def logits(self, words: Words) -> Floats:
        """A column for each label, shifted by the threshold so that the largest is the answer."""
        origins = np.zeros(len(words), np.int64)
        return self.shifted(self.stepper.run(self.stepper.start(), origins, words, self.budget))

    def shifted(self, scores: Floats) -> Floats:
        """The model's own logits as `logits` gives them."""
        return scores - np.array([0, self._offset], scores.dtype) if self._offset else scores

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

    def ask_positions(self, words: Words) -> Answers:
        """The answer at each symbol. Unless the model looks ahead, that is its prefix's."""
        model = self.model
        if not isinstance(model, Tagger) or (self.stepper.has_vectors and not model.looks_ahead):
            labels, margins = self.ask_prefixes(words)
            at_symbols = words.prefix_owners()[1] > 0
            return Answers(labels[at_symbols], margins[at_symbols])
        parts, ends, done = [Answers(np.zeros(0, np.int64), np.zeros(0))], words.lengths.cumsum(), 0
        while done < len(words):
            self.budget.check()
            end, began = int(ends.searchsorted(ends[done] + self._batch_symbols)), time.monotonic()
            parts.append(self._decide(model.symbol_scores(words[done:end])))
            # A batch cannot be interrupted, so its size follows the model's speed.
            if end < len(words) and time.monotonic() - began < _QUICK_SECONDS:
                self._batch_symbols = min(2 * self._batch_symbols, _BATCH_SYMBOLS[1])
            self.stepper.work, done = self.stepper.work + end - done, end
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def confirm_positions(self, word: Code) -> Answers:
        if isinstance(self.model, Tagger):
            return self._decide(self.model.symbol_scores(Words.of([word])))
        return self.confirm(word, np.arange(1, len(word) + 1))

    def _decide(self, scores: Floats) -> Answers:
        if scores.shape[1] == 2:
            lead = scores[:, 1] - scores[:, 0] - self._offset
            return Answers((lead > 0).astype(np.int64), np.abs(lead))
        ranked = np.sort(scores, axis=1)
        runner_up = ranked[:, -2] if scores.shape[1] > 1 else 0
        return Answers(scores.argmax(1), ranked[:, -1] - runner_up)
