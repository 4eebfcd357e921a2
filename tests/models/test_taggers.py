"""Models with an answer at each position, against the torch modules that they came from."""

import numpy as np
import pytest
import torch
from torch import nn

import seqaudit
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.models.capabilities.tagger import Tagger

TOKENS = ["<pad>", "<unk>", "<s>", "</s>", "the", "cat", "sat", "down"]
TAGS = ["A", "B", "C", "D"]
TEXTS = ["cat", "the cat sat", "down sat the cat the cat sat down", "sat sat"]


class Tagging(nn.Module):
    def __init__(self, both_ways=True, layout=lambda y: y, outputs=4):
        super().__init__()
        torch.manual_seed(0)
        self.embedding = nn.Embedding(len(TOKENS), 5)
        self.rnn = nn.LSTM(5, 6, 2, batch_first=True, bidirectional=both_ways)
        self.head = nn.Linear(12 if both_ways else 6, outputs)
        self.layout = layout
        with torch.no_grad():
            for weight in self.parameters():
                weight *= 4

    def forward(self, ids):
        return self.layout(self.head(self.rnn(self.embedding(ids))[0]))


def own_logits(module, text, before=(), after=()):
    ids = [TOKENS.index(word) if word in TOKENS else 1 for word in text.lower().split()]
    with torch.no_grad():
        states = module.rnn(module.embedding(torch.tensor([[*before, *ids, *after]])))[0]
        return module.head(states)[0, len(before) : len(before) + len(ids)].numpy()


def logits_of(model, texts):
    model, words = model.covering([model.split(text) for text in texts])
    return model.symbol_scores(words)


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize(
    ("options", "frame"),
    [
        ({}, lambda n: ((), ())),
        ({"bos": "<s>", "eos": "</s>"}, lambda n: ([2], [3])),
        ({"pad_to": 9}, lambda n: ((), [0] * (9 - n))),
        ({"pad_to": 9, "pad_side": "left"}, lambda n: ([0] * (9 - n), ())),
    ],
)
def test_weights_answer_at_every_symbol(both_ways, options, frame):
    module = Tagging(both_ways)
    model = seqaudit.load(module.state_dict(), vocab=TOKENS, tagger=True, **options)
    expected = [own_logits(module, text, *frame(len(text.split()))) for text in TEXTS]
    assert np.allclose(logits_of(model, TEXTS), np.concatenate(expected), atol=1e-4)
    assert model.looks_ahead == (both_ways or "pad_side" in options)
    assert model.stepper().recurrent != model.looks_ahead
    assert "encoder" in model.capabilities
    words, stepper = model.alphabet.encode([text.split() for text in TEXTS]), model.stepper()
    stepped = stepper.run(stepper.start(), np.zeros(len(words), np.int64), words, Budget())
    assert np.allclose(stepped, [each[-1] for each in expected], atol=1e-4)


@pytest.mark.parametrize(("side", "kept"), [("right", [1, 1, 0]), ("left", [0, 1, 1])])
def test_symbols_that_are_cut_off_get_no_answer(side, kept):
    options = {"vocab": TOKENS, "tagger": True, "truncate_to": 2, "truncate": side}
    model = seqaudit.load(Tagging().state_dict(), **options)
    assert model.longest == 2
    assert model.answered(Words.of([[0, 1, 2]])).tolist() == kept
    assert logits_of(model, ["the cat sat"]).any(1).tolist() == kept


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize(
    "layout",
    [
        lambda y: y,
        lambda y: y.transpose(1, 2),
        lambda y: y.transpose(0, 1),
        lambda y: y.flatten(0, 1),
    ],
    ids=["batch-first", "classes-first", "time-first", "flat"],
)
def test_a_module_answers_at_every_symbol_in_any_layout(both_ways, layout):
    module = Tagging(both_ways, layout, outputs=7)  # as many as the first trial has symbols
    model = seqaudit.load(module, vocab=TOKENS, tagger=True)
    expected = np.concatenate([own_logits(module, text) for text in TEXTS])
    assert np.allclose(logits_of(model, TEXTS), expected, atol=1e-4)
    assert model.looks_ahead == both_ways != model.stepper().recurrent


def test_a_module_with_an_output_per_step_is_a_classifier_with_a_caveat_unless_asked():
    model = seqaudit.load(Tagging(False), vocab=TOKENS)
    assert not isinstance(model, Tagger)
    assert any("--tagger" in caveat for caveat in model.description.caveats)
    with pytest.raises(InputError, match="one answer for a whole word"):
        seqaudit.load(Tagging(layout=lambda y: y[:, -1]), vocab=TOKENS, tagger=True)


def padded(text):
    ids = [2, *(TOKENS.index(word) for word in text.lower().split())][:10]
    return [0] * (10 - len(ids)) + ids


def test_the_positions_of_prepared_tokens_are_found_or_refused():
    module, options = Tagging(), {"symbols": TOKENS[4:], "tagger": True}
    model = seqaudit.load(module.state_dict(), prepare=padded, **options)
    expected = [own_logits(module, text, [*[0] * (9 - len(text.split())), 2]) for text in TEXTS]
    assert np.allclose(logits_of(model, TEXTS), np.concatenate(expected), atol=1e-4)
    assert model.longest == 9
    with pytest.raises(InputError, match="one token for each symbol"):
        seqaudit.load(module.state_dict(), prepare=lambda text: 2 * padded(text), **options)


@pytest.mark.parametrize("given", ["weights", "module", "prepare"])
def test_tags_make_a_tagger_and_settle_its_conventions(tmp_path, cli, given):
    module, rng, lines = Tagging(), np.random.default_rng(0), ["word\ttags"]
    typed = [*TOKENS[4:], "The", "CAT"] + ([] if given == "prepare" else ["zebra"])
    for _ in range(40):
        text = " ".join(rng.choice(typed, rng.integers(1, 8)))
        before = [0] * (9 - len(text.split())) if given == "prepare" else []
        tags = own_logits(module, text, [*before, 2]).argmax(1)
        lines.append(f"{text}\t{' '.join(TAGS[tag] for tag in tags)}")
    (tmp_path / "tags.tsv").write_text("\n".join(lines))
    options = {"vocab": TOKENS}
    if given == "prepare":
        options = {"symbols": TOKENS[4:], "prepare": padded}
    source = module if given == "module" else module.state_dict()
    model = seqaudit.load(source, classes=TAGS, logits=tmp_path / "tags.tsv", **options)
    texts, tags = zip(*(line.split("\t") for line in lines[1:]), strict=True)
    assert [TAGS[tag] for tag in logits_of(model, texts).argmax(1)] == " ".join(tags).split()
    if given != "prepare":
        conventions = model.card.conventions
        assert (conventions.case, conventions.bos, model.card.task) == ("lower", "<s>", "tagger")


@pytest.mark.parametrize(
    "function",
    [
        lambda word: ["yes" if symbol == "a" else "no" for symbol in word],
        lambda word: np.array([[0.1, 0.9] if symbol == "a" else [0.8, 0.2] for symbol in word]),
        seqaudit.batched(lambda words: [[symbol == "a" for symbol in word] for word in words]),
    ],
)
def test_a_function_may_give_a_tag_or_scores_for_each_symbol(function):
    model = seqaudit.load(function, alphabet="ab", tagger=True)
    assert logits_of(model, ["a", "", "bab"]).argmax(1).tolist() == [1, 0, 1, 0]
    with pytest.raises(InputError, match="an answer for each"):
        seqaudit.load(lambda word: "no", alphabet="ab", tagger=True)


@pytest.mark.parametrize("window", [{"truncate_to": 3}, {"pad_to": 3}])
def test_a_next_event_model_answers_on_the_window_that_ends_at_each_position(window):
    module = Tagging(False)
    model = seqaudit.load(module.state_dict(), vocab=TOKENS, next_event=True, **window)
    assert model.predicts_next
    assert list(model.labels) == TOKENS[4:]
    trace = [TOKENS.index(word) for word in TEXTS[2].split()]
    windows = [trace[:end][-3:] for end in range(1, len(trace) + 1)]
    windows = [each + [0] * (window.get("pad_to", 0) - len(each)) for each in windows]
    expected = [module(torch.tensor([each]))[0, -1].detach().numpy() for each in windows]
    assert np.allclose(logits_of(model, TEXTS[2:3]), expected, atol=1e-4)


def test_a_next_event_model_needs_classes_that_are_symbols():
    with pytest.raises(InputError, match="which symbol each output stands for"):
        seqaudit.load(Tagging(outputs=3).state_dict(), vocab=TOKENS, next_event=True)
    model = seqaudit.load(lambda word: word[0], alphabet="abc", next_event=True)
    assert logits_of(model, ["bca"]).argmax(1).tolist() == [1, 1, 1]


@pytest.mark.parametrize("flag", ["--tagger", "--next-event"])
def test_the_card_keeps_the_task(tmp_path, cli, flag):
    torch.save(Tagging(False).state_dict(), tmp_path / "model.pt")
    assert cli("card", tmp_path / "model.pt", "--symbols", ",".join(TOKENS), flag).status == 0
    card = next(tmp_path.rglob("*.card.json"))
    model = seqaudit.load(tmp_path / "model.pt", card=card)
    assert isinstance(model, Tagger)
    assert model.predicts_next == (flag == "--next-event")
