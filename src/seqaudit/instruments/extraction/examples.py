"""Which examples a method learns from, and what the model makes of their labels."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from seqaudit.core.budget import OutOfTime
from seqaudit.core.words import Bools, Ints, Words, among, firsts, spans
from seqaudit.instruments.extraction.example_labels import UNLABELLED
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.overlong import without_overlong
from seqaudit.models.capabilities.tagger import Tagger

_HOLD_BACK_FROM = 500  # distinct examples
_HOLD_BACK_TAGGED_FROM = 50  # each has many positions
_HELD_BACK_SHARE = 0.2
_MOST_WORDS = 8_000
_MOST_SYMBOLS = 400_000
_FIRST_STEPPED = 2_000  # words
_FEW = 64
_FIRM_MARGIN = 1.0
_TIME_SHARE = 0.15
_GLANCE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class ExampleSplit:
    """Attributes:
    doubtful: Which of `learned` the model answers weakly, or against their label.
    labelled: How many examples had a label and were put to the model. For a tagger, this
        counts positions, and `learned` holds prefixes.
    correct: On how many of those the model gave the label.
    not_run: How many examples were left out, for lack of time or room.
    in_context: A tagger's answer at the end of each of `learned`, when it reads the whole word.
    """

    learned: Words
    doubtful: Bools
    held_back: Words
    labelled: int
    correct: int
    not_run: int = 0
    in_context: Ints | None = None


def split_for_rule(
    oracle: Oracle, words: Words, given: Ints, rng: np.random.Generator
) -> ExampleSplit:
    """Take as many examples as size and time allow, and of many hold a fifth back."""
    order = rng.permutation(len(words))[:_MOST_WORDS]
    order = order[: max(1, np.searchsorted(words.lengths[order].cumsum(), _MOST_SYMBOLS))]
    labels, margins = np.zeros(0, np.int64), np.zeros(0)
    with suppress(OutOfTime), oracle.budget.until(_TIME_SHARE):
        for part in words[order].growing_pieces(_FIRST_STEPPED if oracle.stepper.recurrent else 4):
            answers = oracle.ask(part)
            labels, margins = np.append(labels, answers.labels), np.append(margins, answers.margins)
    if not len(labels):
        few = words[order[:_FEW]].distinct()
        return ExampleSplit(few, np.ones(len(few), bool), words[:0], 0, 0, len(words) - len(few))

    not_run = len(words) - len(labels)
    words, given = words[order[: len(labels)]], given[order[: len(labels)]]
    contradicted = (given != UNLABELLED) & (given != labels)
    doubtful = among(words.hashes(), words[contradicted | (margins < _FIRM_MARGIN)].hashes())
    distinct = firsts(words.hashes())
    cut = int(_HELD_BACK_SHARE * len(distinct)) if len(distinct) >= _HOLD_BACK_FROM else 0
    labelled, correct = int((given != UNLABELLED).sum()), int((given == labels).sum())
    learned = distinct[cut:]
    held_back = words[distinct[:cut]]
    return ExampleSplit(words[learned], doubtful[learned], held_back, labelled, correct, not_run)


def split_positions(
    oracle: Oracle, words: Words, given: Ints, rng: np.random.Generator
) -> ExampleSplit:
    """For a tagger, with a label for each symbol. Whole words are held back, and the prefixes of
    the others are learned from."""
    model, starts = oracle.model, words.lengths.cumsum() - words.lengths
    assert isinstance(model, Tagger)
    order = rng.permutation(np.unique(words.hashes(), return_index=True)[1])
    distinct = len(order)
    order = order[: max(1, np.searchsorted(words.lengths[order].cumsum(), _MOST_SYMBOLS))]
    words, given = words[order], given[spans(starts[order], words.lengths[order])]
    cut = int(_HELD_BACK_SHARE * len(words)) if len(words) >= _HOLD_BACK_TAGGED_FROM else 0
    kept = len(words) - cut

    labels, margins = np.zeros(0, np.int64), np.zeros(0)
    with suppress(OutOfTime), oracle.budget.until(_TIME_SHARE):
        for part in words.growing_pieces():
            answers = oracle.ask_positions(part)
            labels, margins = np.append(labels, answers.labels), np.append(margins, answers.margins)
    given, doubtful = given[: len(labels)], np.ones(words.lengths.sum(), bool)
    doubtful[: len(labels)] = margins < _FIRM_MARGIN
    if not model.predicts_next:  # where several symbols may follow, a miss is no error
        doubtful[: len(labels)] |= (given != UNLABELLED) & (given != labels)

    prefixes = words[:kept].prefixes()
    chosen = rng.permutation(min(len(prefixes), len(labels) or len(prefixes)))[:_MOST_WORDS]
    chosen = chosen[: max(1, np.searchsorted(prefixes.lengths[chosen].cumsum(), _MOST_SYMBOLS))]
    chosen = chosen[firsts(prefixes[chosen].hashes())]
    labelled, correct = int((given != UNLABELLED).sum()), int((given == labels).sum())
    not_run = distinct - int(words.lengths.cumsum().searchsorted(len(labels), "right"))
    held_back = words[kept:]
    split = ExampleSplit(prefixes[chosen], doubtful[chosen], held_back, labelled, correct, not_run)
    return replace(split, in_context=labels[chosen]) if len(labels) else split


def single_answer(oracle: Oracle, words: Words) -> Counter[str]:
    """How often the model gives its answer, if it is seen to give the same one to all the words."""
    model, seen, budget = oracle.model, Counter[int](), oracle.budget
    ask = oracle.ask_positions if isinstance(model, Tagger) else oracle.ask
    words = without_overlong(words, budget)
    with suppress(OutOfTime), budget.until(_GLANCE_SHARE):
        for part in words[(words.lengths > 0) | model.reads_empty_word].growing_pieces():
            seen.update(ask(part).labels.tolist())
            if len(seen) > 1:
                return Counter()
        names = model.label_names
        return Counter({names[label]: len(words) for label in seen})
    return Counter()
