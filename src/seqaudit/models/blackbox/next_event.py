"""A classifier that names the next symbol, as a tagger: its window slides over a trace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Word, Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.conventions.token_classifier import TokenClassifier

_SYMBOLS_AT_ONCE = 2**20


def as_next_event(model: Model) -> Model:
    model.require("classifier")
    if isinstance(model, NextEventTagger | _LackingSymbols):
        return model
    if model.lacks_symbols:
        return _LackingSymbols(model)
    classifier = model.classifier()
    return NextEventTagger(classifier, _class_symbols(classifier))


class NextEventTagger(Tagger):
    """The answer at a position is the classifier's on the window that ends there.

    Attributes:
        window: How many symbols the classifier reads, if not all.
    """

    kind = "next-event model"
    looks_ahead = False
    predicts_next = True

    def __init__(self, model: Classifier, names: tuple[str, ...]) -> None:
        self._model = model
        self.alphabet, self.rows, self.reads_words = model.alphabet, model.rows, model.reads_words
        self.labels = self.class_names = names
        self.unknown_token, self.has_weights = model.unknown_token, model.has_weights
        self.knows_its_text, self.knows_its_case = model.knows_its_text, model.knows_its_case
        self.window, self._cuts_the_end = None, False
        if isinstance(model, TokenClassifier):
            self.card = model.card
            framing = model.card.conventions.framing(model.card.vocabulary)
            self.window, self._cuts_the_end = framing.room, framing.truncate == "right"
        seen = f"the last {self.window} symbols" if self.window else "all symbols"
        about = model.description.assuming(
            f"The answer at each position is the symbol expected next, given {seen} up to there."
        )
        self.description = replace(about, summary=f"{about.summary}, predicting the next symbol")

    def symbol_scores(self, words: Words) -> Floats:
        owners, lengths = words.prefix_owners()
        windows = self._windows(words[owners].before(lengths)[lengths > 0])
        batches = windows.lengths.cumsum() // _SYMBOLS_AT_ONCE
        parts = [self._scores(windows[batches == batch]) for batch in np.unique(batches)]
        return np.concatenate([np.zeros((0, len(self.labels)), np.float32), *parts])

    def scores(self, words: Words) -> Floats:
        scores = np.zeros((len(words), len(self.labels)), np.float32)
        if words.lengths.any():
            scores[words.lengths > 0] = self._scores(self._windows(words[words.lengths > 0]))
        return scores

    def stepper(self, device: str = "cpu") -> Stepper:
        own = self._model.stepper(device)
        return own if own.recurrent and not self._cuts_the_end else super().stepper(device)

    def split(self, text: str) -> Word:
        return self._model.split(text)

    def unknown_symbols(self, word: Word) -> list[str]:
        return self._model.unknown_symbols(word)

    def covering(self, words: Sequence[Word]) -> tuple[Classifier, Words]:
        model, covered = self._model.covering(words)
        return self._around(model), covered

    def with_unknown(self) -> Classifier:
        return self._around(self._model.with_unknown())

    def _around(self, model: Classifier) -> "NextEventTagger":
        if model is self._model:
            return self
        wider = NextEventTagger(model, self.label_names)
        wider.description = self.description
        return wider

    def _windows(self, words: Words) -> Words:
        if self.window is None:
            return words
        return words.after(np.maximum(words.lengths - self.window, 0))

    def _scores(self, windows: Words) -> Floats:
        scores = self._model.scores(windows)
        if scores.shape[1] != len(self.labels):
            raise InputError(
                f"{self.description.source} gave an answer that it had not given before. List all "
                "that it can give with --classes."
            )
        return scores


class _LackingSymbols(Model):
    """One whose symbols will come from the data."""

    kind = NextEventTagger.kind
    capabilities = NextEventTagger.capabilities
    lacks_symbols = True

    def __init__(self, model: Model) -> None:
        self._model = model
        self.description, self.rows = model.description, model.rows
        self.class_names = model.class_names

    def classifier(self, texts: Sequence[str] = ()) -> Classifier:
        return as_next_event(self._model.classifier(texts)).classifier()


def _class_symbols(model: Classifier) -> tuple[str, ...]:
    """The symbol that each class stands for."""
    if isinstance(model, Tagger) and model.looks_ahead:
        raise InputError("--next-event cannot be applied to a tagger that can see what follows.")
    names, symbols = model.label_names, model.alphabet.symbols
    if model.class_names or all(isinstance(label, str) for label in model.labels):
        if model.alphabet.positions.keys().isdisjoint(names):
            raise InputError(
                f"With --next-event the classes are symbols, but {listing(names)} are not among "
                f"{listing(symbols)}. Name them in the order of the outputs with --classes."
            )
        return names
    tokens = model.vocabulary.tokens if isinstance(model, TokenClassifier) else ()
    if len(names) == len(symbols):
        return symbols
    if len(names) == len(tokens):
        return tuple(token or f"<row {row}>" for row, token in enumerate(tokens))
    raise InputError(
        f"The model has {len(names)} classes and {len(symbols)} symbols. For --next-event, say "
        "which symbol each output stands for, with --classes."
    )
