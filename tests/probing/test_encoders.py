from dataclasses import replace

import numpy as np
import pytest
import torch
from planted import WORDS, classifier, noise, random_layer, sentences, tiny_transformer

from seqaudit import InputError
from seqaudit.core.words import Words
from seqaudit.data.sentence import Sentence
from seqaudit.instruments.probing.cache import VectorCache
from seqaudit.models.capabilities.encoder import Edit, Pooling
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.open import open_model
from seqaudit.models.recurrent.weights import RecurrentWeights

TEXT = [Sentence(tuple(text.split()), row=n) for n, text in enumerate(sentences(12, 1, (1, 9)))]
TRANSFORMERS = [
    "BertForSequenceClassification",
    "RobertaForMaskedLM",
    "AlbertForTokenClassification",
    "GPT2LMHeadModel",
    "GPT2ForSequenceClassification",
]


def opened(model, pooling=None, pieces=None):
    return open_model(model).model.encoder(Pooling(pooling, pieces), TEXT)


def network(both_ways=False, tokens=WORDS, **conventions):
    torch.manual_seed(0)
    width = 5 * (1 + both_ways)
    forward, backward = ((random_layer("lstm", 4, 5), random_layer("lstm", width, 5)) for _ in "fb")
    head = (Dense(torch.randn(3, width), torch.randn(3)),)
    embedding = torch.randn(len(tokens), 4)
    return classifier(
        RecurrentWeights(embedding, forward, head, backward * both_ways, **conventions), tokens
    )


def vector_file(folder):
    file = folder / "words.vec"
    file.write_text("".join(f"{w} {' '.join(map(str, noise(w)))}\n" for w in WORDS))
    return file


MODELS = {
    "bert": lambda _: tiny_transformer(),
    "gpt2": lambda _: tiny_transformer("GPT2LMHeadModel"),
    "lstm": lambda _: network(),
    "two ways": lambda _: network(True),
    "characters": lambda _: network(tokens="w0123456789"),
    "vectors": vector_file,
    "function": lambda _: lambda words: [noise(words[: n + 1]) for n in range(len(words))],
    "array": lambda _: np.random.default_rng(0).random((2, sum(map(len, TEXT)), 3)),
}


@pytest.mark.parametrize("name", MODELS)
def test_vectors_do_not_depend_on_batch_order_or_padding(name, tmp_path):
    encoder = opened(MODELS[name](tmp_path))
    stored = VectorCache(encoder, tmp_path).fill(TEXT[::-1], True)
    for at, sentence in enumerate(TEXT[::-1]):
        alone, positions = encoder.encode([sentence], True), np.arange(len(sentence))
        for layer, whole, words in zip(encoder.layers, *alone, strict=True):
            assert stored.read(layer, np.array([at])) == pytest.approx(whole, abs=2e-5)
            assert stored.read(layer, 0 * positions + at, positions) == pytest.approx(
                words, abs=2e-5
            )


@pytest.mark.parametrize(("how", "rows"), [("first", [2]), ("last", [3]), ("mean", [2, 3])])
def test_words_are_aligned_with_their_pieces(how, rows):
    model, tokenizer = tiny_transformer()
    states = model(**tokenizer("w1 w23 w4", return_tensors="pt"), output_hidden_states=True)
    found = opened((model, tokenizer), "first", how).encode([Sentence(("w1", "w23", "w4"))], True)
    for layer, expected in enumerate(x[0].detach().numpy() for x in states.hidden_states):
        assert found.words[layer][1] == pytest.approx(expected[rows].mean(0), abs=1e-5)
        assert found.words[layer][2] == pytest.approx(expected[4], abs=1e-5)
        assert found.sentences[layer][0] == pytest.approx(expected[0], abs=1e-5)


@pytest.mark.parametrize(("kind", "limit"), [("BertForMaskedLM", 24), ("RobertaForMaskedLM", 23)])
def test_the_limit_is_the_models_when_the_tokenizer_states_none(kind, limit):
    encoder = opened(tiny_transformer(kind))
    fits, over = (Sentence(("w1",) * count) for count in (limit - 2, limit - 1))
    assert encoder.obstacles([fits, over]) == [None, f"is over the model's limit of {limit} pieces"]
    assert encoder.encode([fits], True).words[0].shape == (limit - 2, 16)
    assert encoder.knows(["w1", "\u200b"]).tolist() == [True, False]


@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_an_edit_gets_the_probed_vectors_and_reaches_the_output(kind):
    encoder, seen = opened(tiny_transformer(kind)), []
    intact = encoder.outputs(TEXT[:1]).logits
    for layer in encoder.layers:
        same = encoder.outputs(TEXT[:1], Edit(layer, lambda x: seen.append(x.clone()) or x)).logits
        probed = encoder.encode(TEXT[:1], False).sentences[layer]
        assert seen.pop()[0].mean(0).numpy() == pytest.approx(probed[0], abs=1e-5)
        assert torch.equal(same, intact) and not seen
        assert not torch.allclose(encoder.outputs(TEXT[:1], Edit(layer, torch.neg)).logits, intact)
    assert torch.allclose(encoder.outputs(TEXT).logits[: len(intact)], intact, atol=1e-4)


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize("readout", ["last", "last-step", "mean", "max"])
def test_a_recurrent_network_runs_on_as_its_ordinary_forward_pass(both_ways, readout):
    framing = Framing(bos=0, eos=1, pad=2, pad_to=12, pad_side="left")
    model = network(both_ways, readout=readout, framing=framing)
    encoder = opened(model)
    expected = model.scores(Words.of([[WORDS.index(w) for w in each.words] for each in TEXT]))
    for edit in (None, *(Edit(layer, torch.clone) for layer in encoder.layers)):
        assert encoder.outputs(TEXT, edit).logits.numpy() == pytest.approx(expected, abs=1e-5)
    rows = [WORDS.index(word) for each in TEXT for word in each.words]
    assert np.array_equal(encoder.encode(TEXT, True).words[0], model.weights.embedding[rows])


def test_a_recurrent_network_that_would_cut_its_input_says_so():
    encoder = opened(network(framing=Framing(pad=0, pad_to=3, truncate="right")))
    found = encoder.obstacles([Sentence(("w1",) * 3), Sentence(("w1",) * 4), Sentence(("x",))])
    assert found[0] is None and "limit of 3" in found[1] and "alphabet" in found[2]


@pytest.mark.parametrize("name", ["bert", "lstm", "vectors"])
def test_the_untrained_twin_has_the_same_shape_and_other_weights(name, tmp_path):
    encoder = opened(MODELS[name](tmp_path))
    models = encoder, encoder.untrained(0), encoder.untrained(0), encoder.untrained(1)
    own, twin, again, other = (each.encode(TEXT, False).sentences[-1] for each in models)
    assert own.shape == twin.shape and np.array_equal(twin, again)
    assert not np.allclose(own, twin) and not np.allclose(twin, other)
    assert len({each.fingerprint for each in models}) == 3


def test_the_cache_encodes_only_what_it_lacks(tmp_path):
    def encoded(model, text, words=False, pooling=None):
        cache = VectorCache(opened(model, pooling), tmp_path)
        cache.fill(text, words)
        return cache.encoded

    model = network()
    assert [encoded(model, TEXT[:5] * 2), encoded(model, TEXT), encoded(model, TEXT)] == [5, 7, 0]
    assert [encoded(model, TEXT, True), encoded(model, TEXT, True)] == [12, 0]
    assert encoded(model, TEXT, pooling="mean") == 12
    assert (
        encoded(classifier(replace(model.weights, embedding=-model.weights.embedding)), TEXT) == 12
    )
    for file in tmp_path.rglob("*.safetensors"):
        file.write_bytes(file.read_bytes()[:-9])
    assert encoded(model, TEXT) == 12


def test_a_function_whose_weights_changed_is_not_answered_from_the_cache(tmp_path):
    (tmp_path / "f.py").write_text(
        f"def f(words):\n    return [len(words) * float(open({str(tmp_path / 'w')!r}).read())]\n"
    )
    for weight, expected in [(1, 12), (1, 0), (2, 12)]:
        (tmp_path / "w").write_text(str(weight))
        cache = VectorCache(opened(f"{tmp_path}/f.py:f"), tmp_path)
        assert cache.fill(TEXT, False).read(0, np.arange(1)) == weight * len(TEXT[0])
        assert cache.encoded == expected


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda words: 1 / 0, "ZeroDivisionError"),
        (lambda words: "text", "no array of numbers"),
        (lambda words: np.ones((len(words) + 1, 3)), "rows for"),
        (lambda words: np.ones(len(words)), "other layers or sizes"),
        (lambda words: [np.nan], "NaN"),
        (np.ones((5, 3)), "a row for each of the data's 12 sentences"),
    ],
)
def test_bad_vectors_are_refused(model, message, tmp_path):
    with pytest.raises(InputError, match=message):
        VectorCache(opened(model), tmp_path).fill(TEXT, False)


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="not an array of numbers"):
        opened(tmp_path / "x.npy")
