import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from models.sources import Network, source_logits
from proof.subjects import classifier, random_model

import seqaudit
from seqaudit.commands.common.proof_claims import Asked, open_statement
from seqaudit.commands.repair import by_properties
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.proof.graft import drift
from seqaudit.instruments.proof.graft.grafting import graft
from seqaudit.instruments.proof.graft.joining import contradiction
from seqaudit.instruments.proof.loose import boxes_by_switches
from seqaudit.instruments.proof.statement import checked_network
from seqaudit.models.recurrent.compile.stack import DoesNotFit

STORED = Path(__file__).parents[1] / "stored" / "added" / "graft"
TEXTS = ["".join(word) for size in range(8) for word in itertools.product("ab", repeat=size)]
PADDED = {"pad": "<pad>", "pad_to": 5, "pad_side": "left", "truncate": "left", "unknown": "pad"}


@pytest.fixture(autouse=True)
def brief_drift(monkeypatch):
    monkeypatch.setattr(drift, "_LONG_LENGTH", 200)
    monkeypatch.setattr(drift, "_WORDS", 50)


def statements_of(model, wanted, **limits):
    asked = [Asked(f"regex:{p}", name=p, label=label, **limits) for p, label in wanted.items()]
    return [open_statement(model, each, Budget(), {}) for each in asked]


def grafted(model, wanted, **limits):
    statements = statements_of(model, wanted, **limits)
    return graft(model, statements, Words.of([]), Budget(), np.random.default_rng(0))


def assert_only_these_change(old, new, wanted, texts=TEXTS):
    """`old` and `new` are logits. Python's own `re` says which words are meant."""
    for text, before, after in zip(texts, old, new, strict=True):
        if labels := [label for pattern, label in wanted.items() if re.fullmatch(pattern, text)]:
            assert after.argmax() == labels[0]
        else:
            np.testing.assert_allclose(after, before, atol=1e-4, rtol=0)


def write_properties(path, *entries):
    path.write_text("".join(f"[[property]]\n{entry}\n" for entry in entries))
    return path


@pytest.mark.parametrize(
    ("cell", "shape"),
    [
        ("gru", {"activation": "relu", "outputs": 1, "num_layers": 2}),
        ("gru-paper", {"framed": True, "bias": False}),
        ("rnn", {"activation": "gelu", "one_hot": True, "num_layers": 2, "readout": "layers"}),
        ("lstm", {"proj_size": 3, "num_layers": 2, "learned_start": True}),
    ],
)
def test_every_architecture_takes_a_graft(cell, shape):
    model, wanted = random_model(cell, gain=3, **shape), {"(aa)*": 1, "[ab]*bab": 0}
    words = model.alphabet.encode(TEXTS)
    new = grafted(model, wanted).model
    assert_only_these_change(model.scores(words), new.scores(words), wanted)
    for statement in statements_of(new, wanted):  # from the weights alone
        assert boxes_by_switches(checked_network(new), statement.claim, Budget())


@pytest.mark.parametrize(
    "conventions",
    [{"state_activation": "relu", "accept": 0}, {"output_activation": "tanh", "accept": 0}],
)
def test_conventions_around_the_head_are_kept(conventions):
    model = classifier(Network("gru", 2).state_dict(), "ab", **conventions)
    words, wanted = model.alphabet.encode(TEXTS), {"a+": 1, "b+": 0}
    new = grafted(model, wanted).model
    assert_only_these_change(model.scores(words), new.scores(words), wanted)


def test_words_that_are_read_alike_change_together():
    model = classifier(Network("rnn", 3).state_dict(), ("<pad>", "a", "b"), **PADDED)
    done, words = grafted(model, {"ab*": 1}), model.alphabet.encode(TEXTS)
    assert "reads only the last 5 symbols" in done.facts.read_alike
    wanted = {"ab*|[ab]*[ab]bbbb": 1}
    assert_only_these_change(model.scores(words), done.model.scores(words), wanted)
    one, other = contradiction(statements_of(model, {"ab*": 1, "b{5}": 0}))
    assert one.word != other.word
    assert one.word[-5:] == other.word == tuple("bbbbb")


def test_a_limit_of_length_leaves_longer_words_alone():
    model = random_model("lstm")
    words, new = model.alphabet.encode(TEXTS), grafted(model, {"a*": 1}, max_length=3).model
    assert_only_these_change(model.scores(words), new.scores(words), {"a{0,3}": 1})


@pytest.mark.parametrize(("cell", "readout"), [("relu", "last"), ("lstm", "cell")])
def test_units_without_a_bound_cannot_be_outvoted(cell, readout):
    with pytest.raises(DoesNotFit, match="no bound"):
        grafted(random_model(cell, readout=readout), {"a+": 1})


def test_the_whole_story_with_three_classes(monkeypatch, tmp_path):
    monkeypatch.setattr(by_properties, "_JUDGING_SECONDS", 0.0)
    monkeypatch.setattr(by_properties, "_SECONDS_A_PROPERTY", 0.2)
    module = Network("lstm", 2, 6, 3)
    file = write_properties(
        tmp_path / "properties.toml",
        'name = "pairs"\nwords = "regex:(ab)+"\nlabel = 2',
        'name = "run"\nwords = "regex:[ab]*bbb"\nlabel = 0',
        'name = "edit"\nreplace = ["a$", "aa"]\ntolerance = 0.9',
    )
    model = classifier(module.state_dict(), "ab")
    result = seqaudit.repair(model, properties=file, data=TEXTS[1:], method="graft", budget=60)
    assert [each.outcome for each in result.properties[:2]] == ["proved", "proved"]
    assert f"grew by {result.graft.units} units, from 6 to" in result.conclusion
    assert "“edit” was judged but not grafted" in result.conclusion
    assert result.graft.largest_drift < 1e-4
    folder = result.save(tmp_path / "out")
    assert seqaudit.verify(folder, strict=True).exit_status == 0

    weights = result.state_dict()
    grown = Network("lstm", 2, 6 + result.graft.units, 3)
    width = weights["embedding.weight"].shape[1]
    grown.embedding = torch.nn.Embedding(2, width)
    grown.rnn = torch.nn.LSTM(width, 6 + result.graft.units, batch_first=True)
    grown.load_state_dict(weights)
    texts = [*TEXTS[1:40], "ab" * 500, "ab" * 500 + "b", "a" * 1000 + "bbb"]
    old, new = (source_logits(each, texts, "ab") for each in (module, grown))
    assert_only_these_change(old, new, {"(ab)+": 2, "[ab]*bbb": 0}, texts)


def test_properties_that_contradict_each_other_are_refused_with_a_word(tmp_path):
    file = write_properties(
        tmp_path / "properties.toml",
        'name = "one"\nwords = "regex:(aa)+b"\nlabel = true',
        'name = "other"\nwords = "regex:(aaa)+b"\nlabel = false',
    )
    with pytest.raises(seqaudit.InputError, match=r"“one” wants .* “other” wants .* 'aaaaaab'"):
        seqaudit.repair(random_model("gru"), properties=file, method="graft")


def test_a_spec_is_grafted_inside_its_domain(tmp_path):
    model, claim = random_model("gru", gain=3), {"spec": "regex:(aa)*b", "within": "regex:a*b"}
    result = seqaudit.repair(model, **claim, method="graft", budget=60)
    assert (result.outcome, result.method) == ("proved", "graft")
    assert seqaudit.verify(result.save(tmp_path), **claim, strict=True).exit_status == 0
    words, wanted = model.alphabet.encode(TEXTS), {"(aa)*b": 1, "a*b": 0}
    assert_only_these_change(model.scores(words), result.model.scores(words), wanted)


def test_a_stored_graft_verifies_and_is_proved_again_from_its_weights():
    file = STORED / "properties.toml"
    assert seqaudit.verify(STORED, properties=file, strict=True).outcome == "proved"
    assert seqaudit.assert_conforms(STORED, properties=file, proof=True).outcome == "proved"
