"""A Hugging Face sequence classifier as a classifier of sentences and pairs."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import SentenceClassifier, Text
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.transformer.runner import TextRunner

_TOKENIZED_AT_ONCE = 8192  # texts; a tokenizer's records take far more room than the texts


class TransformerSentences(SentenceClassifier):
    """Its labels are those of the model's configuration, unless `classes` renames them."""

    def __init__(
        self,
        network: Any,
        tokenizer: Any,
        origin: Description,
        classes: Sequence[str] | None = None,
        device: str = "cpu",
    ) -> None:
        if device != "cpu" and network.device != (wanted := torch_device(device)):
            network = copy.deepcopy(network).to(wanted)
        self._runner = TextRunner(network.eval(), tokenizer, origin.source)
        self.description = replace(origin, summary=self._runner.summary)
        count = network.config.num_labels
        own = [str(network.config.id2label[i]) for i in range(count)] if count > 1 else ["0", "1"]
        self.labels = tuple(classes or own)
        if not len(set(self.labels)) == len(self.labels) == len(own):
            raise InputError(
                f"The model has {len(own)} classes, so it needs {len(own)} different names from "
                f"--classes, not {listing(self.labels)}."
            )
        if count == 1:
            self._assume(f"The single output is the logit of the class {self.labels[1]!r}.")
        elif classes:
            self._assume(f"Its outputs {listing(own)} are, in order, {listing(classes)}.")

    def obstacles(self, texts: Sequence[Text]) -> list[str | None]:
        most, found = self._runner.max_tokens, []
        for at in range(0, len(texts), _TOKENIZED_AT_ONCE):
            part = list(texts[at : at + _TOKENIZED_AT_ONCE])
            tokens = self._runner.tokenizer(part, truncation=True, max_length=most + 1)["input_ids"]
            found += [f"over {most} tokens" if len(ids) > most else None for ids in tokens]
        return found

    def _scores(self, texts: list[Text]) -> Floats:
        parts = []
        for at in range(0, len(texts), _TOKENIZED_AT_ONCE):
            scores, longest = self._runner.scores(texts[at : at + _TOKENIZED_AT_ONCE])
            if longest == self._runner.max_tokens:
                self._assume(f"Longer texts are cut at {self._runner.max_tokens} tokens.")
            parts.append(scores)
        return np.concatenate(parts)
