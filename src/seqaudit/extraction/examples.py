"""Which examples a method learns from, and what the model makes of their labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from seqaudit.core.budget import OutOfTime
from seqaudit.core.words import Bools, Ints, Words, among
from seqaudit.corpora.examples import parse_verdict
from seqaudit.extraction.oracle import Oracle
from seqaudit.models.capabilities.classifier import Classifier

UNLABELLED = -1

_HOLD_BACK_FROM = 500  # distinct examples
_HELD_BACK_SHARE = 0.2
_MOST_WORDS = 8_000
_MOST_SYMBOLS = 400_000
_FIRM_MARGIN = 1.0
_TIME_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class ExampleSplit:
    """Attributes:
    doubtful: Which of `learned` the model answers weakly, or against their label.
    labelled: How many examples had a label and were put to the model.
    correct: On how many of those the model gave the label.
    """

    learned: Words
    doubtful: Bools
    held_back: Words
    labelled: int
    correct: int


def label_positions(model: Classifier, texts: Sequence[str]) -> Ints:
    """Each label as a position in the model's labels, or `UNLABELLED` if it names none."""
    positions = {str(label): at for at, label in enumerate(model.labels)}
    positions |= {name: at for at, name in enumerate(model.class_names or ())}
    for text in set(texts) - positions.keys():
        verdict = parse_verdict(text) if model.is_acceptor else None
        positions[text] = UNLABELLED if verdict is None else int(verdict)
    return np.array([positions[text] for text in texts], np.int64)


def split_for_rule(
    oracle: Oracle, words: Words, given: Ints, rng: np.random.Generator
) -> ExampleSplit:
    """Take as many examples as size and time allow, and of many hold a fifth back."""
    order = rng.permutation(len(words))[:_MOST_WORDS]
    order = order[: max(1, np.searchsorted(words.lengths[order].cumsum(), _MOST_SYMBOLS))]
    labels, margins = np.zeros(0, np.int64), np.zeros(0)
    piece = 2_000 if oracle.stepper.recurrent else 64
    with suppress(OutOfTime), oracle.budget.until(_TIME_SHARE):
        for start in range(0, len(order), piece):
            answers = oracle.ask(words[order[start : start + piece]])
            labels, margins = np.append(labels, answers.labels), np.append(margins, answers.margins)
    if not len(labels):
        few = words[order[:piece]].distinct()
        return ExampleSplit(few, np.ones(len(few), bool), words[:0], 0, 0)

    words, given = words[order[: len(labels)]], given[order[: len(labels)]]
    contradicted = (given != UNLABELLED) & (given != labels)
    doubtful = among(words.hashes(), words[contradicted | (margins < _FIRM_MARGIN)].hashes())
    distinct = np.sort(np.unique(words.hashes(), return_index=True)[1])
    cut = int(_HELD_BACK_SHARE * len(distinct)) if len(distinct) >= _HOLD_BACK_FROM else 0
    labelled, correct = int((given != UNLABELLED).sum()), int((given == labels).sum())
    learned = distinct[cut:]
    return ExampleSplit(words[learned], doubtful[learned], words[distinct[:cut]], labelled, correct)
