"""Modules in memory: called as they want, and stepped only if their weights check out."""

import numpy as np
import pytest
import torch
from models.modules import said
from models.sources import (
    Around,
    Network,
    Packed,
    assert_same_logits,
    every_step,
    some_words,
    source_logits,
)
from torch import nn

from seqaudit import InputError, load

WORDS = some_words()


class WithState(Around):
    def init_hidden(self, batch):
        return torch.zeros(1, batch, 6), torch.zeros(1, batch, 6)

    def forward(self, ids, hidden):
        outputs, hidden = self.net.rnn(self.net.embedding(ids), hidden)
        return self.net.fc(outputs[:, -1]), hidden


CALLED = {
    "plain": lambda: Network(),
    "time first": lambda: Around(lambda net, x: net(x.T)),
    "one word at a time": lambda: Around(lambda net, x: net(x.view(1, len(x)))[0]),
    "an output a step": lambda: Around(every_step),
    "an output a step, time first": lambda: Around(lambda n, x: every_step(n, x.T).transpose(0, 1)),
    "a dict": lambda: Around(lambda net, x: {"loss": None, "logits": net(x)}),
    "lengths": lambda: Packed(None),
    "a hidden state": lambda: WithState(None),
    "DataParallel": lambda: nn.DataParallel(Packed(None)),
    "traced": lambda: torch.jit.trace(Network(), torch.zeros(2, 3, dtype=torch.long)),
    "softmax": lambda: Around(lambda net, x: net(x).softmax(-1)),
    "log-softmax": lambda: Around(lambda net, x: net(x).log_softmax(-1)),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", CALLED)
def test_modules_are_called_as_they_want_and_then_stepped(way):
    model = load(CALLED[way](), alphabet="abc")
    assert model.stepper().recurrent
    assert "checked against the module's own forward pass" in said(model)
    assert_same_logits(model, WORDS, source_logits(Network(), WORDS))


@pytest.mark.parametrize(
    "network",
    [
        Network("relu", readout="mean", between=nn.GELU(), outputs=1),
        Network("gru", readout="max", num_layers=2, dropout=0.5, outputs=4),
        Network(proj_size=3, readout="cell", learned_start=True),
        Network(bidirectional=True, readout="last-step"),
    ],
)
def test_conventions_come_from_the_forward_pass(network):
    model = load(network, alphabet="abc")
    assert network.training and model.weights.readout == network.readout
    assert_same_logits(model, WORDS, source_logits(network.eval(), WORDS))


def test_one_hot_input_and_a_sigmoid():
    network = Network(one_hot=True, outputs=1)
    module = Around(lambda net, x: net.fc(net.rnn(x)[0][:, -1]).sigmoid().squeeze(), network)
    model = load(module, alphabet="abc")
    assert model.stepper().recurrent
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


def test_a_layer_that_is_never_called_and_a_limit_on_the_norm():
    network = Network()
    network.second_head, network.embedding.max_norm = nn.Linear(6, 9), 1.0
    model = load(nn.DataParallel(network), alphabet="abc")
    assert model.stepper().recurrent
    assert_same_logits(model, WORDS, source_logits(network, WORDS))


def test_a_start_token_inside_the_module_or_outside_it():
    network, tokens = Network(tokens=4), ["<s>", "a", "b", "c"]
    expected = source_logits(network, WORDS, tokens, lambda word: ["<s>", *word])
    inside = Around(lambda net, x: net(nn.functional.pad(x, (1, 0))), network)
    known = dict(zip(WORDS[:8], expected[:8], strict=True))
    for module, options in [(inside, {}), (network, {"bos": "<s>"}), (network, {"logits": known})]:
        model = load(module, vocab=tokens, **options)
        assert model.stepper().recurrent
        assert_same_logits(model, WORDS, expected)


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (Network(between=nn.LayerNorm(5)), "these tensors have no place"),
        (Around(lambda net, x: net(x.flip(1))), "no known architecture"),
        (Around(lambda net, x: net(x[:, :100])), "other outputs on words of length 150"),
    ],
)
def test_what_the_weights_do_not_explain_is_a_black_box(module, reason):
    model = load(module, alphabet="abc")
    assert not model.stepper().recurrent and not model.reads_empty_word
    assert reason in said(model)
    assert_same_logits(model, WORDS, source_logits(module, WORDS))


def test_a_black_box_that_ends_in_a_sigmoid_gives_logits():
    network = Network(outputs=1, between=nn.LayerNorm(5))
    model = load(Around(lambda net, x: net(x).sigmoid(), network), alphabet="abc")
    scores = model.scores(model.alphabet.encode(WORDS))
    np.testing.assert_allclose(np.diff(scores), source_logits(network, WORDS)[:, 1:], atol=1e-4)


def test_logits_that_happen_to_lie_between_0_and_1_stay_logits():
    network = Network(outputs=1, between=nn.LayerNorm(5))
    network.fc[2].weight.data *= 0.1
    network.fc[2].bias.data[:] = 0.5
    assert_same_logits(load(network, alphabet="abc"), WORDS, source_logits(network, WORDS))


def test_the_module_has_the_last_word_where_the_checks_did_not_reach():
    module = Around(lambda net, x: net(x) * (-1 if x.shape[1] == 77 else 1))
    model, word = load(module, alphabet="abc"), ["a" * 77]
    assert model.stepper().recurrent
    along = model.scores_along((0,) * 77, np.array([1, 77]))
    np.testing.assert_allclose(along, source_logits(module, ["a", *word]), atol=1e-5)


def test_training_on_after_loading_changes_nothing():
    network = Network()
    network.hidden = network.rnn(torch.ones(1, 1, 4))[1]
    model = load(network, alphabet="abc")
    network.fc.bias.data += 1
    assert_same_logits(model, WORDS, source_logits(Network(), WORDS))


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Network, "is a class.*--module"),
        (nn.Conv2d(1, 1, 1), r"does not give class scores.*file\.py:name"),
        (Around(lambda net, x: net(x) + torch.randn(2)), "the same word got different outputs"),
        (Network(tokens=4, between=nn.LayerNorm(5)), "3 symbols, but the embedding has 4 rows"),
        (Network(tokens=2), "3 symbols, but the embedding has 2 rows"),
    ],
)
def test_a_module_that_cannot_be_run_is_told_how_to_go_on(module, message):
    with pytest.raises(InputError, match=message):
        load(module, alphabet="abc")
