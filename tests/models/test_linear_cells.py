"""The cell that PyTorch's tutorials write by hand, in its variants."""

import numpy as np
import pytest
import torch
from machines import write_model_folder
from models.sources import Network, assert_same_logits, some_words, source_logits
from torch import nn

import seqaudit
from seqaudit import InputError, load
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.counting.network import Network as CountingNetwork
from seqaudit.instruments.proof.understood import provable
from seqaudit.models.recurrent.forward import OrdinaryForward

WORDS = some_words()
ACTIVATIONS = {
    "linear": lambda x: x,
    "rnn": torch.tanh,
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
}


class Tutorial(nn.Module):
    """`joining` is None for separate layers. The head reads what is `joined`, or the new h."""

    def __init__(self, cell="linear", joining="input+state", readout="joined", embedded=False):
        super().__init__()
        torch.manual_seed(0)
        self.form = cell, joining, readout
        self.embedding = nn.Embedding(3, 5) if embedded else None
        inputs = 5 if embedded else 3
        self.i2h = nn.Linear(inputs + 5 if joining else inputs, 5)
        self.h2h = None if joining else nn.Linear(5, 5, bias=False)
        self.out = nn.Linear(inputs + 5 if readout == "joined" else 5, 2)

    def forward(self, ids):
        (cell, joining, readout), h = self.form, torch.zeros(5)
        for x in self.embedding(ids[0]) if self.embedding else torch.eye(3)[ids[0]]:
            joined = torch.cat([h, x] if joining == "state+input" else [x, h])
            h = ACTIVATIONS[cell](self.i2h(joined) if joining else self.i2h(x) + self.h2h(h))
        return self.out(joined if readout == "joined" else h)[None]


def logits_of(network):
    return dict(zip(WORDS, source_logits(network, WORDS), strict=True))


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("cell", ACTIVATIONS)
@pytest.mark.parametrize(
    ("joining", "readout"),
    [
        ("input+state", "joined"),
        ("state+input", "joined"),
        ("input+state", "last"),
        ("state+input", "last"),
        (None, "last"),
    ],
)
def test_each_variant_is_settled_and_stepped(cell, joining, readout, embedded):
    network = Tutorial(cell, joining, readout, embedded)
    model = load(network.state_dict(), alphabet="abc", logits=logits_of(network))
    expected, stepper = source_logits(network, WORDS), model.stepper()
    assert_same_logits(model, WORDS, expected)
    assert stepper.recurrent and not model.description.caveats
    two_symbols = stepper.successors(stepper.successors(stepper.start()))
    np.testing.assert_allclose(stepper.scores(two_symbols, Budget()), expected[3:12], atol=1e-4)


@pytest.mark.parametrize("form", [("linear", "input+state", "joined"), ("rnn", None, "last")])
def test_the_tutorials_own_forms_are_the_guesses(tmp_path, form):
    network = Tutorial(*form)
    torch.save(network, tmp_path / "model.pt")
    (tmp_path / "vocab.json").write_text('["a", "b", "c"]')
    model = load(tmp_path / "model.pt")
    assert_same_logits(model, WORDS, source_logits(network, WORDS))
    assert f"--cell {form[0]}" in model.description.caveats[-1]


def test_a_variant_can_be_given_as_options_and_is_kept_on_the_card(tmp_path):
    network = Tutorial("sigmoid", "state+input")
    model = load(network.state_dict(), alphabet="abc", cell="sigmoid", order="state+input,i2h,out")
    write_model_folder(tmp_path, model.tensors, model.card)
    assert_same_logits(load(tmp_path), WORDS, source_logits(network, WORDS))


def test_a_function_can_prepare_its_input():
    network = Tutorial()
    model = load(network.state_dict(), prepare=lambda text: ["abc".index(x) for x in text])
    found = model.sentence_classifier().probabilities(["".join(word) for word in WORDS])
    expected = torch.from_numpy(source_logits(network, WORDS)).softmax(1)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_layers_with_other_names_could_be_an_mlp_and_so_need_evidence():
    network = Tutorial("rnn", readout="last")
    tensors = {k.replace("i2h", "fc1"): v for k, v in network.state_dict().items()}
    with pytest.raises(InputError, match=r"No LSTM, GRU or RNN.*--order input\+state,fc1,out"):
        load(tensors, alphabet="abc")
    with pytest.raises(InputError, match="No LSTM, GRU or RNN"):
        load(tensors, alphabet="ab")
    model = load(tensors, alphabet="abc", logits=logits_of(network))
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


def test_torchs_own_rnn_is_not_offered_cells_that_it_cannot_have():
    with pytest.raises(InputError, match=r"--cell sigmoid does not fit .* 'rnn', 'relu'\.$"):
        load(Network("rnn").state_dict(), alphabet="abc", cell="sigmoid")


@pytest.mark.parametrize(
    ("form", "reason"),
    [(("rnn",), "the state before it"), (("linear", None, "last"), "the cell 'linear'")],
)
def test_proofs_refuse_what_they_do_not_cover(form, reason):
    with pytest.raises(InputError, match=reason):
        provable(load(Tutorial(*form).state_dict(), alphabet="abc", cell=form[0]))


def test_a_tanh_cell_made_by_hand_is_proved():
    tensors = {
        "i2h.weight": torch.tensor([[0.0, 12, 4]]),  # once a 1 was read, the state stays high
        "i2h.bias": torch.tensor([0.0]),
        "h2o.weight": torch.tensor([[4.0]]),
        "h2o.bias": torch.tensor([0.0]),
        "h0": torch.tensor([-1.0]),
    }
    model = load(tensors, alphabet="01", cell="rnn")
    assert seqaudit.prove(model, spec="regex:[01]*1[01]*").to_dict()["outcome"] == "proved"


def test_the_sums_of_a_joined_head_are_no_memory_to_count_in():
    model = load(Tutorial().state_dict(), alphabet="abc")
    assert len(CountingNetwork(model, Budget()).units) == 5


def test_a_joined_head_can_answer_at_every_symbol():
    network, prefixes = Tutorial("rnn"), ["a", "ab", "abc", "abca"]
    model = load(network.state_dict(), alphabet="abc", cell="rnn", tagger=True)
    found = model.token_scores(model.alphabet.encode(prefixes[-1:]))
    np.testing.assert_allclose(found, source_logits(network, prefixes), atol=1e-5)


def test_the_authors_own_state_can_be_had_without_the_sums():
    joined, plain = (
        load(Tutorial(readout=readout).state_dict(), alphabet="abc").weights
        for readout in ("joined", "last")
    )
    found, tokens = joined.without_relay(), Words.of([[0, 2, 1]])
    states = [next(OrdinaryForward(w, []).traces(tokens))[1].outputs() for w in (found, plain)]
    torch.testing.assert_close(*states)
    assert not found.head
