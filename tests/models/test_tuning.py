"""Tuned and grown models, and their files as the frameworks' own loaders read them."""

import argparse
import json
import pickle
from dataclasses import replace

import h5py
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from models import keras_models
from models.forms import export_onnx
from models.keras_models import FROM_ONE, L, built, graph, keras, padded
from models.sources import Around, Network, some_words, source_logits
from models.test_keras_files import EMBEDDING, HEAD, as_keras_2
from models.test_transformers import tiny
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.functional import pad

from seqaudit import InputError, load
from seqaudit.models.compute.cells import CELLS
from seqaudit.models.folder import saved
from seqaudit.models.recurrent.weights import RecurrentLayer

WORDS = some_words()
CLASS = """
from models.sources import Network

def make(hidden):
    return Network("gru", hidden=hidden)
"""


def encoded(model, words=WORDS):
    return model.alphabet.encode(words)


def tuned(model, words=WORDS):
    """After one step. The logits that were trained are those of the model, before and after."""
    tuning, codes = model.tuning(), encoded(model, words)
    before, logits = model.scores(codes), tuning.logits(codes)
    np.testing.assert_allclose(logits.detach(), before, atol=1e-4)
    logits.log_softmax(1)[:, 0].sum().backward()
    torch.optim.Adam(tuning.parameters.values(), 0.02).step()
    new = tuning.classifier()
    np.testing.assert_allclose(tuning.logits(codes).detach(), new.scores(codes), atol=5e-3)
    assert np.abs(new.scores(codes) - before).max() > 0.01
    np.testing.assert_array_equal(model.scores(codes), before)
    return new


def grown(model, wider=0):
    """With two more units in its one layer, all of whose weights are random."""
    weights, rng = model.weights, torch.Generator().manual_seed(0)
    (layer,), (first, *rest) = weights.layers, weights.head

    def filled(tensor, *shape):
        return 0.3 * torch.randn(*shape, generator=rng).to(tensor)

    units, width = layer.hidden + 2, weights.embedding.shape[1] + wider
    rows, like = CELLS[layer.cell].gates * units, layer.input_weight
    sizes = (rows, width), (rows, units), (rows,), (rows,)
    initial = tuple(pad(state, (0, 2)) for state in layer.initial)
    new = replace(
        weights,
        embedding=filled(like, len(weights.embedding), width),
        layers=(RecurrentLayer(layer.cell, *(filled(like, *size) for size in sizes), initial),),
        head=(replace(first, weight=filled(like, len(first.weight), units)), *rest),
    )
    return model.with_weights(new)


def write(model, tmp_path, words=WORDS, **options):
    """Gives the file in the format that came in, and what is said of it. The folder must open."""
    folder, codes = tmp_path / "out", encoded(model, words)
    files, written = saved(model, codes)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    reopened = load(folder, **options)
    np.testing.assert_allclose(reopened.scores(codes), model.scores(codes), atol=1e-5)
    return written.file and folder / written.file, written.sentence


def assert_loads(state, network, model):
    network.load_state_dict(state)
    np.testing.assert_allclose(source_logits(network, WORDS), model.scores(encoded(model)), 0, 1e-4)


# Tuning


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (Network(num_layers=2, learned_start=True), {"accept": 0}),
        (Network("gru", one_hot=True, outputs=1), {"cell": "gru-paper", "readout": "max"}),
        (Network("relu", bidirectional=True, between=nn.ReLU()), {"cell": "relu"}),
        (Network(proj_size=3), {"pad": "zeros", "pad_to": 6, "truncate": "left"}),
    ],
)
def test_a_state_dict_is_tuned_as_it_is_deployed(tmp_path, network, options):
    model = tuned(load(network.state_dict(), alphabet="abc", **options), [(), *WORDS])
    assert write(model, tmp_path)[0].name == "model.safetensors"
    again = model.with_weights(model.weights)
    np.testing.assert_allclose(again.scores(encoded(model)), model.scores(encoded(model)), 0, 1e-5)


class Normalised(Network):
    """Nothing that seqaudit's own layers can run."""

    def __init__(self):
        super().__init__()
        self.norm, self.drop = nn.BatchNorm1d(2), nn.Dropout()
        self.embedding.requires_grad_(False)

    def forward(self, ids):
        return self.norm(self.drop(super().forward(ids))).softmax(1)


class Stepwise(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.mix, self.out = (
            nn.Embedding(3, 4),
            nn.Bilinear(4, 4, 4),
            nn.Linear(4, 2),
        )

    def init_hidden(self):
        return torch.ones(1, 4)

    def forward(self, token, hidden):
        hidden = self.mix(self.embedding(token), hidden).tanh()
        return self.out(hidden), hidden


def test_a_module_is_tuned_without_being_touched(tmp_path):
    module = Normalised()
    before = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    model = tuned(load(module, alphabet="abc"))
    assert module.training
    torch.testing.assert_close(dict(module.state_dict()), before)
    changed = {name for name in before if not torch.equal(before[name], model.tensors[name])}
    assert changed == {name for name, each in module.named_parameters() if each.requires_grad}
    assert model.gradients() is not None

    files, written = saved(model, encoded(model))
    assert "your module" in written.sentence
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match="Normalised"):
        load(tmp_path)


def test_a_module_that_does_one_step_at_a_time():
    torch.manual_seed(0)
    tuned(load(Stepwise(), alphabet="abc"))


def test_a_network_that_is_fed_by_the_users_function(tmp_path):
    def prepare(text):
        return ["abc".index(symbol) for symbol in text[::-1]]

    options = {"prepare": prepare, "alphabet": "abc"}
    write(tuned(load(Network().state_dict(), **options)), tmp_path, **options)


def test_a_hugging_face_classifier(tmp_path):
    words = [("key",), ("the", "key"), ("is", "the", "is")]
    options = {"symbols": ["the", "key", "is"]}
    model = tuned(load(tiny("BertForSequenceClassification"), **options), words)
    assert "transformers" in write(model, tmp_path, words, **options)[1]


def test_what_gradients_cannot_pass_is_refused():
    with pytest.raises(InputError, match="can only be asked"):
        load(lambda word: len(word) % 2 == 0, alphabet="abc").tuning()
    with pytest.raises(InputError, match="gradients do not pass"):
        load(Around(lambda net, x: net(x).detach().sin()), alphabet="abc").tuning()


# Torch files


def in_old_format(content, path):
    torch.save(content, path, _use_new_zipfile_serialization=False)


def with_frames(content, path):
    torch.save(content, path, pickle_protocol=4)


def by_pickle(content, path):
    path.write_bytes(pickle.dumps(content))


def flattened(state):
    """All in one storage, as cuDNN leaves the weights of a recurrent layer."""
    flat = torch.cat([each.flatten() for each in state.values()])
    parts = flat.split([each.numel() for each in state.values()])
    return {name: part.view_as(state[name]) for name, part in zip(state, parts, strict=True)}


@pytest.mark.parametrize(
    ("save", "change", "hidden"),
    [
        *((save, tuned, 6) for save in (torch.save, in_old_format, by_pickle)),
        *((save, grown, 8) for save in (torch.save, in_old_format, with_frames)),
    ],
)
def test_a_checkpoint_keeps_its_other_entries(tmp_path, save, change, hidden):
    state = {f"module.{k}": v for k, v in flattened(Network().half().state_dict()).items()}
    others = {"epoch": 300, "args": argparse.Namespace(rate=0.1), "losses": torch.arange(3.0)}
    save({"first": 1, "model": state, **others}, tmp_path / "m.ckpt")
    model = change(load(tmp_path / "m.ckpt", alphabet="abc"))
    path, _ = write(model, tmp_path)

    assert path.name == "repaired.ckpt"
    if save is by_pickle:
        found = pickle.loads(path.read_bytes())
    else:
        found = torch.load(path, weights_only=False, mmap=save is torch.save)
    assert (found["epoch"], found["args"], found["losses"].tolist()) == (
        300,
        others["args"],
        [0, 1, 2],
    )
    assert {each.dtype for each in found["model"].values()} == {torch.float16}
    plain = {name.removeprefix("module."): each for name, each in found["model"].items()}
    assert_loads(plain, Network(hidden=hidden), model)
    np.testing.assert_array_equal(load(path).scores(encoded(model)), model.scores(encoded(model)))


def test_a_pickled_module_is_tuned_but_cannot_grow(tmp_path):
    torch.save(Network(), tmp_path / "m.pt")
    model = load(tmp_path / "m.pt", alphabet="abc")
    new = tuned(model)
    module = torch.load(write(new, tmp_path)[0], weights_only=False)
    np.testing.assert_allclose(source_logits(module, WORDS), new.scores(encoded(new)), atol=1e-5)
    files, written = saved(grown(model), encoded(model))
    assert written.file is None
    assert "repaired.pt" not in files
    assert "grew from 6 to 8" in written.sentence


@pytest.mark.parametrize(("change", "hidden"), [(tuned, 6), (grown, 8)])
def test_the_users_class_runs_the_new_file(tmp_path, change, hidden):
    (tmp_path / "net.py").write_text(CLASS)
    state = {f"net.{k}": v.bfloat16() for k, v in Network("gru").state_dict().items()}
    save_file(state, tmp_path / "m.safetensors", {"author": "someone"})
    module = f"{tmp_path}/net.py:make(6)"
    model = change(load(tmp_path / "m.safetensors", alphabet="abc", module=module))
    path, sentence = write(model, tmp_path)
    assert f"net.py:make({hidden})" in sentence
    with safe_open(path, "pt") as file:
        assert file.metadata() == {"author": "someone"}
    plain = {name.removeprefix("net."): each for name, each in load_file(path).items()}
    assert_loads(plain, Network("gru", hidden=hidden), model)


def test_no_file_is_made_from_one_that_has_changed(tmp_path):
    torch.save(Network().state_dict(), tmp_path / "m.pt")
    model = tuned(load(tmp_path / "m.pt", alphabet="abc"))
    torch.save(Network(seed=1).state_dict(), tmp_path / "m.pt")
    path, sentence = write(model, tmp_path)
    assert path is None
    assert "has changed since" in sentence


def test_no_file_is_handed_over_that_gives_other_outputs(tmp_path, monkeypatch):
    path = export_onnx(Network(), tmp_path / "m.onnx")
    model, old = tuned(load(path, alphabet="abc")), path.read_bytes()
    monkeypatch.setattr("seqaudit.models.formats.onnx.file.with_weights", lambda *_: old)
    written, sentence = write(model, tmp_path)
    assert written is None
    assert "away" in sentence
    assert not list(tmp_path.glob("out/repaired*"))


# ONNX


class Convolutional(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.fc = nn.Embedding(3, 4), nn.Linear(5, 2)
        self.conv = nn.Conv1d(4, 5, 3, padding=1)

    def forward(self, ids):
        return self.fc(self.conv(self.embedding(ids).transpose(1, 2)).relu().amax(2))


@pytest.mark.parametrize(
    ("network", "change"),
    [
        (Network(num_layers=2, learned_start=True, bidirectional=True), tuned),
        (Convolutional(), tuned),
        (Network("gru", bias=False, between=nn.Tanh()), lambda model: grown(model, wider=1)),
        (Network(learned_start=True, one_hot=True, outputs=1), lambda model: grown(model, wider=1)),
    ],
)
def test_an_onnx_graph(tmp_path, network, change):
    model = change(load(export_onnx(network, tmp_path / "m.onnx"), alphabet="abc"))
    path, _ = write(model, tmp_path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)

    def run(ids):
        return torch.from_numpy(session.run(None, {"input": ids.numpy()})[0])

    np.testing.assert_allclose(source_logits(run, WORDS), model.scores(encoded(model)), atol=1e-4)


# Keras


def with_banks(x):
    x = L.Embedding(4, 3)(x)
    first = L.BatchNormalization()(L.Conv1D(2, 2, use_bias=False)(x))
    second = L.BatchNormalization(center=False)(L.Conv1D(3, 3)(x))
    pooled = [L.GlobalMaxPooling1D()(L.ReLU()(each)) for each in (second, first)]
    return L.Dense(2, "softmax", use_bias=False)(L.Concatenate()(pooled))


def recurrent(layer):
    return built([L.Embedding(4, 3), layer, L.Dropout(0.5), L.Dense(1, "sigmoid")], (6,))


@pytest.mark.parametrize(
    ("name", "make", "change"),
    [
        ("m.keras", lambda: recurrent(L.Bidirectional(L.GRU(3))), tuned),
        ("m.keras", lambda: recurrent(L.LSTM(3)), lambda model: grown(model, wider=1)),
        ("m.h5", lambda: recurrent(L.GRU(3, reset_after=False)), grown),
        ("m.h5", lambda: graph(with_banks, (6,)), tuned),
        ("m.keras", lambda: recurrent(L.SimpleRNN(3, activation="softsign")), tuned),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipping variable loading", "ignore:__array__")
def test_keras_loads_the_new_file(tmp_path, name, make, change):
    network = make()
    network.compile("adam", "mse")
    network.optimizer.build(network.trainable_variables)
    model = change(load(keras_models.saved(network, tmp_path, name), vocab=FROM_ONE))
    path, _ = write(model, tmp_path)
    loaded = keras.saving.load_model(path, compile=name == "m.keras")
    keras_models.assert_same_probabilities(model, loaded, padded(6))


def test_a_keras_2_file_stays_one(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [[(4, 3)], [(3, 8), (2, 8), (16,)], [(2, 2), (2,)]]
    arrays = [[rng.normal(size=shape).astype(np.float16) for shape in layer] for layer in shapes]
    entries = [EMBEDDING, ("CuDNNLSTM", {"units": 2, "return_sequences": False}), HEAD]
    model = grown(load(as_keras_2(tmp_path / "m.h5", arrays, entries), vocab=FROM_ONE))
    path, _ = write(model, tmp_path)
    with h5py.File(path) as file:
        assert file.attrs["keras_version"] == b"2.0.6"
        layer = json.loads(file.attrs["model_config"].decode())["config"][1]
        assert (layer["class_name"], layer["config"]["units"]) == ("CuDNNLSTM", 4)
        bias = file["model_weights/l1/l1/w2:0"]
        assert (bias.shape, bias.dtype) == ((32,), np.float16)
    np.testing.assert_array_equal(load(path).scores(encoded(model)), model.scores(encoded(model)))


def test_a_bias_that_keras_lacks_is_never_learned(tmp_path):
    network = built([L.Embedding(4, 3), L.LSTM(3), L.Dense(2, use_bias=False)])
    model = load(keras_models.saved(network, tmp_path), vocab=FROM_ONE)
    assert not model.tuning().parameters.keys() & {"rnn.bias_hh_l0", "fc.0.bias"}
    moved = {name: tensor + 1 for name, tensor in model.tensors.items()}
    assert not model.weights_from(moved).head[0].bias.any()
    assert not model.with_tensors(moved).tensors["rnn.bias_hh_l0"].any()
    assert "no place for" in saved(model.with_tensors(moved), encoded(model)).written.sentence
