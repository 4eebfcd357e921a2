"""A Hugging Face sequence classifier as a classifier of sentences and pairs."""

from collections.abc import Sequence

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text
from seqaudit.models.transformer.runner import TOKENIZED_AT_ONCE, TextRunner


class TransformerSentences(SentenceClassifier):
    """Its labels are those of the model's configuration, unless `classes` renames them."""

    def __init__(self, runner: TextRunner, classes: Sequence[str] | None = None) -> None:
        self._runner, self.description = runner, runner.description
        own = runner.class_names if runner.outputs > 1 else ("0", "1")
        self.labels = tuple(classes or own)
        if not len(set(self.labels)) == len(self.labels) == len(own):
            raise InputError(
                f"The model has {len(own)} classes, so it needs {len(own)} different names from "
                f"--classes, not {listing(self.labels)}."
            )
        if runner.outputs == 1:
            self._assume(f"The single output is the logit of the class {self.labels[1]!r}.")
        elif classes:
            self._assume(f"Its outputs {listing(own)} are, in order, {listing(classes)}.")

    def obstacles(self, texts: Sequence[Text]) -> list[str | None]:
        most, found = self._runner.max_tokens, []
        for at in range(0, len(texts), TOKENIZED_AT_ONCE):
            part = list(texts[at : at + TOKENIZED_AT_ONCE])
            tokens = self._runner.tokenizer(part, truncation=True, max_length=most + 1)["input_ids"]
            found += [_obstacle(len(ids), most) for ids in tokens]
        return found

    def _scores(self, texts: list[Text]) -> Floats:
        scores, longest = self._runner.scores(texts)
        if longest == self._runner.max_tokens:
            self._assume(f"Longer texts are cut at {longest} tokens.")
        return scores


def _obstacle(tokens: int, most: int) -> str | None:
    if tokens == 0:
        return "empty"
    return f"over {most} tokens" if tokens > most else None
