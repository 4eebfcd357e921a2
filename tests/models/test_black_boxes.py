"""Functions and Hugging Face classifiers, asked in batches and never twice."""

import json
import math
import re

import numpy as np
import pytest
import torch
import transformers

import seqaudit
from seqaudit import InputError, load
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words

SYMBOLS = ["good", "bad", "not"]
TEXTS = [(), ("good",), ("not", "good"), ("bad", "not", "not", "good", "bad"), ("not",) * 50]


def scores(model, words):
    return model.scores(model.alphabet.encode(words))


@pytest.mark.parametrize(
    ("function", "margins"),
    [
        (lambda word: word.endswith("b"), [-40, 40]),
        (lambda word: re.fullmatch("a*b", word), [-40, 40]),
        (lambda word: np.int64(len(word) == 2), [-40, 40]),
        (lambda word: torch.tensor([0.2 if word == "a" else 0.8]), [-math.log(4), math.log(4)]),
        (lambda word: [0.8, 0.2] if word == "a" else [0.2, 0.8], [-math.log(4), math.log(4)]),
        (lambda word: np.array([3.0, 2.0 * len(word)]), [-1, 1]),
    ],
)
def test_a_function_answers_in_any_usual_way(function, margins):
    model = load(function, alphabet="ab")
    assert model.is_acceptor
    np.testing.assert_allclose(np.diff(scores(model, ["a", "ab"]))[:, 0], margins, atol=1e-5)


def test_a_function_of_longer_symbols_gets_tuples_and_may_have_classes():
    model = load(lambda word: word[-1] if word else "none", symbols=SYMBOLS)
    answers = scores(model, TEXTS[:3]).argmax(1)
    assert [model.labels[answer] for answer in answers] == ["none", "good", "good"]
    named = load(lambda word: len(word) % 3, alphabet="a", classes="x,y,z")
    assert named.labels[scores(named, ["aa"]).argmax()] == "z"


def test_queries_are_batched_and_cached():
    batches = []

    @seqaudit.batched
    def even(words):
        batches.append(words)
        return [word.count("a") % 2 == 0 for word in words]

    stepper = load(even, alphabet="ab").stepper()
    batches.clear()
    words = Words.rows(np.array(list(np.ndindex(*[2] * 9))))
    for _ in range(2):
        stepper.run_prefixes(words, Budget())
    asked = [word for batch in batches for word in batch]
    assert len(asked) == len(set(asked)) == stepper.work == 2**10 - 1
    assert len(batches) < 30


def test_a_function_that_fails_on_the_empty_word_has_no_fault_there():
    result = seqaudit.check(lambda w: w[-1] == "a", "regex:(b*a)*", alphabet="ab", max_length=6)
    assert result.to_dict()["faults"] == []
    assert "fails on the empty word" in result.to_dict()["model"]["assumptions"][0]


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda word: 1 / 0, {}, "raised ZeroDivisionError on the word"),
        (lambda word: 1.5, {}, "pass a logit through a sigmoid"),
        (seqaudit.batched(lambda words: [True]), {}, "did not return one answer for each"),
        (lambda word: "z", {"classes": "x,y"}, "not one of its classes"),
        (lambda word: True, {"readout": "mean"}, "--readout cannot be applied to a function"),
    ],
)
def test_a_function_that_misbehaves_is_bad_input(function, options, message):
    with pytest.raises(InputError, match=message):
        scores(load(function, alphabet="ab", **options), ["a"])


def test_a_function_need_not_answer_beyond_the_greatest_length():
    table = {"": True, "a": False, "aa": True}
    result = seqaudit.check(table.__getitem__, "regex:(aa)*", alphabet="a", max_length=2).to_dict()
    assert (result["faults"], result["stop_reason"]) == ([], "exhausted")

    stepper, words = load(table.__getitem__, alphabet="a").stepper(), Words.of([(0,) * 3])
    with pytest.raises(InputError, match="raised KeyError on the word 'aaa'"):
        stepper.run_prefixes(words, Budget())
    stepper.max_length = 2
    assert np.diff(stepper.run_prefixes(words, Budget()))[:, 0].tolist() == [40, -40, 40, 0]


def test_objects_of_a_python_file(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import seqaudit\n"
        "from models.sources import Network\n"
        "module = Network()\n"
        "loaded = seqaudit.load(module, alphabet='abc')\n"
    )
    assert load(f"{file}:module", alphabet="abc").stepper().recurrent
    assert load(f"{file}:loaded").alphabet.symbols == ("a", "b", "c")
    with pytest.raises(InputError, match="has its own alphabet"):
        load(f"{file}:loaded", alphabet="cba")
    with pytest.raises(InputError, match="defines no 'other'"):
        load(f"{file}:other")


def tiny_bert(folder, kind=transformers.BertForSequenceClassification, labels=("NO", "YES")):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *SYMBOLS]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(
        **sizes,
        vocab_size=8,
        intermediate_size=8,
        max_position_embeddings=32,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    torch.manual_seed(0)
    network = kind(config).eval()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return network, tokenizer


@pytest.mark.parametrize("labels", [("NO", "YES"), ("low", "middle", "high")])
def test_a_hugging_face_classifier_gives_its_own_logits(tmp_path, labels):
    network, tokenizer = tiny_bert(tmp_path, labels=labels)
    options = {"return_tensors": "pt", "truncation": True, "max_length": 32}
    one_by_one = [network(**tokenizer(" ".join(text), **options)).logits for text in TEXTS]
    pipeline = transformers.pipeline("text-classification", network, tokenizer=tokenizer)
    for source in (f"hf:{tmp_path}", tmp_path, pipeline):
        model = load(source, symbols=SYMBOLS)
        np.testing.assert_allclose(scores(model, TEXTS), torch.cat(one_by_one).detach(), atol=1e-4)
        assert model.class_names == labels and model.is_acceptor == (len(labels) == 2)


def test_the_accepting_class_is_chosen_by_name_and_strange_words_are_noted(tmp_path):
    tiny_bert(tmp_path)
    usual, turned = (load(tmp_path, symbols="good,superb", accept=name) for name in ("YES", "NO"))
    np.testing.assert_array_equal(scores(usual, TEXTS[:2])[:, ::-1], scores(turned, TEXTS[:2]))
    assert "The tokenizer does not know 'superb'." in usual.description.assumptions


def test_hugging_face_models_that_cannot_be_audited(tmp_path):
    tiny_bert(tmp_path / "base", transformers.BertModel)
    with pytest.raises(InputError, match="is not a trained classifier"):
        load(f"hf:{tmp_path / 'base'}", symbols=SYMBOLS)
    with pytest.raises(InputError, match="is not a folder"):
        load(f"hf:{tmp_path / 'none'}", symbols=SYMBOLS)
    with pytest.raises(InputError, match="Pick the words"):
        load(f"hf:{tmp_path / 'base'}").classifier()

    tiny_bert(tmp_path / "bare")
    for file in (tmp_path / "bare").glob("[tv]*"):
        file.unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        load(f"hf:{tmp_path / 'bare'}", symbols=SYMBOLS)


def test_code_that_comes_with_a_hugging_face_model_is_never_run(tmp_path):
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "code.Config", "AutoModelForSequenceClassification": "code.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="needs code of its own"):
        load(f"hf:{tmp_path}", symbols=SYMBOLS)
    assert not (tmp_path / "ran").exists()


def test_a_bool_is_the_first_or_second_of_named_classes():
    texts = {"text": ["a", "b", "ab"]}
    result = seqaudit.predict(lambda text: "a" in text, data=texts, alphabet="ab", classes="x,y")
    assert [row.label for row in result.predictions] == ["y", "x", "y"]
