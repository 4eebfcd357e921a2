"""A classifier that names the next symbol, as a tagger: its window slides over a trace."""

from collections.abc import Sequence
from dataclasses import replace

from seqaudit.core.errors import InputError, listing
from seqaudit.models.blackbox.prefix_tagger import PrefixTagger
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.conventions.token_classifier import TokenClassifier


def as_next_event(model: Model) -> Model:
    model.require("classifier")
    if isinstance(model, NextEventTagger | _LackingSymbols):
        return model
    if model.lacks_symbols:
        return _LackingSymbols(model)
    return NextEventTagger(model.classifier())


class NextEventTagger(PrefixTagger):
    kind = "next-event model"
    predicts_next = True

    def __init__(self, model: Classifier) -> None:
        super().__init__(model)
        self.labels = self.class_names = _class_symbols(model)
        seen = f"the last {self.window} symbols" if self.window else "all symbols"
        about = model.description.assuming(
            f"The answer at each position is the symbol expected next, given {seen} up to there."
        )
        self.description = replace(about, summary=f"{about.summary}, predicting the next symbol")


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
