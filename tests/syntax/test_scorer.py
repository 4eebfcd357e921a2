import copy

import numpy as np
import pytest
import torch
import transformers
from language_models import (
    MASKED,
    PAIRS,
    SENTENCES,
    SETTINGS,
    WordLstm,
    causal_score,
    log_probabilities,
    tiny,
    with_start,
)
from simulated_gpu import SimulatedGpu
from torch.utils.flop_counter import FlopCounterMode

import seqaudit
from seqaudit.models.capabilities.scorer import Query
from seqaudit.models.open import open_model
from seqaudit.models.transformer import passes


def scores(model, data=PAIRS, **options):
    items = seqaudit.pairs(model, data=data, worst=0, **options).to_dict()["items"]
    return [item and item[side] for item in items for side in ("good_score", "bad_score")]


def near(values, tolerance=1e-4):
    return pytest.approx(values, abs=tolerance)


@pytest.mark.parametrize("kind", [kind for kind in SETTINGS if kind not in MASKED])
def test_causal_scores_are_those_of_an_ordinary_pass(kind):
    assert scores(tiny(kind)) == near([causal_score(tiny(kind), text) for text in SENTENCES])


def read_alone(model, queries):
    return [log_probabilities(model, q.ids)[read].item() for q in queries for read in q.reads]


@pytest.mark.parametrize("kind", ["gpt2", "llama", "mistral", "gemma2", "mamba", *MASKED])
def test_any_batch_of_queries_gives_what_each_gives_alone(kind, monkeypatch):
    monkeypatch.setattr(passes, "_LOGITS_AT_ONCE", 300)
    model, rng = tiny(kind), np.random.default_rng(0)
    stems = [rng.integers(3, 6, 55).tolist() for _ in range(3)]
    queries = []
    for _ in range(60):
        ids = (*stems[rng.integers(3)][: rng.integers(55)], *rng.integers(3, 6, 5).tolist())
        reads = rng.integers((len(ids), len(model[1])), size=(rng.integers(4), 2)).tolist()
        queries.append(Query(ids, tuple(map(tuple, reads))))
    assert open_model(model).model.scorer().read(queries) == near(read_alone(model, queries))


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_a_masked_model_makes_only_the_products_that_its_scores_need(kind):
    scorer, (width, inner, length) = open_model(tiny(kind)).model.scorer(), (16, 24, 10)
    ids = tuple(range(5, 5 + length))
    copies = [
        Query((*ids[:at], scorer.mask, *ids[at + 1 :]), ((at, ids[at]),)) for at in range(length)
    ]
    with FlopCounterMode(display=False) as counter:
        scorer.read(copies)
    made = counter.get_flop_counts()["Global"][torch.ops.aten.addmm] // 2
    square, mlp = width * width, 2 * width * inner
    first = 2 * length * 3 * square + length**2 * (square + mlp)  # a token or the mask in a place
    last = length**2 * 2 * square + length * (2 * square + mlp)  # only keys and values everywhere
    assert made == first + last + length * (square + width * len(tiny(kind)[1]))


def test_a_shortcut_that_holds_only_for_short_texts_is_given_up():
    network, tokenizer = model = copy.deepcopy(tiny("bert"))

    def mix_long_texts(_, __, states):
        return states + states.roll(1, 1) if states.shape[1] > 9 else states

    network.bert.encoder.layer[-1].output.register_forward_hook(mix_long_texts)
    queries = [Query((*range(5, 16), tokenizer.mask_token_id), ((11, 7),))]
    assert open_model(model).model.scorer().read(queries) == near(read_alone(model, queries))


def test_a_cap_on_logits_is_applied_though_the_trial_stays_far_under_it():
    network, tokenizer = model = copy.deepcopy(tiny("gemma2"))
    network.config.final_logit_softcapping = 2000.0
    network.model.norm.register_forward_hook(lambda _, __, y: y * 1000 if y.shape[1] > 7 else y)
    scorer = open_model(model).model.scorer()
    ids = tokenizer.encode(SENTENCES[0])
    logits = network(torch.tensor([ids])).logits[0, -1].tolist()
    reads = tuple((len(ids) - 1, token) for token in range(len(logits)))
    assert scorer.read([Query(tuple(ids), reads)], logits=True) == near(logits, 0.05)


def test_repeats_run_once_however_far_apart_their_pairs_are():
    scorer = open_model(tiny("bert")).model.scorer()
    scorer.stride = 1
    nouns = "author", "cabinet", "guard", "key"
    data = [(f"The {noun} is here.", f"The {noun} are here.") for noun in nouns]
    found = scores(scorer, data)
    texts = [scorer.tokenize([text])[0].ids for pair in data for text in pair]
    copies = {(*ids[:at], None, *ids[at + 1 :]) for ids in texts for at in range(len(ids))}
    assert scorer.positions == sum(len(ids) + 2 for ids in copies)
    assert found == near([score for pair in data for score in scores(scorer, [pair])])


@pytest.mark.parametrize(
    ("kind", "takes_trees"), [("gpt2", True), ("llama", True), ("mamba", False)]
)
def test_shared_prefixes_run_once_or_the_result_says_why_not(kind, takes_trees):
    (entry,) = seqaudit.pairs(tiny(kind), data=PAIRS[:3]).to_dict()["models"]
    inputs = [with_start(tiny(kind), text)[:-1] for text in SENTENCES[:6]]
    prefixes = {tuple(ids[: end + 1]) for ids in inputs for end in range(len(ids))}
    assert (entry["positions"] == len(prefixes)) == takes_trees
    assert any("plain batches" in line for line in entry["assumptions"]) != takes_trees


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_causal_scores_equal_those_of_minicons(kind, tmp_path):
    peer = pytest.importorskip("minicons.scorer")
    for part in tiny(kind):
        part.save_pretrained(tmp_path)
    theirs = peer.IncrementalLMScorer(str(tmp_path), "cpu").sequence_score(
        SENTENCES, reduction=lambda x: x.sum(0).item(), bos_token=kind == "gpt2"
    )
    assert scores(f"hf:{tmp_path}") == near(theirs)
    assert scores(tiny(kind), PAIRS[2:3]) == near(theirs[4:6])


@pytest.mark.parametrize("kind", MASKED)
@pytest.mark.parametrize(("pll", "metric"), [("original", "original"), (None, "within_word_l2r")])
def test_pseudo_log_likelihoods_equal_those_of_minicons(kind, pll, metric):
    peer = pytest.importorskip("minicons.scorer")
    network, tokenizer = copy.deepcopy(tiny(kind))
    tokenizer.batch_encode_plus = tokenizer  # minicons calls what transformers 5 removed
    theirs = peer.MaskedLMScorer(network, "cpu", tokenizer=tokenizer).sequence_score(
        SENTENCES, reduction=lambda x: x.sum(0).item(), PLL_metric=metric
    )
    assert scores(tiny(kind), pll=pll) == near(theirs)


def test_a_start_token_in_the_text_is_not_doubled():
    spelt = [tuple(f"<|end|>{text}" for text in PAIRS[0])]
    assert scores(tiny("gpt2"), spelt) == near(scores(tiny("gpt2"), PAIRS[:1]))


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_the_prefix_method_scores_the_word_with_its_space(kind, monkeypatch):
    monkeypatch.setattr(passes, "_LOGITS_AT_ONCE", 20)  # so that sums run over several blocks
    model, prefix = tiny(kind), "The authors that the guard likes"
    whole = [causal_score(model, f"{prefix} {form}") for form in ("laugh", "laughs")]
    expected = np.array(whole) - causal_score(model, prefix)
    assert scores(model, PAIRS[3:4], method="prefix") == near(expected)

    starts = [k for piece, k in model[1].get_vocab().items() if piece[0] in "Ġ▁"]

    def boundary(text):
        last = log_probabilities(model, with_start(model, text))[-1]
        return last[[*starts, model[1].eos_token_id]].logsumexp(0).item()

    expected += [boundary(f"{prefix} {form}") - boundary(prefix) for form in ("laugh", "laughs")]
    assert scores(model, PAIRS[3:4], method="prefix", word_boundary=True) == near(expected)


def test_the_mean_and_the_end_token():
    model, text = tiny("llama"), SENTENCES[0]
    ids = with_start(model, text)
    total = causal_score(model, text) + log_probabilities(model, ids)[-1, 2].item()
    assert scores(model, score_end=True, reduction="mean")[0] == near(total / len(ids))


def test_one_masked_word_and_forms_that_are_split():
    model = tiny("bert")
    table = log_probabilities(model, model[1].encode("The keys to the cabinet [MASK] here."))
    found = scores(model, method="masked-word")
    assert found[:2] == near(table[6, model[1].convert_tokens_to_ids(["are", "is"])].tolist())
    assert found[4:8] == [None] * 4 and found[-1] is None


def test_a_recurrent_model_gives_the_scores_of_its_own_code():
    network = WordLstm()
    found = scores(network, vocab=network.tokens, language_model=True)
    cut = [[*text.lower()[:-1].split(), text[-1]] for text in SENTENCES]
    assert found == near([-network.surprisals(words).sum().item() for words in cut])


def test_two_unknown_words_are_never_compared():
    network = WordLstm()
    data = [("the key sings", "the key sing"), ("the key laughs", "the key sing")]
    data += [("ann laughs bob", "bob laughs ann"), ("ann laughs", "ann laugh")]
    found = scores(network, data, vocab=network.tokens, language_model=True)
    assert found[:6] == [None] * 6 and None not in found[6:]


def test_a_model_of_running_text_can_start_from_its_end_token():
    network = WordLstm()
    options = {"vocab": ["<unk>", "<eos>", "x", *network.tokens[3:]], "language_model": True}
    (entry,) = seqaudit.pairs(network, data=PAIRS, **options).to_dict()["models"]
    assert any("--bos" in line for line in entry["assumptions"])
    states = network.rnn(network.embedding(torch.tensor([1, 3])))[0]
    expected = network.fc(states).log_softmax(1)[[0, 1], [3, 4]].sum().item()
    assert scores(network, [("the key", "key the")], bos="<eos>", **options)[0] == near(expected)


def test_models_that_predict_no_tokens_are_refused(tmp_path):
    network, tokenizer = tiny("bert")
    for part in transformers.BertForSequenceClassification(network.config), tokenizer:
        part.save_pretrained(tmp_path)
    for model in f"hf:{tmp_path}", (network.bert, tokenizer), network, len:
        with pytest.raises(seqaudit.InputError, match=r"language model|no tokens|its tokenizer"):
            scores(model)


def test_weights_that_give_nan_are_named():
    network = WordLstm()
    network.fc.bias.data[3] = torch.nan
    with pytest.raises(seqaudit.InputError, match=r"finite|NaN"):
        scores(network, vocab=network.tokens, language_model=True)


@pytest.fixture(scope="module")
def bert():
    name = "google-bert/bert-base-uncased"
    if not isinstance(
        pytest.importorskip("huggingface_hub").try_to_load_from_cache(name, "model.safetensors"),
        str,
    ):
        pytest.skip(f"needs {name} in the Hugging Face cache")
    return open_model(f"hf:{name}").model.scorer()


def test_berts_published_pseudo_log_likelihoods(bert):
    data = [("The traveler lost the souvenir.", "No.")]
    assert scores(bert, data, pll="original")[0] == near(-18.0147, 2e-3)
    assert scores(bert, data)[0] == near(-32.7798, 2e-3)


def test_berts_published_logits(bert, shared, tmp_path):
    lines = (shared / "data/agreement/gulordava/generated.tab").read_text().splitlines()
    (tmp_path / "first.tab").write_text("\n".join(lines[:7]))
    found = scores(bert, tmp_path / "first.tab", protocol="goldberg")
    assert found[:2] == near([-2.4797, -3.6590], 2e-3) and found[2:] == [None] * 4


@pytest.mark.parametrize("kind", ["llama", "bert", "lstm"])
def test_a_device_gives_the_same_scores(kind):
    model = WordLstm() if kind == "lstm" else copy.deepcopy(tiny(kind))
    options = {"vocab": model.tokens, "language_model": True} if kind == "lstm" else {}
    expected = scores(model, **options)
    with SimulatedGpu() as card:
        assert scores(model, device="cuda", **options) == near(expected)
    assert card.calls > 10
