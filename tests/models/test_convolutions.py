"""Convolutional classifiers as their owners write them, against their own forward passes."""

import numpy as np
import pytest
import torch
from models.forms import export_onnx, import_keras
from torch import nn
from torch.nn import functional

import seqaudit
from seqaudit import InputError, load
from seqaudit.models.convolution.classifier import ConvolutionClassifier

TOKENS = ["<pad>", "<unk>", *(f"w{number}" for number in range(8))]
RNG = np.random.default_rng(0)
IDS = [RNG.integers(2, 10, length).tolist() for length in (5, 6, 7, 9, 12, 20, 5, 33, 8, 11)]
WORDS = [[TOKENS[row] for row in ids] for ids in IDS]

pytestmark = pytest.mark.filterwarnings("ignore")


class TextCnn(nn.Module):
    """The layouts of Kim's model that tutorials and the authors' code use."""

    def __init__(self, form="1d", padding=0, activation=torch.relu, hidden=0, norm=False):
        super().__init__()
        torch.manual_seed(0)
        self.form, self.activation = form, activation
        self.embedding = nn.Embedding(10, 6)
        self.static_embedding = nn.Embedding(10, 6) if form == "channels" else None
        make = {
            "1d": lambda w: nn.Conv1d(6, 3, w, padding=w - 1 if padding == "full" else padding),
            "2d": lambda w: nn.Conv2d(1, 3, (w, 6)),
            "channels": lambda w: nn.Conv2d(2, 3, (w, 6)),
            "flat": lambda w: nn.Conv1d(1, 3, w * 6, stride=6),
        }
        self.convs = nn.ModuleList(map(make[form], (2, 3, 4)))
        self.norms = nn.ModuleList(nn.BatchNorm1d(3) if norm else nn.Identity() for _ in range(3))
        for name, tensor in self.norms.state_dict().items():
            if "tracked" not in name:
                tensor.uniform_(0.5, 2)
        self.fc = nn.Linear(hidden or 9, 3)
        if hidden:
            self.fc = nn.Sequential(nn.Linear(9, hidden), nn.Dropout(), nn.Tanh(), self.fc)
        self.eval()

    def forward(self, ids):
        x = self.embedding(ids)
        if self.form == "channels":
            x = torch.stack([x, self.static_embedding(ids)], 1)
        x = {"1d": x.transpose(1, 2), "2d": x[:, None], "flat": x.flatten(1)[:, None]}.get(
            self.form, x
        )
        found = (n(c(x).flatten(2)) for c, n in zip(self.convs, self.norms, strict=True))
        return self.fc(torch.cat([self.activation(each).amax(2) for each in found], 1))


@torch.no_grad()
def logits_of(network, ids=IDS):
    return np.concatenate([network(torch.tensor([row])).numpy() for row in ids])


def assert_reads_as(model, expected):
    assert isinstance(model, ConvolutionClassifier)
    scores = model.scores(model.alphabet.encode(WORDS))
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=1e-4)


@pytest.mark.parametrize("form", ["1d", "2d", "channels", "flat"])
def test_a_bare_state_dict_needs_only_its_vocabulary(form, tmp_path):
    network = TextCnn(form)
    state = {f"module.{name}": tensor for name, tensor in network.state_dict().items()}
    other = {name: tensor + 1 for name, tensor in state.items()}
    torch.save({"ema": other, "model": state, "itos": TOKENS, "epoch": 3}, tmp_path / "best.pt")
    model = load(tmp_path / "best.pt")
    assert_reads_as(model, logits_of(network))
    assert any("assumed; see --conv-padding" in note for note in model.description.assumptions)


VARIANTS = {
    "full padding": {"padding": "full"},
    "same padding and tanh": {"padding": "same", "activation": torch.tanh},
    "one zero and an MLP": {"padding": 1, "hidden": 5},
    "batch norm": {"norm": True},
    "two channels": {"form": "channels"},
}


@pytest.mark.parametrize("name", VARIANTS)
def test_conventions_are_found_from_the_module_its_logits_or_its_export(name, tmp_path):
    network = TextCnn(**VARIANTS[name])
    expected = logits_of(network)
    known = {" ".join(word): row.tolist() for word, row in zip(WORDS, expected, strict=True)}
    assert_reads_as(load(network, vocab=TOKENS), expected)
    assert_reads_as(load(network.state_dict(), vocab=TOKENS, logits=known), expected)
    assert_reads_as(load(export_onnx(network, tmp_path / "m.onnx"), vocab=TOKENS), expected)


def test_a_settled_card_is_saved_and_obeyed(tmp_path):
    network, file = TextCnn(padding="same", norm=True), tmp_path / "m.pt"
    torch.save(network.state_dict(), file)
    with pytest.raises(InputError, match="--logits can confirm"):
        load(file, vocab=TOKENS)
    expected = logits_of(network)
    known = {" ".join(word): row.tolist() for word, row in zip(WORDS, expected, strict=True)}
    seqaudit.card(file, vocab=TOKENS, logits=known, save=True)
    assert_reads_as(load(file), expected)


def test_padding_that_the_model_reads_is_settled():
    network = TextCnn()
    expected = logits_of(network, [(ids + [0] * 8)[:8] for ids in IDS])
    known = {" ".join(word): row.tolist() for word, row in zip(WORDS, expected, strict=True)}
    layers = {"state_activation": "relu", "output_activation": "none"}  # settled in another test
    assert_reads_as(load(network.state_dict(), vocab=TOKENS, logits=known, **layers), expected)


def test_a_short_text_is_filled_up_and_a_long_neighbour_changes_nothing():
    network = TextCnn()
    model = load(network.state_dict(), vocab=TOKENS)
    scores = model.scores(model.alphabet.encode([["w0"], WORDS[7]]))
    np.testing.assert_allclose(scores, logits_of(network, [[2, 0, 0, 0], IDS[7]]), atol=1e-5)


def test_another_pooling_is_a_black_box_and_stacked_weights_are_refused():
    class Averaged(TextCnn):
        def forward(self, ids):
            x = self.embedding(ids).transpose(1, 2)
            return self.fc(torch.cat([functional.relu(c(x)).mean(2) for c in self.convs], 1))

    model = load(Averaged(), vocab=TOKENS)
    assert "black box" in " ".join(model.description.assumptions)
    scores = model.scores(model.alphabet.encode(WORDS))
    np.testing.assert_allclose(scores, logits_of(Averaged()), atol=1e-5)
    stacked = TextCnn().state_dict() | {"top.weight": torch.ones(3, 3, 2)}
    with pytest.raises(InputError, match="not one on top of another"):
        load(stacked, vocab=TOKENS)


@pytest.mark.parametrize("option", [{"readout": "mean"}, {"conv_padding": "wide"}, {"cell": "gru"}])
def test_options_that_do_not_fit_are_refused(option):
    with pytest.raises(InputError, match="cannot be"):
        load(TextCnn().state_dict(), vocab=TOKENS, **option)


def keras_model(body, length):
    keras = import_keras()
    start = keras.Input((length,))
    x = body(keras.layers, keras.layers.Embedding(10, 6)(start))
    model = keras.Model(start, keras.layers.Dense(3, "softmax")(x))
    rng = np.random.default_rng(0)
    for weight in model.weights:
        low = 0.5 if "variance" in weight.path else -0.5
        weight.assign(rng.uniform(low, low + 1, weight.shape))
    return model


def in_a_chain(k, x):
    x = k.ReLU()(k.BatchNormalization()(k.Conv1D(4, 4, padding="same")(k.Dropout(0.2)(x))))
    return k.Dense(5, "relu")(k.GlobalMaxPooling1D()(x))


def side_by_side(k, x):
    pooled = [k.GlobalMaxPooling1D()(k.Conv1D(2, w, activation="tanh")(x)) for w in (2, 3, 4)]
    return k.Concatenate()([pooled[2], pooled[0], pooled[1]])


def as_an_image(k, x):
    x = k.Reshape((12, 6, 1))(x)
    pooled = [k.MaxPool2D((13 - w, 1))(k.Conv2D(2, (w, 6), activation="relu")(x)) for w in (3, 4)]
    return k.Flatten()(k.Concatenate(axis=1)(pooled))


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
@pytest.mark.parametrize(
    ("body", "length"), [(in_a_chain, None), (side_by_side, None), (as_an_image, 12)]
)
def test_keras_files(body, length, suffix, tmp_path):
    network = keras_model(body, length)
    network.save(tmp_path / f"m{suffix}")
    inputs = [([0] * length + ids)[-length:] for ids in IDS] if length else IDS
    expected = np.log(np.concatenate([network(np.array([x])).detach().numpy() for x in inputs]))
    assert_reads_as(load(tmp_path / f"m{suffix}", vocab=TOKENS), expected)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda k, x: k.Flatten()(k.MaxPooling1D(2)(k.Conv1D(2, 3)(x))), "MaxPooling1D"),
        (lambda k, x: k.GlobalMaxPooling1D()(k.Conv1D(2, 3, strides=2)(x)), "strides"),
        (lambda k, x: k.GlobalMaxPooling1D()(k.Conv1D(2, 3, activation="gelu")(x)), "gelu"),
        (lambda k, x: k.GlobalMaxPooling1D()(k.Conv1D(6, 3)(k.Conv1D(6, 2)(x))), "Conv1D"),
    ],
)
def test_keras_layers_that_would_be_misread_are_left_to_keras(body, cause, tmp_path):
    network = keras_model(body, 12)
    network.save(tmp_path / "m.keras")
    model = load(tmp_path / "m.keras", vocab=TOKENS)
    assert any("black box" in note and cause in note for note in model.description.assumptions)
    expected = network(np.array([([0] * 12 + ids)[-12:] for ids in IDS])).detach().numpy()
    ours = model.sentence_classifier().probabilities([" ".join(word) for word in WORDS])
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def order_task(count=600):
    """Only the order of two words tells the class."""
    rng, rows = np.random.default_rng(0), ["text,label"]
    for number in range(count):
        words = rng.choice([f"x{n}" for n in range(20)], rng.integers(2, 8)).tolist()
        words.insert(rng.integers(len(words)), ("man bites", "bites man")[number % 2])
        rows.append(f"{' '.join(words)},{('news', 'dull')[number % 2]}")
    return "\n".join(rows)


@pytest.mark.parametrize("head", [0, 6])
def test_a_trained_folder_loads_resumes_and_is_probed(head, cli, tmp_path):
    (data := tmp_path / "data.csv").write_text(order_task())
    options = ["--data", data, "--cell", "cnn", "--widths", "1,2", "--filters", 4, "--head", head]
    first = cli("train", *options, "--learning-rate", 0.02, "--epochs", 4)
    resumed = cli("train", "--resume", first.folder, "--epochs", 8)
    whole = cli("train", *options, "--learning-rate", 0.02, "--epochs", 8)
    assert resumed.result["accuracy"]["test"]["accuracy"] == 1
    assert resumed.result["history"][-1]["dev_loss"] == whole.result["history"][-1]["dev_loss"]
    model = load(resumed.folder)
    scores = model.scores(model.alphabet.encode([["man", "bites"], ["bites", "man"]]))
    assert [model.class_names[at] for at in scores.argmax(1)] == ["news", "dull"]
    if not head:
        probed = seqaudit.probe(resumed.folder, data=data, task="label", cache=False).to_dict()
        by_layer = {row["layer"]: row["accuracy"] for row in probed["probes"]}
        assert by_layer[0] < 0.7 < 0.95 < by_layer[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cell", "cnn", "--hidden", 4], "--hidden"),
        (["--widths", "2"], "--widths"),
        (["--cell", "cnn", "--widths", "2,x"], "as in 2,3,4"),
        (["--cell", "cnn", "--task", "language-model"], "cannot make a language model"),
        (["--cell", "cnn", "--filters", 10**8], "over the limit"),
    ],
)
def test_training_options_that_do_not_fit_are_refused(options, cause, cli):
    run = cli("train", "tomita1", "--words", 50, *options)
    assert run.status == 2 and cause in run.err
