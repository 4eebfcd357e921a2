"""Conventions found from a few of the owner's outputs, and the card that keeps them."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from models.sources import Network, assert_same_logits, some_words, source_logits
from safetensors.torch import save_file
from torch import nn

import seqaudit
from seqaudit import InputError, load

TOKENS = ["<pad>", "<s>", "</s>", "a", "b", "c"]
KNOWN = ["a", "c", "ba", "cab", "bbac", "acbcab", "cabbacabca"]
FRESH = some_words(seed=1)
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU, "sigmoid": nn.Sigmoid}


def owners_logits(network, frame=list, words=KNOWN):
    return dict(zip(words, source_logits(network, words, TOKENS, frame), strict=True))


def lively(*arguments, **options):
    """With weights three times the usual, so that answers vary from word to word."""
    network = Network(*arguments, tokens=len(TOKENS), **options)
    for name, weight in network.named_parameters():
        weight.data *= 3 if name.startswith("fc") or "_ih" in name else 1
    return network


def with_start(word):
    return ["<s>", *word]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    cell=st.sampled_from(["lstm", "gru", "rnn", "relu"]),
    readout=st.sampled_from(["last", "mean", "max"]),
    between=st.sampled_from([None, *ACTIVATIONS]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_seven_words_settle_the_conventions(cell, readout, between, flags):
    def frame(word):
        return ["<s>"] * flags[0] + list(word) + ["</s>"] * flags[1]

    activation = between and ACTIVATIONS[between]()
    network = lively(cell, readout=readout, between=activation, bidirectional=flags[2])
    model = load(network.state_dict(), vocab=TOKENS, logits=owners_logits(network, frame))
    assert_same_logits(model, FRESH, source_logits(network, FRESH, TOKENS, frame))


def test_the_length_and_side_of_padding_are_found():
    def frame(word):
        return [*word[:8], *["<pad>"] * (8 - len(word))]

    network = lively(readout="mean")
    model = load(network.state_dict(), vocab=TOKENS, logits=owners_logits(network, frame))
    found = model.card.conventions
    assert (found.pad_to, found.pad_side, found.truncate) == (8, "right", "right")
    assert found.basis("pad_to") == "verified"


def test_the_order_of_square_layers_is_found():
    network = lively()
    first, second = nn.Linear(6, 6), nn.Linear(6, 6)
    network.fc = nn.Sequential(first, nn.Tanh(), second, nn.ReLU(), network.fc)
    tensors = {name.replace("fc.0", "z"): value for name, value in network.state_dict().items()}
    model = load(tensors, vocab=TOKENS, logits=owners_logits(network))
    assert model.card.conventions.order == ("embedding", "rnn", "z", "fc.2", "fc.4")
    assert_same_logits(model, FRESH, source_logits(network, FRESH, TOKENS))


def probability(row):
    return 1 / (1 + np.exp(row[0] - row[1]))


TABLES = {
    "logits": ("word\tlogit0\tlogit1", lambda w, r: f"{w}\t{r[0]}\t{r[1]}"),
    "rounded": ("word,label,out_1,out_0", lambda w, r: f"{w},1,{r[1]:.2f},{r[0]:.2f}"),
    "pandas": (",word,logits", lambda w, r: f'7,{w},"{r.tolist()}"'),
    "printed": ("word\toutput", lambda w, r: f"{w}\t{torch.tensor(r)[None]}"),
    "spreadsheet": ("Word;No;Yes", lambda w, r: f"{w};{r[0]:.4f};{r[1]:.4f}".replace(".", ",")),
    "margin": ("word,margin", lambda w, r: f"{w},{r[1] - r[0]}"),
    "probability": ("word,probability", lambda w, r: f"{w},{probability(r):.5f}"),
    "softmax": ("word,p0,p1", lambda w, r: f"{w},{1 - probability(r)},{probability(r)}"),
    "log-softmax": ("word,a,b", lambda w, r: f"{w},{','.join(map(str, r - np.logaddexp(*r)))}"),
}


@pytest.mark.parametrize("form", TABLES)
def test_outputs_are_read_as_people_write_them(tmp_path, form):
    network, (header, row) = lively(readout="max"), TABLES[form]
    lines = [row(word, logits) for word, logits in owners_logits(network, with_start).items()]
    (tmp_path / "known.csv").write_text("\n".join([header, *lines]))
    found = load(network.state_dict(), vocab=TOKENS, logits=tmp_path / "known.csv").card.conventions
    assert (found.readout, found.bos, found.basis("readout")) == ("max", "<s>", "verified")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 0.5\n", "needs a header line"),
        ("word,logit\na,0.5\nb,high\n", "line 3: 'high' is not a logit"),
        ("word,logit\na,0.5\nb,nan\n", "line 3: 'nan' is not a logit"),
        ("word,l0,l1\na,0.5,1\nb,1\n", "line 3 has only 1 of 2 outputs"),
        ("word,logit\nax,0.5\n", "line 2: the symbol 'x' is not in the alphabet"),
        ("word,l0,l1,l2\na,1,2,3\n", "one value for each of the model's outputs"),
        ("word,label\na,red\n", "neither verdicts nor class numbers"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "known.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load(Network().state_dict(), alphabet="abc", logits=tmp_path / "known.csv")


def test_outputs_that_no_reading_gives_are_an_error():
    network = Network()
    known = dict(zip(KNOWN, source_logits(network, KNOWN), strict=True))
    with pytest.raises(InputError, match=r"None of [\d,]+ readings.*order of the vocabulary"):
        load(network.state_dict(), alphabet="bac", logits=known)
    with pytest.raises(InputError, match=r"order of the vocabulary, --readout,"):
        load(network.state_dict(), alphabet="abc", logits=known, readout="mean")


def test_words_that_cannot_tell_conventions_apart_leave_them_open():
    network = lively(readout="mean")
    known = owners_logits(network, words=["a", "b", "c"])
    result = seqaudit.card(network.state_dict(), vocab=TOKENS, logits=known)
    assert result.to_dict()["settlement"]["undecided"] == ["readout"]
    assert result.to_dict()["card"]["conventions"]["readout"]["basis"] == "inferred"
    assert "other values of readout would too" in result.conclusion


def test_noisy_logits_and_labels_give_a_best_fit_that_is_not_called_verified(tmp_path):
    network = lively(readout="mean")
    noise = np.random.default_rng(0).normal(0, 1e-3, (len(KNOWN), 2))
    noisy = dict(zip(KNOWN, source_logits(network, KNOWN, TOKENS) + noise, strict=True))
    found = load(network.state_dict(), vocab=TOKENS, logits=noisy, pad_to=0).card.conventions
    assert (found.readout, found.basis("readout")) == ("mean", "inferred")

    margins = np.diff(source_logits(network, FRESH, TOKENS))[:, 0]
    network.fc.bias.data[1] -= float(np.median(margins))
    rows = [f"{''.join(w)},{m < np.median(margins)}" for w, m in zip(FRESH, margins, strict=True)]
    (tmp_path / "labels.csv").write_text("\n".join(["word,label", *rows]))
    model = load(network.state_dict(), vocab=TOKENS, logits=tmp_path / "labels.csv")
    found = model.card.conventions
    assert (found.readout, found.accept, found.basis("accept")) == ("mean", 0, "inferred")
    assert "the next (" in model.description.assumptions[0]


@pytest.fixture
def settled(tmp_path, cli):
    """A network, its file, and the run of `seqaudit card` that saved a card beside it."""
    network, path = lively(readout="mean"), tmp_path / "net.safetensors"
    save_file(network.state_dict(), path)
    known = {word: row.tolist() for word, row in owners_logits(network, with_start).items()}
    (tmp_path / "known.json").write_text(json.dumps(known))
    symbols = ",".join(TOKENS)
    run = cli("card", path, "--symbols", symbols, "--logits", tmp_path / "known.json", "--save")
    return network, path, run


def test_a_saved_card_is_found_by_every_command(settled, cli, open_report):
    network, path, run = settled
    assert run.status == 0 and "It reproduces your logits on 7 words" in run.out
    assert "<pad> <s> </s> a b c" in open_report(run.folder).inner_text("body")
    assert_same_logits(load(path), FRESH, source_logits(network, FRESH, TOKENS, with_start))
    checked = cli("check", path, "--spec", "regex:a*", "--max-length", 3)
    assert "<s> is put before each word (verified on logits)." in checked.out
    assert load(path, alphabet="abc", bos="none").weights.framing.bos is None


def test_an_edited_card_is_obeyed_but_no_longer_called_verified(settled):
    _, path, _ = settled
    file = path.with_name("net.safetensors.card.json")
    file.write_text(file.read_text().replace('"mean"', '"max"'))
    model = load(path)
    assert model.weights.readout == "max"
    assert not any("verified" in line for line in model.description.assumptions)


def test_a_card_for_other_weights_is_used_with_a_warning(settled):
    _, path, _ = settled
    save_file(lively(seed=1).state_dict(), path)
    assumptions = load(path).description.assumptions
    assert "was written for other weights" in assumptions[0]
    assert not any("verified" in line for line in assumptions)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"format": 2}, "has format 2"),
        ({"conventions": {"pooling": "mean"}}, "'pooling' is not a convention"),
        ({"conventions": {"pad_side": "up"}}, "--pad-side cannot be 'up'"),
        ({"threshold": 1.5}, "at 'threshold'"),
        ({"vocabulary": ["a", "a", "b"]}, "repeats 'a'"),
    ],
)
def test_a_mistake_in_a_card_is_named(tmp_path, card, message):
    (tmp_path / "c.json").write_text(json.dumps({"format": 1, "vocabulary": [*"abc"]} | card))
    with pytest.raises(InputError, match=message):
        load(Network().state_dict(), card=tmp_path / "c.json")


def test_a_card_of_format_1_written_by_hand_opens(tmp_path):
    (tmp_path / "c.json").write_text(
        '{"format": 1, "vocabulary": ["a", "b", "c"], "threshold": 0.9, "classes": ["no", "yes"],'
        ' "conventions": {"readout": "max", "cell": {"value": "relu", "basis": "read"}}}'
    )
    network = Network("relu", readout="max")
    model = load(network.state_dict(), card=tmp_path / "c.json")
    assert (model.threshold, model.class_names) == (0.9, ("no", "yes"))
    assert_same_logits(model, FRESH, source_logits(network, FRESH))
