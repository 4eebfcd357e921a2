"""The forward pass through torch's own layers, for gradients and vectors.

A model's answers come from `array_forward.py`, which tests hold to this one.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear

from seqaudit.core.words import Floats, Ints, Words, spans
from seqaudit.models.compute.batches import by_length
from seqaudit.models.compute.head import Readout, apply_head, two_or_more
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_BATCH_SYMBOLS = 2**15
_TORCH_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN, "relu": nn.RNN}


class OrdinaryForward:
    """Runs whole words on the CPU in float32, as the model's owner would."""

    def __init__(self, weights: RecurrentWeights, rows: list[int], tracked: bool = False) -> None:
        """`tracked` lets gradients flow back to the weights of the recurrent layers too."""
        self._weights = weights
        self._rows = np.array(rows, np.int64)
        self._stack = [
            [
                _Direction(side[depth], tracked)
                for side in (weights.layers, weights.backward)
                if side
            ]
            for depth in range(len(weights.layers))
        ]

    @torch.inference_mode()
    def scores(self, words: Words) -> Floats:
        tokens = self._weights.framing.apply(as_rows(words, self._rows))
        scores = np.empty((len(words), max(2, self._weights.outputs)), np.float32)
        for chosen, trace in self.traces(tokens):
            scores[chosen] = self._logits(trace.read(self._weights.readout))
        return scores

    def outputs(self, rows: Words) -> Tensor:
        """The head's, for words of embedding rows that are still to be framed."""
        weights, batches, features = self._weights, [], []
        for chosen, trace in self.traces(weights.framing.apply(rows)):
            batches.append(chosen)
            features.append(trace.read(weights.readout))
        return apply_head(weights.head, torch.cat(features)[np.argsort(np.concatenate(batches))])

    def token_outputs(self, tokens: Words, layers: int = 1) -> list[Tensor]:
        """Those of the top `layers`, the lowest first. Each has a row for each token."""
        weights, starts = self._weights, tokens.lengths.cumsum() - tokens.lengths
        depths = range(len(weights.layers))[-layers:]
        directions = 2 if weights.backward else 1
        widths = [directions * weights.layers[depth].hidden for depth in depths]
        found = [torch.empty(tokens.lengths.sum(), width) for width in widths]
        for chosen, trace in self.traces(tokens):
            rows = spans(starts[chosen], tokens.lengths[chosen])
            for table, depth in zip(found, depths, strict=True):
                outputs = trace.outputs(depth).transpose(0, 1)
                table[rows] = outputs[torch.arange(outputs.shape[1]) < trace.lengths[:, None]]
        return found

    def traces(self, tokens: Words) -> Iterator[tuple[Ints, "Trace"]]:
        """Run sequences of embedding rows, in batches of like length; say which are in each."""
        for chosen in by_length(tokens.lengths + 1, _BATCH_SYMBOLS):
            yield chosen, self._trace(tokens[chosen])

    def _trace(self, tokens: Words) -> "Trace":
        trace = Trace(torch.from_numpy(tokens.lengths), [])
        x = embedding(torch.from_numpy(tokens.matrix(0).T).long(), self._weights.embedding)
        for directions in self._stack:
            x = trace.outputs() if trace.passes else x
            inputs = [x, _reversed(x, trace.lengths)] if len(directions) == 2 else [x]
            pairs = zip(directions, inputs, strict=True)
            trace.passes.append([_Pass(way, given, way.states(given)) for way, given in pairs])
        return trace

    def _logits(self, features: Tensor) -> Floats:
        return two_or_more(apply_head(self._weights.head, features).numpy())


@dataclass(frozen=True)
class _Pass:
    """One direction of one layer over a batch. Both tensors are in the order of reading."""

    direction: "_Direction"
    inputs: Tensor
    states: Tensor


@dataclass(frozen=True)
class Trace:
    """Every state that a batch went through, from which any read-out can be taken."""

    lengths: Tensor
    passes: list[list[_Pass]]

    def outputs(self, depth: int = -1) -> Tensor:
        """A layer's output at each token: [length, batch, directions * hidden]."""
        forward, *backward = (each.states[1:] for each in self.passes[depth])
        return (
            torch.cat([forward, _reversed(backward[0], self.lengths)], 2) if backward else forward
        )

    def read(self, readout: Readout) -> Tensor:
        lengths, top = self.lengths, self.passes[-1]
        if readout == "cell":
            return torch.cat([each.direction.last_cell(each.inputs, lengths) for each in top], 1)
        batch = torch.arange(len(lengths))
        chosen = [each for layer in self.passes for each in layer] if readout == "layers" else top
        final = torch.cat([each.states[lengths, batch] for each in chosen], 1)
        if readout in ("last", "layers") or not lengths.any():
            return final
        outputs = self.outputs()
        beyond = (torch.arange(len(outputs))[:, None] >= lengths)[..., None]
        if readout == "last-step":
            read = outputs[lengths - 1, batch]
        elif readout == "mean":
            read = outputs.masked_fill(beyond, 0).sum(0) / lengths[:, None]
        else:
            read = outputs.masked_fill(beyond, -torch.inf).amax(0)
        return torch.where(lengths[:, None] > 0, read, final)


def _reversed(x: Tensor, lengths: Tensor) -> Tensor:
    """Each sequence of [length, batch, width] backwards, still followed by its filler."""
    positions = (lengths - 1 - torch.arange(len(x))[:, None]).clamp(min=0)
    return x[positions, torch.arange(len(lengths))]


class _Direction:
    def __init__(self, layer: RecurrentLayer, tracked: bool) -> None:
        self._layer = layer
        is_torchs = layer.cell in _TORCH_LAYERS and not layer.relayed
        self._run: Any = _module(layer, tracked) if is_torchs else self._step_by_step

    def states(self, x: Tensor) -> Tensor:
        """h before the first token and after each: [length + 1, batch, hidden]."""
        initial = self._initial(x.shape[1])
        if len(x) == 0:
            return initial[0]
        with warnings.catch_warnings(action="ignore"):  # that oneDNN has no projections
            after = self._run(x, initial if self._layer.cell == "lstm" else initial[0])[0]
        return torch.cat([initial[0], after])

    def last_cell(self, x: Tensor, lengths: Tensor) -> Tensor:
        initial = self._initial(len(lengths))
        if len(x) == 0:
            return initial[1][0]
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths.clamp(min=1), enforce_sorted=False)
        return torch.where(lengths[:, None] > 0, self._run(packed, initial)[1][1], initial[1])[0]

    def _initial(self, count: int) -> tuple[Tensor, ...]:
        return tuple(part.expand(1, count, -1).contiguous() for part in self._layer.initial)

    def _step_by_step(self, x: Tensor, initial: Tensor) -> tuple[Tensor]:
        layer, h, states = self._layer, initial[0], []
        step = layer.step
        for driven in linear(x, layer.input_weight, layer.input_bias):
            h = step(driven, h, layer.hidden_weight, layer.hidden_bias)
            states.append(h)
        return (torch.stack(states),)


def _module(layer: RecurrentLayer, tracked: bool) -> Callable[..., Any]:
    tensors = {
        "weight_ih_l0": layer.input_weight,
        "weight_hh_l0": layer.hidden_weight,
        "bias_ih_l0": layer.input_bias,
        "bias_hh_l0": layer.hidden_bias,
    }
    options: dict[str, Any] = {"nonlinearity": "relu"} if layer.cell == "relu" else {}
    if layer.projection is not None:
        tensors["weight_hr_l0"], options["proj_size"] = layer.projection, layer.hidden
    kind = _TORCH_LAYERS[layer.cell]
    # Built without storage, so that loading a model draws nothing from the user's random stream.
    module = kind(layer.input_weight.shape[1], layer.units, device="meta", **options)
    if tracked:
        own = {name: tensor.contiguous() for name, tensor in tensors.items()}
        return lambda *inputs: torch.func.functional_call(module, own, inputs)
    module.load_state_dict({k: v.detach() for k, v in tensors.items()}, assign=True)
    return module.eval().requires_grad_(False)
