"""The trainable convolutional network. Its state dict has the keys that torch's layers give."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least
from seqaudit.models.formats.tensors import MAX_WIDTH

_MOST_WIDTHS = 32
_EMBEDDING_SPREAD = 0.1  # torch's 1 leaves a rare word's vector mostly noise


@dataclass(frozen=True)
class ConvolutionArchitecture:
    """Attributes:
    filters: Of each width.
    head: The width of a tanh layer before the output, or 0 for a linear head.
    """

    cell: Literal["cnn"] = "cnn"
    widths: tuple[int, ...] = (2, 3)
    filters: int = 20
    embedding: int = 50
    head: int = 0

    def __post_init__(self) -> None:
        at_least(1, filters=self.filters, embedding=self.embedding)
        at_least(0, head=self.head)
        object.__setattr__(self, "widths", _parsed_widths(self.widths))

    def count_weights(self, tokens: int, outputs: int) -> int:
        pooled = self.filters * len(self.widths)
        head = self.head * (pooled + outputs) or pooled * outputs
        return (tokens + self.filters * sum(self.widths)) * self.embedding + head

    def conventions(self) -> dict[str, Any]:
        banks = [f"convs.{at}" for at in range(len(self.widths))]
        order = ["embedding", *banks, *(["fc.0", "fc.2"] if self.head else ["fc"])]
        known: dict[str, Any] = {"order": order, "conv_padding": "full", "state_activation": "relu"}
        known |= dict.fromkeys(("bos", "eos", "pad_to")) | {"accept": 1}
        return known | ({"head_activation": "tanh"} if self.head else {})


class ConvolutionNetwork(nn.Module):
    """Every window that holds a word is read, so a filter can pick the first or the last alone."""

    def __init__(self, architecture: ConvolutionArchitecture, tokens: int, outputs: int) -> None:
        super().__init__()
        size, filters, widths = architecture.embedding, architecture.filters, architecture.widths
        self.embedding = nn.Embedding(tokens, size)
        nn.init.normal_(self.embedding.weight, std=_EMBEDDING_SPREAD)
        self.convs = nn.ModuleList(nn.Conv1d(size, filters, w, padding=w - 1) for w in widths)
        pooled = filters * len(widths)
        self.fc: nn.Module = nn.Linear(architecture.head or pooled, outputs)
        if architecture.head:
            self.fc = nn.Sequential(nn.Linear(pooled, architecture.head), nn.Tanh(), self.fc)
        self.floats_per_token = size + pooled
        self._widths = widths

    def pooled(self, tokens: Tensor, lengths: Tensor, dropout: float = 0.0) -> Tensor:
        """What the head reads, for tokens of [batch, length] with at least one filler."""
        places = torch.arange(tokens.shape[1] + max(self._widths), device=tokens.device)
        is_word = places[: tokens.shape[1]] < lengths[:, None]
        x = (functional.dropout(self.embedding(tokens), dropout) * is_word[..., None]).mT
        filled = lengths.clamp(min=int(1 in self._widths))[:, None, None]
        maxima = []
        for convolution, width in zip(self.convs, self._widths, strict=True):
            found = convolution(x)
            beyond = places[: found.shape[2]] >= filled + width - 1
            maxima.append(found.masked_fill(beyond, -torch.inf).max(2).values)
        return functional.dropout(torch.cat(maxima, 1).relu(), dropout)


def _parsed_widths(given: Any) -> tuple[int, ...]:
    parts = given if isinstance(given, list | tuple | range) else str(given).split(",")
    texts = [str(part).strip() for part in parts]
    widths = tuple(int(text) for text in texts if text.isdecimal() and len(text) < 9)
    in_range = all(1 <= width <= MAX_WIDTH for width in widths)
    if not in_range or not 1 <= len(widths) == len(texts) <= _MOST_WIDTHS:
        raise InputError(
            f"--widths is {given!r:.60}. Give up to {_MOST_WIDTHS} numbers from 1 to "
            f"{MAX_WIDTH:,}, as in 2,3,4."
        )
    return widths
