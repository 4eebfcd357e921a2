import json
import pickle
import time
from itertools import combinations

import numpy as np
import pytest
import torch
import transformers
from simulated_gpu import SimulatedGpu

import seqaudit
from seqaudit.commands.reproduce.experiments.breaking_nli import run as breaking_nli
from seqaudit.data.lexicon import bundled_lexicon
from seqaudit.instruments.stress.editor import Editor
from seqaudit.instruments.stress.edits import applied, are_apart

SENTENCES = ["A happy woman buys a couch.", "Two men watch a movie in the kitchen.", "Hm."]


def challenge():
    """The model `by_mark` is right on all colors, 3 in 4 antonyms, and no synonyms."""
    sizes = {"colors": (900, 1), "antonyms": (80, 0.75), "synonyms": (20, 0)}
    return [
        {
            "premise": f"{category} {n}",
            "hypothesis": "entailment" if (n < size * right) == (right == 0) else "contradiction",
            "label": "entailment" if right == 0 else "contradiction",
            "category": category,
        }
        for category, (size, right) in sizes.items()
        for n in range(size)
    ]


def by_mark(premise, hypothesis):
    return hypothesis


def accuracies(scores, kind):
    return {each[kind]: each["accuracy"]["value"] for each in scores[f"by_{kind}"]}


def test_accuracy_by_label_and_category_beside_the_constant_answer():
    scores = seqaudit.stress(by_mark, data=challenge()).to_dict()["labelled"]
    assert scores["accuracy"]["value"] == 0.96 and scores["failed"] == 40
    assert scores["majority"] == {"label": "contradiction", "accuracy": 0.98}
    assert accuracies(scores, "category") == {"synonyms": 0, "antonyms": 0.75, "colors": 1}
    assert accuracies(scores, "label") == {"contradiction": 960 / 980, "entailment": 0}
    assert [each["majority"] for each in scores["by_category"]] == [0, 1, 1]


def test_a_stratified_sample_reaches_small_categories_and_is_weighted_back():
    runs = [seqaudit.stress(by_mark, data=challenge(), sample=60, seed=n) for n in range(30)]
    shares = [run.to_dict()["labelled"]["accuracy"] for run in runs]
    counts = [each["accuracy"]["count"] for each in runs[0].to_dict()["labelled"]["by_category"]]
    assert sum(counts) == 60 and min(counts) >= 6
    assert np.mean([share["value"] for share in shares]) == pytest.approx(0.96, abs=0.006)
    assert all(share["interval"][0] <= 0.96 <= share["interval"][1] for share in shares)


def test_variants_of_one_sentence_count_as_less_evidence_than_other_rows():
    def lowest(originals):
        data = {"text": [f"a {n}" for n in range(40)], "label": [1] * 40, "original": originals}
        result = seqaudit.stress(lambda text: True, data=data)
        return result.to_dict()["labelled"]["accuracy"]["interval"][0]

    assert lowest(["a"] * 20 + ["b"] * 20) < 0.4 and lowest(["a"] + [""] * 39) > 0.9


def biased_transformer(names, favourite):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 5}
    config = transformers.BertConfig(**sizes, intermediate_size=4, id2label=dict(enumerate(names)))
    network = transformers.BertForSequenceClassification(config)
    network.classifier.bias.data[favourite] = 9
    return network, tokenizer


@pytest.mark.parametrize(
    ("names", "favourite"),
    [
        (["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], 0),
        (["entailment", "neutral", "contradiction"], 2),
        (["entailment", "not_entailment"], 1),
    ],
)
def test_labels_are_matched_by_the_models_own_names(names, favourite):
    result = seqaudit.stress(biased_transformer(names, favourite), data=challenge(), sample=20)
    assert accuracies(result.to_dict()["labelled"], "label") == {
        "contradiction": 1,
        "entailment": 0,
    }


def test_labels_that_do_not_match_are_refused_until_they_are_named():
    model = biased_transformer(["LABEL_0", "LABEL_1", "LABEL_2"], 2)
    with pytest.raises(seqaudit.InputError, match=r"'contradiction'.*'LABEL_0'.*--classes"):
        seqaudit.stress(model, data=challenge())
    named = seqaudit.stress(
        model, data=challenge(), classes="entailment,neutral,contradiction", sample=20
    )
    assert named.to_dict()["labelled"]["accuracy"]["value"] == pytest.approx(0.98)
    numbered = [{**row, "label": 2 * (row["label"][0] == "c")} for row in challenge()]
    model = biased_transformer(["contradiction", "neutral", "entailment"], 0)
    with pytest.raises(seqaudit.InputError, match="--label-map"):
        seqaudit.stress(model, data=numbered)
    mapped = seqaudit.stress(
        model, data=numbered, label_map="0=entailment,2=contradiction", sample=20
    )
    assert mapped.to_dict()["labelled"]["accuracy"]["value"] == pytest.approx(0.98)


def test_made_tests_are_rule_labelled_and_run_again(cli, tmp_path):
    (tmp_path / "own.txt").write_text("\n".join(SENTENCES))
    (tmp_path / "m.py").write_text("def model(premise, hypothesis):\n    return 'entailment'\n")
    made = cli("stress", "--data", tmp_path / "own.txt")
    suite = [json.loads(line) for line in (made.folder / "suite.jsonl").read_text().splitlines()]
    labels = {case["hypothesis"]: case["label"] for case in suite}
    assert labels["Two men watch a film in the kitchen."] == "entailment"
    assert labels["An unhappy woman buys a couch."] == "contradiction"
    assert {case["labelled_by"] for case in suite} == {"rule"} and "rule-labelled" in made.out

    model = f"{tmp_path / 'm.py'}:model"
    direct = cli("stress", model, "--data", tmp_path / "own.txt").result["substitutions"]["scores"]
    again = cli("stress", model, "--data", made.folder / "suite.jsonl")
    assert direct["by_category"] == again.result["labelled"]["by_category"]
    assert accuracies(direct, "label") == {"contradiction": 0, "entailment": 1}
    assert "rule-labelled" in again.out


def test_a_classifier_fails_only_by_synonyms_and_only_where_it_was_right():
    data = {"text": ["a happy movie", "a movie", "the movie"], "label": ["pos", "pos", "neg"]}

    def model(text):
        return "neg" if "film" in text or "unhappy" in text else "pos"

    found = seqaudit.stress(model, data=data, test="substitutions").to_dict()["substitutions"]
    assert sorted(case["texts"][0] for case in found["failures"]) == ["a film", "a happy film"]
    changed = [(each["category"], each["is_test"]) for each in found["by_category"]]
    assert changed == [("synonyms", True), ("antonyms", False)]
    assert found["skipped"] == {"wrong before any edit": 1}


def test_a_word_that_the_model_lacks_is_not_put_in():
    parts = {"embedding": torch.nn.Embedding(5, 3), "rnn": torch.nn.GRU(3, 4)}
    weights = dict(torch.nn.ModuleDict({**parts, "fc": torch.nn.Linear(4, 2)}).state_dict())
    model = seqaudit.load(weights, vocab=["a", "movie", "film", "couch", "<unk>"])
    with SimulatedGpu() as card:
        result = seqaudit.stress(
            model, data={"text": ["a movie", "a couch"]}, device="cuda"
        ).to_dict()
    assert result["substitutions"]["made"] == 1 and card.calls


@pytest.mark.parametrize("seed", range(8))
def test_the_flip_is_as_small_as_brute_force_finds(seed):
    text = "The two kids do not buy a couch for the movie."
    edits, rng = Editor(bundled_lexicon(), ()).paraphrases(text), np.random.default_rng(seed)
    new_words = sorted({word for e in edits for word in applied(text, [e]).split()})
    pulls = {word: rng.random() * (word not in text.split()) for word in new_words}

    def model(edited):
        return [0.8 + 0.25 * seed, sum(pulls.get(word, 0) for word in edited.split())]

    sizes = [
        size
        for size in (1, 2, 3)
        for own in combinations(edits, size)
        if are_apart(own) and np.argmax(model(applied(text, own)))
    ]
    flips = seqaudit.stress(model, data={"text": [text]}, test="flips").to_dict()["flips"]
    assert [len(case["edits"]) for case in flips["failures"]] == sizes[:1]
    assert all(
        case["is_smallest"] and np.argmax(model(*case["texts"])) for case in flips["failures"]
    )


def test_a_long_text_is_flipped_by_the_beam_without_a_claim_to_the_fewest():
    text = "the big car, " * 12 + "a couch, a movie and a teacher"

    def model(edited):
        return [2.5, float(sum(word in edited for word in ("sofa", "film", "instructor")))]

    (case,) = seqaudit.stress(model, data={"text": [text]}, test="flips").to_dict()["flips"][
        "failures"
    ]
    assert [new for _, new in case["edits"]] == ["sofa", "film", "an instructor"]
    assert case["margin"] == 0.5 and not case["is_smallest"]


def test_a_flip_that_shows_only_in_a_batch_is_not_reported():
    model = seqaudit.batched(lambda texts: [len(texts) > 1 and "film" in t for t in texts])
    flips = seqaudit.stress(model, data={"text": SENTENCES}, test="flips").to_dict()["flips"]
    assert flips["flipped"]["count"] == 2 and not flips["failures"]


def test_exported_failures_fail_again_and_pass_on_a_mended_model(tmp_path, open_report):
    def model(text):
        return "<i>bad</i>" if "film" in text or not text.endswith(".") else "good"

    folder = seqaudit.stress(model, data={"text": SENTENCES}).save(tmp_path)
    assert "<i>bad</i>" in (page := open_report(folder).inner_text("body"))
    assert "movie → film" in page
    scores = [
        seqaudit.stress(each, data=folder / "failures.jsonl").to_dict()["labelled"]["accuracy"]
        for each in (model, lambda text: "good")
    ]
    assert [(share["count"], share["value"]) for share in scores] == [(3, 0), (3, 1)]


def test_the_budget_ends_the_search_and_is_named():
    data = {"text": [f"The movie number {n}." for n in range(10_000)]}
    result = seqaudit.stress(
        lambda _: time.sleep(0.002) or "a", data=data, test="flips", budget=0.2
    )
    assert result.to_dict()["stop_reason"] == "budget" and "in the time given" in result.conclusion


@pytest.mark.parametrize("test", ["labelled", "substitutions", "flips"])
def test_ctrl_c_keeps_what_was_answered(test):
    calls = iter(range(100))

    def model(text):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return "film" in text

    data = {"text": [f"The movie number {n}." for n in range(300)], "label": [0] * 300}
    result = seqaudit.stress(model, data=data, test=test)
    assert result.exit_status == 130 and result.conclusion.startswith("Interrupted")
    assert result.to_dict()[test]["failed"] or result.to_dict()[test]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        (None, {"test": "flips"}, "needs a MODEL"),
        (by_mark, {"test": "flips"}, "needs pairs"),
        (str.islower, {"test": "labelled"}, "no labels"),
        (str.islower, {"test": "flips", "edits": "antonyms"}, "keep the meaning"),
        (str.islower, {"edits": "colours"}, "no kind 'colours'"),
        (str.islower, {"sample": 0}, "1 or more"),
        (str.islower, {"max_edits": 9}, "limit of 8"),
    ],
)
def test_what_cannot_be_run_is_explained(model, options, complaint):
    with pytest.raises(seqaudit.InputError, match=complaint):
        seqaudit.stress(model, data={"text": SENTENCES}, **options)


def test_the_experiment_gives_a_constant_model_no_more_than_its_due(shared, cli, monkeypatch):
    monkeypatch.setattr(breaking_nli, "MODEL", lambda premise, hypothesis: "contradiction")
    result = cli("reproduce", "breaking-nli", "--data", shared / "data/nli/breaking_nli").result
    scores = result["details"]["scores"]
    assert scores["accuracy"]["value"] == pytest.approx(7164 / 8193)
    assert (scores["accuracy"]["count"], len(scores["by_category"])) == (300, 14)
    assert not any("hashes differ" in note for note in result["differences"])


def test_options_of_a_test_that_is_not_run_warn():
    with pytest.warns(UserWarning, match="--max-edits has no effect without --test flips"):
        result = seqaudit.stress(by_mark, data=challenge(), max_edits=2)
    assert len(result.notes) == 1 and len(result.to_frame()) == result.labelled.failed == 40


def test_a_pickled_result_writes_the_same_suites(tmp_path):
    result = seqaudit.stress(lambda text: "film" in text, data={"text": SENTENCES})
    assert set(result.to_frame()["test"]) == {"substitutions", "flips"}
    first, second = (
        result.save(tmp_path / "a"),
        pickle.loads(pickle.dumps(result)).save(tmp_path / "b"),
    )
    for name in ("suite.jsonl", "failures.jsonl", "result.json"):
        assert (first / name).read_text() == (second / name).read_text()
