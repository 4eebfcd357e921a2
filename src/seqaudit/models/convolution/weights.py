"""The layers of a convolution and max-pool classifier, and its forward pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqaudit.core.words import Floats, Ints, Words, spans
from seqaudit.models.compute.batches import by_length, run_batches
from seqaudit.models.compute.head import ACTIVATIONS, Activation, Dense, apply_head
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.conventions.framing import Framing

_BATCH_FLOATS = 2**21


@dataclass(frozen=True, eq=False)
class Bank:
    """Filters of one width.

    Attributes:
        kernel: [filters, width, embedding]
        left, right: How many zero vectors the convolution puts at each end of a text.
    """

    kernel: Tensor
    bias: Tensor
    left: int = 0
    right: int = 0

    @property
    def width(self) -> int:
        return self.kernel.shape[1]

    def __len__(self) -> int:
        return len(self.bias)


class Winners(NamedTuple):
    """Each filter's best window in each text, as [texts, filters].

    Attributes:
        values: With the bias, and before the activation.
        starts: Where the window begins in the padded text.
    """

    values: Floats
    starts: Ints


@dataclass(frozen=True, eq=False)
class ConvolutionWeights:
    """Filters are numbered through the banks, in the order in which the head reads them.

    Attributes:
        activation: Applied to each filter's maximum.
    """

    embedding: Tensor
    banks: tuple[Bank, ...]
    activation: Activation
    head: tuple[Dense, ...]
    framing: Framing = field(default_factory=Framing)

    @property
    def filters(self) -> int:
        return sum(map(len, self.banks))

    @property
    def zero_row(self) -> int:
        """Stands for a zero vector in a padded text."""
        return len(self.embedding)

    @property
    def margins(self) -> tuple[int, int]:
        return max(bank.left for bank in self.banks), max(bank.right for bank in self.banks)

    @property
    def shortest(self) -> int:
        """The fewest tokens in which every filter has a window."""
        return max(0, *(bank.width - bank.left - bank.right for bank in self.banks))

    @cached_property
    def table(self) -> Tensor:
        """The embedding, followed by the zero row."""
        return functional.pad(self.embedding, (0, 0, 0, 1))

    def to(self, device: torch.device) -> "ConvolutionWeights":
        banks = [replace(b, kernel=b.kernel.to(device), bias=b.bias.to(device)) for b in self.banks]
        head = [replace(d, weight=d.weight.to(device), bias=d.bias.to(device)) for d in self.head]
        embedding = self.embedding.to(device)
        return replace(self, embedding=embedding, banks=tuple(banks), head=tuple(head))

    def padded(self, rows: Words) -> Words:
        """Texts of embedding rows as the filters see them: framed, filled up, and with margins."""
        framed, (left, right) = self.framing.apply(rows), self.margins
        filled = np.maximum(framed.lengths, self.shortest)
        lengths = left + filled + right
        padded = Words.packed(np.full(lengths.sum(), self.zero_row), lengths)
        if self.framing.pad is not None:
            padded.symbols[spans(padded.starts + left, filled)] = self.framing.pad
        padded.symbols[spans(padded.starts + left, framed.lengths)] = framed.flat()
        return padded

    def windows(self, bank: Bank, lengths: Ints) -> tuple[int, Ints]:
        """Where a bank's first window begins in padded texts of these lengths, and how many fit."""
        left, right = self.margins
        first = left - bank.left
        return first, lengths - first - (right - bank.right) - bank.width + 1

    @torch.no_grad()
    def winners(self, padded: Words) -> Winners:
        shape = len(padded), self.filters
        found = Winners(np.empty(shape, np.float32), np.empty(shape, np.int32))
        for chosen, best in run_batches(self._batches(padded), lambda at: self._best(padded[at])):
            found.values[chosen], found.starts[chosen] = best
        return found

    @torch.no_grad()
    def maxima(self, padded: Words) -> Floats:
        """The winners' values alone, which is quicker."""
        values = np.empty((len(padded), self.filters), np.float32)
        for chosen, best in run_batches(
            self._batches(padded), lambda at: self._highest(padded[at])
        ):
            values[chosen] = best
        return values

    @torch.no_grad()
    def pooled(self, values: Floats) -> Tensor:
        """What the head reads, given the winning values."""
        return ACTIVATIONS[self.activation](torch.from_numpy(values).to(self.embedding.device))

    @torch.no_grad()
    def logits(self, values: Floats) -> Floats:
        with full_precision():
            return apply_head(self.head, self.pooled(values)).cpu().numpy()

    def tracked_logits(self, padded: Words) -> Tensor:
        """Gradients flow back from them to the weights."""
        batches = list(self._batches(padded))
        values = torch.cat([self._best_windows(padded[chosen])[0] for chosen in batches])
        in_order = values[np.argsort(np.concatenate(batches))]
        return apply_head(self.head, ACTIVATIONS[self.activation](in_order))

    def summary(self) -> str:
        rows, size = self.embedding.shape
        one_hot = rows == size == self.embedding.count_nonzero() == self.embedding.trace()
        *others, last = dict.fromkeys(str(bank.width) for bank in self.banks)
        widths = f"widths {', '.join(others)} and {last}" if others else f"width {last}"
        filters = "1 filter" if self.filters == 1 else f"{self.filters} filters"
        parts = [f"CNN, {filters} of {widths}"]
        parts += ["one-hot input" if one_hot else f"embedding {size}"]
        if len(self.head) > 1:
            parts.append("MLP head")
        return ", ".join(parts)

    def _batches(self, padded: Words) -> Iterator[Ints]:
        per_token = self.embedding.shape[1] + max(map(len, self.banks))
        return by_length(padded.lengths, _BATCH_FLOATS // per_token)

    def _best(self, padded: Words) -> Winners:
        values, starts = self._best_windows(padded)
        return Winners(values.cpu().numpy(), starts.cpu().numpy())

    def _best_windows(self, padded: Words) -> tuple[Tensor, Tensor]:
        x = self.table[self._on_device(padded.matrix(self.zero_row))].mT
        values, starts = [], []
        for bank in self.banks:
            first, beyond = self._reach(bank, padded)
            found = functional.conv1d(x, bank.kernel.mT, bank.bias)
            found = found[..., first : first + beyond.shape[1]]
            value, start = found.masked_fill(beyond[:, None], -torch.inf).max(2)
            values.append(value)
            starts.append(start + first)
        return torch.cat(values, 1), torch.cat(starts, 1)

    def _highest(self, padded: Words) -> Floats:
        """Each different token meets the kernels once, and a window is a sum of look-ups."""
        rows, is_used = padded.matrix(self.zero_row), np.zeros(len(self.table), bool)
        is_used[rows] = True
        vectors = self.table[self._on_device(np.flatnonzero(is_used))]
        tokens, values = self._on_device((is_used.cumsum() - 1)[rows]), []
        for bank in self.banks:
            first, beyond = self._reach(bank, padded)
            found = (-1e30 * beyond)[..., None] + bank.bias
            for slot, kernel in enumerate(bank.kernel.unbind(1), first):
                met = tokens[:, slot : slot + beyond.shape[1]]
                found += functional.embedding(met, vectors @ kernel.T)
            values.append(found.amax(1))
        return torch.cat(values, 1).cpu().numpy()

    def _reach(self, bank: Bank, padded: Words) -> tuple[int, Tensor]:
        """A bank's first window, and from there those that only a longer text of the batch has."""
        first, counts = self.windows(bank, padded.lengths)
        return first, self._on_device(np.arange(counts.max()) >= counts[:, None])

    def _on_device(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.embedding.device)


def zeros_around(padding: str, width: int) -> tuple[int, int]:
    """What a value of the convention `conv_padding` puts at each end, for filters of a width."""
    named = {
        "none": (0, 0),
        "same": ((width - 1) // 2, width // 2),
        "half": (width // 2, width // 2),
        "full": (width - 1, width - 1),
        "causal": (width - 1, 0),
    }
    return named.get(padding) or (int(padding), int(padding))
