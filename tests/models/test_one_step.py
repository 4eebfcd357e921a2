"""Networks that do one step at a time: run in a loop, and stepped."""

import numpy as np
import pytest
import torch
from models.modules import by_the_author, said
from models.sources import assert_same_logits, some_words
from torch import nn

from seqaudit import InputError, load
from seqaudit.core.budget import Budget
from seqaudit.models.formats.loop_stepper import LoopStepper

WORDS = some_words()[:-1]
TOKENS = "abc"

pytestmark = pytest.mark.filterwarnings("ignore")


def one_hot(token, width=3):
    return nn.functional.one_hot(token, width).float()


class Cell(nn.Module):
    """Its layer norm keeps seqaudit from running the weights itself."""

    def __init__(self, tokens=3):
        super().__init__()
        torch.manual_seed(0)
        self.i2h, self.h2h = nn.Linear(tokens, 5), nn.Linear(5, 5)
        self.norm, self.out = nn.LayerNorm(5), nn.Linear(5, 3)

    def forward(self, input, hidden):
        new = torch.tanh(self.norm(self.i2h(input)) + self.h2h(hidden))
        return self.out(new + hidden).log_softmax(1), new

    def initHidden(self):
        return torch.full((1, 5), 0.5)

    def run(self, ids):
        hidden = self.initHidden()
        for token in ids.T:
            output, hidden = self(one_hot(token, self.i2h.in_features), hidden)
        return output


class Layered(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.rnn = nn.Embedding(3, 4), nn.LSTM(4, 5, 2)
        self.out = nn.Sequential(nn.LayerNorm(5), nn.Linear(5, 3))

    def forward(self, token, state):
        outputs, state = self.rnn(self.embedding(token).view(1, len(token), -1), state)
        return self.out(outputs[0]), state

    def init_hidden(self, batch_size):
        return torch.zeros(2, batch_size, 5), torch.ones(2, batch_size, 5)

    def run(self, ids):
        state = self.init_hidden(1)
        for token in ids.T:
            output, state = self(token, state)
        return output


class Single(Layered):
    def forward(self, token, state):
        return super().forward(token.view(1), state)


class Apart(nn.Module):
    """It has no method for a first state, and takes the two parts apart."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.out = nn.LSTMCell(3, 5), nn.Sequential(nn.LayerNorm(5), nn.Linear(5, 3))

    def forward(self, x, h, c):
        h, c = self.cell(x, (h, c))
        return self.out(h), h, c

    def run(self, ids):
        h = c = torch.zeros(1, 5)
        for token in ids.T:
            output, h, c = self(one_hot(token), h, c)
        return output


@pytest.mark.parametrize("kind", [Cell, Layered, Single, Apart])
def test_the_loop_and_the_stepper_give_what_the_author_gets(kind):
    module = kind()
    model = load(module, alphabet=TOKENS)
    assert isinstance(model.stepper(), LoopStepper) and "one step at a time" in said(model)
    assert ("each word is run alone" in said(model)) == (kind is Single)
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS))


@pytest.mark.parametrize("options", [{}, {"bos": "<s>"}, {"bos": "<s>", "eos": "</s>"}])
def test_every_way_of_stepping_honours_start_and_end_tokens(options):
    module, tokens = Cell(5), ["<s>", "</s>", *TOKENS]
    model = load(module, vocab=tokens, **options)
    ends = [[options[name]] if name in options else [] for name in ("bos", "eos")]
    framed = [[*ends[0], *word, *ends[1]] for word in WORDS]
    assert_same_logits(model, WORDS, by_the_author(module.run, framed, tokens))

    stepper, words = model.stepper(), model.alphabet.encode(WORDS)
    owners, lengths = words.prefix_owners()
    prefixes = model.scores(words[owners].before(lengths))
    np.testing.assert_allclose(stepper.run_prefixes(words, Budget()), prefixes, atol=1e-5)
    pairs = stepper.scores(stepper.successors(stepper.successors(stepper.start())), Budget())
    np.testing.assert_allclose(pairs, model.scores(words[3:12]), atol=1e-5)


def test_padded_words_are_looped_but_not_stepped():
    module, tokens = Cell(4), ["<pad>", *TOKENS]
    model = load(module, vocab=tokens, pad_to=6, truncate="right")
    assert not model.stepper().recurrent
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, tokens, 6))


def test_a_module_that_pools_over_whole_words_is_not_stepped():
    class Pooling(Layered):
        def forward(self, ids, state):
            outputs, state = self.rnn(self.embedding(ids.T), state)
            return self.out(outputs.mean(0)), state

    module = Pooling()
    expected = by_the_author(lambda x: module(x, module.init_hidden(1))[0], WORDS, TOKENS)
    assert_same_logits(load(module, alphabet=TOKENS), WORDS, expected)


def test_a_random_first_state_is_refused():
    module = Cell()
    module.initHidden = lambda: torch.randn(1, 5)
    with pytest.raises(InputError, match="random even in eval mode"):
        load(module, alphabet=TOKENS)


@pytest.mark.parametrize("free", [{}, {"x": {0: "b"}, "h": {0: "b"}, "c": {0: "b"}}])
def test_a_graph_of_one_step(tmp_path, free):
    module, example = Apart(), (torch.zeros(1, 3), torch.zeros(1, 5), torch.zeros(1, 5))
    names = {"input_names": ["x", "h", "c"], "dynamic_axes": free}
    torch.onnx.export(module, example, tmp_path / "m.onnx", dynamo=False, **names)
    model = load(tmp_path / "m.onnx", alphabet=TOKENS)
    assert model.stepper().recurrent
    assert_same_logits(model, WORDS, by_the_author(module.run, WORDS, TOKENS))
