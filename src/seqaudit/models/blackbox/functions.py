"""Plain Python functions as classifiers."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from seqaudit.automata.machine import VERDICTS
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, call_users, listing
from seqaudit.core.words import Floats, Label, Word, Words
from seqaudit.models.blackbox.calls import (
    CHANGEABLE,
    ONE_AT_A_TIME,
    are_alike,
    is_batched,
    one_for_each,
    unwrapped,
)
from seqaudit.models.capabilities.classifier import CERTAIN, Classifier, log_probabilities
from seqaudit.models.capabilities.model import Description


class FunctionClassifier(Classifier):
    """A function from a word to a bool, a label, a probability of accepting, or class scores.

    A word is passed as a `str` if every symbol is one character, else as a tuple. The integers 0
    and 1 mean reject and accept, unless `labels` says that they are classes.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        alphabet: Alphabet,
        description: Description,
        labels: Sequence[Label] | None = None,
    ) -> None:
        self.alphabet = alphabet
        self.description = description
        self._function = function
        self._labels_are_fixed = labels is not None
        self._takes_batches = is_batched(function)
        self._singly = False
        trial = self._readable_words()
        answers = self._answers(trial)
        alone = [self._answers(trial[at : at + 1])[0] for at in range(0, len(trial), 8)]
        if not are_alike(answers[::8], alone):
            self._singly = True
            answers = self._answers(trial)
            if are_alike(answers[::8], alone):
                self.description = description.assuming(ONE_AT_A_TIME)
            else:
                self.description = description.doubting(CHANGEABLE)
        shown = _labels_in(self._single_answers(answers))
        self.labels: list[Label] = list(labels or shown)
        try:
            if self.reads_empty_word:
                self._answers(Words.of([()]))
        except InputError:
            self.reads_empty_word = False
            note = "The function fails on the empty word, so nothing is claimed of it."
            self.description = self.description.assuming(note)

    def scores(self, words: Words) -> Floats:
        return self._where_readable(words, self._scores)

    def _scores(self, words: Words) -> Floats:
        answers = self._single_answers(self._answers(words)) if len(words) else []
        if answers and isinstance(answers[0], list):
            return self._class_scores(answers)
        if self.is_acceptor:
            scores = np.zeros((len(answers), 2), np.float32)
            scores[:, 1] = [self._accepting_logit(answer) for answer in answers]
            return scores
        positions = [self._position(answer) for answer in answers]
        scores = np.zeros((len(answers), len(self.labels)), np.float32)
        scores[np.arange(len(answers)), positions] = CERTAIN
        return scores

    def _class_scores(self, answers: list[Any]) -> Floats:
        """Rows that sum to 1 are probabilities, as from `predict_proba`. Others are logits."""
        for answer in answers:
            fits = isinstance(answer, list) and len(answer) == len(self.labels)
            if not fits or not all(type(x) is float and not math.isnan(x) for x in answer):
                raise InputError(
                    f"{self.description.source} returned {answer!r:.60}, where a bool, a label, a "
                    "probability, or a float for each class was expected."
                )
        rows = np.array(answers, np.float32)
        are_probabilities = (rows >= 0).all(1) & np.isclose(rows.sum(1), 1, rtol=0, atol=1e-5)
        return np.where(are_probabilities[:, None], log_probabilities(rows), rows)

    def _readable_words(self) -> Words:
        """A few short ones. Lengths that it fails on may lie outside what will be asked."""
        rng, readable, failures = np.random.default_rng(0), [], []
        for length in range(1, 9):
            words = Words.rows(rng.integers(len(self.alphabet), size=(8, length)))
            try:
                self._answers(words)
            except InputError as failure:
                failures.append(failure)
            else:
                readable.append(words)
        if not readable:
            raise failures[0]
        return Words.stack(readable)

    def _answers(self, words: Words) -> list[Any]:
        """One for each word."""
        return [each if type(each) is bool else unwrapped(each) for each in self._returned(words)]

    def _single_answers(self, answers: list[Any]) -> list[Any]:
        """One for each row of logits."""
        return answers

    def _returned(self, words: Words) -> list[Any]:
        arguments, source = spelt(words, self.alphabet), self.description.source
        if not self._takes_batches:
            return [call_users(self._function, source, "word", word) for word in arguments]
        if self._singly:
            return [self._call_on_batch([word])[0] for word in arguments]
        return self._call_on_batch(arguments)

    def _call_on_batch(self, words: list[str | Word]) -> list[Any]:
        source = self.description.source
        answers = call_users(self._function, source, "batch", words)
        return one_for_each(answers, len(words), source, "words")

    def _accepting_logit(self, answer: Any) -> float:
        if answer is None or answer is False:  # None is what `re.fullmatch` says for no
            return -CERTAIN
        if answer is True or type(answer).__name__ == "Match":
            return CERTAIN
        if not isinstance(answer, int | float) or not 0 <= answer <= 1:
            raise InputError(
                f"{self.description.source} returned {answer!r:.60}, where a bool or a probability "
                "from 0 to 1 was expected. Return classes as strings, and pass a logit through a "
                "sigmoid."
            )
        if answer in (0, 1):
            return CERTAIN if answer else -CERTAIN
        return max(-CERTAIN, math.log(answer) - math.log1p(-answer))

    def _position(self, answer: Any) -> int:
        if not isinstance(answer, str | int):
            raise InputError(
                f"{self.description.source} returned {answer!r:.60}, where a label (a string or "
                "an integer) was expected."
            )
        if answer not in self.labels:
            if (
                self._labels_are_fixed
                and isinstance(answer, int)
                and 0 <= answer < len(self.labels)
            ):
                return int(answer)  # as an index, a bool would be taken for a mask
            if self._labels_are_fixed:
                raise InputError(
                    f"{self.description.source} returned {answer!r:.60}, which is not one of its "
                    f"classes ({listing(self.labels)})."
                )
            self.labels.append(answer)
        return self.labels.index(answer)


def spelt(words: Words, alphabet: Alphabet) -> list[str | Word]:
    """As a function is given them."""
    flat, ends = alphabet.decode(words.flat().tolist()), words.lengths.cumsum().tolist()
    text = flat if alphabet.separator else "".join(flat)
    return [text[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]


def _labels_in(answers: list[Any]) -> Sequence[Label]:
    """Tells an acceptor from a function with classes."""
    if isinstance(answers[0], list) and len(answers[0]) > 2:
        return range(len(answers[0]))
    if any(isinstance(a, str) or (type(a) is int and a not in (0, 1)) for a in answers):
        return sorted({a for a in answers if isinstance(a, str | int)}, key=str)
    return VERDICTS
