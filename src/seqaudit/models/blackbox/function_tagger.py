"""Plain Python functions as taggers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Words
from seqaudit.models.blackbox.calls import call_on_each, plain, unwrapped
from seqaudit.models.blackbox.functions import FunctionClassifier, spelt
from seqaudit.models.capabilities.tagger import Tagger

_TRIAL_LENGTHS = (2, 3, 5, 8)


class FunctionTagger(Tagger, FunctionClassifier):
    """A function from a word to a list with an answer for each symbol, of a classifier's kinds."""

    def symbol_scores(self, words: Words) -> Floats:
        return self._scores(words[words.lengths > 0])

    def _answers(self, words: Words) -> list[Any]:
        lists = [plain(answer) for answer in self._returned(words)]
        for answer, length in zip(lists, words.lengths.tolist(), strict=True):
            if not isinstance(answer, list | tuple) or len(answer) != length:
                raise InputError(
                    f"{self.description.source} returned {answer!r:.60} for a word of {length} "
                    "symbols, where a list with an answer for each was expected."
                )
        return [[*map(unwrapped, answer)] for answer in lists]

    def _single_answers(self, answers: list[Any]) -> list[Any]:
        return [each for answer in answers for each in answer]


def gives_tags(function: Callable[..., Any], alphabet: Alphabet) -> bool:
    """Whether its answer is a list whose length is the word's, unlike a list of class scores."""
    rng, fitting = np.random.default_rng(0), []
    for length in _TRIAL_LENGTHS:
        word = spelt(Words.rows(rng.integers(len(alphabet), size=(1, length))), alphabet)
        try:
            answer = plain(call_on_each(function, word, "")[0])
        except InputError:
            continue
        fitting.append(isinstance(answer, list | tuple) and len(answer) == length)
    return len(fitting) > 1 and all(fitting)
