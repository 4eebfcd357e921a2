"""Checkpoints as people save them, and the errors that name what is wrong with one."""

import argparse
import collections
import json
import pathlib
import pickle
import subprocess
import sys
import types

import numpy as np
import pytest
import torch
from models.sources import Network, assert_same_logits, some_words, source_logits
from safetensors.torch import load_file, save_file, save_model
from torch import nn
from torch.optim.swa_utils import AveragedModel

from seqaudit import InputError, load

WORDS = some_words()


def saved(tmp_path, content, **options):
    torch.save(content, tmp_path / "model.pt", **options)
    return tmp_path / "model.pt"


def prefixed(prefix, network):
    return {prefix + name: tensor for name, tensor in network.state_dict().items()}


def trained_optimiser(network):
    """Laid out as Adam's is. Making a real one takes seconds, for what it imports."""
    moments = [{"step": torch.tensor(9.0), "exp_avg": 0 * p.data} for p in network.parameters()]
    return {"state": dict(enumerate(moments)), "param_groups": [{"lr": 0.01, "params": [0, 1]}]}


WRAPPERS = {
    "plain": lambda n: n.state_dict(),
    "DataParallel": lambda n: nn.DataParallel(n).state_dict(),
    "compiled": lambda n: prefixed("_orig_mod.", n),
    "parameters": lambda n: dict(n.named_parameters()),
    "with an epoch": lambda n: {**n.state_dict(), "epoch": 3},
    "with an optimiser": lambda n: {"model_state_dict": n.state_dict(), "o": trained_optimiser(n)},
    "as a tuple": lambda n: (n.state_dict(), trained_optimiser(n), 7),
    "nested": lambda n: {"run": {"best": n.state_dict(), "loss": torch.tensor(0.1)}},
    "in parts": lambda n: {name: part.state_dict() for name, part in n.named_children()},
    "with its loss": lambda n: {**n.state_dict(), "criterion.weight": torch.ones(2)},
    "beside an average": lambda n: {"ema": Network(seed=1).state_dict(), "model": n.state_dict()},
    "with the buffers of a loss and a metric": lambda n: {
        **n.state_dict(),
        "loss_fn.pos_weight": torch.ones(1),
        "class_weights": torch.ones(2),
        "val_acc.tp": torch.zeros(1, dtype=torch.long),
        "matrix.confmat": torch.zeros(2, 2, dtype=torch.long),
    },
    "averaged": lambda n: AveragedModel(n).state_dict(),
    "holding its average": lambda n: nn.ModuleDict(
        {"net": n, "slow": AveragedModel(Network(seed=1, num_layers=2))}
    ).state_dict(),
    "beside an averaged module": lambda n: {
        "state_dict": n.state_dict(),
        "ema": {"module": Network(seed=1).state_dict()},
    },
    "whole": lambda n: n,
    "whole, in a dict": lambda n: {"model": n, "criterion": nn.NLLLoss(torch.ones(2)), "epoch": 1},
    "whole, in parts": lambda n: dict(n.named_children()),
    "whole, in DataParallel": nn.DataParallel,
    "whole, in a trainer": lambda n: types.SimpleNamespace(model=n, data=[[1]] * 20_000),
    "whole, with a layer under two names": lambda n: nn.ModuleDict({"net": n, "last": n.fc}),
    "with bookkeeping": lambda n: {
        "net": n.state_dict(),
        "args": argparse.Namespace(lr=0.1, data=pathlib.Path("data")),
        "best": np.float64(0.9),
        "curve": np.arange(3.0),
        "history": collections.defaultdict(list, loss=[1.0]),
        "torch": torch.__version__,
    },
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_weights_are_found_in_their_wrapper(tmp_path, wrapper):
    network = Network(num_layers=2)
    model = load(saved(tmp_path, WRAPPERS[wrapper](network)), alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


def test_a_lightning_checkpoint_opens_without_lightning(tmp_path, monkeypatch):
    network, home = Network(), "lightning.fabric.utilities.data"
    with monkeypatch.context() as patch:
        for depth in range(1, 5):
            name = ".".join(home.split(".")[:depth])
            patch.setitem(sys.modules, name, types.ModuleType(name))
        kind = sys.modules[home].AttributeDict = type(
            "AttributeDict", (dict,), {"__module__": home}
        )
        content = {
            "epoch": 4,
            "pytorch-lightning_version": "2.6.6",
            "current_model_state": prefixed("model.", Network(seed=1)),
            "averaging_state": {"n_averaged": torch.tensor(3)},
            "state_dict": prefixed("model.", network),
            "callbacks": {"ModelCheckpoint": {"best_model_score": torch.tensor(0.2)}},
            "optimizer_states": [trained_optimiser(network)],
            "hyper_parameters": kind(hidden=6, vocab=["a", "b", "c"]),
        }
        path = saved(tmp_path, content)
    assert_same_logits(load(path), WORDS, source_logits(network, WORDS))
    assert "--entry" not in " ".join(load(path).description.caveats)


def test_an_average_inside_the_state_dict_is_left_out_aloud_and_can_be_chosen():
    slow = Network(seed=1)
    tensors = nn.ModuleDict({"net": Network(), "swa": AveragedModel(slow)}).state_dict()
    assert "averaged weights under 'swa.'" in load(tensors, alphabet="abc").description.caveats[0]
    model = load(tensors, alphabet="abc", ignore="net.*")
    assert_same_logits(model, WORDS, source_logits(slow, WORDS))


def test_a_layer_that_is_only_named_like_a_loss_is_kept():
    tensors = Network().state_dict() | {"loss.weight": torch.ones(6), "loss.bias": torch.ones(6)}
    with pytest.raises(InputError, match=r"no place.*loss\.weight"):
        load(tensors, alphabet="abc")


@pytest.mark.parametrize("head", ["a_head", "head"])
@pytest.mark.parametrize("bias", [True, False])
def test_tied_weights_that_safetensors_keeps_once(tmp_path, head, bias):
    network = Network(hidden=4, outputs=3)
    network.fc = nn.Linear(4, 3, bias=bias)
    network.fc.weight = network.embedding.weight
    parts = {"encoder": network.embedding, "rnn": network.rnn, head: network.fc}
    save_model(nn.ModuleDict(parts), tmp_path / "tied.safetensors")
    model = load(tmp_path / "tied.safetensors", alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


@pytest.mark.parametrize("raw", ["rnn.module.weight_hh_l0_raw", "rnn.weight_hh_l0_raw"])
@pytest.mark.parametrize("keeps_masked", [True, False])
def test_weight_dropout_is_off(raw, keeps_masked):
    network = Network()
    tensors = {k.replace("rnn.", "rnn.module."): v for k, v in network.state_dict().items()}
    tensors[raw] = tensors.pop("rnn.module.weight_hh_l0")
    if keeps_masked:
        tensors["rnn.module.weight_hh_l0"] = nn.functional.dropout(tensors[raw])
    model = load(tensors, alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))
    assert model.tensors.keys() == tensors.keys()
    assert any("Weight dropout is off" in line for line in model.description.assumptions)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_precisions_are_run_in_float32_and_the_report_says_so(tmp_path, dtype):
    network = Network("gru").to(dtype)
    save_file(network.state_dict(), tmp_path / "weights.bin")
    model = load(tmp_path / "weights.bin", alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network.float(), WORDS))
    assert "are run in float32" in model.description.assumptions[-1]


def test_the_old_torch_format_with_a_padding_row_and_one_output(tmp_path):
    network, tokens = Network(tokens=4, outputs=1), ["<pad>", "a", "b", "c"]
    path = saved(tmp_path, network.state_dict(), _use_new_zipfile_serialization=False)
    model = load(path, vocab=tokens)
    assert model.alphabet.symbols == ("a", "b", "c")
    assert_same_logits(model, WORDS, source_logits(network, WORDS, tokens))


def test_symbols_can_be_mapped_to_a_few_rows_of_a_large_embedding():
    network, ascii_table = Network(tokens=128), [chr(row) for row in range(128)]
    for source in (network.state_dict(), network):
        model = load(source, vocab={symbol: ord(symbol) for symbol in "abc"})
        assert model.stepper().recurrent
        assert_same_logits(model, WORDS, source_logits(network, WORDS, ascii_table))


@pytest.mark.parametrize("readout", ["last", "last-step", "mean", "max", "cell", "layers"])
def test_bidirectional_networks_are_asked_by_queries(readout):
    network = Network(bidirectional=True, num_layers=2, readout=readout, learned_start=True)
    model = load(network.state_dict(), alphabet="abc", readout=readout)
    assert not model.stepper().recurrent
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_to_a_fixed_length(side):
    def frame(word):
        kept = [*(word[-7:] if side == "left" else word[:7]), "</s>"]
        filler = ["<pad>"] * (8 - len(kept))
        return filler + kept if side == "left" else kept + filler

    network, tokens = Network(tokens=5), ["<pad>", "</s>", "a", "b", "c"]
    options = {"pad_to": 8, "pad_side": side, "truncate": side, "eos": "</s>"}
    model = load(network.state_dict(), vocab=tokens, **options)
    assert_same_logits(model, WORDS, source_logits(network, WORDS, tokens, frame))


def test_separate_cells_of_different_kinds_are_stacked_by_their_shapes():
    torch.manual_seed(0)
    upper, lower, out = nn.GRUCell(7, 5), nn.LSTMCell(3, 7), nn.Linear(5, 2, bias=False)

    def network(ids):
        below, above = None, None
        for x in torch.eye(3)[ids[0]]:
            below = lower(x[None], below)
            above = upper(below[0], above)
        return out(above)

    tensors = nn.ModuleDict({"a": upper, "b": lower, "c": out}).state_dict()
    assert_same_logits(load(tensors, alphabet="abc"), WORDS, source_logits(network, WORDS))


@pytest.mark.parametrize("outputs", [1, 2])
def test_the_first_class_can_be_the_accepting_one(outputs):
    network = Network(outputs=outputs)
    model = load(network.state_dict(), alphabet="abc", classes="valid,invalid", accept="valid")
    scores, own = model.scores(model.alphabet.encode(WORDS)), source_logits(network, WORDS)
    np.testing.assert_allclose(scores[:, 1] - scores[:, 0], own[:, 0] - own[:, 1], atol=1e-5)
    assert model.class_names == ("invalid", "valid")


def test_what_shapes_cannot_tell_is_listed_with_its_option():
    tensors = Network("rnn", tokens=4, between=nn.Tanh()).state_dict()
    text = " ".join(load(tensors, symbols="<s>,a,b,c").description.assumptions)
    for expected in ("see --cell", "see --readout", "see --head-activation", "vocabulary has <s>"):
        assert expected in text
    given = " ".join(load(tensors, symbols="<s>,a,b,c", cell="relu").description.assumptions)
    assert "uses ReLU (as given by --cell)" in given


def test_a_choice_between_networks_is_the_users(tmp_path):
    path = saved(tmp_path, {"first": Network().state_dict(), "last": Network(seed=1).state_dict()})
    with pytest.raises(InputError, match=r"several networks: 'first', 'last'.*--entry"):
        load(path, alphabet="abc")
    model = load(path, alphabet="abc", entry="last")
    assert_same_logits(model, WORDS, source_logits(Network(seed=1), WORDS))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"norm.weight": torch.ones(6)}, {}, r"no place.*norm\.weight \[6\].*--module"),
        ({"attn.weight": torch.eye(6)}, {}, r"no place.*attn\.weight"),
        ({"fc.bias": torch.tensor([0, torch.nan])}, {}, r"'fc\.bias' holds NaN"),
        ({"fc.bias": torch.tensor([0, torch.inf])}, {}, r"'fc\.bias' holds infinite"),
        ({"fc.weight": torch.ones(2, 6, dtype=torch.int8)}, {}, "not a dense array of floating"),
        ({"fc.weight": torch.ones(2, 9)}, {}, "No linear head that reads the top layer's 6"),
        ({"rnn.weight_ih_l0": torch.ones(5, 4)}, {}, "do not form an LSTM, GRU or RNN"),
        ({}, {"alphabet": "ab"}, "alphabet has 2 symbols, but the embedding has 3 rows"),
        ({}, {"alphabet": None}, "does not name its symbols"),
        ({}, {"cell": "relu"}, "--cell relu does not fit the shapes"),
        ({}, {"readout": "middle"}, "--readout cannot be 'middle'"),
        ({}, {"bos": "<s>"}, "--bos names '<s>', which is not in the vocabulary"),
        ({}, {"pad_to": 9}, "--pad-to needs a padding token"),
        ({}, {"classes": "x,y,z"}, "needs 2 different class names"),
        ({}, {"ignore": "aux.*"}, "matches none of"),
        ({}, {"read_out": "mean"}, "no option named 'read_out'"),
    ],
)
def test_errors_name_their_cause(changes, options, message):
    with pytest.raises(InputError, match=message):
        load(Network().state_dict() | changes, **({"alphabet": "abc"} | options))


def test_sizes_beyond_the_limits_are_refused():
    with pytest.raises(InputError, match="limited to 10,000 symbols"):
        load(Network(tokens=10_001, one_hot=True).state_dict(), vocab={"a": 1})
    with pytest.raises(InputError, match="over 1,000 tensors"):
        load({f"{n}.weight": torch.ones(1) for n in range(1001)}, alphabet="a")


def test_tensors_that_play_no_part_can_be_named():
    tensors = Network().state_dict() | {"aux.weight": torch.ones(9, 6), "aux.bias": torch.ones(9)}
    model = load(tensors, alphabet="abc", ignore="aux.*")
    assert_same_logits(model, WORDS, source_logits(Network(), WORDS))


def test_an_unsupported_architecture_is_told_how_to_go_on(tmp_path, cli):
    run = cli("extract", saved(tmp_path, nn.TransformerEncoderLayer(4, 1, 4).state_dict()))
    assert run.status == 2
    assert "No LSTM, GRU or RNN layer" in run.err and "--module" in run.err


class Touch:
    """Makes a file if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


@pytest.mark.parametrize("is_zip", [True, False])
def test_pickled_objects_are_never_run(tmp_path, cli, is_zip):
    marker, network = tmp_path / "ran", Network()
    network.hook = Touch(marker)
    for content in (network, {"model": network.state_dict(), "hook": Touch(marker)}):
        path = saved(tmp_path, content, _use_new_zipfile_serialization=is_zip)
        assert_same_logits(load(path, alphabet="abc"), WORDS, source_logits(network, WORDS))
    (tmp_path / "plain.pkl").write_bytes(pickle.dumps({"hook": Touch(marker)}))
    run = cli("extract", tmp_path / "plain.pkl", "--alphabet", "abc")
    assert run.status == 2
    assert "which are never run" in run.err and "model.state_dict()" in run.err
    assert not marker.exists()


def test_files_that_are_not_whole_models_are_named_for_what_they_are(tmp_path):
    whole = saved(tmp_path, Network().state_dict()).read_bytes()
    save_file(Network().state_dict(), tmp_path / "safe")
    cases = {
        b"": "is empty",
        b"word\tlabel\n": "not a model in a known format",
        b"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
        whole[:900]: "damaged or cut short",
        (tmp_path / "safe").read_bytes()[:-8]: "damaged safetensors",
        saved(tmp_path, [1, 2]).read_bytes(): "holds no state dict",
        b"\x08\x07 and no more": "cannot be loaded as ONNX",
        b"\x89HDF\r\n\x1a\n": "is damaged",
    }
    for content, message in cases.items():
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(InputError, match=message):
            load(tmp_path / "file", alphabet="abc")
    with pytest.raises(InputError, match="is not a model folder"):
        load(tmp_path, alphabet="abc")


def test_a_checkpoint_can_be_read_as_a_language_model():
    tensors = Network(tokens=4, outputs=4).state_dict()
    model = load(tensors, symbols="<s>,</s>,a,b", language_model=True)
    assert model.is_acceptor and model.description.summary.startswith("a language model")
    assert any("<s> is put before" in line for line in model.description.assumptions)


def test_a_plain_checkpoint_imports_no_heavy_library(tmp_path):
    path = saved(tmp_path, Network().state_dict())
    code = (
        f"import seqaudit, sys; seqaudit.load({str(path)!r}, alphabet='abc'); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"h5py", "onnx", "onnxruntime", "sklearn", "transformers"} & set(imported)


def test_every_shared_network_loads_and_matches_torchs_own_layers(shared):
    folders = [
        f for kind in ("trained", "outside") for f in (shared / "networks" / kind).glob("*/")
    ]
    assert len(folders) >= 30
    for folder in folders:
        if (folder / "vocab.txt").exists():
            assert load(folder / "state_dict.pt", vocab=folder / "vocab.txt").is_acceptor
            continue
        alphabet = json.loads((folder / "about.json").read_text())["alphabet"]
        model, tensors = load(folder, alphabet=alphabet), load_file(folder / "model.safetensors")
        layers = model.weights.layers
        network = Network(layers[0].cell, learned_start="h0" in tensors)
        sizes = layers[0].input_weight.shape[1], layers[0].hidden, len(layers)
        network.embedding = nn.Embedding(len(alphabet), sizes[0])
        network.rnn = type(network.rnn)(*sizes, batch_first=True)
        network.fc = nn.Linear(sizes[1], 2)
        for name in {"h0", "c0"} & tensors.keys():
            setattr(network, name, nn.Parameter(tensors[name]))
        network.load_state_dict(tensors)
        words = some_words(list(alphabet)[:3])[-12:-1]
        assert_same_logits(model, words, source_logits(network, words, alphabet))
