"""A model seen through another alphabet, so that two releases can be compared."""

import numpy as np

from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tagger import Tagger

_DROPPED = -1


def over_alphabet(model: Classifier, alphabet: Alphabet) -> Classifier:
    if model.alphabet == alphabet:
        return model
    missing = [symbol for symbol in alphabet.symbols if symbol not in model.alphabet.positions]
    if missing and model.unknown_token is None and not _drops(model, missing):
        raise InputError(f"{model.description.source} cannot read {listing(missing)}.")
    kind = _ReorderedTagger if isinstance(model, Tagger) else _Reordered
    return kind(model.with_unknown() if missing else model, alphabet)


def _drops(model: Classifier, symbols: list[str]) -> bool:
    try:
        return not isinstance(model, Tagger) and not model.covering([tuple(symbols)])[1].longest
    except InputError:
        return False


class _Reordered(Classifier):
    def __init__(self, model: Classifier, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        if not isinstance(model, Tagger):
            self.kind = model.kind
        self.labels, self.class_names = model.labels, model.class_names
        self.description = model.description
        self.threshold = model.threshold
        self.reads_empty_word = model.reads_empty_word
        self._model = model
        own = model.alphabet.positions
        unknown = own.get(model.unknown_token or "", _DROPPED)
        self._positions = np.array([own.get(symbol, unknown) for symbol in alphabet.symbols])

    def scores(self, words: Words) -> Floats:
        return self._model.scores(self._translated(words))

    def _translated(self, words: Words) -> Words:
        symbols = self._positions[words.flat()]
        is_kept = symbols != _DROPPED
        owners = np.arange(len(words)).repeat(words.lengths)[is_kept]
        return Words.packed(symbols[is_kept], np.bincount(owners, minlength=len(words)))


class _ReorderedTagger(_Reordered, Tagger):
    _model: Tagger

    def __init__(self, model: Classifier, alphabet: Alphabet) -> None:
        super().__init__(model, alphabet)
        self.looks_ahead, self.longest = self._model.looks_ahead, self._model.longest

    def symbol_scores(self, words: Words) -> Floats:
        return self._model.symbol_scores(self._translated(words))
