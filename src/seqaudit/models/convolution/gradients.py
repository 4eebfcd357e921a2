"""Gradients of a convolutional classifier, which flow through each filter's best window alone."""

import numpy as np
import torch

from seqaudit.core.words import Floats, Ints, Words
from seqaudit.models.capabilities.gradients import Gradients
from seqaudit.models.capabilities.tagger import UNANSWERED
from seqaudit.models.compute.head import ACTIVATIONS, apply_head
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.convolution.weights import ConvolutionWeights


class ConvolutionGradients(Gradients):
    def __init__(self, network: ConvolutionWeights, rows: list[int]) -> None:
        super().__init__(network.table.detach()[rows].numpy())
        self._network, self._rows = network, np.array(rows, np.int64)

    @torch.enable_grad()
    def slopes(self, words: Words, weights: Floats) -> Floats:
        network, rows = self._network, as_rows(words, self._rows)
        padded = network.padded(rows)
        vectors = network.table.detach()[padded.symbols].requires_grad_()
        starts = network.winners(padded).starts + padded.starts[:, None]
        by_bank = torch.from_numpy(starts).split([len(bank) for bank in network.banks], 1)
        values = []
        for bank, first in zip(network.banks, by_bank, strict=True):
            windows = vectors[first[..., None] + torch.arange(bank.width)]
            values.append((windows * bank.kernel).sum((2, 3)) + bank.bias)
        logits = apply_head(network.head, ACTIVATIONS[network.activation](torch.cat(values, 1)))
        objective = (logits * torch.from_numpy(weights)).sum()
        slopes = torch.autograd.grad(objective, vectors)[0].numpy()

        places = network.framing.places(words.lengths)
        shifts = padded.starts + network.margins[0] - _starts(network.framing.apply(rows))
        found = slopes[places + shifts.repeat(words.lengths)]
        return found * (places != UNANSWERED)[:, None]


def _starts(words: Words) -> Ints:
    """Where each word begins in `flat`."""
    return words.lengths.cumsum() - words.lengths
