"""A classifier over an alphabet, as a classifier of raw texts."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Word, Words
from seqaudit.models.capabilities.exact_sentences import ExactSentences
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

if TYPE_CHECKING:
    from seqaudit.models.capabilities.classifier import Classifier

# As the Penn Treebank splits: "don't," is "do", "n't" and ",".
_PIECES = re.compile(r"\w+?(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|\S", re.IGNORECASE)
_REMEMBERED_WORDS = 2**18


class SymbolSentences(SentenceClassifier):
    """Splits texts as the model's author does. Where that is not known, it splits them so as to
    find as many of the model's symbols as it can."""

    def __init__(self, model: "Classifier", device: str = "cpu") -> None:
        self._given = model
        self._model = model.with_unknown() if model.unknown_token else model
        self._device = device
        self._split = model.split
        self._known = self._model.alphabet.positions
        self._guesses_words = bool(model.alphabet.separator) and not model.knows_its_text
        self._pieces = lru_cache(_REMEMBERED_WORDS)(self._pieces_of)
        self._packed = lru_cache(_REMEMBERED_WORDS)(self._packed_pieces_of)
        self.description = model.description
        self.labels = model.label_names
        if model.has_weights:
            self.words_at_once = 2**16
        if self._guesses_words:
            self._assume(
                "Texts are split at spaces. A word outside the vocabulary is tried in lower case, "
                "and with punctuation and endings such as n't split off."
            )

    def exact(self) -> SentenceClassifier:
        return ExactSentences(self._given)

    def obstacles(self, texts: Sequence[Text]) -> list[str | None]:
        if self._model.unknown_token is not None:
            return [None] * len(texts)
        return [None if self._is_readable(text) else "outside the vocabulary" for text in texts]

    def unknown_in(self, text: Text) -> int:
        return len(self._model.unknown_symbols(self.symbols(text)))

    def symbols(self, text: Text) -> Word:
        text = self._joined(text)
        if self._model.knows_its_text:
            return self._split(text)
        if self._guesses_words:
            return tuple(chain.from_iterable(map(self._pieces, text.split())))
        return tuple(map(self._cased, self._split(unicodedata.normalize("NFC", text))))

    def encode(self, texts: Sequence[Text]) -> Words:
        """Over the model's alphabet with its unknown token."""
        return self._covering(texts)[1]

    def _scores(self, texts: list[Text]) -> Floats:
        model, words = self._covering(texts)
        stepper = model.stepper(self._device)
        if stepper.recurrent or self._device != "cpu":  # a shared prefix is then run once
            scores = stepper.run(stepper.start(), np.zeros(len(words), np.int64), words, Budget())
        else:
            scores = model.scores(words)
        self.labels = model.label_names
        if model.is_acceptor and (threshold := model.threshold) != 0.5:
            scores = scores - np.array([0, math.log(threshold / (1 - threshold))], np.float32)
        return scores

    def _covering(self, texts: Sequence[Text]) -> tuple["Classifier", Words]:
        if self._guesses_words and self._model.unknown_token is not None:
            # In a small network the look-ups are most of the work, so each word's is remembered.
            packed = [b"".join(map(self._packed, self._joined(text).split())) for text in texts]
            lengths = np.fromiter(map(len, packed), np.int64, len(packed)) // 8
            return self._model, Words.packed(np.frombuffer(b"".join(packed), np.int64), lengths)
        try:
            return self._model.covering(list(map(self.symbols, texts)))
        except UnknownSymbol as error:
            source, text = self.description.source, texts[error.index]
            raise InputError(f"{source} cannot read {text!r:.80}: {error}") from None

    def _is_readable(self, text: Text) -> bool:
        word = self.symbols(text)
        if self._model.unknown_symbols(word):
            try:
                self._model.covering([word])
            except UnknownSymbol:
                return False
        return True

    def _pieces_of(self, word: str) -> Word:
        word = unicodedata.normalize("NFC", word)
        pieces = [word]
        if self._cased(word) not in self._known:
            plain = word.replace("\u2019", "'")
            bare = re.findall(r"\w(?:\S*\w)?|\S", plain)  # keeps "don't" and "u.s" whole
            is_known = all(self._cased(piece) in self._known for piece in bare)
            pieces = bare if is_known else _PIECES.findall(plain)
        return tuple(map(self._cased, pieces))

    def _packed_pieces_of(self, word: str) -> bytes:
        unknown = self._known[str(self._model.unknown_token)]
        positions = [self._known.get(piece, unknown) for piece in self._pieces(word)]
        return np.array(positions, np.int64).tobytes()

    def _cased(self, symbol: str) -> str:
        return symbol.lower() if symbol not in self._known else symbol
