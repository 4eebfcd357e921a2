"""What authors do to a text before their network reads it. The truth is their own code."""

import copy
import json
import pickle
import random
import re
import unicodedata

import numpy as np
import pytest
import torch
from torch import nn

import seqaudit
from seqaudit import InputError

LETTERS = "abcde"
WORDS = ["good", "bad", "film", "dont", "very", "plot", "the", "a"]


class Net(nn.Module):
    """Forgets slowly, so that every token of a text shows in its logits."""

    def __init__(self, rows, one_hot=False, numbers=False):
        super().__init__()
        torch.manual_seed(0)
        self.rows, self.numbers = rows, numbers
        self.embedding = None if one_hot or numbers else nn.Embedding(rows, 5)
        self.rnn = nn.GRU(1 if numbers else rows if one_hot else 5, 8, batch_first=True)
        self.fc = nn.Linear(8, 3)
        with torch.no_grad():
            self.rnn.bias_ih_l0[8:16] += 1.5
            self.fc.weight *= 8

    @torch.no_grad()
    def logits(self, ids):
        x = torch.tensor([ids])
        if self.numbers:
            x = x[..., None].float()
        elif self.embedding is None:
            x = (x[..., None] == torch.arange(self.rows)).float()
        else:
            x = self.embedding(x)
        return self.fc(self.rnn(x)[0][0, -1]).numpy()


def fit(ids, length, pad=0, side="right", cut="right"):
    ids = ids[:length] if cut == "right" else ids[-length:]
    filler = [pad] * (length - len(ids))
    return ids + filler if side == "right" else filler + ids


def drawn(pieces, glue, count=60, seed=0):
    """The first two thirds use only the first half of the pieces, which are the plain ones."""
    rng, plain = random.Random(seed), pieces[: len(pieces) // 2]
    return [
        glue.join([pieces[0], *rng.choices(plain if 3 * at < 2 * count else pieces, k=at % 11)])
        for at in range(count)
    ]


def stripped(text):
    return "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")


def looked_up(tokens, table, unknown=None):
    rows = [table.index(token) if token in table else unknown for token in tokens]
    return [row for row in rows if row is not None]


CHARACTERS = [*LETTERS, "A", "C", "é", "?", " "]
SENTENCES = [*WORDS, "Good", "don't", "film,", "BAD!", "zebra", "very-good", "plot.", "the"]
PADDED = ["<pad>", *LETTERS]
SPECIALS = ["<PAD>", "<START>", "<UNKNOWN>", *WORDS]
MARKS = ["<unk>", *WORDS, ",", "!", "."]
TRIGRAMS = ["<unk>", *(a + b + c for a in "ab" for b in "ab" for c in "ab")]

# Each is a network, its tokens, the author's code, texts, and the options that say the same.
AUTHORS = {
    "unknown shares the padding's row": (
        Net(6), PADDED, lambda t: fit(looked_up(t, PADDED, 0), 8, side="left", cut="left"),
        drawn(CHARACTERS, ""),
        {"unknown": "pad", "pad_to": 8, "pad_side": "left", "truncate": "left"},
    ),
    "lower case, no accents, the rest dropped": (
        Net(5), list(LETTERS), lambda t: looked_up(stripped(t.lower()), list(LETTERS)),
        drawn(CHARACTERS, ""), {"case": "lower", "accents": "strip", "unknown": "drop"},
    ),
    "one-hot, with zeros for padding and strangers": (
        Net(5, one_hot=True), list(LETTERS), lambda t: fit(looked_up(t, list(LETTERS), 5), 9, 5),
        drawn(CHARACTERS, ""),
        {"unknown": "zeros", "pad": "zeros", "pad_to": 9, "truncate": "right"},
    ),
    "a failed search gives the last letter": (
        Net(5, one_hot=True), list(LETTERS), lambda t: [LETTERS.find(c) % 5 for c in t],
        drawn(CHARACTERS, ""), {"unknown": "e"},
    ),
    "the first letter is also the padding": (
        Net(5), list(LETTERS), lambda t: fit(looked_up(t, list(LETTERS), 0), 12),
        drawn([*"bacde", *"bacde"], ""), {"unknown": "pad", "pad": "a", "pad_to": 12},
    ),
    "numbered from 1, and a window": (
        Net(6), list(LETTERS), lambda t: looked_up(t, PADDED)[-6:],
        drawn([*LETTERS, *LETTERS], ""), {"first_row": 1, "truncate_to": 6},
    ),
    "punctuation deleted": (
        Net(11), SPECIALS,
        lambda t: fit(looked_up(re.sub("[^a-z ]", "", t.lower()).split(), SPECIALS, 2), 7),
        drawn(SENTENCES, " "),
        {"case": "lower", "delete": "[^a-z ]", "pad_to": 7, "truncate": "right"},
    ),
    "punctuation as tokens": (
        Net(12), MARKS, lambda t: looked_up(re.findall(r"\w+|[^\w\s]", t.lower()), MARKS, 0),
        drawn(SENTENCES, " "), {"case": "lower", "split": "punctuation"},
    ),
    "split as Java does, after a start token": (
        Net(11), SPECIALS,
        lambda t: [1, *looked_up(re.split("[ ,.!?]", t.rstrip(" ,.!?")), SPECIALS, 2)],
        drawn(SENTENCES, " "), {"split": "at:[ ,.!?]", "bos": "<START>"},
    ),
    "overlapping trigrams": (
        Net(9), TRIGRAMS,
        lambda t: looked_up([t[at : at + 3] for at in range(len(t) - 2)], TRIGRAMS, 0),
        drawn(["aba", "a", "b", "b", "c", "a"], ""), {"split": "ngrams:3"},
    ),
    "keys fed as numbers from 0": (
        Net(1, numbers=True), ["1", "2", "3", "10"],
        lambda t: fit([int(key) - 1 for key in t.split()], 5, -1, cut="left"),
        drawn(["1", "2", "3", "10", "4", "7"], " "),
        {"number_offset": -1, "pad": "0", "pad_to": 5, "truncate": "left"},
    ),
}  # fmt: skip


def probabilities(model, texts, **options):
    rows = seqaudit.predict(model, data={"text": texts}, **options).to_dict()["predictions"]
    return np.array([row["probabilities"] for row in rows])


def expected(net, ids_of, texts):
    return torch.tensor(np.array([net.logits(ids_of(text)) for text in texts])).softmax(1).numpy()


@pytest.mark.parametrize("name", AUTHORS)
@pytest.mark.parametrize("way", ["flags", "logits", "prepare"])
def test_a_text_is_read_as_its_author_reads_it(name, way, tmp_path, monkeypatch):
    # No author here pads to more, and all lengths are tried before any window is.
    monkeypatch.setattr("seqaudit.models.conventions.settling.frames._LENGTHS", range(3, 17))
    net, tokens, ids_of, texts, flags = AUTHORS[name]
    torch.save(net.state_dict(), file := tmp_path / "net.pt")
    options = {"vocab": tokens, **flags}
    if way == "logits":
        options = {"vocab": tokens, "logits": {text: net.logits(ids_of(text)) for text in texts}}
    elif way == "prepare":
        options = {"prepare": ids_of}
    right = expected(net, ids_of, texts)
    if way != "logits":  # The search that settles by logits is long, so only `card` makes it.
        np.testing.assert_allclose(probabilities(file, texts, **options), right, atol=1e-4)
    if way != "prepare":
        seqaudit.card(file, save=True, **options)
        np.testing.assert_allclose(probabilities(file, texts), right, atol=1e-4)


@pytest.mark.parametrize("name", AUTHORS)
@pytest.mark.parametrize("way", ["flags", "prepare"])
def test_every_fault_holds_when_it_is_typed(name, way):
    net, tokens, ids_of, texts, flags = AUTHORS[name]
    options = {"vocab": tokens, **flags} if way == "flags" else {"prepare": ids_of}
    # With its logits centred the network gives several classes, so faults are soon found.
    net = copy.deepcopy(net)
    net.fc.bias.data -= torch.tensor(np.mean([net.logits(ids_of(text)) for text in texts], 0))
    glue, faults = " " if " " in texts[1] else "", []
    for label in "xy":
        faults += seqaudit.check(
            net.state_dict(), lambda word, label=label: label, examples=texts, classes="x,y,z",
            within=lambda word: len(word) > 3 and all(s.isalnum() or len(s) > 1 for s in word[:1]),
            max_faults=4, budget=120, **options,
        ).to_dict()["faults"]  # fmt: skip
    assert faults
    for fault in faults:
        assert "xyz"[net.logits(ids_of(glue.join(fault["word"]))).argmax()] == fault["model"]


def test_tokens_that_no_text_can_give_are_not_symbols():
    tokens = ["<pad>", "good", "Good", "don't", "film"]
    model = seqaudit.load(Net(5).state_dict(), vocab=tokens, case="lower", delete="'")
    assert model.alphabet.symbols == ("good", "film")


def test_a_card_never_makes_code_run(tmp_path, cli):
    torch.save(Net(5).state_dict(), file := tmp_path / "net.pt")
    code = tmp_path / "mine.py"
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nids = lambda text: [1, 2]\n")
    assert cli("card", file, "--prepare", f"{code}:ids", "--save").status == 0
    (tmp_path / "ran").unlink()
    run = cli("extract", file, "--alphabet", "ab")
    assert (run.status, "give that option yourself" in run.err) == (2, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("ids", "options", "cause"),
    [
        ([1, 5], {}, "gave the id 5 .* takes 0 to 4"),
        ([-1], {}, "gave the id -1"),
        ("abc", {}, "a list of token ids was expected"),
        ([1], {"case": "lower"}, "--case cannot be applied with --prepare"),
    ],
)
def test_a_slip_in_prepare_is_named(ids, options, cause):
    with pytest.raises(InputError, match=cause):
        probabilities(Net(5).state_dict(), ["a"], prepare=lambda text: ids, **options)


@pytest.mark.parametrize("form", ["json", "quoted json", "pickle"])
@pytest.mark.parametrize(
    "settings",
    [{"oov_token": "<OOV>"}, {"num_words": 5}, {"num_words": 6, "oov_token": "OOV", "lower": False},
     {"char_level": True}],
)  # fmt: skip
def test_a_keras_tokenizer_beside_the_model_is_obeyed(tmp_path, monkeypatch, form, settings):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    from keras.src.legacy.preprocessing.text import Tokenizer

    tokenizer, texts = Tokenizer(**settings), drawn(SENTENCES, " ")
    tokenizer.fit_on_texts(texts[:45])
    if form == "pickle":
        (tmp_path / "tokenizer.pickle").write_bytes(pickle.dumps(tokenizer))
    else:
        saved = tokenizer.to_json()
        (tmp_path / "tokenizer.json").write_text(saved if form == "json" else json.dumps(saved))
    torch.save((net := Net(40)).state_dict(), tmp_path / "net.pt")
    right = expected(net, lambda text: tokenizer.texts_to_sequences([text])[0], texts)
    np.testing.assert_allclose(probabilities(tmp_path / "net.pt", texts), right, atol=1e-4)


def test_a_word_index_that_goes_on_past_the_embedding_is_cut_there():
    index, net = {word: row for row, word in enumerate(WORDS, 1)}, Net(5)
    result = seqaudit.predict(net.state_dict(), data={"text": ["bad the film"]}, vocab=index)
    found = result.to_dict()["predictions"][0]["probabilities"]
    np.testing.assert_allclose(found, expected(net, lambda _: [2, 3], [""])[0], atol=1e-5)
    assert "4 tokens past the embedding's end" in result.conclusion


@pytest.mark.parametrize("kind", ["WordLevel", "WordPiece", "BPE"])
def test_a_hugging_face_tokenizer_is_run_by_its_own_library(tmp_path, kind):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

    tokenizer, texts = Tokenizer(getattr(models, kind)(unk_token="[UNK]")), drawn(SENTENCES, " ")
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.Whitespace(),
    )
    specials = ["[PAD]", "[UNK]", "[CLS]"]
    trainer = getattr(trainers, "BpeTrainer" if kind == "BPE" else f"{kind}Trainer")(
        vocab_size=36, special_tokens=specials, show_progress=False
    )
    tokenizer.train_from_iterator(texts[:45], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 2)])
    tokenizer.enable_padding(direction="left", pad_token="[PAD]", length=10)
    tokenizer.enable_truncation(10)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    torch.save((net := Net(tokenizer.get_vocab_size())).state_dict(), file := tmp_path / "net.pt")
    seqaudit.card(file, save=True)
    (tmp_path / "tokenizer.json").unlink()
    right = expected(net, lambda text: tokenizer.encode(text).ids, texts)
    np.testing.assert_allclose(probabilities(file, texts), right, atol=1e-4)


@pytest.mark.parametrize(("rows", "first"), [(5, 0), (6, 1)])
def test_an_empty_first_line_holds_a_row_if_the_embedding_has_one_for_it(tmp_path, rows, first):
    (tmp_path / "chars.txt").write_text("\n" + "\n".join(LETTERS) + "\n")
    torch.save((net := Net(rows)).state_dict(), tmp_path / "net.pt")
    right = expected(net, lambda _: [first, first + 4], [""])
    np.testing.assert_allclose(probabilities(tmp_path / "net.pt", ["ae"]), right, atol=1e-5)


def test_of_two_vocabularies_beside_the_model_only_outputs_can_choose(tmp_path):
    (tmp_path / "old_vocab.txt").write_text("\n".join(LETTERS[::-1]))
    (tmp_path / "vocab.txt").write_text("\n".join(LETTERS))
    torch.save((net := Net(5)).state_dict(), file := tmp_path / "net.pt")
    with pytest.raises(InputError, match="Several vocabularies"):
        seqaudit.load(file)
    known = {text: net.logits(looked_up(text, list(LETTERS))) for text in ("a", "bc", "dea", "eeb")}
    assert seqaudit.load(file, logits=known).alphabet.symbols == tuple(LETTERS)


def test_a_rule_for_texts_that_is_not_known_is_told_from_a_wrong_network():
    net, texts = Net(5), drawn([*LETTERS, *"VWXYZ"], "")
    known = {text: net.logits([ord(c) % 97 % 5 for c in text]) for text in texts}
    with pytest.raises(InputError, match=r"plain words, but .* --prepare"):
        seqaudit.load(net.state_dict(), alphabet=LETTERS, logits=known)


def test_a_guess_is_in_the_conclusion_until_it_is_checked():
    net, tokens, ids_of, texts, _ = AUTHORS["unknown shares the padding's row"]

    def conclusion(**options):
        return seqaudit.extract(net.state_dict(), vocab=tokens, max_length=2, **options).conclusion

    assert "--pad-side right" in conclusion(pad_to=8)
    assert "--pad-to none" in conclusion()
    assert "--" not in conclusion(logits={text: net.logits(ids_of(text)) for text in texts})


def test_tokens_that_another_case_would_find_are_pointed_out():
    weights, options = Net(11).state_dict(), {"vocab": SPECIALS, "max_length": 2}
    told = seqaudit.extract(weights, examples=["Good film", "BAD plot"], **options).conclusion
    assert "2 are unknown to the model but would be found in lower case" in told
    kept = seqaudit.extract(weights, examples=["Good film"], case="keep", **options).conclusion
    assert "lower case" not in kept
