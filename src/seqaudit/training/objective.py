"""Batches of words as tensors, and the loss on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqaudit.core.words import Ints, Words, spans
from seqaudit.training.convolution import ConvolutionNetwork
from seqaudit.training.dataset import UNFINISHED, Dataset, Part
from seqaudit.training.network import Network

_POOLED_BATCHES = 8
_EVALUATED_FLOATS = 2**22


@dataclass(frozen=True)
class Batch:
    """Attributes:
    loss: The mean cross-entropy, in nats.
    right: Whether each label, or for a language model each next token, was predicted.
    """

    loss: Tensor
    right: Tensor


class Objective:
    """Cross-entropy on each word's label, or on each next token."""

    def __init__(self, network: Network | ConvolutionNetwork, dataset: Dataset) -> None:
        self._network = network
        self._rows = np.array(dataset.vocabulary.rows)
        end = dataset.vocabulary.token_for("eos") if dataset.task == "language-model" else None
        self._end_row = None if end is None else dataset.vocabulary.tokens.index(end)
        self._width = network.floats_per_token + (dataset.outputs if end else 0)

    def __call__(self, part: Part, chosen: Ints, dropout: float = 0.0) -> Batch:
        if self._end_row is not None:
            return self._next_tokens(part, chosen, dropout)
        words = part.words[chosen]
        if isinstance(self._network, ConvolutionNetwork):
            tokens, counts = self._tensor(self._padded(words)), self._tensor(words.lengths)
            return self._judge(self._network.pooled(tokens, counts, dropout), part.labels[chosen])
        states = self._states(self._padded(words), dropout)
        batch = self._judge(states[words.lengths, np.arange(len(words))], part.labels[chosen])
        if part.prefix_labels is None:
            return batch
        owners, lengths = words.prefix_owners()
        labels = part.prefix_labels[part.words.prefix_starts()[chosen][owners] + lengths]
        along = self._judge(states[lengths, owners], labels)
        return Batch((batch.loss + along.loss) / 2, batch.right)

    def batches(
        self, drawn: Ints, part: Part, size: int, rng: np.random.Generator
    ) -> Iterator[Ints]:
        """The drawn words in batches of like length, so that little work goes into padding.

        A language model gets mixed batches: those of short words would teach it to end early.
        """
        pooled = size * (_POOLED_BATCHES if self._end_row is None else 1)
        for at in range(0, len(drawn), pooled):
            pool = drawn[at : at + pooled]
            pool = pool[part.words.lengths[pool].argsort(kind="stable")]
            for start in rng.permutation(np.arange(0, len(pool), size)):
                yield pool[start : start + size]

    def evaluate(self, part: Part, balance: bool = False) -> tuple[float, float]:
        """The mean loss and the accuracy on a part; with `balance`, their means over classes."""
        groups = part.labels if balance else np.zeros_like(part.labels)
        members = (np.flatnonzero(groups == group) for group in np.unique(groups))
        loss, accuracy = np.mean([self._evaluate(part, each) for each in members], axis=0)
        return float(loss), float(accuracy)

    @torch.no_grad()
    def _evaluate(self, part: Part, members: Ints) -> tuple[float, float]:
        loss, right, total = 0.0, 0, 0
        waiting = members[np.argsort(-part.words.lengths[members], kind="stable")]
        while len(waiting):
            floats = (part.words.lengths[waiting[0]] + 1) * self._width
            chosen, waiting = np.split(waiting, [max(1, _EVALUATED_FLOATS // floats)])
            batch = self(part, chosen)
            loss += float(batch.loss) * len(batch.right)
            right, total = right + int(batch.right.sum()), total + len(batch.right)
        return loss / total, right / total

    def _next_tokens(self, part: Part, chosen: Ints, dropout: float) -> Batch:
        lengths = part.words.lengths[chosen]
        short = 3 * lengths < lengths.max()  # run apart, to save padding them
        states, targets = [], []
        for group in (group for group in (chosen[short], chosen[~short]) if len(group)):
            words = part.words[group]
            padded, (owners, places) = self._padded(words), words.prefix_owners()
            known = (places < words.lengths[owners]) | (part.labels[group][owners] != UNFINISHED)
            owners, places = owners[known], places[known]
            rows = self._tensor(places * len(words) + owners)
            states.append(self._states(padded, dropout).flatten(0, 1).index_select(0, rows))
            targets.append(padded[owners, places])
        return self._judge(torch.cat(states), np.concatenate(targets))

    def _padded(self, words: Words) -> Ints:
        """A row of embedding rows for each word, followed by at least one filler or end token."""
        width = words.longest + 1
        padded = np.full((len(words), width), self._end_row or 0)
        padded.flat[spans(np.arange(len(words)) * width, words.lengths)] = self._rows[words.flat()]
        return padded

    def _states(self, padded: Ints, dropout: float) -> Tensor:
        assert isinstance(self._network, Network)
        return self._network.states(self._tensor(padded[:, :-1].T), dropout)

    def _judge(self, states: Tensor, targets: Ints) -> Batch:
        logits, expected = self._network.fc(states), self._tensor(targets)
        return Batch(functional.cross_entropy(logits, expected), logits.argmax(1) == expected)

    def _tensor(self, values: Ints) -> Tensor:
        device = self._network.embedding.weight.device
        return torch.from_numpy(np.ascontiguousarray(values)).to(device)
