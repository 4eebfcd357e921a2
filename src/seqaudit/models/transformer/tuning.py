"""Tuning a Hugging Face text classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Words
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tuning import Tuning
from seqaudit.models.compute.head import by_label
from seqaudit.models.formats.borrowing import borrowed
from seqaudit.models.transformer.runner import TextRunner

_BATCH_TOKENS = 2048
_PADDING = 128  # tokens in a batch


class TextTuning(Tuning):
    """The embeddings stay as they are. They are much of the network, and few rows would be met."""

    def __init__(
        self,
        runner: TextRunner,
        texts_of: Callable[[Words], list[str]],
        is_turned: bool,
        with_network: Callable[[Any], Classifier],
    ) -> None:
        self._runner, self._texts_of, self._is_turned = runner, texts_of, is_turned
        self._with_network = with_network
        self._network = borrowed(runner.network)
        tables = [x.weight for x in self._network.modules() if isinstance(x, torch.nn.Embedding)]
        with torch.inference_mode(False):
            self.parameters = {
                name: weight.detach().clone().requires_grad_()
                for name, weight in self._network.named_parameters()
                if not any(weight is table for table in tables)
            }

    def logits(self, words: Words) -> Tensor:
        logits, batching = (
            torch.zeros(len(words), max(2, self._runner.outputs)),
            self._runner.batching,
        )
        if not len(words):
            return logits
        tokens = self._runner.tokenize(self._texts_of(words))
        for batch in batching.batches(tokens, _BATCH_TOKENS, _PADDING):
            inputs = batching.inputs(tokens, batch)
            found = torch.func.functional_call(self._network, self.parameters, (), inputs).logits
            logits[torch.from_numpy(np.array(batch))] = by_label(found.float().cpu())
        return logits.flip(1) if self._is_turned else logits

    def classifier(self) -> Classifier:
        network = borrowed(self._network)
        for name, weight in network.named_parameters():
            if name in self.parameters:
                weight.data = self.parameters[name].detach().clone()
        return self._with_network(network)
