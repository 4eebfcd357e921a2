"""The words whose answers must stay, in three parts, and what a new model costs on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from seqaudit.core.shares import Interval, wilson_interval
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.outcome import Change, Kept, KeptSource
from seqaudit.models.capabilities.classifier import Classifier

FREE = -1
"""Stands for a class, where no property says what a word must get."""

Asked = Callable[[Words], Ints]
"""The class that the properties ask of each word, or `FREE`."""

_BOUNDS = (0.5, 0.65)  # between the parts
_MOST_JUDGED = 10_000
_CHANGES_SHOWN = 10


class Part(IntEnum):
    TUNING = 0
    CHOOSING = 1
    HELD_BACK = 2


def parts_of(words: Words, seed: int) -> Ints:
    """It depends on the word alone, so a word in two files or on two rows is in one part."""
    mixed = words.hashes() + np.random.default_rng(seed).integers(2**64, dtype=np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(factor)
    return np.searchsorted(_BOUNDS, mixed / 2.0**64)


def oracle_like(old: Oracle, model: Classifier) -> Oracle:
    return Oracle(model, old.budget, old.threshold if model.is_acceptor else None, old.device)


def answers_of(oracle: Oracle, words: Words) -> Ints:
    """By the ordinary forward pass, and whatever the budget."""
    if not len(words):
        return np.zeros(0, np.int64)
    return oracle.shifted(oracle.model.scores(words)).argmax(1)


@dataclass(frozen=True, eq=False)
class Sample:
    """Words on which to compare a new model with the old.

    Attributes:
        labels: The right classes, or `UNLABELLED`.
        before: The old model's answers.
        asked: The answers that properties ask for, or `FREE`.
    """

    source: KeptSource
    words: Words
    labels: Ints
    before: Ints
    asked: Ints

    @classmethod
    def of(
        cls, source: KeptSource, words: Words, labels: Ints, old: Oracle, asked: Asked
    ) -> "Sample":
        # Evenly spread, since a file may be sorted by its labels.
        rows = np.unique(np.linspace(0, len(words) - 1, min(len(words), _MOST_JUDGED)).astype(int))
        words, labels = words[rows], labels[rows]
        return cls(source, words, labels, answers_of(old, words), asked(words))

    @property
    def others(self) -> int:
        return int((self.asked == FREE).sum())

    def cost(self, new: Oracle, max_loss: float) -> Kept:
        after = answers_of(new, self.words)
        is_inside = self.asked != FREE
        changed = (after != self.before) & ~is_inside
        labelled = int((self.labels != UNLABELLED).sum())
        was_right, is_right = self.before == self.labels, after == self.labels
        by_accuracy = labelled > 0 and 2 * labelled >= len(self.words)
        lost, won, total = int(changed.sum()), 0, self.others
        if by_accuracy:
            lost, won = int((was_right & ~is_right).sum()), int((is_right & ~was_right).sum())
            total = labelled
        same = self.others - int(changed.sum())
        return Kept(
            source=self.source,
            words=self.others,
            changed=int(changed.sum()),
            agreement=same / self.others if self.others else None,
            agreement_interval=wilson_interval(same, self.others),
            inside=int(is_inside.sum()),
            inside_changed=int(((after != self.before) & is_inside).sum()),
            labelled=labelled,
            accuracy_before=was_right.sum() / labelled if labelled else None,
            accuracy_after=is_right.sum() / labelled if labelled else None,
            contradicted=int((was_right & is_inside & (self.asked != self.labels)).sum()),
            measure="accuracy" if by_accuracy else "agreement",
            loss=(lost - won) / max(total, 1),
            loss_interval=_net_interval(lost, won, total),
            max_loss=max_loss,
            changes=self._changes(np.flatnonzero(changed), after, new),
        )

    def _changes(self, rows: Ints, after: Ints, new: Oracle) -> list[Change]:
        names, decode = new.model.label_names, new.model.alphabet.decode
        shortest = rows[self.words.lengths[rows].argsort(kind="stable")]
        return [
            Change(
                word=decode(self.words.code(row)),
                before=names[self.before[row]],
                after=names[after[row]],
                label=None if self.labels[row] == UNLABELLED else names[self.labels[row]],
            )
            for row in shortest[:_CHANGES_SHOWN].tolist()
        ]


@dataclass(frozen=True, eq=False)
class KeptWords:
    """Attributes:
    choosing, held_back: A sample of the user's words, one of drawn words, or both in that order.
    """

    tuning: Words
    choosing: tuple[Sample, ...]
    held_back: tuple[Sample, ...]
    max_loss: float

    def judge(self, new: Oracle) -> Kept:
        """Call it once, on the model that was chosen without these words."""
        first, *drawn = (sample.cost(new, self.max_loss) for sample in self.held_back)
        return first.model_copy(update={"drawn": drawn[0]}) if drawn else first

    def seem_kept_by(self, new: Oracle) -> bool:
        """For choosing among models. Those words are few, so one standard error is forgiven."""
        costs = (sample.cost(new, self.max_loss) for sample in self.choosing)
        return all((x.loss + x.loss_interval[0]) / 2 <= self.max_loss for x in costs)


def _net_interval(lost: int, won: int, total: int) -> Interval:
    """Of the share that is lost less the share that is won, from Wilson's interval for each."""
    if not total:
        return 0.0, 1.0
    loss, gain = lost / total, won / total
    least_loss, most_loss = wilson_interval(lost, total)
    if not won:
        return least_loss, most_loss
    least_gain, most_gain = wilson_interval(won, total)
    below = math.hypot(loss - least_loss, most_gain - gain)
    return loss - gain - below, loss - gain + math.hypot(most_loss - loss, gain - least_gain)
