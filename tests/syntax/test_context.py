import math
from collections import Counter

import numpy as np
import pytest
from language_models import SENTENCES, WORDS, WordLstm, causal_score, tiny

import seqaudit
from seqaudit.commands.reproduce.experiments.context import run as experiment
from seqaudit.commands.reproduce.experiments.context.language_model import Recipe
from seqaudit.core.budget import Budget, progress_to
from seqaudit.data.corpus import read_corpus
from seqaudit.instruments.context.ablations import ABLATIONS
from seqaudit.instruments.context.stream import stream_of
from seqaudit.instruments.context.target_losses import Design, TargetLosses
from seqaudit.models.capabilities.journal import Journal
from seqaudit.models.capabilities.model import Description
from seqaudit.models.capabilities.scorer import Scorer, Tokens
from seqaudit.models.open import open_model


class Planted(Scorer):
    """Reads letters, and expects to see again one of those that `look` picks from the context."""

    description, fingerprint, opening, is_recurrent = Description("planted", ""), "", (0,), True
    word_starts = frozenset()
    spell = staticmethod(chr)

    def __init__(self, look):
        self._look = look

    def tokenize(self, texts):
        own = [[at for at, letter in enumerate(text) if letter != " "] for text in texts]
        return [
            Tokens([ord(text[k]) for k in places], [(k, k + 1) for k in places], places)
            for text, places in zip(texts, own, strict=True)
        ]

    def read(self, queries, logits=False):
        hits = [t in self._look(q.ids[: at + 1]) for q in queries for at, t in q.reads]
        return np.log(np.where(hits, 0.5, 0.02)).astype(np.float32)


def periodic(period, times=40):
    return {"text": [" ".join(chr(0x4E00 + k) for k in range(period))] * times}


def curves_of(model, data, **options):
    result = seqaudit.context(model, data=data, targets=60, **options).to_dict()
    return result, {curve["name"]: curve for curve in result["curves"]}


def study_of(model, data, **design):
    scorer = model if isinstance(model, Scorer) else open_model(model).model.scorer()
    return TargetLosses(
        scorer, stream_of(read_corpus(data).entries, scorer, True), Design(**design)
    )


def test_a_model_that_looks_exactly_17_back_needs_17_words_in_their_order():
    result, curves = curves_of(
        Planted(lambda ids: ids[-17:-16]), periodic(17), distances="5,16,17,30"
    )
    assert result["effective_context"] == 17 and result["perplexity"] == pytest.approx(2)
    assert [curves[name]["matters_beyond"] for name in ("truncate", "shuffle", "drop")] == [16] * 3
    assert [x["rise"] for x in curves["truncate"]["points"]] == pytest.approx([24, 24, 0, 0])


def test_a_bag_of_words_needs_context_but_no_order_and_is_seen_to_copy():
    result, curves = curves_of(Planted(set), periodic(40), window=60, ablations="all")
    assert (curves["truncate"]["matters_beyond"], result["effective_context"]) == (30, 50)
    for name in ("shuffle", "reverse", "local-shuffle", "local-reverse"):
        assert curves[name]["surely_negligible_from"] == 1
    (group,) = result["copying"]
    rises = {name: found["rise"] for name, found in group["rises"].items()}
    assert group["nearest_copy"] == [31, 60] and rises["drop its copies: as many at random"] < 0.5
    assert rises["drop its copies"] == rises["replace them by a like word"] == pytest.approx(24)


def test_distances_that_no_ablation_uses_are_warned_of():
    with pytest.warns(UserWarning, match="--distances has no effect"):
        result = seqaudit.context(
            Planted(set), data=periodic(5), ablations="copy", distances=3, window=10, targets=4
        )
    assert set(result.to_frame()["distance"]) == {0} and "--distances" in result.notes[0]


def test_every_change_keeps_the_nearest_words_and_does_what_it_says():
    study = study_of(
        Planted(set), periodic(300, 2), ablations=ABLATIONS[:-1], window=60, distances=[7]
    )
    target = int(study.targets[0])
    whole = study.stream.text[target - 60 : target].tolist()
    made = {s.name: next(study.ablations.windows(s, target)).tolist() for s in study.series}
    assert all(window[-7:] == whole[-7:] for window in made.values())
    assert made["truncate"] == whole[-7:] and made["reverse"][:53] == whole[:53][::-1]
    assert made["shuffle"] != whole and Counter(made["shuffle"]) == Counter(whole)
    assert made["local-reverse"] == whole[:33] + whole[33:53][::-1] + whole[53:]
    assert made["drop"] == [word for word in whole if word in made["drop"]] != whole
    assert len(made["drop rare words"]) == len(made["drop rare words: as many at random"])
    assert len(made["replace"]) == 60 and made["replace"] != whole


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_transformers_loss_is_that_of_the_whole_word_after_the_window(kind):
    model, words = tiny(kind), " ".join(SENTENCES).split()
    study = study_of(model, {"text": SENTENCES}, window=6, distances=[2], targets=10)
    study.run(Budget(), Journal())
    for target, losses in zip(study.targets, study.losses, strict=True):
        for kept, loss in zip((6, 2), losses, strict=False):
            before = " " * (kind == "gpt2") + " ".join(words[target - kept : target])
            expected = causal_score(model, before) - causal_score(
                model, f"{before} {words[target]}"
            )
            assert loss == pytest.approx(expected, abs=1e-4)


def test_a_recurrent_models_loss_starts_from_a_fresh_state():
    network = WordLstm()
    words = np.random.default_rng(0).choice([*WORDS.split(), "gnu"], 80).tolist()
    request = seqaudit.commands.common.load.request_of(
        {"vocab": network.tokens, "language_model": True}
    )
    study = study_of(
        open_model(network, request).model.scorer(), {"text": [" ".join(words)]}, window=5
    )
    study.run(Budget(), Journal())
    assert study.unknown == words[5:].count("gnu") > 0
    expected = [network.surprisals(words[at - 5 : at + 1])[-1].item() for at in study.targets]
    assert study.losses[:, 0] == pytest.approx(expected, abs=1e-4)


def test_a_placeholder_in_the_text_is_no_target():
    study = study_of(tiny("gpt2"), {"text": ["the <unk> laughs"] * 5}, window=3)
    assert sorted(set(study.targets % 3)) == [0, 2] and study.unknown == 4


def test_tags_drop_the_words_that_carry_the_signal(tmp_path, open_report):
    rows = [
        f"{k + 1}\t{w}\t_\t{'NOUN' if w == 'n' else 'DET'}\t_\t_\t0\t_\t_\t_"
        for k, w in enumerate("<n$cdefg")
    ]
    (tmp_path / "own.conllu").write_text(("\n".join(rows) + "\n\n") * 30)
    model = Planted(lambda ids: range(200) if ord("n") in ids else ())
    result = seqaudit.context(model, data=tmp_path / "own.conllu", tags="noun", window=40)
    curves = {curve["name"]: curve for curve in result.to_dict()["curves"]}
    assert curves["drop noun"]["matters_beyond"] == 5
    assert curves["drop noun: as many at random"]["matters_beyond"] is None
    assert curves["drop all but noun"]["surely_negligible_from"] == 1
    assert "all but noun" in open_report(result.save(tmp_path / "out")).inner_text("body")


def test_an_interrupted_run_keeps_whole_targets_and_goes_on():
    model = Planted(lambda ids: ids[-3:-2])
    model.stride = 1

    def stop(text):
        if text.startswith("5 of"):
            raise KeyboardInterrupt

    with progress_to(stop):
        result = seqaudit.context(model, data=periodic(3), targets=8)
    assert (result.exit_status, result.to_dict()["targets"]) == (130, 5)
    assert "needs 30 targets" in result.conclusion  # five targets prove nothing
    model._look = lambda ids: ()  # so that scores made afresh can be told from those kept
    resumed = seqaudit.context(model, data=periodic(3), targets=8).to_dict()
    assert math.log(resumed["perplexity"]) < math.log(50) - 1


@pytest.mark.parametrize(
    ("kind", "options", "complaint"),
    [
        ("bert", {}, "masked model"),
        ("gpt2", {"window": 50}, "leaves room for"),
        ("gpt2", {"window": 500}, "longer text"),
        ("gpt2", {"window": 5, "distances": [5]}, "less than the window"),
        ("gpt2", {"distances": "5,x"}, "numbers of words"),
        ("gpt2", {"ablations": "burn"}, "no ablation"),
        ("gpt2", {"tags": "NOUN"}, "CoNLL-U"),
    ],
)
def test_what_cannot_be_done_is_refused(kind, options, complaint):
    with pytest.raises(seqaudit.InputError, match=complaint):
        seqaudit.context(tiny(kind), data={"text": SENTENCES}, **options)


def test_the_experiment_finds_that_a_cycle_needs_little_context(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "_QUICK", Recipe(50, 8, 1, 0.0, 0.1, 8))
    monkeypatch.setattr(experiment, "Design", lambda *a, **_: Design(*a, window=40, targets=40))
    for name in ("train.txt", "test.txt"):
        (tmp_path / name).write_text("one two three four five six\n" * 500)
    run = cli("reproduce", "context", "--data", tmp_path)
    assert run.result["details"]["perplexity"] < 1.2
    assert run.result["details"]["effective_context"] <= 10


def test_the_experiment_never_guesses_between_files_of_one_name(tmp_path):
    for name in ("a/test.txt", "b/test.txt", "a/valid.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("some words")
    with pytest.raises(seqaudit.InputError, match="just one"):
        experiment.find_data([tmp_path])
