import numpy as np
import pytest
import torch
import transformers

import seqaudit
from seqaudit.commands.common.load import open_any

WORDS = ["good", "bad", "do", "n't", "film", ",", ".", "Paris"]


def opened(source, **options):
    given = {name: value for name, value in options.items() if value is not None}
    return open_any(source, given).sentence_classifier()


def gru(rows):
    torch.manual_seed(0)
    parts = {"embedding": torch.nn.Embedding(rows, 4), "rnn": torch.nn.GRU(4, 5)}
    return dict(torch.nn.ModuleDict({**parts, "fc": torch.nn.Linear(5, 3)}).state_dict())


def test_a_transformer_gives_its_own_logits_on_sentences_and_pairs(tmp_path):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film"]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 8}
    names = ["contradiction", "neutral", "entailment"]
    config = transformers.BertConfig(
        **sizes, max_position_embeddings=12, initializer_range=0.5, id2label=dict(enumerate(names))
    )
    network = transformers.BertForSequenceClassification(config).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    sentences = ["good", "bad film bad", "good", "film film"]
    pairs = [("good film", "bad"), ("bad", "good film"), ("film", "film")]
    for source in (f"hf:{tmp_path}", (network, tokenizer), seqaudit.load(tmp_path, symbols="a,b")):
        model = opened(source)
        assert list(model.labels) == names
        for texts, calls in ((sentences, [[text] for text in sentences]), (pairs, pairs)):
            alone = [network(**tokenizer(*call, return_tensors="pt")).logits for call in calls]
            np.testing.assert_allclose(model.scores(texts), torch.cat(alone).detach(), atol=1e-4)
    assert model.obstacles(["good " * 10, "good " * 11]) == [None, "over 12 tokens"]
    with pytest.raises(seqaudit.InputError, match="needs 3 different names"):
        opened(tmp_path, classes="no,yes")


def test_raw_text_is_split_as_the_vocabulary_is():
    network = seqaudit.load(gru(9), vocab=[*WORDS, "<unk>"], classes="a,b,c").with_unknown()
    model = opened(network)
    word = ("good", "film", ",", "Paris", "do", "n't", "<unk>", ".")
    expected = network.scores(network.alphabet.encode([word] * 2))
    texts = ["Good film, Paris don\u2019t care.", ("good film , Paris", "do n't x .")]
    np.testing.assert_allclose(model.scores(texts), expected, atol=1e-6)
    assert model.labels == ("a", "b", "c") and model.unknown_in(texts[0]) == 1


def test_a_model_with_no_unknown_token_names_the_word_that_it_lacks():
    model = opened(gru(8), vocab=WORDS)
    assert model.obstacles(["good film", "fine film"]) == [None, "outside the vocabulary"]
    with pytest.raises(seqaudit.InputError, match="'fine'"):
        model.scores(["fine film"])


@pytest.mark.parametrize(
    ("function", "classes", "names"),
    [
        (lambda text: "good" in text, None, ["1", "0"]),
        (lambda text: 0.9 if "good" in text else 0.2, "neg,pos", ["pos", "neg"]),
        (lambda text: text.split()[0], None, ["good", "bad"]),
        (lambda text: {"up": text.count("good"), "down": 0.5}, None, ["up", "down"]),
        (lambda text: np.array([0, 1, 3.0 * ("good" in text)]), "a,b,c", ["c", "b"]),
        (lambda text: [{"label": text[0], "score": 0.9}], None, ["g", "b"]),
        (seqaudit.batched(lambda texts: np.array([len(t) - 8 for t in texts])), "x,y", ["y", "x"]),
    ],
)
def test_functions_answer_in_any_usual_form(function, classes, names):
    model = opened(function, classes=classes)
    assert [model.labels[at] for at in model.predict(["good film", "bad film"])] == names


@pytest.mark.parametrize(
    "function",
    [
        lambda premise, hypothesis: hypothesis in premise,
        lambda pair: pair[1] in pair[0],
        lambda text, second=None: second in text,
        seqaudit.batched(lambda pairs: [h in p for p, h in pairs]),
        seqaudit.batched(lambda ps, hs: [h in p for p, h in zip(ps, hs, strict=True)]),
    ],
)
def test_a_pair_is_passed_as_the_function_takes_it(function):
    assert opened(function).predict([("a b", "b"), ("b", "a b")]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda text: 3.5, "where a bool"),
        (lambda text: [float("nan"), 1.0], "no finite scores"),
        (lambda text: 1 / 0, "ZeroDivisionError"),
        (lambda first, second: True, "takes two texts"),
    ],
)
def test_functions_that_misbehave_are_named(function, complaint):
    with pytest.raises(seqaudit.InputError, match=complaint):
        opened(function).scores(["text"])
