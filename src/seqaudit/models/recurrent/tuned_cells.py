"""The arithmetic of one recurrent step, arranged for speed.

A step is split in two. `prepare` is the part that depends on the old state alone, and is shared by
all its successors; `finish` adds the input's part and applies the gates. Tensors broadcast, so the
same code steps [batch, width] and expands [batch, symbols, width].

On a CPU all gates go through one sigmoid: tanh(x) is 2 sigmoid(2x) - 1, with the inner 2 folded
into the weights. That saves calls, and torch's tanh is up to eight times slower than its sigmoid.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from seqaudit.models.compute.cells import Cell
from seqaudit.models.compute.kernels import onednn_linear, pack_for_onednn
from seqaudit.models.recurrent.weights import RecurrentLayer

_ONEDNN_FROM = 1_500_000  # multiplications; below this its set-up costs more than it saves
_SIGMOID_TANH_FROM = 2048  # elements; below this one slow call beats three fast ones


class Projection:
    """`x @ weight.T + bias`, by whichever kernel is faster at the size."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._transposed = weight.T.contiguous()
        self._bias = bias.contiguous()
        self._large_rows = max(32, _ONEDNN_FROM // weight.numel())
        self._packed = pack_for_onednn(weight.contiguous())

    def __call__(self, x: Tensor) -> Tensor:
        if self._packed is not None and x.shape[0] >= self._large_rows:
            return onednn_linear(x.contiguous(), self._packed, self._bias)
        return torch.addmm(self._bias, x, self._transposed)


class TunedCell(ABC):
    """One layer, ready to step on a device."""

    tanh_block: int | None
    """Which block of gates ends in tanh."""

    def __init__(self, layer: RecurrentLayer, device: torch.device) -> None:
        self.hidden = layer.hidden
        self.initial = [part.to(device) for part in layer.initial]
        self._minus_one = torch.tensor(-1.0, device=device)
        scale = torch.ones(len(layer.input_bias))
        if self.tanh_block is not None:
            scale[self.tanh_block * layer.units : (self.tanh_block + 1) * layer.units] = 2

        def projection(weight: Tensor, bias: Tensor) -> Projection:
            return Projection((weight * scale[:, None]).to(device), (bias * scale).to(device))

        self.from_input = projection(layer.input_weight, layer.input_bias)
        self.prepare: Callable[[Tensor], Tensor] = projection(
            layer.hidden_weight, layer.hidden_bias
        )

    @abstractmethod
    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        """The new state's parts, h first. `driven` is `from_input` of the input."""

    def _as_tanh(self, sigmoid: Tensor) -> Tensor:
        return torch.add(self._minus_one, sigmoid, alpha=2)


class Lstm(TunedCell):
    tanh_block = 2

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        write, keep, candidate, show = (driven + prepared).sigmoid_().chunk(4, -1)
        memory = self._as_tanh(candidate).mul_(write).addcmul_(keep, old[1])
        if memory.numel() < _SIGMOID_TANH_FROM:
            return [memory.tanh().mul_(show), memory]
        return [self._as_tanh((memory + memory).sigmoid_()).mul_(show), memory]


class ProjectedLstm(Lstm):
    def __init__(self, layer: RecurrentLayer, device: torch.device) -> None:
        super().__init__(layer, device)
        assert layer.projection is not None
        self._projection = layer.projection.T.contiguous().to(device)

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        shown, memory = super().finish(driven, prepared, old)
        return [shown @ self._projection, memory]


class Gru(TunedCell):
    tanh_block = 2

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        blocks = (2 * self.hidden, self.hidden)
        driven_gates, driven_candidate = driven.split_with_sizes(blocks, -1)
        prepared_gates, prepared_candidate = prepared.split_with_sizes(blocks, -1)
        reset, keep = (driven_gates + prepared_gates).sigmoid_().chunk(2, -1)
        candidate = torch.addcmul(driven_candidate, reset, prepared_candidate).sigmoid_()
        return [self._as_tanh(candidate).lerp_(old[0], keep)]


class PaperGru(TunedCell):
    """The candidate's product needs the reset gate, so successors share only the gates' part."""

    tanh_block = 2

    def __init__(self, layer: RecurrentLayer, device: torch.device) -> None:
        super().__init__(layer, device)
        gates = 2 * self.hidden
        weight, bias = layer.hidden_weight.to(device), layer.hidden_bias.to(device)
        self.prepare = Projection(weight[:gates], bias[:gates])
        self._from_reset = Projection(2 * weight[gates:], 2 * bias[gates:])

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        driven_gates, driven_candidate = driven.split_with_sizes((2 * self.hidden, self.hidden), -1)
        reset, keep = (driven_gates + prepared).sigmoid_().chunk(2, -1)
        recalled = self._from_reset((reset * old[0]).flatten(0, -2)).view(reset.shape)
        return [self._as_tanh(recalled.add_(driven_candidate).sigmoid_()).lerp_(old[0], keep)]


class Elman(TunedCell):
    tanh_block = 0

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        return [self._as_tanh((driven + prepared).sigmoid_())]


class Relu(TunedCell):
    tanh_block = None

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        return [(driven + prepared).relu_()]


class Untuned(TunedCell):
    """Any other cell, by its plain arithmetic."""

    tanh_block = None

    def __init__(self, layer: RecurrentLayer, device: torch.device) -> None:
        super().__init__(layer, device)
        self._step = layer.step
        self._hidden = layer.hidden_weight.to(device), layer.hidden_bias.to(device)
        self.prepare = lambda h: h

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        return [self._step(driven, old[0], *self._hidden)]


class FusedLstm(TunedCell):
    """All gates in one kernel: the one that `nn.LSTMCell` runs on CUDA."""

    tanh_block = None

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        return _fused(torch.ops.aten._thnn_fused_lstm_cell, driven, prepared, old[1])


class FusedGru(TunedCell):
    tanh_block = None

    def finish(self, driven: Tensor, prepared: Tensor, old: Sequence[Tensor]) -> list[Tensor]:
        return _fused(torch.ops.aten._thnn_fused_gru_cell, driven, prepared, old[0])


def _fused(kernel: Callable[..., Sequence[Tensor]], *inputs: Tensor) -> list[Tensor]:
    """The kernels take matrices, do not broadcast, and give a workspace last."""
    rows = torch.broadcast_shapes(*(x.shape[:-1] for x in inputs))
    parts = kernel(*(x.expand(*rows, -1).flatten(0, -2).contiguous() for x in inputs))
    return [part.unflatten(0, rows) for part in parts[:-1]]


_FUSED_CELLS: dict[Cell, type[TunedCell]] = {"lstm": FusedLstm, "gru": FusedGru}
_TUNED_CELLS: dict[Cell, type[TunedCell]] = {
    "lstm": Lstm,
    "gru": Gru,
    "gru-paper": PaperGru,
    "rnn": Elman,
    "relu": Relu,
}


def tuned_cell(layer: RecurrentLayer, device: torch.device) -> TunedCell:
    if layer.projection is not None:
        return ProjectedLstm(layer, device)
    if layer.relayed:
        return Untuned(layer, device)
    kinds = _TUNED_CELLS | _FUSED_CELLS if device.type == "cuda" else _TUNED_CELLS
    return kinds.get(layer.cell, Untuned)(layer, device)
