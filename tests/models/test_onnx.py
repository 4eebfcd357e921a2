"""ONNX files from torch's exporter: converted if the runtime agrees, else run as they are."""

import sys

import onnx
import onnxruntime
import pytest
import torch
from models.forms import export_onnx
from models.modules import said
from models.sources import (
    Around,
    Network,
    assert_same_logits,
    every_step,
    some_words,
    source_logits,
)
from torch import nn

from seqaudit import InputError, load

WORDS = some_words()


class AtLength(Around):
    def forward(self, ids, lengths):
        return every_step(self.net, ids)[torch.arange(ids.shape[0]), lengths - 1]


@pytest.mark.parametrize(
    "network",
    [
        Network(num_layers=2, learned_start=True),
        Network("gru", one_hot=True, outputs=1, readout="mean"),
        Network("relu", bias=False, between=nn.Tanh(), outputs=3),
        Network("rnn", readout="max"),
        Network("gru", bidirectional=True, num_layers=2, between=nn.ReLU()),
    ],
)
def test_recurrent_graphs_are_converted_and_checked_against_the_runtime(tmp_path, network):
    model = load(export_onnx(network, tmp_path / "m.onnx"), alphabet="abc")
    assert "checked against onnxruntime" in said(model)
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


@pytest.mark.parametrize(
    ("module", "example"),
    [
        (Around(lambda net, x: net(x.T)), None),
        (Around(lambda net, x: net(x).softmax(1)), None),
        (Around(every_step), (torch.zeros(1, 4, dtype=torch.int32),)),
        (AtLength(None), (torch.zeros(2, 4, dtype=torch.long), torch.tensor([4, 4]))),
    ],
)
def test_other_inputs_and_outputs(tmp_path, module, example):
    model = load(export_onnx(module, tmp_path / "m.onnx", example), alphabet="abc")
    assert model.stepper().recurrent
    assert_same_logits(model, WORDS, source_logits(Network(), WORDS))


def test_bits_that_go_in_as_numbers_from_a_state_dict_a_module_and_a_graph(tmp_path):
    module = Around(lambda net, x: net.fc(net.rnn(x)[0][:, -1]), Network(tokens=1, one_hot=True))
    words = some_words("10")
    expected = source_logits(lambda ids: module(ids[..., None].float()), words, "01")
    path = export_onnx(module, tmp_path / "m.onnx", (torch.zeros(2, 5, 1),))
    for source in (module.state_dict(), module, path):
        model = load(source, alphabet="10")
        assert model.stepper().recurrent
        assert_same_logits(model, words, expected)


def test_onnxs_own_form_of_gru_is_the_papers(tmp_path):
    path = export_onnx(Network("gru"), tmp_path / "m.onnx")
    graph = onnx.load(path)
    (gru,) = (node for node in graph.graph.node if node.op_type == "GRU")
    next(each for each in gru.attribute if each.name == "linear_before_reset").i = 0
    onnx.save(graph, path)
    session = onnxruntime.InferenceSession(path)

    def by_the_runtime(ids):
        return torch.from_numpy(session.run(None, {"input": ids.numpy()})[0])

    model = load(path, alphabet="abc")
    assert model.weights.layers[0].cell == "gru-paper"
    assert_same_logits(model, WORDS, source_logits(by_the_runtime, WORDS))


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (Network(between=nn.LayerNorm(5)), "no known architecture"),
        (Around(lambda net, x: net.embedding(x).mean(1)), "the graph has no LSTM, GRU or RNN"),
    ],
)
def test_other_graphs_are_black_boxes(tmp_path, module, reason):
    model = load(export_onnx(module, tmp_path / "m.onnx"), alphabet="abc")
    assert not model.stepper().recurrent and reason in said(model)
    assert_same_logits(model, WORDS, source_logits(module, WORDS))


def test_a_frozen_length_means_padding_if_there_is_a_token_for_it(tmp_path):
    network, tokens = Network(tokens=4), ["<pad>", "a", "b", "c"]
    path = export_onnx(network, tmp_path / "m.onnx", dynamic=False)
    padded = source_logits(network, WORDS, tokens, lambda word: [*word, *["<pad>"] * 5][:5])
    assert_same_logits(load(path, vocab=tokens), WORDS, padded)

    unpadded = load(path, vocab=tokens, pad_to=0)
    assert "takes only 5 tokens" in said(unpadded)
    assert_same_logits(unpadded, WORDS, source_logits(network, WORDS, tokens))

    left = source_logits(network, WORDS, tokens, lambda word: [*["<pad>"] * 5, *word][-5:])
    known = dict(zip(WORDS[-9:], left[-9:], strict=True))
    assert_same_logits(load(path, vocab=tokens, logits=known), WORDS, left)


def test_a_frozen_black_box_with_no_padding_token_is_told_how_to_go_on(tmp_path):
    path = export_onnx(Network(between=nn.LayerNorm(5)), tmp_path / "m.onnx", dynamic=False)
    with pytest.raises(InputError, match=r"takes only 5 tokens.*export it with a dynamic length"):
        load(path, alphabet="abc")


def test_weights_in_a_file_of_their_own(tmp_path):
    path = export_onnx(Network(), tmp_path / "m.onnx")
    onnx.save(
        onnx.load(path), path, save_as_external_data=True, location="m.data", size_threshold=0
    )
    assert_same_logits(load(path, alphabet="abc"), WORDS, source_logits(Network(), WORDS))
    (tmp_path / "m.data").unlink()
    with pytest.raises(InputError, match=r"\.data file, keep it in the same folder"):
        load(path, alphabet="abc")


@pytest.mark.parametrize("alphabet", ["ab", "abcd"])
def test_an_alphabet_of_the_wrong_size_is_an_error(tmp_path, alphabet):
    with pytest.raises(InputError, match=r"the embedding has 3 rows|Check the vocabulary"):
        load(export_onnx(Network(), tmp_path / "m.onnx"), alphabet=alphabet)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    path = export_onnx(Network(), tmp_path / "m.onnx")
    (tmp_path / "m.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    cases = [("onnxruntime", path, "onnx"), ("h5py", tmp_path / "m.h5", "keras")]
    for module, source, extra in [*cases, ("transformers", "hf:name", "hf")]:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
            load(source, alphabet="abc")
