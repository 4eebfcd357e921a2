"""The user's data as a classifier answers it, and inputs that a user can paste."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.records import Record
from seqaudit.core.words import Floats, Ints, Word, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.overlong import are_overlong
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.queries import ABSENT

_FIRST_BATCH, _LARGEST_BATCH = 4, 4096  # rows
_TEXTS_FOR_GLUE = 200


class Case(Record):
    """A text, with the answer that an ordinary forward pass gives when it is typed in."""

    text: str
    label: str
    margin: float
    """The logit by which the model prefers its answer to the next best."""


@dataclass(frozen=True, eq=False)
class TypedExamples:
    """Examples in the three forms that they pass through, with their labels.

    Attributes:
        reader: The model as it was opened, which splits what users type.
        texts: As they stand in the data.
        typed: Their symbols, with the unknown ones as they were typed.
        words: Over the alphabet of the search, where unknown symbols are replaced or dropped.
        labels: Positions in the model's labels, or `UNLABELLED`.
    """

    reader: Classifier
    texts: Sequence[str]
    typed: Sequence[Word]
    words: Words
    labels: Ints

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: Ints) -> "TypedExamples":
        chosen = rows.tolist()
        return replace(
            self,
            texts=[self.texts[row] for row in chosen],
            typed=[self.typed[row] for row in chosen],
            words=self.words[rows],
            labels=self.labels[rows],
        )

    @cached_property
    def glue(self) -> str:
        """What stands between the symbols of a text."""
        several = [word for word in self.typed[:_TEXTS_FOR_GLUE] if len(word) > 1]
        if self.reader.reads_words:
            return " "
        if not several:
            return self.reader.alphabet.separator
        return "" if all(self.reader.split("".join(word)) == word for word in several) else " "

    def confirm(self, oracle: Oracle, texts: Sequence[str]) -> list[Case]:
        """Read each text afresh, as `predict` would. Only such answers are shown to users."""
        if not texts:
            return []
        model, words = self.reader.covering([self.reader.split(text) for text in texts])
        logits = oracle.shifted(model.scores(words))
        answers, names = logits.argmax(1), model.label_names
        margins = lead_of(logits, answers)
        return [
            Case(text=text, label=names[answer], margin=round(float(margin), 4))
            for text, answer, margin in zip(texts, answers, margins, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Rows:
    """Examples in a random order, with the logits that `Oracle.logits` gives for each."""

    examples: TypedExamples
    logits: Floats

    @classmethod
    def answered(cls, oracle: Oracle, examples: TypedExamples, rng: np.random.Generator) -> "Rows":
        """As many of the examples as the budget allows. Overlong ones come last."""
        order, words = rng.permutation(len(examples)), examples.words
        is_overlong = are_overlong(words, oracle.budget)[order]
        parts, clock, size = [], Budget(), _FIRST_BATCH
        with suppress(OutOfTime):
            for group in (order[~is_overlong], order[is_overlong]):
                done = 0
                while done < len(group):
                    parts.append(oracle.logits(words[group[done : done + size]]))
                    done += len(parts[-1])
                    # A batch that is cut short is lost, so none takes all the time that is left.
                    affordable = done * oracle.budget.left / (2 * clock.elapsed)
                    size = int(max(1, min(2 * size, _LARGEST_BATCH, affordable)))
        width = len(oracle.model.labels)
        logits = np.concatenate([np.zeros((0, width)), *(widened(x, width) for x in parts)])
        order = order[np.argsort(is_overlong, kind="stable")]
        return cls(examples.take(order[: len(logits)]), logits)

    def __len__(self) -> int:
        return len(self.logits)

    @cached_property
    def answers(self) -> Ints:
        return self.logits.argmax(1)


def widened(logits: Floats, width: int) -> Floats:
    """With a column for each label that a function has shown since it gave these logits."""
    return np.pad(logits, ((0, 0), (0, width - logits.shape[1])), constant_values=ABSENT)


def lead_of(logits: Floats, labels: Ints) -> Floats:
    """By how much each row's label is ahead of the best other one. Negative if it is behind."""
    rows = np.arange(len(logits))
    if logits.shape[1] < 2:
        return logits[rows, labels]
    others = logits.copy()
    others[rows, labels] = -np.inf
    return logits[rows, labels] - others.max(1)
