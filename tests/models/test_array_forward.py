"""Weights as NumPy arrays, and the plain pass that runs them, against torch."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from models.sources import Network
from safetensors.torch import save_file

from seqaudit import load
from seqaudit.core.words import Words
from seqaudit.models.compute.cells import CELLS
from seqaudit.models.compute.head import Activation, Dense, apply_head, two_or_more
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.array_forward import ArrayForward
from seqaudit.models.recurrent.forward import OrdinaryForward
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

ROWS = [4, 0, 2]
FRAMINGS = [
    Framing(),
    Framing(bos=1),
    Framing(bos=1, eos=3),
    Framing(pad=3, pad_to=6, pad_side="left", truncate="left"),
    Framing(eos=1, pad=3, pad_to=6, truncate="right"),
    Framing(truncate_to=4),
]


def random_layer(cell, inputs, units, is_projected, scale):
    gates, hidden = CELLS[cell].gates * units, units - is_projected
    tensors = [torch.randn(shape) / 3 for shape in ((gates, inputs), (gates, hidden), gates)]
    initial = (torch.randn(hidden), torch.randn(units))[: 1 + (cell == "lstm")]
    projection = torch.randn(hidden, units) / 3 if is_projected else None
    return RecurrentLayer(cell, *tensors, scale * torch.randn(gates), initial, projection)


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    cell=st.sampled_from(list(CELLS)),
    readout=st.sampled_from(["last", "last-step", "mean", "max", "cell", "layers"]),
    activation=st.sampled_from(get_args(Activation)),
    framing=st.sampled_from(FRAMINGS),
    sizes=st.tuples(st.integers(1, 3), st.integers(1, 2), st.integers(1, 3)),
    flags=st.tuples(st.booleans(), st.booleans()),
)
def test_the_plain_pass_gives_torchs_logits(cell, readout, activation, framing, sizes, flags):
    torch.manual_seed(0)
    depth, ways, outputs = sizes
    cell = "lstm" if readout == "cell" else cell
    is_projected = flags[0] and cell == "lstm"
    scale = 200 if flags[1] and cell not in ("relu", "linear") else 1  # which saturates the gates
    shown = ways * (5 - is_projected)
    forward, *backward = (
        tuple(random_layer(cell, shown if at else 3, 5, is_projected, scale) for at in range(depth))
        for _ in range(ways)
    )
    width = {"cell": ways * 5, "layers": depth * shown}.get(readout, shown)
    head = (
        Dense(torch.randn(4, width), torch.randn(4), activation),
        Dense(torch.randn(outputs, 4), torch.randn(outputs)),
    )
    weights = RecurrentWeights(torch.randn(5, 3), forward, head, *backward)
    weights = replace(weights, framing=framing, readout=readout)
    rng = np.random.default_rng(0)
    words = Words.of([rng.integers(3, size=length).tolist() for length in (3, 0, 9, 1, 9, 5)])
    ours, theirs = ArrayForward(weights, ROWS), OrdinaryForward(weights, ROWS)
    lengths = np.array([0, 2, 7, 9])
    pairs = [(ours.scores(some), theirs.scores(some)) for some in (words, words[1:2], words[:0])]
    prefixes = words[np.full(4, 2)].before(lengths)
    pairs.append((ours.scores_along(words.code(2), lengths), theirs.scores(prefixes)))
    pairs.append((ours.scores_along((), np.array([0])), theirs.scores(words[1:2])))
    if width == shown:
        logits = apply_head(head, theirs.token_outputs(words)[0]).numpy()
        pairs.append((ours.token_scores(words), two_or_more(logits)))
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_file_gives_the_very_weights_that_its_tensors_give(dtype, tmp_path):
    network = Network(num_layers=2, learned_start=True, bidirectional=True, bias=False)
    tensors = network.to(dtype).state_dict()
    save_file(tensors, tmp_path / "m.safetensors")
    options = {"accept": 0, "max_norm": 1.5, "embedding_scale": 1.7, "state_activation": "tanh"}
    ours, theirs = (
        load(source, alphabet="abc", unknown="zeros", **options)
        for source in (tmp_path / "m.safetensors", tensors)
    )
    assert ours.description.assumptions == theirs.description.assumptions
    torch.testing.assert_close(ours.tensors, theirs.tensors, rtol=0, atol=0)
    for one, other in zip(*map(matrices, (ours.weights, theirs.weights)), strict=True):
        assert torch.equal(one, other)


def matrices(weights):
    yield weights.embedding
    for layer in (*weights.layers, *weights.backward):
        yield from (layer.input_weight, layer.hidden_weight, layer.input_bias, *layer.initial)
    for dense in weights.head:
        yield from (dense.weight, dense.bias)


def test_tensors_that_are_first_made_during_a_search_can_have_gradients(tmp_path):
    save_file(Network().state_dict(), tmp_path / "m.safetensors")
    model = load(tmp_path / "m.safetensors", alphabet="abc")
    with torch.inference_mode():
        assert not model.weights.embedding.is_inference()
