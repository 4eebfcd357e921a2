"""The stepping engine against ordinary torch modules."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from models.sources import Network, assert_same_logits, some_words, source_logits
from torch import nn

from seqaudit import InputError, load
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.words import Words
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute.cells import CELLS, CellKind
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.recurrent.classifier import RecurrentClassifier

TOKENS = ("a", "b", "c", "<bos>", "<eos>")


def classifier(network, tokens="abc", **conventions):
    card = ModelCard(Vocabulary(tuple(tokens)), conventions=Conventions.of("given", **conventions))
    return RecurrentClassifier.of(network.state_dict(), card, Description("a test", ""))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cell=st.sampled_from(["lstm", "gru", "rnn", "relu"]),
    layers=st.integers(1, 3),
    outputs=st.integers(1, 4),
    readout=st.sampled_from(["last", "mean", "max", "layers", "cell"]),
    flags=st.tuples(*[st.booleans()] * 7),
)
def test_every_way_of_stepping_gives_the_modules_logits(cell, layers, outputs, readout, flags):
    bias, learned_start, one_hot, mlp, projected, bos, eos = flags
    if (readout == "cell" and cell != "lstm") or (readout == "layers" and layers == 1):
        readout = "last"
    network = Network(
        cell,
        len(TOKENS),
        outputs=outputs,
        readout=readout,
        one_hot=one_hot,
        between=nn.ReLU() if mlp else None,
        learned_start=learned_start,
        num_layers=layers,
        bias=bias,
        **({"proj_size": 3} if projected and cell == "lstm" else {}),
    )
    frame = {"bos": "<bos>" if bos else None, "eos": "<eos>" if eos else None}
    model = classifier(network, TOKENS, cell=cell, readout=readout, **frame)
    words = some_words()
    expected = source_logits(
        network, words, TOKENS, lambda word: ["<bos>"] * bos + list(word) + ["<eos>"] * eos
    )
    assert_same_logits(model, words, expected)

    stepper = model.stepper()
    level, levels = stepper.start(), []
    for _ in range(3):
        level = stepper.successors(level)
        levels.append(stepper.scores(level, Budget()))
    np.testing.assert_allclose(np.concatenate(levels), expected[: 3 + 9 + 27], atol=1e-4)

    word = model.alphabet.encode(words[-2:-1])
    along = model.scores_along(word.code(0), np.arange(word.longest + 1))
    np.testing.assert_allclose(stepper.run_prefixes(word, Budget()), along, atol=1e-4)
    np.testing.assert_allclose(along[-1], expected[-2], atol=1e-4)


def test_the_papers_gru_resets_before_the_matrix():
    network = Network("gru")
    rnn, words = network.rnn, some_words()

    def by_the_equations(ids):
        h = torch.zeros(6)
        (w_r, w_z, w_h), (u_r, u_z, u_h) = rnn.weight_ih_l0.chunk(3), rnn.weight_hh_l0.chunk(3)
        b_r, b_z, b_h = (rnn.bias_ih_l0 + rnn.bias_hh_l0).chunk(3)
        for x in network.embedding(ids[0]):
            z = torch.sigmoid(w_z @ x + u_z @ h + b_z)
            r = torch.sigmoid(w_r @ x + u_r @ h + b_r)
            h = z * h + (1 - z) * torch.tanh(w_h @ x + u_h @ (r * h) + b_h)
        return network.fc(h[None])

    expected, model = source_logits(by_the_equations, words), classifier(network, cell="gru-paper")
    assert_same_logits(model, words, expected)
    assert np.abs(source_logits(network, words) - expected).max() > 1e-2
    stepper = model.stepper()
    pairs = stepper.successors(stepper.successors(stepper.start()))
    np.testing.assert_allclose(stepper.scores(pairs, Budget()), expected[3:12], atol=1e-5)


def test_the_empty_word_is_read_from_the_initial_state():
    network = Network(num_layers=2, learned_start=True)
    assert_same_logits(classifier(network), [()], network.fc(network.h0[-1:]).detach())


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_large_batches_take_other_kernels_and_agree(cell):
    network = Network(cell, hidden=128, num_layers=2)
    ids = np.random.default_rng(0).integers(3, size=(1500, 9))
    stepper = classifier(network).stepper()
    scores = stepper.run(stepper.start(), np.zeros(1500, np.int64), Words.rows(ids), Budget())
    np.testing.assert_allclose(scores, network(torch.from_numpy(ids)).detach(), atol=1e-5)


def test_words_of_a_batch_share_their_prefixes():
    every_word = np.array(list(np.ndindex(*[3] * 7)))
    stepper = classifier(Network()).stepper()
    stepper.run(stepper.start(), np.zeros(3**7, np.int64), Words.rows(every_word), Budget())
    assert stepper.work == sum(3**length for length in range(1, 8))


def test_a_spent_budget_stops_a_run():
    stepper = classifier(Network()).stepper()
    with pytest.raises(OutOfTime):
        stepper.run_prefixes(Words.of([[0] * 1000]), Budget(1e-9))


@pytest.mark.parametrize("readout", ["last", "mean"])
def test_all_arithmetic_stays_on_the_chosen_device(readout):
    """Tensors on `meta`, like those on `cuda`, refuse to be mixed with the CPU's."""
    network = Network(tokens=5, num_layers=2, between=nn.ReLU())
    stepper = classifier(network, TOKENS, readout=readout, bos="<bos>").stepper("meta")
    states = stepper.step(stepper.successors(stepper.start()), np.arange(3))
    assert states.is_meta and len(states) == 3


def test_an_unknown_device_is_bad_input():
    with pytest.raises(InputError, match="'abacus' cannot be used"):
        classifier(Network()).stepper("abacus")


def test_a_cell_that_is_only_in_the_table_is_opened_run_and_stepped(tmp_path, monkeypatch):
    def step(driven, h, weight, bias):
        keep, new = (driven + nn.functional.linear(h, weight, bias)).chunk(2, -1)
        return torch.lerp(new.tanh(), h, keep.sigmoid())

    monkeypatch.setitem(CELLS, "made-up", CellKind("made-up cell", 2, step=step))
    torch.manual_seed(0)
    w, u, b, head = torch.randn(10, 3), torch.randn(10, 5) / 3, torch.randn(10), torch.randn(2, 5)

    def network(ids):
        h = torch.zeros(5)
        for symbol in ids[0]:
            h = step(w[:, symbol], h, u, b)
        return (head @ h)[None]

    tensors = {"cell.weight_ih": w, "cell.weight_hh": u, "cell.bias_hh": b, "fc.weight": head}
    torch.save(tensors, tmp_path / "model.pt")
    model, words = load(tmp_path / "model.pt", alphabet="abc"), some_words()
    assert "5 made-up cell" in model.description.summary and model.stepper().recurrent
    assert_same_logits(model, words, source_logits(network, words))
