"""Repair that keeps the model. The costs are measured again with torch's own module."""

import json
import pickle

import numpy as np
import pytest
import torch
from models.sources import Network
from proof.subjects import classifier, random_model

import seqaudit
from seqaudit.commands.repair import by_properties
from seqaudit.core.budget import Budget, progress_to
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping import drawing, language, on_rows, partial, pools, tuning
from seqaudit.instruments.keeping.descent import Descent
from seqaudit.instruments.keeping.kept import FREE, Part, Sample, parts_of

RUNS_OF_C = "name = 'runs'\nwords = 'regex:c{8,12}b'\nlabel = 1\ntolerance = 0.01"
OPENING = "name = 'opening'\nreplace = ['^', 'ccccccbbb']\nof = 1\ntolerance = 0.1"
ALL_ARE_ONE = "name = 'all'\nwords = 'regex:[abc]*'\nlabel = 1\ntolerance = 0.2"


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    for name, value in {"_MOST_ROUNDS": 5, "_STEPS": 30, "_RATE": 0.05, "_PROBES": 200}.items():
        monkeypatch.setattr(tuning, name, value)
    monkeypatch.setattr(pools, "_KEPT_POOL", 600)
    monkeypatch.setattr(on_rows, "_TEXTS", dict.fromkeys(Part, 800))
    monkeypatch.setattr(drawing, "_SYMBOLS", 1)
    monkeypatch.setattr(language, "_SEARCH_SECONDS", 0.05)
    monkeypatch.setattr(partial, "_PROOF_SECONDS", 0.05)


def random_words(count, seed):
    """With a clear majority of a or of b."""
    rng = np.random.default_rng(seed)
    words = ("".join(rng.choice([*"abc"], rng.integers(5, 11))) for _ in range(count))
    return [word for word in dict.fromkeys(words) if abs(word.count("a") - word.count("b")) > 1]


def labelled(words):
    return [{"word": x, "label": int(x.count("a") > x.count("b"))} for x in words]


def answers(tensors, words):
    module = Network("gru", 3, 12)
    module.load_state_dict(tensors)
    with torch.no_grad():
        logits = [module(torch.tensor([["abc".index(x) for x in word]])) for word in words]
    return torch.cat(logits).argmax(1).numpy()


@pytest.fixture(scope="module")
def model():
    """It tells whether a word has more a than b."""
    module = Network("gru", 3, 12)
    optimiser = torch.optim.Adam(module.parameters(), 0.02)
    for step in range(80):
        words = torch.randint(3, (64, 4 + step % 8))
        lead = (words == 0).sum(1) - (words == 1).sum(1)
        loss = torch.nn.functional.cross_entropy(
            module(words)[lead != 0], (lead[lead != 0] > 0) * 1
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return classifier(module.state_dict(), "abc")


@pytest.fixture
def stated(tmp_path):
    def write(*entries):
        path = tmp_path / "properties.toml"
        path.write_text("".join(f"[[property]]\n{entry}\n" for entry in entries))
        return path

    return write


def test_properties_are_mended_and_other_answers_stay(model, stated, tmp_path, monkeypatch):
    seen, step = set(), Descent._loss

    def spy(descent, pool, kept_rows, case_rows):
        seen.update(pool.kept[kept_rows])
        return step(descent, pool, kept_rows, case_rows)

    monkeypatch.setattr(Descent, "_loss", spy)
    keep = random_words(1_200, 0)
    result = seqaudit.repair(
        model, properties=stated(RUNS_OF_C, OPENING), keep=iter(labelled(keep)), max_loss=0.03
    )
    assert [each.outcome for each in result.properties_before] == ["fails", "fails"]
    assert (result.outcome, result.exit_status) == ("repaired", 0), result.conclusion
    assert "Tuning proves nothing" in result.conclusion

    new, fresh = result.state_dict(), random_words(150, 1)
    before = answers(model.tensors, fresh)
    assert (answers(new, fresh) == before).mean() > 0.97
    assert answers(new, ["c" * n + "b" for n in range(8, 13)]).all()
    edited = answers(new, ["ccccccbbb" + word for word in fresh])
    assert edited[before == 1].mean() > 0.9
    assert edited[before == 0].mean() < 0.2  # the opening has not become a trigger

    words = model.alphabet.encode([tuple(word) for word in keep])
    held_back = words[parts_of(words, 0) == Part.HELD_BACK]
    assert result.kept.words + result.kept.inside == len(held_back)
    assert seen and seen.isdisjoint(held_back)
    for again in (
        seqaudit.load(result.save(tmp_path / "new")),
        pickle.loads(pickle.dumps(result)).model,
    ):
        np.testing.assert_allclose(again.scores(words), result.model.scores(words), atol=1e-5)


def test_a_repair_that_costs_too_much_is_refused(model, stated, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "_MOST_ROUNDS", 1)
    monkeypatch.setattr(tuning, "_RATE", 0.1)
    keep = labelled(random_words(400, 0))
    result = seqaudit.repair(model, properties=stated(ALL_ARE_ONE), keep=keep)
    assert (result.outcome, result.exit_status) == ("refused", 1)
    assert result.kept.accuracy_after < result.kept.accuracy_before - 0.1
    assert "The claim goes against" in result.conclusion
    assert all(result.state_dict()[name].equal(old) for name, old in model.tensors.items())
    assert not list(result.save(tmp_path / "new").glob("*.safetensors"))


def test_a_spec_within_some_words_leaves_the_others(model, monkeypatch):
    """All the examples lie inside, so other words must be drawn."""
    monkeypatch.setattr(tuning, "_MOST_ROUNDS", 3)
    monkeypatch.setattr(partial.PartialRepair, "_closed", lambda *_: ())
    inside = ["c" * n + "b" for n in range(8, 13)]
    result = seqaudit.repair(
        model, "regex:.*", within="regex:c{8,12}b", examples=inside * 40, max_loss=0.1
    )
    fresh, new = random_words(150, 1), result.state_dict()
    assert answers(new, inside).all()
    assert (answers(new, fresh) == answers(model.tensors, fresh)).mean() > 0.97
    drawn = result.kept.drawn
    assert f"Of {drawn.words} other answers on drawn words, {drawn.changed} ch" in result.conclusion


def test_examples_that_all_lie_outside_are_the_words_to_keep(model):
    words = random_words(100, 2)
    result = seqaudit.repair(model, "regex:.*", within="regex:cccb", examples=words, method="graft")
    kept = result.kept
    assert (kept.source, kept.words, kept.changed) == ("examples", len(words), 0)


def test_a_proof_does_not_excuse_the_loss_of_labelled_words(tmp_path):
    model = random_model("rnn")
    words = [tuple(f"{n:b}".replace("0", "a").replace("1", "b")) for n in range(200)]
    own = model.scores(model.alphabet.encode(words)).argmax(1)
    keep = [{"word": "".join(x), "label": int(y)} for x, y in zip(words, own, strict=True)]
    result = seqaudit.repair(model, "regex:[ab]*a", keep=keep)
    assert (result.exit_status, result.proof, result.kept.accuracy_before) == (1, None, 1)
    assert result.conclusion.startswith("Not repaired, and no weights were written")
    assert {file.suffix for file in result.save(tmp_path).glob("[!.]*")} == {".json", ".html"}
    assert json.loads((tmp_path / "result.json").read_text())["kept"]["loss"] > 0.1


def test_an_interruption_keeps_the_best_so_far(model, stated):
    def interrupt(text):
        if text.startswith("tuning, step 60"):
            raise KeyboardInterrupt

    with progress_to(interrupt):
        result = seqaudit.repair(
            model, properties=stated(OPENING), keep=random_words(400, 0), max_loss=0.2
        )
    assert (result.exit_status, result.steps) == (130, 60)
    assert result.properties[0].rate < result.properties_before[0].rate


def test_what_holds_already_is_not_tuned(model, stated, monkeypatch):
    monkeypatch.setattr(by_properties, "Tuner", None)
    holds = stated("name = 'a'\nwords = 'regex:a{5,9}'\nlabel = 1\ntolerance = 0.01")
    result = seqaudit.repair(model, properties=holds, keep=random_words(400, 0))
    assert (result.outcome, result.exit_status, result.kept.changed) == ("unchanged", 0, 0)


def test_the_cost_is_counted_rightly():
    def oracle(ones):
        function = seqaudit.load(lambda word: len(word) in ones, alphabet="a")
        return Oracle(function, Budget())

    words = Words.of([(0,) * length for length in range(1, 11)])
    labels = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
    old, new = oracle({1, 2, 3}), oracle({2, 3, 4, 9, 10})

    def asked(words):
        return np.where(words.lengths == 10, 1, FREE)

    cost = Sample.of("keep", words, labels, old, asked).cost(new, 0.2)
    assert (cost.words, cost.changed, cost.inside, cost.contradicted) == (9, 3, 1, 1)
    assert (cost.accuracy_before, cost.accuracy_after, cost.loss) == (0.9, 0.7, 0.2)
    assert cost.is_acceptable
    cost = Sample.of("keep", words, np.full(10, -1), old, asked).cost(new, 0.2)
    assert (cost.measure, cost.loss, cost.is_acceptable) == ("agreement", 3 / 9, False)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"max_loss": 1, "keep": ["a"]}, "One point is 0.01"),
        ({"max_loss": 0.1}, "Name them with --keep"),
        ({"properties": "some.toml"}, "not both"),
        ({"keep": ["a"], "data": ["a"]}, "Give one"),
        ({"label_column": "2"}, "neither was given"),
    ],
)
def test_no_option_is_ignored(model, options, complaint):
    with pytest.raises(seqaudit.InputError, match=complaint):
        seqaudit.repair(model, "regex:a*", **options)


def test_a_model_without_gradients_is_refused(stated):
    with pytest.raises(seqaudit.InputError, match="cannot be tuned"):
        seqaudit.repair(lambda word: "a" in word, alphabet="abc", properties=stated(RUNS_OF_C))
