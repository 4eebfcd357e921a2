"""Omission scores against plain loops, and against models whose answers are known."""

import pickle

import numpy as np
import pytest
import torch
from models.sources import Network
from torch import nn
from torch.nn.functional import cosine_similarity

import seqaudit
from seqaudit import InputError
from seqaudit.core.budget import progress_to
from seqaudit.data.conllu import parse_conllu
from seqaudit.data.sentence import Sentence
from seqaudit.instruments.omission import measures
from seqaudit.instruments.omission.distributions import mean_interval, position_name
from seqaudit.instruments.omission.items import with_marks_apart, without
from seqaudit.models.capabilities.symbol_sentences import SymbolSentences

WORDS = ["the", "dog", "cat", "sees", "big", "not", "good", "bad"]
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(WORDS, length)) for length in (2, 9, 3, 30, 5, 12, 4)]


def scores_of(result):
    return [each["scores"] for each in result.to_dict()["sentences"]]


def looped(change, texts=TEXTS):
    lists = [text.split() for text in texts]
    return [[change(w, w[:at] + w[at + 1 :]) for at in range(len(w))] for w in lists]


def assert_same(ours, theirs):
    assert list(map(len, ours)) == list(map(len, theirs))
    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), atol=1e-5)


@pytest.mark.parametrize("words_at_once", [7, 100, 4096])
@torch.no_grad()
def test_a_recurrent_network_agrees_with_a_loop(words_at_once, monkeypatch):
    fixed = property(lambda self: words_at_once, lambda self, value: None)
    monkeypatch.setattr(measures.Measure, "words_at_once", fixed)
    network = Network("gru", len(WORDS), outputs=3, num_layers=2)
    model = seqaudit.load(network.state_dict(), vocab=WORDS)

    def ids(words):
        return torch.tensor([list(map(WORDS.index, words))])

    def cosine(*pair):
        states = (network.rnn(network.embedding(ids(words)))[1][-1] for words in pair)
        return 1 - cosine_similarity(*states).item()

    def probability(*pair):
        whole, rest = (network(ids(words))[0].softmax(0) for words in pair)
        return (whole - rest)[whole.argmax()].item()

    def margin(*pair):
        whole, rest = (network(ids(words))[0].tolist() for words in pair)
        best = whole.index(max(whole))
        return (whole.pop(best) - max(whole)) - (rest.pop(best) - max(rest))

    for change in (cosine, probability, margin):
        result = seqaudit.omit(model, text=TEXTS, score=change.__name__)
        assert_same(scores_of(result), looped(change))


@pytest.mark.parametrize("pooling", ["last", "mean"])
@pytest.mark.parametrize("layer", [1, 2])
@torch.no_grad()
def test_shared_prefixes_change_no_layers_vector(layer, pooling):
    network, tokens = Network("lstm", len(WORDS) + 2, num_layers=2), [*WORDS, "<s>", "</s>"]
    stack = nn.LSTM(4, 6, layer)
    stack.load_state_dict(network.rnn.state_dict(), strict=False)

    def vector(words):
        ids = torch.tensor(list(map(tokens.index, ["<s>", *words, "</s>"])))
        states = stack(network.embedding(ids))[0]
        return states[-1] if pooling == "last" else states.mean(0)

    options = {"vocab": tokens, "bos": "<s>", "eos": "</s>", "layers": layer, "pooling": pooling}
    ours = scores_of(seqaudit.omit(network.state_dict(), text=TEXTS * 6, **options))
    theirs = looped(lambda *pair: 1 - cosine_similarity(*map(vector, pair), 0).item())
    assert_same(ours, theirs * 6)


@torch.no_grad()
def test_a_transformer_loses_whole_words_and_is_tokenised_again():
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", "see", *WORDS[:3], *WORDS[4:]]
    tokenizer = transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)})
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=2, max_position_embeddings=20, **sizes
    )
    torch.manual_seed(0)
    network = transformers.BertModel(config).eval()

    def cosine(*pair):
        inputs = (tokenizer(" ".join(words), return_tensors="pt") for words in pair)
        return 1 - cosine_similarity(*(network(**x)[0].mean(1) for x in inputs)).item()

    assert tokenizer.tokenize("sees") == ["see", "##s"]
    result = seqaudit.omit((network, tokenizer), text=TEXTS)
    assert_same(scores_of(result), looped(cosine, TEXTS[:3] + TEXTS[4:]))
    assert result.to_dict()["skipped"] == {"is over the model's limit of 20 pieces": 1}


def test_a_cnn_agrees_with_its_answers_to_each_shortened_text():
    torch.manual_seed(0)
    layers = {"emb": nn.Embedding(9, 4), "conv": nn.Conv1d(4, 5, 3), "fc": nn.Linear(5, 2)}
    model = seqaudit.load(nn.ModuleDict(layers).state_dict(), vocab=[*WORDS, "<unk>"])
    plain, texts = SymbolSentences(model), [*TEXTS, "The dog-cat isn't BIG"]

    def probability(*pair):
        whole, rest = plain.probabilities([" ".join(words) for words in pair])
        return (whole - rest)[whole.argmax()]

    ours = scores_of(seqaudit.omit(model, text=texts, score="probability"))
    assert_same(ours, looped(probability, texts))


def tree(words):
    tags = {"the": "DET\t_\t_\t0\tdet", "big": "ADJ\t_\t_\t0\tamod", "sees": "VERB\t_\t_\t0\troot"}
    noun = "NOUN\t_\t_\t0\tnsubj:pass"
    return "".join(f"{n}\t{w}\t_\t{tags.get(w, noun)}\t_\t_\n" for n, w in enumerate(words, 1))


def test_a_model_that_reads_only_nouns_shows_it(cli, tmp_path, open_report):
    (tmp_path / "m.py").write_text(
        "def nouns(words):\n    return [words.count('=dog'), words.count('<i>cat')]\n"
    )
    sentence = ["the", "big", "=dog", "sees", "the", "<i>cat"]
    (tmp_path / "bank.txt").write_text("\n".join([tree(sentence)] * 25 + [tree(["dog"])]) + "\n")
    run = cli("omit", f"{tmp_path}/m.py:nouns", "--data", tmp_path / "bank.txt")
    by, distance = run.result["by"], 1 - 0.5**0.5
    means = {kind: {group["name"]: group["mean"] for group in by[kind]} for kind in by}
    assert means["upos"] == pytest.approx({"NOUN": distance, "DET": 0, "ADJ": 0, "VERB": 0})
    assert means["deprel"]["nsubj"] == means["position"]["third"] == pytest.approx(distance)
    assert by["upos"][0]["above_sentence"] == pytest.approx(distance * 2 / 3)
    assert run.result["skipped"] == {"has only one word": 1} and "NOUN (0.2929)" in run.out
    assert "\t'=dog\tNOUN\tnsubj:pass\t0.292893\t" in (run.folder / "scores.tsv").read_text()
    page = open_report(run.folder)
    hottest = page.locator("span[style='--heat:1.00']:visible").all_inner_texts()
    assert set(hottest) == {"=dog", "<i>cat"} and page.locator("figure svg").count() == 3


def sentiment(text):
    return "flat" if "good" not in text else "neg" if "not good" in text else "pos"


def test_a_function_with_labels_shows_the_words_that_flip_it():
    result = seqaudit.omit(sentiment, text=["It is not good.", "So (very) good!"]).to_dict()
    first, second = result["sentences"]
    assert result["score"] == "probability" and first["words"] == ["It", "is", "not", "good", "."]
    assert (first["label"], first["flips"], second["flips"]) == ("neg", [2, 3], [4])
    assert first["scores"] == pytest.approx([0, 0, 1, 1, 0], abs=1e-4)


def test_both_texts_of_a_pair_lose_words():
    def peeks(premise, hypothesis):
        return 0.9 if "not" in hypothesis else 0.4

    data = {"premise": ["it is not"] * 2, "hypothesis": ["it is not", "not"]}
    result = seqaudit.omit(peeks, data=data)
    assert scores_of(result)[0] == pytest.approx([0, 0, 0, 0, 0, 0.5], abs=1e-5)
    assert scores_of(result)[1][-1] is None and result.to_dict()["unscored_words"] == 1
    assert [group["name"] for group in result.to_dict()["by"]["text"]] == ["hypothesis", "premise"]
    assert "→" in result._repr_html_()


def test_a_vector_of_zeros_gives_no_score(tmp_path):
    (tmp_path / "v.vec").write_text("dog 1 0\ncat 0 1\n")
    result = seqaudit.omit(tmp_path / "v.vec", text=["the dog", "the end"])
    assert scores_of(result) == [[0, None]]
    assert result.to_dict()["skipped"] == {"has no word with a vector": 1}


def test_a_black_box_of_characters_is_scored_by_its_answer():
    class Counter(nn.Module):
        def forward(self, ids):
            return (ids == 1).sum(1, keepdim=True) - 1.5

    result = seqaudit.omit(Counter(), alphabet="ab", text="abab").to_dict()
    assert result["score"] == "probability" and result["sentences"][0]["flips"] == [1, 3]


def test_the_other_words_stay_as_they_were_written():
    sentence = with_marks_apart('He said: "no (really) U.S. rock-n-roll isn\'t."')
    left = {word: without(sentence, at).text for at, word in enumerate(sentence.words)}
    assert left["said"].startswith('He: "no') and "no () U.S." in left["really"]
    assert left["isn't"].endswith('rock-n-roll."') and left["He"].startswith("said:")
    lines = ["1\tprix", "2-3\tdu", "2\tde", "3\tle", "4\tpain"]
    (french,) = parse_conllu("".join(line + "\t_" * 8 + "\n" for line in lines), "a test")
    fused = Sentence(tuple(word.form for word in french.words), " ", french.written())
    texts = [without(fused, at).text for at in range(4)]
    assert texts == ["du pain", "prix le pain", "prix de pain", "prix du"]
    for at in range(len(sentence)):
        shorter = without(sentence, at)
        assert tuple(shorter.text[a:b] for a, b in shorter.spans) == shorter.words


def test_positions_count_from_the_nearer_end():
    assert [position_name(at, 3) for at in range(3)] == ["first", "second", "last"]
    assert [position_name(at, 9) for at in (2, 3, 5, 6)] == ["third", *["middle"] * 2, "third last"]


def test_intervals_cover_the_mean_though_words_of_a_sentence_vary_together():
    rng, owners, covered = np.random.default_rng(0), np.arange(30).repeat(10), 0
    for _ in range(300):
        low, high = mean_interval(rng.normal(size=30)[owners] + rng.normal(size=300), owners)
        covered += low < 0 < high
    assert 0.91 < covered / 300 < 0.99


def test_a_run_that_is_cut_short_keeps_what_it_has():
    def stop(text):
        if text.startswith("2 of"):
            raise KeyboardInterrupt

    with progress_to(stop):
        result = seqaudit.omit(sentiment, text=TEXTS)
    assert result.exit_status == 130 and len(scores_of(result)) == 2
    assert seqaudit.omit(sentiment, text=TEXTS, budget=1e-9).conclusion.startswith("The budget")
    assert len(scores_of(seqaudit.omit(sentiment, text=TEXTS, sample=3))) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text": None}, "--data FILE or with --text"),
        ({"score": "margin"}, "bare label"),
        ({"score": "probability", "layers": 1}, "need --score cosine"),
        ({"text": "a " * 2001}, "over the limit of 2,000 words"),
        ({"text": "one", "tokens": "words"}, "only one word"),
        ({"model": np.ones((7, 3))}, "Precomputed"),
        ({"model": lambda text: [len(text.split()), -1.0]}, "add --score probability"),
    ],
)
def test_bad_input_is_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        seqaudit.omit(**{"model": sentiment, "text": TEXTS, **options})


def test_the_frame_has_a_row_for_each_word():
    frame = pickle.loads(pickle.dumps(seqaudit.omit(sentiment, text="It is not good"))).to_frame()
    assert list(frame["word"][frame["flips"]]) == ["not", "good"]


def test_a_column_of_a_treebank_cannot_be_chosen(tmp_path):
    (tmp_path / "bank.conllu").write_text(tree(["the", "dog"]) + "\n")
    with pytest.warns(UserWarning, match="--text-column has no effect"):
        result = seqaudit.omit(sentiment, data=tmp_path / "bank.conllu", text_column="lemma")
    assert any("--text-column" in note for note in result.notes)


def test_only_a_model_with_classes_is_said_to_have_an_answer():
    weights = Network("gru", len(WORDS), outputs=len(WORDS)).state_dict()
    assert seqaudit.omit(weights, text=TEXTS, vocab=WORDS, language_model=False).has_classes
    assert not seqaudit.omit(weights, text=TEXTS, vocab=WORDS, language_model=True).has_classes
    assert not seqaudit.omit(weights, text=TEXTS, vocab=WORDS, tagger=True).has_classes


def test_labels_play_no_part(tmp_path):
    for name in ("pos.txt", "neg.txt"):
        (tmp_path / name).write_text("it is good\nit is not good\n")
    assert not seqaudit.omit(sentiment, data=tmp_path).notes
    data = {"text": ["so good", "not good", ""], "label": ["pos", "", "neg"]}
    result = seqaudit.omit(sentiment, data=data)
    assert (len(result.sentences), result.skipped) == (2, {"has an empty text": 1})
