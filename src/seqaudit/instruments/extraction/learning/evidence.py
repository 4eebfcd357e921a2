"""The sample that a rule is chosen on, and how much each of its words counts."""

from enum import IntEnum

import numpy as np

from seqaudit.core.words import Bools, Floats, Words, among
from seqaudit.instruments.extraction.learning.learning import Learning
from seqaudit.instruments.extraction.learning.pruning import PRICE
from seqaudit.instruments.extraction.learning.sample import Sample

_FULL_WEIGHT_PROBES = 2_000
_ENOUGH_ACCEPTED = 100  # examples
_SLOW_SHARE = 0.08  # of the budget, for labelling one draw


class Origin(IntEnum):
    TRUSTED = 0
    """An example that the model answers firmly, and not against its label."""
    NATURAL = 1
    """Drawn without regard to any hypothesis."""
    PROBE = 2
    """Drawn to test a rule. One can decide a transition, but it takes many to justify a state: such
    words seek out the model's quirks, and would otherwise write them into the rule."""


class Evidence:
    def __init__(self, learning: Learning) -> None:
        self.sample = learning.label(Words.of([]))
        self.origins = np.zeros(0, np.int64)
        self.weights: Floats = np.zeros(0)
        self._learning = learning

    def add(self, words: Words, origin: Origin) -> None:
        """Label new words. A slow model gets as many as fit into a share of the budget."""
        learning, budget = self._learning, self._learning.oracle.budget
        words = words.distinct()
        words = words[~among(words.hashes(), self.sample.words.hashes())]
        words = words[learning.rng.permutation(len(words))]
        began, done, piece = budget.elapsed, 0, 4_000 if learning.oracle.stepper.recurrent else 64
        while done < len(words) and budget.elapsed - began < _SLOW_SHARE * budget.seconds:
            self.add_labelled(learning.label(words[done : done + piece]), origin)
            done, piece = done + piece, min(2 * piece, 8_000)

    def add_labelled(self, sample: Sample, origin: Origin) -> None:
        self.sample += sample
        self.origins = np.append(self.origins, np.full(len(sample), origin))
        self._reweigh()

    def keep(self, which: Bools) -> None:
        self.sample, self.origins = self.sample[which], self.origins[which]
        self._reweigh()

    def _reweigh(self) -> None:
        """Natural words weigh about 1 together, spread evenly over the labels.

        One word of a rare label should not justify a state, or each exception would. But a
        label's words together always weigh enough to justify a few dozen states.
        """
        labels, origins = self.sample.labels, self.origins
        if not len(labels):
            return
        counts = np.bincount(labels[origins != Origin.PROBE], minlength=labels.max() + 1)
        even = 1 / (max(1, np.count_nonzero(counts)) * np.maximum(counts, 1))
        natural = np.minimum(even, np.maximum(0.4 * PRICE, 0.02 / np.maximum(counts, 1)))[labels]
        trusted = min(2 * PRICE, 2.5 / max(1, int((origins == Origin.TRUSTED).sum())))
        # Made-up words that the model accepts would extend the rule by its quirks, and so count
        # less. Without examples, though, they are all that there is to go by.
        extending = (labels == 1) & self._learning.oracle.model.is_acceptor
        made_up = natural
        if (extending & (origins == Origin.TRUSTED)).sum() >= _ENOUGH_ACCEPTED:
            made_up = np.where(extending, 0.12, 0.55) * PRICE
        thinning = max(1, int((origins == Origin.PROBE).sum()) / _FULL_WEIGHT_PROBES)
        probe = np.where(extending, 0.03, 0.08) * PRICE / thinning
        self.weights = np.choose(origins, [np.maximum(natural, trusted), made_up, probe])
