"""Files that Keras wrote, against Keras's own outputs."""

import json
import subprocess
import sys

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
    probabilities,
    randomised,
    saved,
)

from seqaudit import InputError, load

NAMES = ["m.keras", "m.h5"]

pytestmark = pytest.mark.filterwarnings("ignore")

CONVERTED = {
    "stacked": lambda: [
        L.LSTM(5, return_sequences=True, name="lower"),
        L.Dropout(0.5),
        L.LSTM(5, return_sequences=True, use_bias=False),
        L.GRU(4),
        L.Dense(1, "sigmoid"),
    ],
    "the paper's GRU": lambda: [L.GRU(4, reset_after=False), L.Dense(3), L.Softmax()],
    "ReLU and pooling": lambda: [
        L.SimpleRNN(4, "relu", return_sequences=True),
        L.GlobalMaxPooling1D(),
        L.Activation("tanh"),
        L.Dense(4, "gelu"),
        L.Dense(4),
        L.ReLU(),
        L.Dense(2, "softmax", use_bias=False),
    ],
    "bidirectional": lambda: [
        L.Bidirectional(L.GRU(3, return_sequences=True)),
        L.Bidirectional(L.LSTM(3, return_sequences=True), merge_mode="ave"),
        L.GlobalAveragePooling1D(),
        L.Dense(2, "softmax"),
    ],
}


@pytest.mark.parametrize("name", CONVERTED)
def test_converted_layers_give_kerass_outputs(tmp_path, name):
    network = built([L.Embedding(3, 4), *CONVERTED[name]()], functional=name != "stacked")
    for file in NAMES:
        model = load(saved(network, tmp_path, file), alphabet="abc")
        assert model.has_weights
        assert_same_probabilities(model, network, map(ids, WORDS))


def odd_settings(x):
    x = L.LSTM(3, "relu", "hard_sigmoid", return_sequences=True, go_backwards=True)(x)
    return L.Dense(3, L.LeakyReLU(0.1))(L.PReLU()(L.Flatten()(L.ReLU(max_value=0.3)(x))))


def nested(x):
    inner = built([L.BatchNormalization(), L.Conv1D(4, 2, padding="same")], (6, 4), True)
    each_step = L.TimeDistributed(keras.Sequential([L.BatchNormalization(), L.Dense(2)]))
    return keras.Sequential([L.MaxPooling1D(2), L.GRU(3)])(each_step(inner(inner(x))))


def with_a_state(x):
    _, *state = L.LSTM(3, return_state=True)(x)
    return L.LSTM(3)(x, initial_state=state)


QUERIED = {
    "odd settings": odd_settings,
    "nested and shared": nested,
    "a state passed on": with_a_state,
    "one way after both": lambda x: L.GRU(2)(L.Bidirectional(L.GRU(2, return_sequences=True))(x)),
    "attention": lambda x: L.Flatten()(L.Add()([x, L.MultiHeadAttention(2, 2)(x, x)])),
}


@pytest.mark.parametrize("name", QUERIED)
def test_all_other_built_in_layers_are_run_by_keras(tmp_path, name):
    network = graph(lambda x: L.Dense(3, "softmax")(QUERIED[name](L.Embedding(4, 4)(x))), (6,))
    for file in NAMES:
        model = load(saved(network, tmp_path, file), vocab=FROM_ONE)
        assert "by queries" in model.description.summary
        assert_same_probabilities(model, network, padded(6))


def test_operations_run_and_a_wide_margin_is_not_rounded_off(tmp_path):
    def body(x):
        mean = keras.ops.mean(L.Embedding(3, 2)(x)[:, -2:] * 300, axis=1)
        return L.Dense(1, "sigmoid")(mean)

    network = graph(body)
    model = load(saved(network, tmp_path), alphabet="abc")
    table, kernel, bias = network.get_weights()
    expected = [(300 * table[ids(word)[-2:]].mean(0) @ kernel + bias)[0] for word in WORDS]
    assert np.abs(expected).max() > 20
    np.testing.assert_allclose(model.scores(model.alphabet.encode(WORDS))[:, 1], expected, 1e-4)


@pytest.mark.parametrize("mask_zero", [False, True])
@pytest.mark.parametrize("side", ["pre", "post"])
def test_a_stated_length_pads_and_cuts_as_pad_sequences_does(tmp_path, mask_zero, side):
    layers = [L.Embedding(4, 3, mask_zero=mask_zero), L.LSTM(4), L.Dense(1, "sigmoid")]
    network = built(layers, (6,), functional=True)
    options = {"alphabet": "abc"} if mask_zero else {"vocab": FROM_ONE}
    if side == "post":
        options |= {"pad_side": "right", "truncate": "right"}
    model = load(saved(network, tmp_path), **options)
    assert model.has_weights and bool(model.description.caveats) == (side == "pre")
    assert_same_probabilities(model, network, padded(6, side))


@pytest.mark.parametrize("mask_zero", [False, True])
def test_the_side_is_settled_on_the_models_outputs(tmp_path, mask_zero):
    layers = [L.Embedding(4, 3, mask_zero=mask_zero), L.GRU(4), L.Dense(3, "softmax")]
    network = built(layers, (6,), functional=True)
    known = dict(zip(WORDS, probabilities(network, padded(6, "post")).tolist(), strict=True))
    model = load(saved(network, tmp_path), vocab=FROM_ONE, logits=known)
    assert_same_probabilities(model, network, padded(6, "post"))


def test_a_stated_length_is_kept_when_no_row_is_set_aside_for_padding(tmp_path):
    network = built([L.Embedding(4, 3), L.GRU(4), L.Dense(2, "softmax")], (6,), functional=True)
    model = load(saved(network, tmp_path), alphabet="Xabc")
    assert "--pad X" in model.description.caveats[0]
    assert_same_probabilities(model, network, padded(6))
    with pytest.raises(InputError, match="--first-row 1"):
        load(tmp_path / "m.keras", alphabet="abc")


@pytest.mark.parametrize("first", [L.Identity, L.Masking, lambda: L.Conv1D(3, 2)])
def test_one_hot_input_is_padded_with_zeros(tmp_path, first):
    network = built([first(), L.SimpleRNN(4), L.Dense(2, "softmax")], (6, 3), functional=True)
    model = load(saved(network, tmp_path, "m.h5"), alphabet="abc")
    assert_same_probabilities(model, network, np.eye(4)[padded(6)][..., 1:])


def test_the_first_batch_of_a_sequential_is_no_fixed_length(tmp_path):
    network = keras.Sequential([L.Embedding(4, 3), L.GRU(4), L.Dense(2, "softmax")])
    network(np.ones((2, 4)))
    model = load(saved(randomised(network), tmp_path), vocab=FROM_ONE)
    assert "--pad-to none" in model.description.caveats[0]
    assert any("--pad-to 4" in note for note in model.description.assumptions)
    assert_same_probabilities(model, network, [ids(word, first=1) for word in WORDS])


@pytest.mark.parametrize(
    "body",
    [
        lambda: [L.LSTM(3, return_sequences=True), L.GlobalMaxPooling1D()],
        lambda: [L.Bidirectional(L.LSTM(3, return_sequences=True)), L.GlobalMaxPooling1D()],
        lambda: [L.GRU(3, return_sequences=True), L.GRU(3)],
    ],
)
def test_masked_padding_counts_wherever_it_does_in_keras(tmp_path, body):
    layers = [L.Embedding(4, 3, mask_zero=True), *body(), L.Dense(2, "softmax")]
    network = built(layers, functional=True)
    model = load(saved(network, tmp_path), alphabet="abc", pad_to=8)
    assert_same_probabilities(model, network, padded(8))


def test_a_masked_model_skips_the_padding_that_prepare_adds(tmp_path):
    network = built([L.Embedding(4, 3, mask_zero=True), L.GRU(3), L.Dense(2, "softmax")])
    model = load(saved(network, tmp_path), prepare=lambda text: ([0] * 6 + [*map(ord, text)])[-6:])
    texts = ["".join(map(chr, ids(word, first=1))) for word in WORDS]
    assert_same_probabilities(model, network, padded(6), texts)


def test_masking_skips_the_number_zero(tmp_path):
    network = built([L.Masking(), L.LSTM(3), L.Dense(2, "softmax")], (None, 1))
    model = load(saved(network, tmp_path), symbols=["0", "1", "2"])
    words = [[1, 0, 2], [0, 0, 1], [2, 2, 0, 0]]
    texts = [" ".join(map(str, word)) for word in words]
    assert_same_probabilities(model, network, [np.array(x)[:, None] for x in words], texts)


@pytest.mark.parametrize("body", [lambda: L.GRU(3, return_sequences=True), lambda: L.Conv1D(3, 1)])
@pytest.mark.parametrize("classes", [1, 3])
def test_an_output_at_each_step_makes_a_tagger(tmp_path, body, classes):
    layers = [L.Embedding(4, 3), body(), L.TimeDistributed(L.Dense(classes))]
    network = built(layers, (9,), functional=True)
    model = load(saved(network, tmp_path), vocab=FROM_ONE)
    expected = network(padded(9)).detach().numpy()[padded(9) > 0]
    scores = model.symbol_scores(model.alphabet.encode(WORDS))
    np.testing.assert_allclose(scores[:, -classes:], expected, atol=1e-5)


def test_further_inputs_and_outputs_are_named_as_guesses(tmp_path):
    starts = [keras.Input((6,)), keras.Input((6,))]
    joined = L.Concatenate()([L.Flatten()(L.Embedding(4, 2)(start)) for start in starts])
    network = randomised(keras.Model(starts, [L.Dense(2, "softmax")(joined), L.Dense(3)(joined)]))
    model = load(saved(network, tmp_path), vocab=FROM_ONE)
    assert_same_probabilities(model, lambda x: network([x, x])[0], padded(6))
    assert (
        "2 inputs" in model.description.caveats[0] and "2 outputs" in model.description.caveats[1]
    )
    with pytest.raises(InputError, match="takes only 6 tokens"):
        load(tmp_path / "m.keras", vocab=FROM_ONE, pad_to=7)


def test_keras_is_imported_only_when_needed_on_torch_and_leaves_no_trace(tmp_path):
    saved(built([L.Embedding(3, 2), L.GRU(2), L.Dense(2)]), tmp_path, "converted.keras")
    saved(built([L.Embedding(3, 2), L.GRU(2, "relu"), L.Dense(2)]), tmp_path, "queried.keras")
    script = """
import os, random, sys, torch, seqaudit
os.environ["KERAS_BACKEND"] = "tensorflow"
seqaudit.load("converted.keras", alphabet="abc")
assert "keras" not in sys.modules
def state():
    of_torch = torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()
    return dict(os.environ), random.getstate(), of_torch
before = state()
seqaudit.load("queried.keras", alphabet="abc")
assert state() == before and sys.modules["keras"].backend.backend() == "torch"
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")


def test_the_cases_of_masking_and_pooling(shared):
    folder = shared / "inputs" / "keras-mask-zero-pooling"
    for file, known in json.loads((folder / "expected.json").read_text()).items():
        model = load(folder / file, alphabet="abc")
        scores = model.scores(model.alphabet.encode(list(known)))
        np.testing.assert_allclose(scores, list(known.values()), atol=1e-4)


@pytest.mark.parametrize("length", [None, 67])
def test_outputs_settle_whether_the_first_batch_was_padded(tmp_path, length):
    network = keras.Sequential([L.Embedding(4, 3), L.GRU(4), L.Dense(3, "softmax")])
    network(np.ones((2, 67)))
    inputs = padded(length, "post") if length else [ids(word, first=1) for word in WORDS]
    known = dict(zip(WORDS, probabilities(randomised(network), inputs).tolist(), strict=True))
    model = load(saved(network, tmp_path), vocab=FROM_ONE, logits=known)
    assert_same_probabilities(model, network, inputs)


@pytest.mark.parametrize(("length", "guess"), [(6, "--pad a"), (None, "--pad-to none")])
def test_a_guess_at_the_padding_is_stated_and_costs_no_symbol(tmp_path, length, guess):
    network = built([L.Embedding(3, 3), L.GRU(4), L.Dense(2, "softmax")], (length,), True)
    model = load(saved(network, tmp_path), alphabet="abc")
    assert model.alphabet.symbols == ("a", "b", "c") and guess in model.description.caveats[0]
    inputs = [([0] * 6 + ids(word))[-6:] if length else ids(word) for word in WORDS]
    assert_same_probabilities(model, network, inputs)
