"""A black box that can be tuned, since it runs on torch: a user's module, or a Keras model."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Self

import torch
from torch import Tensor

from seqaudit.core.words import Words
from seqaudit.models.blackbox.runnable import RunnableClassifier, run_tokens
from seqaudit.models.capabilities.classifier import CERTAIN
from seqaudit.models.compute.head import by_label
from seqaudit.models.conventions.token_tuning import where_readable
from seqaudit.models.conventions.tunable import TunableClassifier, rounded_like
from seqaudit.models.formats.adjustable import Adjustable


class AdjustableClassifier(RunnableClassifier, TunableClassifier):
    @property
    def tensors(self) -> dict[str, Tensor]:
        return dict(self._runner.values or self._weights.tensors)

    def trainable_tensors(self) -> list[str]:
        return self._weights.trainable

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Self:
        # A stepper would run the first weights.
        values = rounded_like(tensors, self.tensors)
        runner = replace(self._runner, values=values, make_stepper=None)
        origin = replace(self._origin, sha256=None)
        return type(self)(runner, self.card, origin, self._outputs, self.obstacle)

    def tracked_logits(self, tensors: Mapping[str, Tensor], rows: Words) -> Tensor:
        return where_readable(self, rows, partial(self._tracked, tensors))

    @property
    def _weights(self) -> Adjustable:
        assert self._runner.weights is not None
        return self._runner.weights

    def _tracked(self, tensors: Mapping[str, Tensor], rows: Words) -> Tensor:
        runner, card = replace(self._runner, values=tensors), self.card
        run = partial(run_tokens, runner, card, card.framing.apply(rows), self._origin.source)
        outputs = self._weights.tape.tracked(run)
        if card.conventions.outputs == "probabilities":
            both = torch.cat([1 - outputs, outputs], 1) if outputs.shape[1] == 1 else outputs
            outputs = both.clamp(min=math.exp(-CERTAIN)).log()
        return by_label(outputs).flip(1) if self.is_turned else by_label(outputs)
