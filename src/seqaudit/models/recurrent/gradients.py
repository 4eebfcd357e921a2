"""Gradients of a recurrent classifier, through its ordinary forward pass."""

from dataclasses import replace

import numpy as np
import torch

from seqaudit.core.words import Floats, Words
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.tagger import UNANSWERED
from seqaudit.models.compute.head import apply_head
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.weights import RecurrentWeights


class RecurrentGradients(Gradients):
    def __init__(self, network: RecurrentWeights, rows: list[int]) -> None:
        super().__init__(network.embedding.detach()[rows].numpy())
        self._network, self._rows = network, np.array(rows, np.int64)

    @torch.enable_grad()
    def slopes(self, words: Words, weights: Floats) -> Floats:
        network = self._network
        tokens = network.framing.apply(as_rows(words, self._rows))
        # Each token gets a row of its own, so that each has a gradient of its own.
        vectors = network.embedding.detach()[tokens.flat()].requires_grad_()
        numbered = Words.packed(np.arange(len(vectors)), tokens.lengths)
        forward = OrdinaryForward(replace(network, embedding=vectors), [])
        # A single output is the logit of the second label.
        by_output = torch.from_numpy(weights[:, -network.outputs :])
        objective = torch.zeros(())
        for chosen, trace in forward.traces(numbered):
            logits = apply_head(network.head, trace.read(network.readout))
            objective = objective + (logits * by_output[chosen]).sum()
        slopes = torch.autograd.grad(objective, vectors)[0].numpy()
        places = network.framing.places(words.lengths)
        return slopes[places] * (places != UNANSWERED)[:, None]
