"""The Classifier capability on raw sentences and sentence pairs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.models.capabilities.model import Capability, Model

Text = str | tuple[str, str]
"""A sentence, or a pair such as a premise and a hypothesis."""


class SentenceClassifier(Model, ABC):
    """Gives class logits for texts as people write them.

    Attributes:
        labels: The model's own name for each column of logits. A plain function may add labels as
            it shows them, and earlier batches are then narrower than later ones.
        graded: False once a function has answered with a bare label, so that margins mean nothing.
        has_all_labels: False for a function that may yet show more.
        needs_pairs: Whether it is known to take two texts.
        threshold: An acceptor's. Once `exact` has been called, the logits no longer allow for it.
        is_turned: Whether its two labels are in the reverse of the network's own order.
        words_at_once: A good size for a call.
    """

    kind = "classifier of texts"
    capabilities = frozenset[Capability]({"sentence classifier"})
    labels: Sequence[str]
    threshold: float = 0.5
    is_turned: bool = False
    words_at_once: int = 2**12
    graded: bool = True
    has_all_labels: bool = True
    needs_pairs: bool = False

    def scores(self, texts: Sequence[Text]) -> Floats:
        """Logits, one row a text. A text that is repeated is run once."""
        rows: dict[Text, int] = {}
        order = [rows.setdefault(text, len(rows)) for text in texts]
        if not order:
            return np.zeros((0, len(self.labels)), np.float32)
        scores = self._scores(list(rows))
        if not (finite := np.isfinite(scores).all(1)).all():
            text = list(rows)[int(finite.argmin())]
            raise InputError(f"{self.description.source} gives no finite scores for {text!r:.80}.")
        return scores[order]

    def probabilities(self, texts: Sequence[Text]) -> Floats:
        scores = self.scores(texts)
        powers = np.exp(scores - scores.max(1, keepdims=True, initial=-np.inf))
        return powers / powers.sum(1, keepdims=True)

    def predict(self, texts: Sequence[Text]) -> Ints:
        """The column of each text's label."""
        return self.scores(texts).argmax(1) if len(texts) else np.zeros(0, np.int64)

    def obstacles(self, texts: Sequence[Text]) -> list[str | None]:
        """For each text that the model cannot read whole, a phrase that says why."""
        return [None] * len(texts)

    def exact(self) -> "SentenceClassifier":
        """The same model with nothing done to help it: no second try at a word, and no shortcut."""
        return self

    def refusals(self, texts: Sequence[Text]) -> list[str | None]:
        """For each text that `scores` would fail on, the reason. A text that is cut is no such."""
        return [None] * len(texts)

    def doubts(self) -> list[str]:
        """What the texts that it has scored suggest is wrong with how it is run."""
        return []

    def unknown_in(self, text: Text) -> int:
        """How many of its words the model reads as its unknown token."""
        return 0

    def sentence_classifier(self, device: str = "cpu") -> "SentenceClassifier":
        return self

    @abstractmethod
    def _scores(self, texts: list[Text]) -> Floats:
        """For one or more different texts."""

    def _assume(self, sentence: str) -> None:
        self.description = self.description.assuming(sentence)

    def _joined(self, text: Text) -> str:
        """For a model that reads one text."""
        if isinstance(text, str):
            return text
        self._assume("The two texts of a pair are read as one, with a space between them.")
        return " ".join(text)
