"""`counters` on networks whose counters are known."""

import numpy as np
import pytest
import torch
from hiding import hide_among
from random_machines import random_counter_machine

import seqaudit
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.languages import builtin_language
from seqaudit.core.alphabet import Alphabet
from seqaudit.models.recurrent.compile.machines import compile_machine

PATIENT = {"budget": 120}


@pytest.mark.parametrize(("cell", "counters"), [("lstm", 2), ("relu", 1), ("relu", 2)])
@pytest.mark.usefixtures("brief_search")
def test_the_planted_counters_are_found_and_no_decoy(cell, counters):
    rng = np.random.default_rng(counters)
    machine = random_counter_machine(3, counters, Alphabet.of("abc"), rng)
    model, places = hide_among(compile_machine(machine, cell), 16, rng)
    result = seqaudit.counters(model, **PATIENT).to_dict()
    assert not result["imitations"]
    found = {frozenset(map(int, counter["weights"])): counter for counter in result["counters"]}
    planted = places[: counters * (1 + (cell == "relu"))].reshape(counters, -1).tolist()
    assert len(result["counters"]) == counters
    assert found.keys() == set(map(frozenset, planted))
    for units, steps in zip(planted, machine.steps.T, strict=True):
        counter = found[frozenset(units)]
        sign = counter["weights"][str(units[0])]
        assert list(counter["steps"].values()) == pytest.approx(sign * steps, abs=1e-3)
        assert all(band["as_predicted"] for band in counter["edits"][4:])
        assert counters > 1 or not any(band["control"] for band in counter["edits"][4:])


def majority_lstm(keep=1.0, step=1.0):
    """Accepts if a cell is positive: a adds `step` to it, b takes 1 off, and a share is kept."""
    gates = torch.full((4, 2), 20.0)
    gates[0, 0] = torch.logit(torch.tensor(step), 1e-9).clamp(max=20)
    gates[1] = torch.logit(torch.tensor(keep), 1e-9).clamp(max=20)
    gates[2, 1] = -20
    tensors = {"rnn.weight_ih_l0": gates, "rnn.weight_hh_l0": torch.zeros(4, 1)}
    tensors |= {"rnn.bias_ih_l0": torch.zeros(4), "rnn.bias_hh_l0": torch.zeros(4)}
    tensors |= {"fc.weight": torch.tensor([[4.0]]), "fc.bias": torch.tensor([-0.3])}
    return seqaudit.load(tensors, alphabet="ab")


def test_steps_leak_and_saturation_are_measured():
    (counter,) = seqaudit.counters(majority_lstm(0.999, 0.5), **PATIENT).to_dict()["counters"]
    assert counter["whole_steps"] == {"a": 1, "b": -2}
    assert counter["leaks"] == pytest.approx({"a": 0.001, "b": 0.001}, rel=0.1)
    assert counter["saturation"]["a"]["level"] == pytest.approx(0.5 / 0.001, rel=0.02)
    assert counter["saturation"]["a"]["halved_after"] == pytest.approx(693, rel=0.15)


@pytest.mark.usefixtures("brief_search")
def test_a_cell_that_leaks_fast_is_only_an_imitation():
    result = seqaudit.counters(majority_lstm(0.95), **PATIENT)
    assert not result.to_dict()["counters"]
    assert 2 < result.to_dict()["imitations"][0]["range"] < 20
    assert "No counter was found, only units that track a bounded depth" in result.conclusion


@pytest.mark.usefixtures("brief_search")
def test_a_reset_is_told_from_a_step():
    steps, resets = np.array([[1], [-1], [0]]), np.array([[False], [False], [True]])
    table, outputs = np.zeros((1, 2, 3), np.int64), np.array([[0, 1]])
    machine = CounterMachine(Alphabet.of("ab;"), steps, table, outputs, resets=resets)
    (counter,) = seqaudit.counters(compile_machine(machine, "lstm"), **PATIENT).to_dict()[
        "counters"
    ]
    assert counter["resets"] == [";"]
    assert counter["whole_steps"] == {"a": 1, "b": -1, ";": 0}


@pytest.mark.parametrize("language", ["tomita5", "tomita6"])
@pytest.mark.usefixtures("brief_search")
def test_counting_modulo_a_number_among_unused_counters_is_not_counting(language):
    compiled = compile_machine(builtin_language(language), "lstm")
    result = seqaudit.counters(hide_among(compiled, 16, np.random.default_rng(0)).model, **PATIENT)
    assert result.to_dict()["counters"] == result.to_dict()["imitations"] == []


def test_a_model_without_state_is_told_what_would_work():
    with pytest.raises(seqaudit.InputError, match=r"no recurrent state.*check --spec anbn"):
        seqaudit.counters(lambda word: len(word) == 2, alphabet="ab")


def test_a_spent_budget_still_gives_a_result():
    result = seqaudit.counters(majority_lstm(), budget=1e-4)
    assert result.to_dict()["stop_reason"] == "budget"
    assert "ran out of time" in result.conclusion


def test_from_compiling_to_the_report(cli, open_report):
    model = cli("compile", "anbncn", "--cell", "lstm").folder
    run = cli("counters", model, "--depth", 1000, "--budget", 120)
    assert run.status == 0
    assert sorted(unit for own in run.result["counters"] for unit in own["weights"]) == ["0", "1"]
    assert "it has 2 counters" in run.out
    assert (run.folder / "figures.json").stat().st_size < 200_000
    assert open_report(run.folder).locator("figure svg").count() >= 2
    refused = cli("compile", "anbn", "--cell", "srnn")
    assert refused.status == 2
    assert "cannot count" in refused.err


@pytest.mark.parametrize(
    ("name", "counters", "ranges"),
    [
        ("anbn-lstm10", 1, range(0)),
        ("anbn-gru10", 0, [58, 59]),  # 59 is a near-tie
        ("parens-lstm50", 0, range(6, 13)),
    ],
)
def test_trained_networks(shared, name, counters, ranges):
    folder = shared / "networks" / "trained" / name
    alphabet = "ab" if name.startswith("anbn") else builtin_language("parens").alphabet.symbols
    result = seqaudit.counters(folder / "model.safetensors", alphabet=alphabet, **PATIENT).to_dict()
    assert len(result["counters"]) == counters
    assert [own["range"] in ranges for own in result["imitations"]] == [True] * (1 - counters)
    if name == "anbn-gru10":
        turning = result["imitations"][0]["turning"]
        assert (turning["first_near_tie"], turning["first_clear_failure"]) == (59, 60)
