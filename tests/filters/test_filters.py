"""Filters that were planted by hand, and random ones against plain loops."""

import itertools
import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from simulated_gpu import SimulatedGpu
from sklearn.cluster import MeanShift
from torch import nn

import seqaudit
from seqaudit import InputError
from seqaudit.core.budget import progress_to
from seqaudit.instruments.filters.families import mean_shift
from seqaudit.instruments.filters.thresholds import lowest_thresholds

FILLERS = [f"w{number}" for number in range(12)]
ADJECTIVES, NOUNS = ["superb", "brilliant", "lovely"], ["gem", "triumph", "<b>&joy"]
PLANTED = [  # each filter's bias, and its words by slot
    (-3.0, [{"very": 2.0, "really": 1.8}, {"good": 2.5, "okay": 1.3}]),
    (-0.5, [dict(zip(words, (2.9, 3.0, 3.1), strict=True)) for words in (ADJECTIVES, NOUNS)]),
    (-0.5, [{"not": -3.0}, {"enjoyable": 2.0}]),
    (-1.0, [{"waste": 1.0}, {"of": 1.0}]),
]
TOKENS = ["<pad>", "<unk>", *FILLERS, *(w for _, slots in PLANTED for s in slots for w in s)]
OPTIONS = {"vocab": TOKENS, "classes": "neg,pos"}
PHRASES = {
    **dict.fromkeys(["very good", "really good", "enjoyable", *ADJECTIVES, *NOUNS], "pos"),
    **dict.fromkeys(["very okay", "really okay", "not enjoyable", "waste of", "good"], "neg"),
}


def planted(mlp=False):
    kernel = torch.zeros(len(PLANTED), len(TOKENS), 2)
    for number, (_, slots) in enumerate(PLANTED):
        for slot, words in enumerate(slots):
            for word, value in words.items():
                kernel[number, TOKENS.index(word), slot] = value
    weights = {
        "embedding.weight": torch.eye(len(TOKENS)),
        "conv.weight": kernel,
        "conv.bias": torch.tensor([bias for bias, _ in PLANTED]),
        "out.weight": torch.tensor([[0.0, 0, 0, 1], [1, 1, 1, 0]]),
        "out.bias": torch.tensor([1.0, 0]),
    }
    if mlp:  # two turns of the sign, so that the last layer alone would mislead
        weights |= {"hidden.weight": -torch.eye(4), "hidden.bias": torch.full((4,), 9.0)}
        weights["out.bias"] = weights["out.bias"] + 9 * weights["out.weight"].sum(1)
        weights["out.weight"] = -weights["out.weight"]
    return weights


@pytest.fixture(scope="module")
def data():
    rng, rows = np.random.default_rng(0), list(PHRASES.items()) * 50
    texts = [" ".join([*rng.choice(FILLERS, 2), row[0], *rng.choice(FILLERS, 2)]) for row in rows]
    return {"text": texts, "label": [label for _, label in rows]}


@pytest.fixture(scope="module", params=["linear", "mlp"])
def found(request, data):
    model = planted(request.param == "mlp")
    text = ["w1 very good w2 waste of", "strange not enjoyable"]
    return seqaudit.filters(model, data=data, text=text, purity=1, **OPTIONS).to_dict()


def spelt(ngrams):
    return [" ".join(ngram["words"]) for ngram in ngrams]


def test_planted_classes_ngrams_and_thresholds_are_recovered(found):
    first, *_, last = found["filters"]
    assert [each["label"] for each in found["filters"]] == ["pos", "pos", "pos", "neg"]
    assert spelt(first["top"]) == ["very good", "really good", "very okay", "really okay"]
    assert spelt(last["top"]) == spelt([last["best_possible"]]) == ["waste of"]
    # "very okay" fires at 0.3, too weakly to change the answer.
    assert first["threshold"] == pytest.approx(1.3)
    assert first["held_out"]["purity"] == 1
    assert first["fitted"]["coverage"] == pytest.approx(2 / len(PHRASES), abs=0.02)
    row = found["dropping"][-1]
    assert row["purity"] == row["accuracy"] == found["accuracy"]["accuracy"] == 1
    assert row["dropped"] == pytest.approx(2 / 12, abs=0.07) and row["random_accuracy"] < 1
    assert found["no_cost"]["dropped"] == row["dropped"]


def test_planted_families_are_recovered(found):
    families = sorted(found["filters"][1]["families"], key=lambda family: family["slots"])
    np.testing.assert_allclose(
        [family["slots"] for family in families], [[0, 3], [3, 0]], atol=0.05
    )
    assert {ngram["words"][1] for ngram in families[0]["top"]} <= set(NOUNS)
    assert {ngram["words"][0] for ngram in families[1]["top"]} <= set(ADJECTIVES)
    assert found["filters"][1]["best_possible"]["count"] == 0


def test_the_planted_negative_ngram_is_the_only_one(found):
    assert [each["negative_ngrams"] for each in found["filters"]] == [0, 0, 1, 0]
    (negative,) = found["filters"][2]["negatives"]
    assert spelt([negative["ngram"]]) == ["not enjoyable"] and negative["changed"] == [0]
    assert negative["partner"]["words"][1] == "enjoyable"
    assert found["filters"][2]["slots"][0]["worst"][0] == ["not", -3]


def test_a_prediction_is_explained_by_the_planted_ngrams(found):
    mixed, negated = found["explanations"]
    reasons = [(r["filter"], r["start"], round(r["contribution"], 3)) for r in mixed["reasons"]]
    assert (mixed["predicted"], reasons) == ("neg", [(0, 1, -1.5), (3, 4, 1.0)])
    assert (mixed["margin"], mixed["base"]) == pytest.approx((0.5, 1), abs=1e-4)
    assert np.sign(mixed["shares"]).tolist() == [0, -1, -1, 0, 1, 1]
    assert negated["words"][0] == "strange" and negated["reasons"] == []


class RandomCnn(nn.Module):
    def __init__(self, padding):
        super().__init__()
        torch.manual_seed(1)
        self.embedding = nn.Embedding(7, 4)
        self.convs = nn.ModuleList(nn.Conv1d(4, 3, width, padding=padding) for width in (2, 3))
        self.head = nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 3))

    def windows(self, ids):
        return [conv(self.embedding(ids).mT) for conv in self.convs]

    def forward(self, ids):
        return self.head(torch.cat([x.relu().amax(2) for x in self.windows(ids)], 1))


@pytest.mark.parametrize(("padding", "framing"), [(0, {}), (1, {"pad_to": 9, "pad_side": "left"})])
def test_slots_and_bias_are_the_modules_own_pooled_values(padding, framing):
    network, tokens, rng = RandomCnn(padding), ["<pad>", *"abcdef"], np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcdef"), rng.integers(3, 9))) for _ in range(40)]
    result = seqaudit.filters(network, vocab=tokens, text=texts, **framing).to_dict()
    for text, explained in zip(texts, result["explanations"], strict=True):
        ids = [0] * (framing.get("pad_to", 0) - len(text)) + list(map(tokens.index, text))
        pooled = torch.cat([x.relu().amax(2) for x in network.windows(torch.tensor([ids]))], 1)[0]
        ours = np.zeros(6)
        for reason in explained["reasons"]:
            ngram, index = reason["ngram"], reason["filter"]
            ours[index] = sum(ngram["slots"]) + result["filters"][index]["bias"]
            for at, word in enumerate(ngram["words"], reason["start"]):
                assert word == text[at] if 0 <= at < len(text) else word in (None, "<pad>")
        np.testing.assert_allclose(ours, pooled.detach(), atol=1e-5)
        best, second = network(torch.tensor([ids]))[0].topk(2).values.tolist()
        parts = explained["base"] + sum(reason["contribution"] for reason in explained["reasons"])
        assert parts == pytest.approx(best - second, abs=1e-4)


@pytest.mark.parametrize("changes", [1, 2])
def test_negative_ngrams_are_those_of_the_definition(changes):
    network, rng = RandomCnn(0), np.random.default_rng(changes)
    network.head = nn.Linear(6, 2, bias=False)
    network.head.weight.data = torch.tensor([[1.0, -1, 0.5, -1, 1, -0.5], [0] * 6])
    texts = ["".join(rng.choice(list("abcdefg"), 4)) for _ in range(120)]
    splits = {"train": {"text": texts}, "test": {"text": texts[:9]}}
    result = seqaudit.filters(network, alphabet="abcdefg", data=splits, changes=changes).to_dict()
    kernels = [kernel for conv in network.convs for kernel in conv.weight]
    for each, kernel in zip(result["filters"], kernels, strict=True):
        table, width = (network.embedding.weight @ kernel).tolist(), each["width"]
        seen = {text[at : at + width] for text in texts for at in range(5 - width)}
        slots = {g: [table["abcdefg".index(x)][i] for i, x in enumerate(g)] for g in seen}
        least = (each["threshold"] or np.inf) - each["bias"] - 1e-6
        negatives = set()
        for weak, strong in itertools.product(seen, seen):
            changed = [slots[weak][i] for i in range(width) if weak[i] != strong[i]]
            is_near = 0 < len(changed) <= min(changes, width - 1) and max(changed) < 0
            total = sum(slots[weak])
            if is_near and total < least <= min(sum(slots[strong]), total - sum(changed)):
                negatives.add(weak)
        assert each["negative_ngrams"] == len(negatives)
        assert {"".join(case["ngram"]["words"]) for case in each["negatives"]} <= negatives
    assert sum(each["negative_ngrams"] for each in result["filters"]) > 10


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_is_the_lowest_value_that_is_pure_enough(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(12, size=60).astype(float)  # with ties, which no cut may part
    in_class = rng.random(60) < values / 12
    for purity in (0.6, 0.8, 1):
        reaching = {t: in_class[values >= t] for t in values}
        fit = [t for t, of in reaching.items() if len(of) > 5 and of.mean() >= purity]
        assert lowest_thresholds(values, in_class, [purity])[0] == min(fit, default=np.inf)


def test_mean_shift_finds_the_centres_of_scikit_learn():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(120, 3)) + 5 * np.eye(3)[rng.integers(3, size=120)]
    theirs = MeanShift().fit(points).cluster_centers_
    assert len(theirs) > 1
    np.testing.assert_allclose(mean_shift(points), theirs, atol=1e-6)


@pytest.fixture
def files(tmp_path, data):
    save_file(planted(), tmp_path / "cnn.safetensors")
    (tmp_path / "vocab.txt").write_text("\n".join(TOKENS))
    rows = zip(data["label"], data["text"], strict=True)
    (tmp_path / "data.csv").write_text("Label;Text\r\n" + "".join(f"{a};{b}\r\n" for a, b in rows))
    return [tmp_path / "cnn.safetensors", "--vocab", tmp_path / "vocab.txt"], tmp_path / "data.csv"


def test_the_report_is_browsed_filter_by_filter(cli, files, open_report):
    model, table = files
    run = cli("filters", *model, "--data", table)
    assert run.status == 0 and "exist for 4 of 4 filters" in run.out and "not enjoyable" in run.out
    page = open_report(run.folder)
    assert "very good" in page.inner_text("article:visible")
    page.fill("input[type=search]", "not enjoyable")
    assert page.locator("article:visible").get_attribute("id") == "filter-2"
    page.locator("a[data-panel=filter-1]:visible").first.click()
    assert "<b>&joy" in page.inner_text("article:visible")
    assert cli("report", run.folder).status == 0


def test_the_frame_has_a_row_for_each_filter(data):
    result = pickle.loads(pickle.dumps(seqaudit.filters(planted(), data=data, **OPTIONS)))
    frame = result.to_frame()
    assert list(frame["label"]) == [each.label for each in result.filters]
    assert frame["strongest"][3] == ("waste", "of")


def test_thresholds_that_show_nothing_and_unknown_words_are_called_out(data):
    texts = [
        f"{text} and so on" for text in data["text"] if "waste" not in text and "not" not in text
    ]
    said = seqaudit.filters(planted(), data={"text": texts}, purity=0.7, **OPTIONS).conclusion
    assert "Of the thresholds, 3 say nothing" in said and "does not know 36% of the tokens" in said


def test_a_text_is_explained_without_data_and_no_threshold_is_claimed(cli, files):
    run = cli("filters", *files[0], "--text", "Very good!")
    assert run.result["explanations"][0]["predicted"] == "accept"
    assert run.out.startswith("None of 4 filters has a threshold")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"data": None}, "--data FILE"),
        ({"purity": 75}, "--purity"),
        ({"changes": 0}, "--changes"),
        ({"text": " "}, "--text"),
        ({"classes": "ham,spam"}, "match none"),
        ({"model": lambda word: True, "classes": None}, "shows no filters"),
    ],
)
def test_bad_input_is_explained(options, cause, data):
    with pytest.raises(InputError, match=cause):
        seqaudit.filters(**{"model": planted(), "data": data, **OPTIONS, **options})


def test_a_transformer_is_sent_to_omit_before_its_weights_are_loaded(data, tmp_path):
    from transformers import AutoConfig

    AutoConfig.for_model("bert").save_pretrained(tmp_path)
    with pytest.raises(InputError, match="`omit` works"):
        seqaudit.filters(tmp_path, data=data)


def test_an_interruption_keeps_the_filters_so_far(data, tmp_path):
    def stop(text):
        if text.startswith("filter 3 of"):
            raise KeyboardInterrupt

    with progress_to(stop):
        result = seqaudit.filters(planted(), data=data, **OPTIONS)
    assert result.exit_status == 130 and result.conclusion.startswith("Interrupted after 2 of 4")


def test_a_trained_folder_brings_its_own_data(data, tmp_path):
    rows = zip(data["text"], data["label"], strict=True)
    (tmp_path / "d.tsv").write_text("text\tlabel\n" + "\n".join(map("\t".join, rows)))
    trained = seqaudit.train(data=tmp_path / "d.tsv", cell="cnn", filters=2, epochs=2)
    folder, test = trained.save(tmp_path / "model"), trained.to_dict()["accuracy"]["test"]
    for _ in ("with the state of training", "and without"):
        result = seqaudit.filters(folder).to_dict()
        assert result["accuracy"]["accuracy"] == test["accuracy"]
        assert result["texts"]["held_out"] == test["words"]
        (folder / "training-state.safetensors").unlink(missing_ok=True)


def test_a_device_gives_the_same_findings(data, tmp_path):
    rows = zip(data["text"], data["label"], strict=True)
    (tmp_path / "d.tsv").write_text("text\tlabel\n" + "\n".join(map("\t".join, rows)))
    expected = seqaudit.filters(planted(), data=data, **OPTIONS).to_dict()
    scores = seqaudit.omit(planted(), text="w1 very good", **OPTIONS).to_dict()["sentences"]
    with SimulatedGpu() as card:
        found = seqaudit.filters(planted(), data=data, device="cuda", **OPTIONS).to_dict()
        omitted = seqaudit.omit(planted(), text="w1 very good", device="cuda", **OPTIONS)
        seqaudit.train(data=tmp_path / "d.tsv", cell="cnn", filters=2, epochs=1, device="cuda")
    assert card.calls > 10 and omitted.to_dict()["sentences"] == scores
    assert all(found[name] == expected[name] for name in ("filters", "dropping", "explanations"))


def test_the_experiment_on_movie_reviews(shared):
    result = seqaudit.reproduce("cnn-filters", data=shared / "data/sentiment/mr")
    details = result.to_dict()["details"]
    assert details["accuracy"]["accuracy"] >= 0.74 and details["summary"]["slot_error"] < 1e-5
    assert details["summary"]["with_several_families"] and details["summary"]["with_negatives"]
    assert "dropped at no cost" in result.conclusion
