"""The ordinary forward pass in NumPy, as a textbook writes it. It shares no code with the engine.

It gives a recurrent model's answers, and so confirms faults, without importing torch.
"""

from collections.abc import Sequence

import numpy as np

from seqaudit.core.words import Code, Floats, Ints, Words
from seqaudit.models.compute.batches import by_length
from seqaudit.models.compute.head import apply_head, two_or_more
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_BATCH_SYMBOLS = 2**13
_MOST_FILLER = 256
_ONE = np.ones((), np.float32)  # NumPy would convert Python's 1 at every step

Pass = tuple[Floats, Floats]
"""h and c of one direction of a layer, before its first token and after each: [length + 1, batch,
width]. A cell without c gives h again."""


class ArrayForward:
    def __init__(self, weights: RecurrentWeights, rows: Sequence[int]) -> None:
        self._weights = weights.as_arrays()
        self._rows = np.array(rows, np.int64)

    @np.errstate(all="ignore")  # a gate may saturate, and a ReLU network may overflow
    def scores(self, words: Words) -> Floats:
        tokens = self._weights.framing.apply(as_rows(words, self._rows))
        scores = np.empty((len(words), max(2, self._weights.outputs)), np.float32)
        for chosen in by_length(tokens.lengths + 1, _BATCH_SYMBOLS, _MOST_FILLER):
            batch = tokens[chosen]
            passes = self._passes(batch.matrix(0).T, batch.lengths)
            scores[chosen] = self._logits(self._read(passes, batch.lengths))
        return scores

    @np.errstate(all="ignore")
    def scores_along(self, word: Code, lengths: Ints) -> Floats:
        weights, bos = self._weights, self._weights.framing.bos
        if not weights.answers_every_prefix:
            return self.scores(Words.of([word])[np.zeros_like(lengths)].before(lengths))
        tokens = self._rows.take(np.array(word, np.int64))
        if bos is not None:
            tokens, lengths = np.append(bos, tokens), lengths + 1
        h, _ = self._passes(tokens[:, None], np.array([len(tokens)]))[-1][0]
        return self._logits(h[lengths, 0])

    @np.errstate(all="ignore")
    def token_scores(self, tokens: Words) -> Floats:
        """A row for each token of these sequences of embedding rows."""
        scores = np.empty((tokens.lengths.sum(), max(2, self._weights.outputs)), np.float32)
        starts = tokens.lengths.cumsum() - tokens.lengths
        for chosen in by_length(tokens.lengths + 1, _BATCH_SYMBOLS, _MOST_FILLER):
            batch = tokens[chosen]
            outputs = _outputs(self._passes(batch.matrix(0).T, batch.lengths)[-1], batch.lengths)
            places, owners = np.nonzero(np.arange(len(outputs))[:, None] < batch.lengths)
            scores[starts[chosen][owners] + places] = self._logits(outputs[places, owners])
        return scores

    def _passes(self, tokens: Ints, lengths: Ints) -> list[list[Pass]]:
        """Of each direction of each layer, for tokens of [length, batch]."""
        weights, passes = self._weights, list[list[Pass]]()
        for depth, layer in enumerate(weights.layers):
            x = _outputs(passes[-1], lengths) if passes else weights.embedding[tokens]
            passes.append([_run(layer, x)])
            if weights.backward:
                passes[-1].append(_run(weights.backward[depth], _reversed(x, lengths)))
        return passes

    def _read(self, passes: list[list[Pass]], lengths: Ints) -> Floats:
        readout, batch = self._weights.readout, np.arange(len(lengths))
        chosen = [way for layer in passes for way in layer] if readout == "layers" else passes[-1]
        final = np.hstack([(c if readout == "cell" else h)[lengths, batch] for h, c in chosen])
        if readout in ("last", "layers", "cell") or not lengths.any():
            return final
        outputs = _outputs(passes[-1], lengths)
        inside = (np.arange(len(outputs))[:, None] < lengths)[..., None]
        if readout == "last-step":
            read = outputs[lengths - 1, batch]
        elif readout == "mean":
            read = outputs.sum(0, np.float64, where=inside) / lengths[:, None]
        else:
            read = outputs.max(0, initial=-np.inf, where=inside)
        return np.where(lengths[:, None] > 0, read, final).astype(np.float32)

    def _logits(self, features: Floats) -> Floats:
        return two_or_more(apply_head(self._weights.head, features))


def _outputs(ways: list[Pass], lengths: Ints) -> Floats:
    """A layer's output at each token: [length, batch, directions * hidden]."""
    forward, *backward = (h[1:] for h, _ in ways)
    return np.concatenate([forward, _reversed(backward[0], lengths)], 2) if backward else forward


def _reversed(x: Floats, lengths: Ints) -> Floats:
    """Each sequence of [length, batch, width] backwards, still followed by its filler."""
    return x[np.maximum(lengths - 1 - np.arange(len(x))[:, None], 0), np.arange(len(lengths))]


def _run(layer: RecurrentLayer, x: Floats) -> Pass:
    length, batch, inputs = x.shape
    driven = x.reshape(-1, inputs) @ layer.input_weight.T
    driven += layer.input_bias
    driven = driven.reshape(length, batch, len(layer.input_bias))
    states = [np.empty((length + 1, batch, len(part)), np.float32) for part in layer.initial]
    for part, initial in zip(states, layer.initial, strict=True):
        part[0] = initial
    h, c = states[0], states[-1]
    if layer.cell == "lstm":
        _lstm(layer, driven, h, c)
    elif layer.cell == "gru":
        _gru(layer, driven, h)
    else:
        step = layer.step
        for t, given in enumerate(driven):
            h[t + 1] = step(given, h[t], layer.hidden_weight, layer.hidden_bias)
    return h, c


def _lstm(layer: RecurrentLayer, driven: Floats, hs: Floats, cs: Floats) -> None:
    """Fills in `hs` and `cs` from their first rows."""
    weight, h, c = layer.hidden_weight.T, hs[0], cs[0]
    driven += layer.hidden_bias
    sums, gates = np.empty((2, *driven.shape[1:]), np.float32)
    (i, f, _, o), g = _blocks(gates, 4), _blocks(sums, 4)[2]
    for t, given in enumerate(driven, 1):
        np.add(given, h.dot(weight), sums)
        _sigmoid(sums, gates)
        c = np.add(f * c, i * np.tanh(g), cs[t])
        h = o * np.tanh(c)
        if layer.projection is not None:
            h = h.dot(layer.projection.T)
        hs[t] = h


def _gru(layer: RecurrentLayer, driven: Floats, hs: Floats) -> None:
    weight, bias, h = layer.hidden_weight.T, layer.hidden_bias[None], hs[0]
    sums, gates = np.empty((2, *driven.shape[1:]), np.float32)
    (r, z, _), from_state = _blocks(gates, 3), _blocks(sums, 3)[2]
    for t, (given, from_input) in enumerate(zip(driven, _blocks(driven, 3)[2], strict=True), 1):
        np.add(h.dot(weight), bias, sums)
        _sigmoid(given + sums, gates)
        n = np.tanh(from_input + r * from_state)
        h = np.add(n, z * (h - n), hs[t])


def _blocks(x: Floats, count: int) -> list[Floats]:
    """Views of each gate's columns. The loops make them once, since they cost as much as a sum."""
    size = x.shape[-1] // count
    return [x[..., at * size : (at + 1) * size] for at in range(count)]


def _sigmoid(x: Floats, out: Floats) -> None:
    np.reciprocal(np.exp(-x) + _ONE, out)
