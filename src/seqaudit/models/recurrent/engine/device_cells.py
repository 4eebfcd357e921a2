"""One recurrent step in torch, split so that successors share what depends on the old state.

`prepare` is that part, and `finish` adds the input's part and applies the gates. Tensors broadcast,
so the same code steps [batch, width] and expands [batch, symbols, width].
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import linear

from seqaudit.models.recurrent.weights import RecurrentLayer


class DeviceCell:
    """One layer on a device, by the plain arithmetic that all but torch's LSTM and GRU have."""

    def __init__(self, layer: RecurrentLayer, device: torch.device) -> None:
        self.hidden = layer.hidden
        self.initial = [part.to(device) for part in layer.initial]
        self._layer, self._is_cuda = layer, device.type == "cuda"
        self._from_input = layer.input_weight.to(device), layer.input_bias.to(device)
        self._from_state = layer.hidden_weight.to(device), layer.hidden_bias.to(device)
        self._projection = None if layer.projection is None else layer.projection.to(device)

    def from_input(self, x: Tensor) -> Tensor:
        return linear(x, *self._from_input)

    def prepare(self, h: Tensor) -> Tensor:
        return h

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        """The new state's parts, h first. `driven` is `from_input` of the input."""
        return [self._layer.step(driven, old[0], *self._from_state)]


class _Gated(DeviceCell):
    def prepare(self, h: Tensor) -> Tensor:
        return linear(h, *self._from_state)


class _Lstm(_Gated):
    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        if self._is_cuda:
            h, memory = _fused(torch.ops.aten._thnn_fused_lstm_cell, driven, prepared, old[1])
        else:
            write, keep, candidate, show = (driven + prepared).chunk(4, -1)
            memory = keep.sigmoid() * old[1] + write.sigmoid() * candidate.tanh()
            h = show.sigmoid() * memory.tanh()
        return [h if self._projection is None else linear(h, self._projection), memory]


class _Gru(_Gated):
    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        if self._is_cuda:
            return _fused(torch.ops.aten._thnn_fused_gru_cell, driven, prepared, old[0])
        (x_reset, x_keep, x_new), (u_reset, u_keep, u_new) = (
            driven.chunk(3, -1),
            prepared.chunk(3, -1),
        )
        candidate = (x_new + (x_reset + u_reset).sigmoid() * u_new).tanh()
        return [candidate.lerp(old[0], (x_keep + u_keep).sigmoid())]


def _fused(kernel: Callable[..., Sequence[Tensor]], *inputs: Tensor) -> list[Tensor]:
    """The kernels that `nn.LSTMCell` and `nn.GRUCell` run on CUDA. They take matrices, do not
    broadcast, and give a workspace last."""
    rows = torch.broadcast_shapes(*(x.shape[:-1] for x in inputs))
    parts = kernel(*(x.expand(*rows, -1).flatten(0, -2).contiguous() for x in inputs))
    return [part.unflatten(0, rows) for part in parts[:-1]]


def device_cell(layer: RecurrentLayer, device: torch.device) -> DeviceCell:
    return {"lstm": _Lstm, "gru": _Gru}.get(layer.cell, DeviceCell)(layer, device)
