"""A classifier over an alphabet on raw texts, by its own conventions and nothing else."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from seqaudit.core.alphabet import UnknownSymbol
from seqaudit.core.words import Floats, Word
from seqaudit.models.capabilities.doubts import UnknownCount
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text

if TYPE_CHECKING:
    from seqaudit.models.capabilities.classifier import Classifier


class ExactSentences(SentenceClassifier):
    """`refusals` must see each batch first. It splits the texts, and counts unknown symbols."""

    def __init__(self, model: "Classifier") -> None:
        self._model = model
        self._unknown = UnknownCount(model)
        self._words: dict[Text, Word] = {}
        self.description, self.labels = model.description, model.label_names
        self.threshold, self.is_turned = model.threshold, model.is_turned

    def refusals(self, texts: Sequence[Text]) -> list[str | None]:
        words = [self._model.split(self._joined(text)) for text in texts]
        self._words = dict(zip(texts, words, strict=True))
        self._unknown.add(words)
        return [refusal_of(self._model, word) for word in words]

    def doubts(self) -> list[str]:
        return self._unknown.doubts()

    def _scores(self, texts: list[Text]) -> Floats:
        model, words = self._model.covering([self._words[text] for text in texts])
        scores = model.scores(words)
        self.labels = model.label_names
        return scores


def refusal_of(model: "Classifier", word: Word) -> str | None:
    """Why the model cannot read a word, if it cannot."""
    if not word and not model.reads_empty_word:
        return "it has no symbols, and the model cannot read the empty word."
    if model.unknown_token is None and model.unknown_symbols(word):
        try:
            model.covering([word])
        except UnknownSymbol as error:
            return str(error)
    return None
