"""Keras files in the layouts of other releases and systems, and those that are refused."""

import io
import json
import zipfile

import h5py
import numpy as np
import pytest
from models.keras_models import (
    FROM_ONE,
    WORDS,
    L,
    assert_same_probabilities,
    built,
    graph,
    ids,
    keras,
    padded,
    saved,
)

from seqaudit import InputError, load

pytestmark = pytest.mark.filterwarnings("ignore")


def rewritten(path, config=None, rename=str, version=None, assets=None):
    """A `.keras` file with its list of layers edited, and its arrays under other names."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    description, weights = json.loads(members["config.json"]), io.BytesIO()
    if config:
        config(description["config"]["layers"])
    with h5py.File(io.BytesIO(members["model.weights.h5"])) as old, h5py.File(weights, "w") as new:
        names = []
        old.visit(names.append)
        for name in names:
            if isinstance(old[name], h5py.Dataset):
                new[rename(name)] = old[name][()]
    members |= {"config.json": json.dumps(description), "model.weights.h5": weights.getvalue()}
    if version:
        members["metadata.json"] = json.dumps({"keras_version": version})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | (assets or {})).items():
            archive.writestr(name, content)
    return path


def as_keras_2(path, network, entries, version=b"2.0.6"):
    """The weights of a Sequential, under a list of layers as early releases wrote it."""
    listed = [
        {"class_name": k, "config": {"name": f"l{n}", **c}} for n, (k, c) in enumerate(entries)
    ]
    with h5py.File(path, "w") as file:
        file.attrs["keras_version"] = np.bytes_(version)
        model = {"class_name": "Sequential", "config": listed}
        file.attrs["model_config"] = np.bytes_(json.dumps(model))
        for number, arrays in enumerate(network):
            group = file.create_group(f"model_weights/l{number}")
            names = [f"l{number}/w{at}:0" for at in range(len(arrays))]
            group.attrs["weight_names"] = np.array(names, "S")
            for name, array in zip(names, arrays, strict=True):
                group[name] = array
    return path


EMBEDDING = "Embedding", {"input_dim": 4, "output_dim": 3, "batch_input_shape": [None, 6]}
HEAD = "Dense", {"units": 2, "activation": "softmax"}


def test_keras_2s_hard_sigmoid_and_gru(tmp_path):
    def hard(x):
        return keras.ops.clip(0.2 * x + 0.5, 0, 1)

    gru = L.GRU(3, recurrent_activation=hard, reset_after=False)
    network = built([L.Embedding(4, 3), gru, L.LeakyReLU(0.4), L.Dense(2, "softmax")])
    settings = {"units": 3, "activation": "tanh", "recurrent_activation": "hard_sigmoid"}
    entries = [EMBEDDING, ("GRU", settings | {"implementation": 0}), ("LeakyReLU", {"alpha": 0.4})]
    arrays = [layer.get_weights() for layer in network.layers]
    model = load(as_keras_2(tmp_path / "m.h5", arrays, [*entries, HEAD]), vocab=FROM_ONE)
    assert_same_probabilities(model, network, padded(6))


def test_weights_in_cudnns_layout(tmp_path):
    network = built([L.Embedding(4, 3), L.LSTM(2), L.Dense(2, "softmax")])
    table, (kernel, recurrent, bias), head = (layer.get_weights() for layer in network.layers)
    cudnn = [
        np.hstack([gate.T.reshape(gate.shape) for gate in np.hsplit(kernel, 4)]),
        np.hstack([gate.T for gate in np.hsplit(recurrent, 4)]),
        np.concatenate([bias - 1, np.ones_like(bias)]),
    ]
    entries = [EMBEDDING, ("CuDNNLSTM", {"units": 2, "return_sequences": False}), HEAD]
    model = load(as_keras_2(tmp_path / "m.h5", [table, cudnn, head], entries), vocab=FROM_ONE)
    assert_same_probabilities(model, network, padded(6))


def on_windows(name):
    group, _, rest = name.partition("/vars/")
    return group.replace("/", "\\") + f"/vars/{rest}"


def in_keras_2_13(name):
    return name.replace("layers", "_layer_checkpoint_dependencies").replace("dense_1", "dense_2")


@pytest.mark.parametrize(
    "rename", [on_windows, in_keras_2_13, lambda x: on_windows(in_keras_2_13(x))]
)
def test_other_names_for_the_arrays(tmp_path, rename):
    layers = [L.Embedding(3, 3), L.Bidirectional(L.GRU(2)), L.Dense(4), L.Dense(2, "softmax")]
    network = built(layers)
    model = load(rewritten(saved(network, tmp_path), rename=rename), alphabet="abc")
    assert_same_probabilities(model, network, map(ids, WORDS))


@pytest.mark.parametrize("version", ["2.13.1", "3.15.1"])
def test_masks_pass_through_recurrent_layers_in_earlier_releases(tmp_path, version):
    body = [L.GRU(3, "relu", return_sequences=True), L.GRU(3), L.Dense(2, "softmax")]
    network = built([L.Embedding(4, 3, mask_zero=True), *body], functional=True)
    model = load(rewritten(saved(network, tmp_path), version=version), alphabet="abc", pad_to=9)
    assert_same_probabilities(model, network, [ids(word, first=1) for word in WORDS])


@pytest.mark.parametrize("merge", [L.Add, L.Multiply, L.Concatenate])
def test_in_keras_2_one_masked_input_masks_a_merge(tmp_path, merge):
    def body(x):
        both = [L.Embedding(4, 3, mask_zero=True)(x), L.Embedding(4, 3)(x)]
        return L.Dense(2, "softmax")(L.GRU(2)(merge()(both)))

    network = graph(body)
    model = load(rewritten(saved(network, tmp_path), version="2.13.1"), alphabet="abc", pad_to=9)
    assert_same_probabilities(model, network, [ids(word, first=1) for word in WORDS])


def with_vectorization(tmp_path, **settings):
    """TextVectorization needs TensorFlow, so its entry and its vocabulary are put in by hand."""
    network = built([L.Embedding(6, 3), L.GRU(3), L.Dense(2, "softmax")], (4,))
    config = {"name": "text", "standardize": "lower_and_strip_punctuation", "split": "whitespace"}
    config |= {"output_mode": "int", "output_sequence_length": 4, "vocabulary": None, **settings}
    entry = {"module": "keras.layers", "class_name": "TextVectorization", "config": config}
    assets = {"assets/layers/text_vectorization/vocabulary.txt": "\r\n[UNK]\r\nthe\r\ncats\r\nsat"}
    path = rewritten(saved(network, tmp_path), lambda x: x.insert(1, entry), assets=assets)
    return path, network


@pytest.mark.parametrize("listed", [None, ["the", "cats", "sat"]])
def test_a_text_layer_gives_the_vocabulary_and_the_text_rules(tmp_path, listed):
    path, network = with_vectorization(tmp_path, vocabulary=listed)
    model = load(path)
    texts = ["The cat's  mat!", "sat", "the the cats sat sat"]
    assert_same_probabilities(model, network, [[2, 3, 1, 0], [4, 0, 0, 0], [2, 2, 3, 4]], texts)
    assert model.has_weights and not model.description.caveats


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"vocabulary": "words.txt"}, "reads another file"),
        ({"output_mode": "tf_idf"}, "output_mode='tf_idf'"),
        ({"split": {"class_name": "function", "config": "mine"}}, "'mine'.*is code"),
    ],
)
def test_a_text_layer_that_a_card_cannot_express_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        load(with_vectorization(tmp_path, **settings)[0])


class Mine(L.Dense):
    pass


def doubled(x):
    return 2 * x


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (lambda: L.Lambda(lambda x: x), "Lambda layer.*carries code"),
        (lambda: L.TimeDistributed(keras.Sequential([L.Lambda(doubled)])), "Lambda layer"),
        (lambda: keras.Sequential([Mine(2)]), "Mine layer.*custom"),
        (lambda: L.RNN(L.GRUCell(2, doubled)), "custom activation 'doubled'"),
    ],
)
def test_code_is_refused_at_any_depth_before_keras_is_asked(
    tmp_path, monkeypatch, name, layer, cause
):
    path = saved(built([L.Embedding(3, 2), layer(), L.Dense(2)], (4,)), tmp_path, name)
    monkeypatch.setattr("seqaudit.models.formats.keras.running._import_keras", pytest.fail)
    with pytest.raises(InputError, match=rf"{cause}.*file\.py:name"):
        load(path, alphabet="abc")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda layers: layers[2].update(module="my_keras"), "GRU layer.*custom"),
        (lambda layers: layers[2].update(class_name="TFSMLayer"), "TFSMLayer"),
        (lambda layers: layers[2]["config"].update(activation="relu", peephole=1), "peephole"),
        (lambda layers: layers[2]["config"].update(activation="relu", units=10**9), "too small"),
        (lambda layers: layers.extend(layers[2:3] * 2000), "limit of 2,000 layers"),
    ],
)
def test_a_description_that_is_not_kerass_own_is_refused(tmp_path, change, cause):
    path = saved(built([L.Embedding(3, 2), L.GRU(2), L.Dense(2)]), tmp_path)
    with pytest.raises(InputError, match=cause):
        load(rewritten(path, change), alphabet="abc")


@pytest.mark.parametrize("kind", ["link", "storage"])
def test_other_files_are_never_read(tmp_path, kind):
    path = saved(built([L.Embedding(3, 2), L.GRU(2), L.Dense(2)]), tmp_path, "m.h5")
    with h5py.File(path, "a") as file:
        if kind == "link":
            file["more"] = h5py.ExternalLink(tmp_path / "other.h5", "/")
        else:
            file.create_dataset("more", (1,), "f", external=[(str(tmp_path / "other"), 0, 4)])
    with pytest.raises(InputError, match="outside itself"):
        load(path, alphabet="abc")


def test_bare_weights_and_a_file_cut_short_are_refused(tmp_path):
    network = built([L.Embedding(3, 2), L.GRU(2), L.Dense(2)])
    network.save_weights(tmp_path / "m.weights.h5")
    with pytest.raises(InputError, match="weights but no architecture"):
        load(tmp_path / "m.weights.h5", alphabet="abc")
    path = saved(network, tmp_path, "m.h5")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged"):
        load(path, alphabet="abc")


def test_an_older_keras_is_not_trusted_to_run_a_model(tmp_path, monkeypatch):
    path = saved(built([L.Embedding(3, 2), L.GRU(2, "relu"), L.Dense(2)]), tmp_path)
    monkeypatch.setattr(keras, "__version__", "3.11.3")
    with pytest.raises(InputError, match=r"needs Keras 3\.16"):
        load(path, alphabet="abc")
