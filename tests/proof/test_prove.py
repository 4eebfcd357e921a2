import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from proof.subjects import CELLS, classifier, late_fault_tensors, random_model

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.prover import Prover, first_graphs
from seqaudit.instruments.proof.statement import Statement, checked_network
from seqaudit.models.recurrent.compile.machines import compile_machine

EVERYTHING = "regex:[01]*"


def compiled(name, cell="gru"):
    return compile_machine(builtin_language(name, None), cell)


def prover_alone(model, automaton, seconds=5, **limits):
    """With no search for faults to refute first."""
    statement = Statement(automaton, model.labels, **limits)
    return Prover(checked_network(model), statement, Budget(seconds))


@pytest.mark.parametrize("cell", CELLS[:-1])  # a compiled ReLU never damps a rounding error
@pytest.mark.parametrize("classes", [2, 3])
def test_a_compiled_automaton_is_proved_and_its_neighbours_are_not(cell, classes):
    rng = np.random.default_rng(classes)
    automaton = random_automaton(5, Alphabet.of("abc"), rng, classes)
    model = compile_machine(automaton, cell)
    assert prover_alone(model, automaton).prove(1).method == "boxes"
    for state in range(automaton.size):
        outputs = automaton.outputs.copy()
        outputs[state] = (outputs[state] + 1) % classes
        other = Automaton(automaton.alphabet, automaton.transitions, outputs, 0, automaton.labels)
        assert prover_alone(model, other, 0.05).prove(1) is None


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(CELLS), st.floats(0.02, 0.5), st.integers(0, 999))
def test_whatever_is_proved_of_a_disturbed_network_is_true(cell, noise, seed):
    automaton = random_automaton(3, Alphabet.of("ab"), np.random.default_rng(seed))
    exact, generator = compile_machine(automaton, cell), torch.Generator().manual_seed(seed)
    model = exact.with_tensors(
        {
            name: t * (1 + noise * torch.randn(t.shape, generator=generator))
            for name, t in exact.tensors.items()
        }
    )
    prover = prover_alone(model, automaton, 0.15)
    longest = 10 if prover.prove(1) else prover.proved_length
    words = all_words(2, 10)
    wrong = model.scores(words).argmax(1) != automaton.classify(words)
    assert not wrong[words.lengths <= longest].any()


def test_a_proof_leaves_a_folder_that_verifies(tmp_path):
    result = seqaudit.prove(compiled("tomita4", "lstm"), "tomita4")
    assert (result.to_dict()["outcome"], result.to_dict()["faults"]) == ("proved", [])
    assert "every length" in result.conclusion
    assert seqaudit.verify(result.save(tmp_path)).to_dict()["outcome"] == "proved"
    result.save(tmp_path)  # the same weights again harm nothing
    with pytest.raises(seqaudit.InputError, match="already holds a model"):
        seqaudit.prove(compiled("tomita1"), "tomita1").save(tmp_path)


def test_a_refutation_has_a_confirmed_fault_and_no_certificate(tmp_path):
    model = classifier(late_fault_tensors(40), "01")
    result = seqaudit.prove(model, EVERYTHING)
    fields = result.to_dict()
    assert (fields["outcome"], result.exit_status) == ("refuted", 1)
    assert fields["faults"][0]["word"] == ["1"] * 41
    assert not (result.save(tmp_path) / "certificate.json").exists()


def test_a_fault_beyond_any_search_leaves_the_outcome_unknown():
    result = seqaudit.prove(classifier(late_fault_tensors(3e6), "01"), EVERYTHING, budget=3)
    fields = result.to_dict()
    assert (fields["outcome"], result.exit_status) == ("unknown", 1)
    assert fields["proved_length"] >= 20
    assert "1" in fields["attempt"]["open_transitions"][0]["symbols"]


@pytest.mark.parametrize(
    ("limits", "outcome"),
    [
        ({"max_length": 40}, "proved"),
        ({"max_length": 41}, "refuted"),
        ({"max_length": 0}, "proved"),
        ({"within": "regex:1{0,40}"}, "proved"),
        ({"within": "regex:1{0,41}"}, "refuted"),
        ({"within": "regex:(01)*", "max_length": 81}, "proved"),
        ({"within": "regex:(01)*", "max_length": 82}, "refuted"),
        ({"max_length": 45, "threshold": 0.3}, "proved"),
        ({"max_length": 40, "threshold": 0.6}, "refuted"),
    ],
)
def test_limits_on_the_inputs_hold_to_the_symbol(limits, outcome, tmp_path):
    model = classifier(late_fault_tensors(40), "01")
    result = seqaudit.prove(model, EVERYTHING, **limits)
    assert result.to_dict()["outcome"] == outcome
    if outcome == "proved":
        assert (
            seqaudit.verify(result.save(tmp_path)).to_dict()["proof"] == result.to_dict()["proof"]
        )
        wider = seqaudit.verify(tmp_path, max_length=100, within=EVERYTHING)
        assert wider.to_dict()["outcome"] == "invalid"


def test_the_prover_alone_stops_at_the_length_of_the_first_fault():
    model = classifier(late_fault_tensors(40), "01")
    prover = prover_alone(
        model, Automaton(model.alphabet, np.zeros((1, 2), int), np.ones(1, int)), 2, max_length=41
    )
    assert (prover.prove(1), prover.proved_length) == (None, 40)


def test_a_cell_that_counts_for_ever_does_not_stop_a_proof():
    tensors = late_fault_tensors(2)
    tensors["fc.bias"] = torch.tensor([11.0])
    assert seqaudit.prove(classifier(tensors, "01"), EVERYTHING).to_dict()["outcome"] == "proved"


def test_splitting_proves_what_one_box_a_symbol_cannot():
    # Unit 0 holds the last symbol, and two more both hold the one before it. The head subtracts
    # those two, which cancel only in a box that knows that symbol.
    recurrent = torch.zeros(3, 3)
    recurrent[1:, 0] = 5
    tensors = {
        "embedding.weight": torch.tensor([[-5.0], [5.0]]),
        "rnn.weight_ih_l0": torch.tensor([[1.0], [0.0], [0.0]]),
        "rnn.weight_hh_l0": recurrent,
        "fc.weight": torch.tensor([[0.0, 1.0, -1.0]]),
        "fc.bias": torch.tensor([0.5]),
    }
    model = classifier(tensors, "01")
    statement = Statement(
        Automaton(model.alphabet, np.zeros((1, 2), int), np.ones(1, int)), model.labels
    )
    prover = Prover(checked_network(model), statement, Budget(20))
    assert not any(isinstance(prover.close(graph), Proof) for graph in first_graphs(statement))
    assert prover.prove(1).method == "boxes"


def test_few_words_are_all_run_where_boxes_grow_too_fast(tmp_path):
    model = random_model("rnn", gain=3.0, hidden=96, seed=1)
    model = model.with_tensors({**model.tensors, "fc.weight": 300 * model.tensors["fc.weight"]})
    words = all_words(2, 7)
    scores = model.scores(words)
    answers = dict(zip(map(model.alphabet.decode, words), scores[:, 1] > scores[:, 0], strict=True))
    result = seqaudit.prove(model, lambda word: bool(answers[tuple(word)]), max_length=7)
    assert result.to_dict()["proof"]["covers_rounding"] is False
    assert "rounding is not covered" in result.conclusion
    assert seqaudit.verify(result.save(tmp_path)).exit_status == 0
    for flipped in (("a",) * 7, ("b", "a", "b")):
        spec = lambda word: bool(answers[tuple(word)]) ^ (tuple(word) == flipped)  # noqa: B023, E731
        assert seqaudit.verify(tmp_path, spec=spec).to_dict()["outcome"] == "invalid"


def test_a_counting_language_is_proved_up_to_a_length_only(tmp_path):
    model = compiled("anbn", "lstm")
    assert "finite automata" in seqaudit.prove(model, "anbn", budget=0.3).conclusion
    result = seqaudit.prove(model, "anbn", max_length=12)
    assert result.to_dict()["outcome"] == "proved"
    assert seqaudit.verify(result.save(tmp_path), spec="anbn").exit_status == 0


def test_without_a_spec_the_extracted_rule_is_proved():
    result = seqaudit.prove(compiled("tomita6"), budget=6)
    assert result.to_dict()["outcome"] == "proved"
    assert len(result.to_dict()["automaton"]["transitions"]) == 3
    assert "its extracted rule" in result.conclusion


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lambda: random_model("gru", bidirectional=True), "bidirectional"),
        (lambda: random_model("lstm", readout="mean"), "pools"),
        (lambda: seqaudit.load(lambda word: True, alphabet="ab"), "layers are not known"),
    ],
)
def test_other_models_are_refused_with_the_reason(model, reason):
    for command in (seqaudit.prove, seqaudit.repair):
        with pytest.raises(seqaudit.InputError, match=reason):
            command(model(), "regex:a*")


def test_no_trained_network_with_a_known_fault_is_proved(shared):
    tried = 0
    for target in sorted(shared.glob("networks/*/*/about.json")):
        about, folder = json.loads(target.read_text()), target.parent
        if not about.get("known_fault") or not (folder / "target.json").exists():
            continue
        model = seqaudit.load(folder / "model.safetensors", alphabet=about["alphabet"])
        spec, length = read_automaton(folder / "target.json"), len(about["known_fault"])
        for longest in (None, length):
            prover = prover_alone(model, spec, 0.1, max_length=longest)
            assert prover.prove(1) is None
            assert prover.proved_length < length
        prover = prover_alone(model, spec, 30)
        graph = list(first_graphs(Statement(spec, model.labels)))[-1]
        assert not isinstance(prover.close(graph), Proof)
        tried += 1
    assert tried >= 25


def test_the_assertion_shows_the_fault():
    model = classifier(late_fault_tensors(5), "01")
    with pytest.raises(AssertionError, match=r"111111: the model says reject .* expected accept"):
        seqaudit.assert_conforms(model, EVERYTHING)
    seqaudit.assert_conforms(model, EVERYTHING, max_length=5)
    seqaudit.assert_conforms(lambda word: "0" not in word, "tomita1", alphabet="01", budget=0.2)


def test_the_assertion_can_demand_a_proof():
    seqaudit.assert_conforms(compiled("tomita3"), "tomita3", proof=True)
    with pytest.raises(AssertionError, match="Unknown"):
        late = classifier(late_fault_tensors(3e6), "01")
        seqaudit.assert_conforms(late, EVERYTHING, proof=True, budget=0.5)
