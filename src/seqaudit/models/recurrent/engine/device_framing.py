"""The engine on a GPU, for start and end tokens, pooling, and heads that read more than h."""

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.words import Ints
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.compute.head import apply_head
from seqaudit.models.recurrent.engine.device import DeviceStepper
from seqaudit.models.recurrent.weights import RecurrentWeights


def device_stepper(weights: RecurrentWeights, rows: list[int], device: str) -> DeviceStepper:
    framing = weights.framing
    plain = weights.readout in ("last", "last-step") and framing.bos is framing.eos is None
    return (DeviceStepper if plain else FramedStepper)(weights, rows, torch_device(device))


class FramedStepper(DeviceStepper):
    def __init__(self, weights: RecurrentWeights, rows: list[int], device: torch.device) -> None:
        super().__init__(weights, rows, device)
        bos, eos = weights.framing.bos, weights.framing.eos
        self._network = DeviceStepper(weights, [*rows, bos or 0, eos or 0], device)
        self._eos = None if eos is None else len(rows) + 1
        self._width = self._start.shape[1]
        self._pooling = weights.readout if weights.readout in ("mean", "max") else None

        self._read = [self._top]
        if self._pooling:
            share = torch.ones((1, 1), device=device)
            self._start = torch.cat([self._start, self._start[:, self._top], share], 1)
            self._read = [slice(self._width, -1)]
        elif weights.readout == "cell":
            self._read = [slice(self._top.stop, None)]
        elif weights.readout == "layers":
            starts = np.cumsum([0, *(sum(map(len, cell.initial)) for cell in self._cells)]).tolist()
            pairs = zip(starts, self._cells, strict=False)
            self._read = [slice(start, start + cell.hidden) for start, cell in pairs]
        if bos is not None:
            self._start = self._advance(self._start, np.array([len(rows)]))
        self.state_bytes = 4 * self._start.shape[1]

    def step(self, states: Tensor, symbols: Ints) -> Tensor:
        self.work += len(symbols)
        return self._advance(states, symbols)

    def _advance(self, states: Tensor, symbols: Ints) -> Tensor:
        new = self._network.step(states[:, : self._width], symbols)
        return torch.cat([new, *self._pool(states, new)], 1) if self._pooling else new

    def _expand(self, states: Tensor, out: Tensor) -> None:
        if not self._pooling:
            super()._expand(states, out)
            return
        new = out.new_empty((*out.shape[:2], self._width))
        super()._expand(states[:, : self._width], new)
        old = states.unsqueeze(1).expand_as(out)
        torch.cat([new, *self._pool(old, new)], 2, out=out)

    def _pool(self, old: Tensor, new: Tensor) -> tuple[Tensor, Tensor]:
        pooled, share, h = old[..., self._width : -1], old[..., -1:], new[..., self._top]
        if self._pooling == "mean":
            return torch.lerp(pooled, h, share), share / (1 + share)
        return torch.where(share > 0, h, torch.maximum(pooled, h)), torch.zeros_like(share)

    def _logits(self, states: Tensor) -> Tensor:
        if self._eos is not None:
            states = self._advance(states, np.full(len(states), self._eos))
        return apply_head(self._head, torch.cat([states[:, part] for part in self._read], 1))
