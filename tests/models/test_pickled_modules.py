"""What a pickled module, and the tables beside a checkpoint's weights, say about the model."""

import types

import numpy as np
import pytest
import torch
from models.sources import Network, assert_same_logits, some_words, source_logits
from torch import nn

from seqaudit import InputError, load
from seqaudit.data.pickles import StandIn
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.formats.checkpoints.torch_file import read_torch_file
from seqaudit.models.formats.checkpoints.wrappers import unwrap

WORDS = some_words()


@pytest.fixture
def saved(tmp_path):
    def saved(content, **options):
        torch.save(content, tmp_path / "model.pt", **options)
        return tmp_path / "model.pt"

    return saved


def card_of(content, **fields):
    return unwrap(content, ModelCard(Vocabulary(()), **fields), "a test")[1]


def test_the_layers_state_what_a_state_dict_leaves_open(saved):
    network = Network("relu")
    network.embedding.max_norm = 0.5
    network.fc = nn.Sequential()
    layers = {"z": nn.Linear(6, 6), "y": nn.GELU(), "x": nn.Dropout(), "w": nn.Linear(6, 6)}
    layers |= {"v": nn.Sequential(nn.Linear(6, 2), nn.Tanh())}
    for name, layer in layers.items():
        network.fc.add_module(name, layer)
    model = load(saved(network.eval()), alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))
    for name in ("cell", "max_norm", "order", "head_activation", "output_activation"):
        assert model.card.conventions.basis(name) == "read"


class Table(nn.Embedding):
    pass


def test_a_layer_of_the_authors_own_class_still_has_its_place(saved):
    network = Network(between=nn.Tanh())
    network.embedding = Table(3, 4)
    model = load(saved(network), alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


def test_what_forward_does_is_a_guess_until_logits_settle_it(saved):
    network = Network(readout="mean")
    expected = source_logits(network, WORDS)
    assert "--readout last" in load(saved(network), alphabet="abc").description.caveats[0]
    model = load(saved(network), alphabet="abc", logits=dict(zip(WORDS, expected, strict=True)))
    assert_same_logits(model, WORDS, expected)
    assert not model.description.caveats


@pytest.mark.parametrize("between", [nn.Softplus(), nn.LeakyReLU(0.3), nn.Softmax(1)], ids=repr)
def test_a_layer_without_weights_that_cannot_be_run_is_not_passed_over(saved, between):
    with pytest.raises(InputError, match=r"The layer 'fc\.1' puts .*--module"):
        load(saved(Network(between=between)), alphabet="abc")


def test_a_pickled_convolution_states_its_padding_and_its_stride(saved):
    def network(**options):
        layers = nn.Embedding(3, 4), nn.Conv1d(4, 5, 3, **options), nn.Linear(5, 2)
        return saved(nn.ModuleDict(dict(zip(("emb", "conv", "fc"), layers, strict=True))))

    assert load(network(padding=2), alphabet="abc").card.conventions.conv_padding == "2"
    with pytest.raises(InputError, match="'conv' has a stride"):
        load(network(stride=2), alphabet="abc")


def test_the_padding_row_makes_room_for_the_symbols(saved):
    network = Network(tokens=4)
    network.embedding.padding_idx = 0
    model = load(saved(network), alphabet="abc")
    assert_same_logits(model, WORDS, source_logits(network, WORDS, "_abc"))


def test_a_module_that_holds_itself_is_refused(saved):
    network = Network()
    network.again = network
    with pytest.raises(InputError, match="holds itself"):
        load(saved(network), alphabet="abc")


@pytest.mark.parametrize(
    "attributes",
    [
        {"char2idx": {"c": 0, "a": 1, "b": 2}},
        {"all_letters": "cab"},
        {"_hparams": {"vocab": list("cab")}},
        {"idx2char": np.array(list("cab"))},
        {"vocab": "a/path", "text": types.SimpleNamespace(itos=list("cab"))},
        {"alphabet": "too long", "stoi": {k: np.int64(v) for v, k in enumerate("cab")}},
    ],
    ids=lambda attributes: next(iter(attributes)),
)
@pytest.mark.parametrize("protocol", [2, 5])
def test_a_vocabulary_that_is_kept_as_an_attribute(saved, attributes, protocol):
    network = Network()
    vars(network).update(attributes)
    model = load(saved({"model": network}, pickle_protocol=protocol))
    assert_same_logits(model, WORDS, source_logits(network, WORDS, "cab"))


def test_torchtexts_vocabularies_of_labels_and_of_words_are_told_apart():
    def field(tokens):
        old = {"itos": tokens, "vectors": torch.ones(3, 4)}
        return StandIn("torchtext.data.Field", (), state={"vocab": StandIn("Vocab", (), state=old)})

    weights = Network(outputs=3).state_dict()
    card = card_of({"LABEL": field(list("xyz")), "TEXT": field(list("abc")), "net": weights})
    assert (card.vocabulary.tokens, card.classes) == (tuple("abc"), tuple("xyz"))
    new = StandIn("torchtext._torchtext.Vocab", (), state=("0.0.2", [], list("cab"), []))
    assert card_of({"vocab": new, "net": weights}).vocabulary.tokens == tuple("cab")


@pytest.mark.parametrize(
    ("tables", "classes", "task"),
    [
        ({"label2id": {"y": 1, "x": 0, "z": 2}}, "xyz", "acceptor"),
        ({"config": {"id2label": {"0": "x", "1": "y", "2": "z"}}}, "xyz", "acceptor"),
        ({"encoder": types.SimpleNamespace(classes_=np.array(list("xyz")))}, "xyz", "acceptor"),
        ({"tag2idx": {"x": 0, "y": 1, "z": 2}}, "xyz", "tagger"),
        ({"ix_to_tag": list("xyz")}, "xyz", "tagger"),
        ({"classes": list("wxyz")}, None, "acceptor"),
        ({"classes": [0, 1, 2]}, None, "acceptor"),
        ({"tags": ["baseline", "lstm", "dev"]}, None, "acceptor"),
    ],
)
def test_tables_name_the_classes_and_show_a_tagger(saved, tables, classes, task):
    card = card_of(read_torch_file(saved({"model": Network(outputs=3).state_dict(), **tables})))
    assert (card.classes, card.task) == (classes and tuple(classes), task)


def test_the_name_of_a_head_shows_a_tagger_unless_the_user_says_otherwise():
    tensors = {k.replace("fc", "hidden2tag"): v for k, v in Network().state_dict().items()}
    stored, card = unwrap(tensors, ModelCard(Vocabulary(())), "a test")
    assert card.task == "tagger" and "named 'hidden2tag'" in stored.caveats[0]
    assert card_of(tensors, task="next-event").task == "next-event"
    assert card_of(tensors, conventions=Conventions.known()).task == "acceptor"
    assert card_of(tensors, conventions=Conventions.of("given", readout="last")).task == "acceptor"
    assert card_of({"net": tensors, "classes": ["a", "b"]}, classes=("c", "d")).classes == (
        "c",
        "d",
    )
