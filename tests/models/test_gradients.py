"""First-order effects, against the true effects of a symbol whose vector is only a step away."""

import numpy as np
import pytest
import torch
from models.sources import Network
from planted import tiny_transformer
from torch import nn

import seqaudit
from seqaudit.core.words import Words

STEP = 1e-2


class Summed(nn.Module):
    """No known architecture, so that it runs itself. It gives one probability."""

    def __init__(self):
        super().__init__()
        self.embedding, self.norm, self.fc = nn.Embedding(4, 4), nn.LayerNorm(4), nn.Linear(4, 1)

    def forward(self, ids):
        return self.fc(self.norm(self.embedding(ids).cumsum(1)).mean(1)).sigmoid()


class Convolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.fc = nn.Embedding(4, 4), nn.Linear(10, 3)
        self.convs = nn.ModuleList(nn.Conv1d(4, 5, width, padding=1) for width in (2, 3))

    def forward(self, ids):
        x = self.embedding(ids).mT
        return self.fc(torch.cat([conv(x).relu().amax(2) for conv in self.convs], 1))


def nudged(module, row=1):
    """The vector after `row` is moved next to it."""
    table = next(part for part in module.modules() if isinstance(part, nn.Embedding)).weight.data
    table[row + 1] = table[row] + STEP * torch.randn_like(table[row]) * table[row].std()
    return module


def assert_effects_hold(model, near, far):
    """Putting `far` for `near` at each position."""
    other = next(symbol for symbol in range(len(model.alphabet)) if symbol not in (near, far))
    # No window comes twice, as a tie in a maximum has no gradient.
    words = Words.of([[near, other, near], [near, near, other, other, near]])
    positions = np.array([[0, 2], [1, 4]])
    weights = np.random.default_rng(0).normal(size=(2, len(model.labels)))
    weights -= weights.mean(1, keepdims=True)
    effects = model.gradients().effects(words, weights, positions)
    expected = np.zeros((2, 2))
    for (row, column), position in np.ndenumerate(positions):
        changed = list(words.code(row))
        changed[position] = far
        before, after = model.scores(Words.of([words.code(row), changed]))
        expected[row, column] = (after - before) @ weights[row]
    assert expected.any()
    assert effects[..., far] == pytest.approx(expected, abs=0.05 * np.abs(expected).max())
    assert effects[..., near] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"pad_to": 4, "truncate": "right", "pad_side": "left"}])
@pytest.mark.parametrize(
    ("build", "kind"),
    [
        (lambda: Network(tokens=4, outputs=1), "recurrent"),
        (lambda: Network("gru", tokens=4, outputs=3, bidirectional=True), "recurrent"),
        (Convolution, "convolutional"),
        (Summed, "black-box"),
    ],
)
def test_effects_are_right_to_first_order(build, kind, options):
    torch.manual_seed(0)
    model = seqaudit.load(nudged(build()), vocab=["a", "b", "c", "<pad>"], **options)
    assert model.kind == f"{kind} classifier"
    assert_effects_hold(model, 1, 2)


def test_a_transformer_has_effects_for_the_symbols_that_are_one_token():
    network, tokenizer = tiny_transformer("BertForSequenceClassification")
    nudged(network, tokenizer.convert_tokens_to_ids("w1"))
    model = seqaudit.load((network, tokenizer), symbols="w12,w1,w2")
    assert_effects_hold(model, 1, 2)
    effects = model.gradients().effects(Words.of([[1]]), np.array([[-1, 1]]), np.array([[0]]))
    assert np.isnan(effects[0, 0]).tolist() == [True, False, False]
    assert all(weight.grad is None for weight in network.parameters())


def test_a_function_has_no_gradients():
    assert seqaudit.load(lambda word: "a" in word, alphabet="ab").gradients() is None
