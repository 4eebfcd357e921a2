"""Counter machines as what `extract` returns and as what `check` compares with."""

import numpy as np
import pytest
from hiding import hide_among
from random_machines import random_counter_machine

import seqaudit
from seqaudit.automata.counter_sampling import excursions
from seqaudit.automata.formats.counter_json import machine_from_dict
from seqaudit.automata.languages import builtin_language
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.ties import NEAR_TIE
from seqaudit.instruments.extraction.counter_machines.sweep import sweep_counts
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.models.recurrent.compile.machines import compile_machine

QUICK = {"budget": 120, "max_exceptions": 1}


def assert_same_language(rule, machine, length):
    rng = np.random.default_rng(0)
    for guide in (machine, rule):
        words = excursions(guide, np.full(100, length), rng)
        assert np.array_equal(rule.output(rule.trace(words)), machine.output(machine.trace(words)))


@pytest.mark.parametrize(("cell", "states", "counters"), [("relu", 3, 1), ("lstm", 2, 2)])
@pytest.mark.usefixtures("brief_search")
def test_a_planted_machine_is_recovered_for_far_longer_words(cell, states, counters):
    rng = np.random.default_rng(counters)
    machine = random_counter_machine(states, counters, Alphabet.of("abc"), rng)
    result = seqaudit.extract(hide_among(compile_machine(machine, cell), 16, rng).model, **QUICK)
    found = result.to_dict()
    rule = machine_from_dict(found["automaton"])
    assert (rule.counters, found["exceptions"], found["fidelity"]["balanced"]) == (counters, [], 1)
    assert_same_language(rule, machine, 10 * found["counting"]["longest_learned"])


@pytest.mark.usefixtures("brief_search")
def test_a_saved_rule_is_drawn_and_serves_as_a_specification(cli, open_report):
    model = cli("compile", "parens", "--alphabet", "(<&)").folder
    run = cli("extract", model, "--budget", 120)
    assert "2 states and 1 counter" in run.out
    assert "accept if C=0" in open_report(run.folder).locator("figure svg").first.text_content()
    assert cli("check", model, "--spec", run.folder / "rule.json", "--max-length", 6).status == 0


@pytest.mark.usefixtures("brief_search")
def test_unused_counters_do_not_displace_a_finite_rule():
    compiled = compile_machine(builtin_language("tomita6"), "lstm")
    model = hide_among(compiled, 16, np.random.default_rng(0)).model
    automaton = seqaudit.extract(model, **QUICK).to_dict()["automaton"]
    assert (automaton["kind"], len(automaton["transitions"])) == ("dfa", 3)


def trained(shared, name):
    return seqaudit.load(
        shared / "networks" / "trained" / name / "model.safetensors", alphabet="ab"
    )


def test_the_trained_lstm_yields_the_machine_for_anbn(shared):
    model = trained(shared, "anbn-lstm10")
    found = seqaudit.extract(model, within="regex:a*b*", **QUICK).to_dict()
    rule = machine_from_dict(found["automaton"])
    assert (rule.counters, rule.size) == (1, 3)
    assert_same_language(rule, builtin_language("anbn"), 240)
    assert "".join(found["exceptions"][0]["word"]) == "a" * 131 + "b" * 130


def first_failures(result):
    variants = result["sweeps"][0]["variants"]
    return {tuple(own["offsets"]): own["first_failure"] for own in variants}


def smallest_n(holds):
    return int(holds.argmax()) + 1 if holds.any() else None


@pytest.mark.parametrize(("name", "ties"), [("anbn-lstm10", {}), ("anbn-gru10", {-1: 59})])
def test_first_failures_agree_with_brute_force(shared, name, ties):
    model = trained(shared, name)
    result = seqaudit.check(model, "anbn", max_faults=3, max_length=400, budget=120).to_dict()
    spelt = ["".join(fault["word"]) for fault in result["faults"]]
    for variant in result["sweeps"][0]["variants"]:
        offset, first = variant["offsets"][1], variant["first_failure"]
        words = ["a" * n + "b" * (n + offset) for n in range(1, 200)]
        scores = model.scores(model.alphabet.encode(words))
        error = (scores[:, 1] - scores[:, 0]) * (1 if offset else -1)
        clear, tie = smallest_n(error >= NEAR_TIE), smallest_n(abs(error) < NEAR_TIE)
        assert (variant["first_clear_failure"], variant["first_near_tie"]) == (clear, tie)
        assert tie == ties.get(offset)
        # The GRU's margin at 59 is 5e-6, and its sign is the processor's to choose.
        assert first in (clear, tie or clear)
        assert first is None or (
            words[first - 1] in spelt and variant["near_tie"] == (first == tie)
        )


def test_an_exact_counter_is_tried_to_ten_thousand_in_linear_work():
    model = compile_machine(builtin_language("anbn"), "lstm")
    result = seqaudit.check(model, "anbn", within="regex:a*b*", max_faults=1, budget=0.01)
    assert result.to_dict()["sweeps"][0]["tried_to"] < 10_000
    oracle = Oracle(model, Budget(120))
    lockstep = Lockstep(oracle, MachineReference(builtin_language("anbn"), model.labels), Domain())
    sweeps = []
    sweep_counts(lockstep, sweeps, pytest.fail, 1)
    assert (sweeps[0].tried_to, sweeps[0].failures) == (10_000, {})
    assert oracle.stepper.work < 1_000_000  # word by word it would take 300,000,000


def sloppy(word):
    a, b, c = (word.count(letter) for letter in "abc")
    return word == "a" * a + "b" * b + "c" * c and 0 < a == c and (a == b or 40 <= a == b - 1)


def test_a_function_is_swept_in_its_middle_run_too():
    result = seqaudit.check(sloppy, "anbncn", alphabet="abc", max_faults=1, budget=120)
    assert {own: n for own, n in first_failures(result.to_dict()).items() if n} == {(0, 1, 0): 40}
    assert "first accepts a^n b^(n+1) c^n at n = 40" in result.conclusion


@pytest.mark.parametrize("limit", [{"max_length": 120}, {"within": "regex:a{0,30}b*c*"}])
def test_the_sweep_keeps_to_the_domain(limit):
    limit = {"max_length": 200} | limit
    result = seqaudit.check(sloppy, "anbncn", alphabet="abc", budget=1, **limit).to_dict()
    assert result["sweeps"][0]["tried_to"] >= 40
    assert not result["faults"]
