import numpy as np
import pytest
import torch
from models.sources import Network, source_logits
from proof.subjects import classifier, random_model

import seqaudit
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.instruments.proof import repair
from seqaudit.instruments.proof.compiled import compiled_for
from seqaudit.instruments.proof.feed import Feed
from seqaudit.instruments.proof.statement import Statement
from seqaudit.instruments.proof.tuning import closing
from seqaudit.models.recurrent.compile.intervals import plan_of
from seqaudit.models.recurrent.compile.stack import DoesNotFit

SEVENS = "regex:((a|b){7})*"


def statement_of(model, automaton):
    return Statement(automaton, model.labels, feed=Feed.of(model, automaton.alphabet))


def shapes(model):
    return {name: (tensor.shape, tensor.dtype) for name, tensor in model.tensors.items()}


@pytest.fixture
def stalled(monkeypatch):
    monkeypatch.setattr(repair, "_STEPS_BEFORE_COMPILING", 1)
    monkeypatch.setattr(closing, "GENTLE", (closing.Stage(1, 0.001, 0.01),))


@pytest.mark.parametrize("two_sided", [True, False])
def test_a_plan_follows_every_transition(two_sided):
    rng = np.random.default_rng(0)
    for states, symbols, lines in [(1, 1, 1), (2, 9, 1), (7, 2, 3), (9, 12, 1), (9, 12, 4)]:
        table = rng.integers(states, size=(states, symbols))
        plan = plan_of(table, rng.integers(-1, 2, states), lines, two_sided)
        assert len(plan.places) <= lines
        for state, targets in enumerate(table):
            read = plan.after(state, np.arange(symbols)) @ plan.reading.T + np.eye(states)[0]
            assert (read == np.eye(states)[targets]).all()


@pytest.mark.parametrize(
    ("cell", "shape"),
    [
        ("gru", {"activation": "tanh", "outputs": 1, "num_layers": 2}),
        ("gru-paper", {"framed": True, "learned_start": True}),
        ("rnn", {"activation": "gelu", "one_hot": True, "num_layers": 3, "readout": "layers"}),
        ("lstm", {"proj_size": 6, "readout": "cell", "num_layers": 2}),
        ("lstm", {"readout": "cell", "activation": "sigmoid"}),
    ],
)
def test_an_automaton_is_compiled_into_every_architecture(cell, shape):
    model = random_model(cell, hidden=12, **shape)
    automaton = random_automaton(5, model.alphabet, np.random.default_rng(0))
    compiled, _ = compiled_for(model, statement_of(model, automaton), Budget())
    words = all_words(2, 7)
    assert shapes(compiled) == shapes(model)
    assert (compiled.scores(words).argmax(1) == automaton.classify(words)).all()


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_many_symbols_and_classes_fit_few_units_of_the_users_own_module(cell):
    letters, rng = "abcdefghijkl", np.random.default_rng(1)
    automaton = random_automaton(15, Alphabet.of(letters), rng, classes=3)
    module = Network(cell, len(letters), 26, 3).half()  # whose embedding is 4 wide
    model = classifier(module.state_dict(), letters)
    compiled, _ = compiled_for(model, statement_of(model, automaton), Budget())
    module.load_state_dict(compiled.tensors)
    words = [rng.choice(list(letters), length).tolist() for length in [*range(1, 30), 500]]
    assert source_logits(module.float(), words, letters).argmax(1).tolist() == [
        automaton(word) for word in words
    ]


def test_what_does_not_fit_is_explained():
    automaton = random_automaton(9, Alphabet.of("ab"), np.random.default_rng(0))
    for model, reason in [
        (random_model("lstm", hidden=8), "has 8 units, and would need 9"),
        (random_model("gru", hidden=12, bias=False), "no biases"),
        (random_model("relu", hidden=40), "ReLU"),
    ]:
        with pytest.raises(DoesNotFit, match=reason):
            compiled_for(model, statement_of(model, automaton), Budget())


def test_where_tuning_stalls_the_compiled_automaton_is_handed_back(stalled, tmp_path):
    model = random_model("gru", hidden=7)
    with torch.inference_mode():
        result = seqaudit.repair(model, SEVENS)
    assert (result.outcome, result.method) == ("proved", "compiled")
    assert "nothing of the old weights is left" in result.conclusion
    assert shapes(result.model) == shapes(model)
    assert seqaudit.verify(result.save(tmp_path), spec=SEVENS).exit_status == 0


def test_too_few_units_are_counted_in_the_conclusion(stalled):
    result = seqaudit.repair(random_model("gru", hidden=3), SEVENS, budget=1)
    assert result.outcome != "proved"
    assert "has 3 units, and would need 7" in result.conclusion
