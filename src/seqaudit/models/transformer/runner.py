"""Running a Hugging Face classifier of texts or of tokens."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from seqaudit.core.words import Floats
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.sentences import Text
from seqaudit.models.compute.head import two_or_more
from seqaudit.models.formats.borrowing import on_device
from seqaudit.models.transformer.batching import (
    Inputs,
    Tokenized,
    described,
    find_batching,
    trial_texts,
)
from seqaudit.models.transformer.limits import position_limit

TOKENIZED_AT_ONCE = 8192
"""Texts. A tokenizer's records take far more room than the texts."""

_BATCH_TOKENS = 2048
_PADDING = 32  # tokens in a batch: more would waste more than another call costs


class TextRunner:
    """A network with its tokenizer.

    Attributes:
        outputs: How many logits the network gives. A single one is put second to a zero.
        max_tokens: Where a text is cut.
    """

    def __init__(self, network: Any, tokenizer: Any, origin: Description) -> None:
        self.network, self.tokenizer, self._origin = network, tokenizer, origin
        self.outputs: int = network.config.num_labels
        self.max_tokens = position_limit(network, tokenizer, decodes=True)
        trial = trial_texts(network, tokenizer, self.max_tokens, origin.source)
        self.batching = find_batching(network, self._run, trial, origin.source)
        self.description = described(origin, network, self.batching.grouping)

    @property
    def class_names(self) -> tuple[str, ...]:
        names = self.network.config.id2label
        return tuple(str(names[at]) for at in range(self.outputs))

    def on(self, device: str) -> "TextRunner":
        """With `cpu`, the default, a network stays where its owner has put it."""
        if device == "cpu":
            return self
        return TextRunner(on_device(self.network, device), self.tokenizer, self._origin)

    def tokenize(self, texts: Sequence[Text]) -> Any:
        return self.tokenizer(list(texts), truncation=True, max_length=self.max_tokens)

    def logits(self, tokens: Tokenized) -> Iterator[tuple[int, Floats]]:
        """The index of each text that has tokens, with its logits. A tagger's are by position."""
        for batch, found in self.batching.outputs(self._run, tokens, _BATCH_TOKENS, _PADDING):
            yield from zip(batch.tolist(), two_or_more(found.numpy()), strict=True)

    def scores(self, texts: Sequence[Text]) -> tuple[Floats, int]:
        """A sequence classifier's logits, and the most tokens in a text."""
        scores, longest = np.zeros((len(texts), max(2, self.outputs)), np.float32), 0
        for start in range(0, len(texts), TOKENIZED_AT_ONCE):
            tokens = self.tokenize(texts[start : start + TOKENIZED_AT_ONCE])
            longest = max(longest, *map(len, tokens["input_ids"]))
            for at, logits in self.logits(tokens):
                scores[start + at] = logits
        return scores, longest

    def _run(self, inputs: Inputs) -> Tensor:
        return self.network(**inputs).logits
