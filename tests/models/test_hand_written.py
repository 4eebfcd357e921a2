"""The classes that people write by hand, each against the code that its author would run."""

import random

import numpy as np
import pytest
import torch
from models.modules import by_the_author, doubted, said
from models.sources import Around, Network, assert_same_logits, some_words
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seqaudit import InputError, load

TOKENS = ["<pad>", "a", "b", "c"]
WORDS = [word for word in some_words() if len(word) <= 8]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.pos_embedding, self.embedding = nn.Embedding(12, 8), nn.Embedding(4, 8)
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.encoder, self.fc = nn.TransformerEncoder(layer, 1), nn.Linear(8, 2)

    def forward(self, ids, src_key_padding_mask=None):
        x = self.embedding(ids) + self.pos_embedding(torch.arange(ids.shape[1]))
        return self.fc(self.encoder(x, src_key_padding_mask=src_key_padding_mask)[:, 0])


class HidingEncoder(Encoder):
    def forward(self, ids, mask):
        return super().forward(ids, mask)


class Attention(nn.Module):
    """Its mask has an axis for the heads and one for the queries, and is 0 at padding."""

    def __init__(self):
        super().__init__()
        self.embedding, self.query, self.fc = nn.Embedding(4, 8), nn.Linear(8, 2), nn.Linear(16, 2)

    def forward(self, ids, mask):
        x = self.embedding(ids)
        scores = self.query(x).transpose(1, 2)[:, :, None].masked_fill(mask == 0, -1e9)
        return self.fc((scores.softmax(-1) @ x[:, None]).flatten(1))


class MeanOfAll(Attention):
    """Padding shows whichever way its mask is read, so no trial can tell."""

    def forward(self, ids, mask):
        return super().forward(ids, mask) + self.embedding(ids).mean(1)[:, :2]


class Sorted(Around):
    def forward(self, ids, text_lengths):
        packed = pack_padded_sequence(self.net.embedding(ids), text_lengths, batch_first=True)
        return self.net.fc(pad_packed_sequence(self.net.rnn(packed)[0], True)[0][:, -1])


class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.fc = nn.EmbeddingBag(4, 8), nn.Linear(8, 2)

    def forward(self, text, offsets):
        return self.fc(self.embedding(text, offsets))


class Stateful(Around):
    hidden = None

    def forward(self, ids):
        outputs, self.hidden = self.net.rnn(self.net.embedding(ids), self.hidden)
        return self.net.fc(outputs[:, -1])


class Resettable(Stateful):
    def init_hidden(self):
        return torch.ones(1, 1, 6), torch.zeros(1, 1, 6)


def flat():
    return nn.Sequential(nn.Embedding(4, 3), nn.Flatten(), nn.Linear(3 * 9, 2))


def four():
    return Network(tokens=4)


@pytest.mark.parametrize(
    ("make", "second", "note"),
    [
        (HidingEncoder, lambda x: x == 0, "0 at tokens and 1 at padding; in trials"),
        (Attention, lambda x: (x != 0)[:, None, None], "1 at tokens and 0 at padding; in trials"),
        (lambda: Sorted(None, four()), lambda x: (x != 0).sum(1), "so none is mixed"),
    ],
)
def test_masks_and_lengths_hide_padding(make, second, note):
    module = make().eval()
    model = load(module, vocab=TOKENS, pad_to=9, pad_side="right")
    assert note in said(model) and "input" not in doubted(model)
    expected = by_the_author(lambda x: module(x, second(x)), WORDS, TOKENS, 9)
    assert_same_logits(model, WORDS, expected)


def test_a_mask_is_made_from_what_prepare_gives():
    class Mean(Attention):
        def forward(self, ids, mask):
            total = (self.embedding(ids) * mask[..., None]).sum(1)
            return total[:, :2] / mask.sum(1, keepdim=True)

    def prepare(text):
        return [*map(TOKENS.index, text), *[0] * 9][:9]

    module = Mean()
    model = load(module, prepare=prepare, alphabet="abc")
    assert "the id 0 is taken to be padding" in doubted(model)
    expected = by_the_author(lambda x: module(x, x != 0), WORDS, TOKENS, 9)
    assert_same_logits(model, WORDS, expected)


def test_a_mask_that_no_trial_settles_is_a_caveat():
    assert "'mask' is given a mask that is 1 at tokens" in doubted(load(MeanOfAll(), vocab=TOKENS))


def test_an_optional_mask_is_a_caveat_only_under_padding():
    module = Encoder().eval()
    assert "optional" not in doubted(load(module, vocab=TOKENS))
    model = load(module, vocab=TOKENS, pad_to=9)
    assert "not given its optional 'src_key_padding_mask'" in doubted(model)
    assert_same_logits(model, WORDS, by_the_author(module, WORDS, TOKENS, 9))


@pytest.mark.parametrize("run", [lambda net, x: net(x), lambda net, x: net(x, x == 0)])
def test_logits_tell_whether_the_author_masks(run):
    module = Encoder().eval()
    expected = by_the_author(lambda x: run(module, x), WORDS, TOKENS, 9)
    model = load(module, vocab=TOKENS, logits=dict(zip(WORDS[::3], expected[::3], strict=True)))
    assert_same_logits(model, WORDS, expected)


def test_learned_positions_are_a_limit_and_no_vocabulary():
    model = load(Encoder(), vocab=TOKENS)
    assert "at most 12 tokens" in said(model)
    with pytest.raises(InputError, match=r"positions for only 12 tokens.*--max-length"):
        model.scores(model.alphabet.encode(["a" * 13]))


def test_the_only_length_is_found():
    module = flat()
    expected = by_the_author(module, WORDS, TOKENS, 9)
    assert_same_logits(load(module, vocab=TOKENS), WORDS, expected)
    known = dict(zip(WORDS[::3], expected[::3], strict=True))
    for tokens in (TOKENS, ["_", "a", "b", "c"]):
        assert_same_logits(load(module, vocab=tokens, logits=known), WORDS, expected)
    with pytest.raises(InputError, match="takes only 9 tokens at a time, not 7"):
        load(module, vocab=TOKENS, pad_to=7)


def test_logits_choose_among_the_lengths_that_pooling_allows():
    layers = [nn.Conv1d(4, 3, 3), nn.MaxPool1d(4), nn.Flatten(), nn.Linear(3 * 4, 2)]
    module = nn.Sequential(*layers)

    def run(ids):
        return module(nn.functional.one_hot(ids, 4).float().transpose(1, 2))

    expected = by_the_author(run, WORDS, TOKENS, 19)
    model = load(module, vocab=TOKENS, logits=dict(zip(WORDS[::3], expected[::3], strict=True)))
    assert_same_logits(model, WORDS, expected)


def test_a_bag_with_offsets():
    module = Bag()
    expected = by_the_author(lambda x: module(x[0], torch.tensor([0])), WORDS, TOKENS)
    assert_same_logits(load(module, vocab=TOKENS), WORDS, expected)


def test_a_state_that_is_kept_between_calls_is_reset():
    plain, resettable = Stateful(None, four()), Resettable(None, four())
    assert_same_logits(load(plain, vocab=TOKENS), WORDS, by_the_author(four(), WORDS, TOKENS))
    assert plain.hidden is None

    def run(ids):
        resettable.hidden = resettable.init_hidden()
        return resettable(ids)

    expected = by_the_author(run, WORDS, TOKENS)
    model = load(resettable, vocab=TOKENS)
    assert "which init_hidden resets" in said(model)
    assert_same_logits(model, WORDS, expected)

    plain(torch.tensor([[1, 2]]))
    assert "keeps a state between calls" in doubted(load(plain, vocab=TOKENS))


def test_one_hot_input_that_is_wider_than_the_alphabet():
    network = Network(tokens=5, one_hot=True)
    module = Around(lambda net, x: net.fc(net.rnn(x)[0][:, -1]), network)
    with pytest.raises(
        InputError, match=r"3 symbols, but the module takes vectors of 5.*first-row"
    ):
        load(module, alphabet="abc")
    expected = by_the_author(network, WORDS, "_abc_")
    assert_same_logits(load(module, alphabet="abc", first_row=1), WORDS, expected)
    known = dict(zip(WORDS[::3], expected[::3], strict=True))
    assert_same_logits(load(module, alphabet="abc", logits=known), WORDS, expected)


@pytest.mark.parametrize(
    "code", [lambda net, x: net(x) - net(x).mean(0) / 2, lambda net, x: net(x) + 1e-4 * len(x)]
)
def test_a_module_whose_batch_differs_is_run_one_word_at_a_time(code):
    module = Around(code, Network(tokens=4, between=nn.LayerNorm(5)))
    model = load(module, vocab=TOKENS)
    assert "each word is run alone" in said(model)
    assert_same_logits(model, WORDS, by_the_author(module, WORDS, TOKENS))


def test_a_module_that_fails_on_a_batch_of_one():
    network = four()
    model = load(Around(lambda net, x: net(x).squeeze().log_softmax(1), network), vocab=TOKENS)
    expected = by_the_author(lambda x: network(x).log_softmax(1), WORDS, TOKENS)
    scores = torch.from_numpy(model.scores(model.alphabet.encode(WORDS[:1])))
    np.testing.assert_allclose(scores.log_softmax(1), expected[:1], atol=1e-5)


@pytest.mark.parametrize(
    "code", [lambda net, x: nn.functional.dropout(net(x)), lambda net, x: net(x) + random.random()]
)
def test_a_random_module_is_told_so(code):
    with pytest.raises(InputError, match=r"random even in eval mode.*training=self\.training"):
        load(Around(code), alphabet="abc")


def test_nothing_of_the_callers_changes(capsys):
    def code(net, x):
        print("shape", x.shape)
        torch.manual_seed(5)
        net.calls += 1
        with torch.backends.cudnn.flags(enabled=False):
            return net(x)

    module = Around(code).half().train()
    module.net.register_buffer("calls", torch.zeros(()))
    module.net.fc.register_forward_hook(lambda *_: None)
    torch.manual_seed(1)
    stream = torch.get_rng_state()
    model = load(module, alphabet="abc")
    model.scores(model.alphabet.encode(WORDS))
    assert torch.equal(stream, torch.get_rng_state()) and not capsys.readouterr().out
    assert module.training and module.net.fc.weight.dtype == torch.float16
    assert module.net.calls == 0 and not module.net.fc._forward_pre_hooks
    assert torch.is_grad_enabled() and torch.backends.cudnn.allow_tf32
