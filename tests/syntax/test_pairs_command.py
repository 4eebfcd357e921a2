import csv
import pickle

import numpy as np
import pytest
from language_models import PAIRS, causal_score, tiny

import seqaudit
from seqaudit.commands.reproduce.experiments.bert_syntax import run as bert_syntax
from seqaudit.core.budget import progress_to
from seqaudit.data.pairs.pair import Pair
from seqaudit.instruments.syntax.goldberg import under_protocol
from seqaudit.instruments.syntax.tallies import Tallies
from seqaudit.models.open import open_model


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    found = {kind: tmp_path_factory.mktemp(kind) for kind in ("gpt2", "bert")}
    for kind, folder in found.items():
        for part in tiny(kind):
            part.save_pretrained(folder)
    return {kind: f"hf:{folder}" for kind, folder in found.items()}


def facts_pairs(rows):
    return [Pair("a", "bb", facts=facts) for facts in rows]


def test_two_models_side_by_side(cli, folders, tmp_path, open_report):
    rows = [(*pair, f"<b>c{k % 3}</b>", k % 2) for k, pair in enumerate(PAIRS)]
    rows += [
        ("=same <script>alert(1)</script>",) * 2 + ("other", 0),
        ("The zebra", "The gnu", "other", 0),
    ]
    with (tmp_path / "own.csv").open("w") as file:
        csv.writer(file).writerows([("good", "bad", "condition", "attractors"), *rows])
    run = cli("pairs", folders["gpt2"], folders["bert"], "--data", tmp_path / "own.csv")
    wins = [causal_score(tiny("gpt2"), a) > causal_score(tiny("gpt2"), b) for a, b, *_ in rows]
    first, second = run.result["models"]
    assert [run.result[name] for name in ("correct", "scored", "skipped")] == [sum(wins), 8, 0]
    assert (first["ties"], run.result["identical"]) == (1, 1)
    assert first["breakdowns"]["attractors"][1]["correct"] == sum(wins[1:6:2])
    assert second["items"][-1] is None and second["skips"][0]["first"].endswith("line 9")
    assert run.result["comparisons"][0]["correct"] == [sum(wins[:7]), second["correct"]]
    text = open_report(run.folder).inner_text("body")
    assert "<b>c1</b>" in text and "Worst pairs" in text
    assert "\n'=same" in (run.folder / "items.csv").read_text()


def test_the_worst_items_come_first_and_their_words_add_up():
    result = seqaudit.pairs(
        tiny("gpt2"), data=[*PAIRS, *(p[::-1] for p in PAIRS)], worst=3
    ).to_dict()
    margins = sorted(item["good_score"] - item["bad_score"] for item in result["items"])
    worst = result["models"][0]["worst"]
    assert [item["margin"] for item in worst] == margins[:3]
    good, model = worst[0]["good"], tiny("gpt2")
    nats = [
        causal_score(model, " ".join(good["words"][: k + 1])) for k in range(len(good["words"]))
    ]
    assert np.cumsum(good["surprisal"]) * -np.log(2) == pytest.approx(nats, abs=1e-4)


def test_a_stopped_run_goes_on_where_it_ended(tmp_path):
    scorer = open_model(tiny("gpt2")).model.scorer()
    scorer.stride = 1  # a pair at a time

    def stop_after_four(text):
        if ": 4 of" in text:
            raise KeyboardInterrupt

    with progress_to(stop_after_four):
        stopped = seqaudit.pairs(scorer, data=PAIRS)
    assert (stopped.exit_status, stopped.to_dict()["scored"]) == (130, 4)
    other = seqaudit.pairs(tiny("llama"), data=PAIRS[:1]).to_dict()
    assert other["models"][0]["resumed"] == 0
    before = scorer.positions
    resumed = seqaudit.pairs(scorer, data=PAIRS, worst=0).to_dict()
    spent = scorer.positions - before
    fresh = seqaudit.pairs(scorer, data=PAIRS, worst=0, cache=False).to_dict()
    assert resumed["items"] == fresh["items"] and resumed["models"][0]["resumed"] == 4
    assert spent < (scorer.positions - before - spent) / 2
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_the_result_pickles_with_its_table_and_warns_of_an_idle_option(tmp_path):
    with pytest.warns(UserWarning, match="--pll had no effect"):
        result = seqaudit.pairs(tiny("gpt2"), data=PAIRS, pll="original", no_cache=True)
    assert "--pll" in result.notes[0] and not result.resumable
    assert result.correct == sum(x.good_score > x.bad_score for x in result.items)
    assert result.to_frame()["scored"][0] == len(PAIRS)
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and (copy.save(tmp_path / "out") / "items.csv").is_file()


def test_an_overlong_sentence_is_skipped_and_never_cut():
    result = seqaudit.pairs(tiny("gpt2"), data=[PAIRS[0], ("The key " * 40, "The keys")]).to_dict()
    assert result["items"][1] is None and "64 tokens" in result["models"][0]["skips"][0]["reason"]


def test_a_sample_is_spread_over_the_data():
    data = {"good": ["The key"] * 90, "bad": ["key The"] * 90, "condition": sorted("abc" * 30)}
    result = seqaudit.pairs(tiny("gpt2"), data=data, sample=6).to_dict()
    assert [row["scored"] for row in result["models"][0]["breakdowns"]["condition"]] == [2, 2, 2]


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        ("gpt2", ["--method", "masked-word"], "has no mask"),
        ("bert", ["--score-end"], "predicts no end"),
        ("gpt2", ["--word-boundary"], "needs --method prefix"),
        ("gpt2", ["--by", "colour"], "the data has only"),
        ("gpt2", ["--sample", "0"], "1 or more"),
        ("gpt2", ["--columns", "good"], "two names"),
        ("bert", ["--protocol", "goldberg", "--pll", "original"], "whole sentences"),
    ],
)
def test_options_that_cannot_apply_are_refused(cli, folders, tmp_path, model, options, complaint):
    (tmp_path / "own.tsv").write_text("good\tbad\nThe key is\tThe key are\n")
    run = cli("pairs", folders[model], "--data", tmp_path / "own.tsv", *options)
    assert run.status == 2 and complaint in " ".join(run.err.split())


def test_goldbergs_rules_for_each_set():
    def worded(origin, forms=("runs", "run"), **facts):
        return under_protocol(Pair.around(("The Dog ", " Far"), forms, "", 1, facts, origin))

    assert worded("gulordava").good == "the dog runs far"
    assert worded("gulordava", ("is", "are")).flaw
    kept = [
        not worded("linzen", ("is", "are"), attractors=str(a), intervening=str(i)).flaw
        for a, i in [(0, 0), (1, 1), (1, 2), (4, 4), (5, 5)]
    ]
    assert kept == [False, True, False, True, False]
    marvin = worded("marvin-linzen", condition="prep_inanim")
    assert (marvin.bad, marvin.facts["condition"]) == ("The Dog run Far .", "prep")


def test_the_baselines_and_crossed_breakdowns():
    rows = [
        ("singular", "none"),
        ("singular", "attracts"),
        ("plural", "agrees"),
        ("singular", "none"),
    ]
    pairs = facts_pairs({"subject_number": n, "last_intervening": last} for n, last in rows)
    tallies = Tallies.of(pairs, ["subject_number+last_intervening"])
    margins = np.array([1, -1, 0, np.nan])
    assert tallies.baselines(margins) == pytest.approx(
        {"chance": 0.5, "shorter_sentence": 1, "majority_number": 2 / 3, "nearest_noun": 2 / 3}
    )
    (found,) = tallies.breakdowns(margins).values()
    assert [(x.value, x.correct, x.skipped) for x in found] == [
        ("plural, agrees", 0, 0),
        ("singular, attracts", 0, 0),
        ("singular, none", 1, 1),
    ]


def test_copies_of_an_item_do_not_narrow_its_interval():
    outcomes = np.where(np.arange(40) < 28, 1.0, -1.0)
    alone = Tallies.of(facts_pairs([{}] * 40))
    copied = Tallies.of(facts_pairs({"cluster": str(k // 10)} for k in range(400)))
    many = outcomes.repeat(10)
    assert copied.tally(many).interval == pytest.approx(alone.tally(outcomes).interval, abs=0.05)
    assert copied.tally(many).interval_method == "cluster bootstrap"
    assert alone.tally(outcomes).interval_method == "wilson"
    names = "a", "b"
    assert copied.comparison(names, many, -many).p == alone.comparison(names, outcomes, -outcomes).p
    assert alone.comparison(names, outcomes, -outcomes).p == pytest.approx(0.016589, abs=1e-5)


def test_bert_syntax_runs_on_the_sets_that_it_is_given(cli, folders, tmp_path, monkeypatch):
    monkeypatch.setitem(bert_syntax.MODELS, "BERT-base", folders["bert"])
    lines = ["True\tthe key is here", "False\tthe key are here"]
    lines += ["True\tthe key are here", "False\tthe key is here"]
    (tmp_path / "simple_agrmt.txt").write_text("\n".join(lines))
    run = cli("reproduce", "bert-syntax", "--data", tmp_path / "simple_agrmt.txt")
    assert [(x["published"], x["ours"]) for x in run.result["comparisons"]] == [
        ("100%", "50% (1 of 2)")
    ]
