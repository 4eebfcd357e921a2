"""Symbols that a model does not know are searched, in a form that can be typed, or are named."""

import pytest
import torch
from machines import regex, spelt
from planted import classifier

import seqaudit
from seqaudit.models.compute.head import Dense
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

LEFT_OUT = "left out symbols outside the model's alphabet"


def fooled_by_strangers(symbols=("a", "b")):
    """It accepts the words with its first symbol, and by mistake those with an unknown one."""
    one, zero = torch.ones(1, 1), torch.zeros(1)
    layer = RecurrentLayer("relu", one, one, zero, zero, (zero,))
    head = Dense(one, torch.tensor([-0.5]))
    weights = RecurrentWeights(torch.tensor([[1.0], [0.0], [1.0]]), (layer,), (head,))
    return classifier(weights, (*symbols, "<unk>"))


def check(spec, model=None, **options):
    model = model or fooled_by_strangers()
    return seqaudit.check(model, spec, max_length=4, max_faults=1, budget=60, **options)


@pytest.mark.parametrize("spec", ["regex:.*a.*", "regex:[^a]*a.*", lambda word: "a" in word])
def test_a_specification_that_speaks_of_them_finds_a_fault_that_can_be_typed(spec):
    result = check(spec)
    assert spelt(result.to_dict()["faults"]) == ["#"] and "tried as “#”" in result.conclusion
    assert seqaudit.predict(fooled_by_strangers(), data=["#"]).predictions[0].label == "1"


def test_an_unknown_word_is_tried_on_a_model_of_words():
    result = check("regex:.*good.*", fooled_by_strangers(("good", "film")))
    assert [fault.word for fault in result.faults] == [("zzyzx",)]


def test_the_symbol_is_one_that_the_domain_or_the_examples_have():
    assert spelt(check("regex:.*a.*", within="regex:[abX]*").to_dict()["faults"]) == ["X"]
    assert spelt(check("regex:[ab]*a[ab]*", examples=["b!"]).to_dict()["faults"]) == ["!"]


@pytest.mark.parametrize(
    "spec", ["regex:b*a[ab]*", regex(".*a.*", "ab"), lambda word: any("ba".index(c) for c in word)]
)
def test_a_specification_that_is_silent_on_them_says_so(spec):
    result = check(spec)
    assert not result.faults and LEFT_OUT in result.conclusion


def test_an_automaton_does_not_judge_examples_with_symbols_that_it_lacks():
    result = check(regex(".*a.*", "ab"), examples=["ab", "b!"])
    assert not result.faults and "does not list them: 1." in result.conclusion


def test_nothing_is_said_if_the_domain_has_none():
    result = check("regex:.*a.*", within="regex:[ab]*")
    assert not result.faults and not result.model.caveats


def test_a_rule_is_said_to_leave_them_out(brief_search):
    assert LEFT_OUT in seqaudit.extract(fooled_by_strangers(), max_length=4, budget=60).conclusion


def test_the_words_of_a_property_hold_them(tmp_path):
    path = tmp_path / "properties.toml"
    path.write_text('format = 1\n[[property]]\nname = "x"\nwords = "regex:[^a]{2}"\nlabel = "0"\n')
    result = seqaudit.check(fooled_by_strangers(), properties=path, budget=60)
    assert result.failed and "tried as “#”" in result.conclusion
