"""Compiled networks against the machines that they came from."""

from dataclasses import replace

import numpy as np
import pytest
from hiding import hide_among
from hypothesis import given, settings, strategies as st
from machines import write_model_folder

from seqaudit import InputError, load
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.counter_sampling import excursions
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import random_automaton, uniform_words
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.models.recurrent.compile.machines import compile_machine

ABC = Alphabet.of("abc")
quick = settings(max_examples=10, deadline=None, derandomize=True)


def assert_agrees(model, machine, words):
    scores = model.scores(words)
    assert np.array_equal(scores.argmax(1), machine.classify(words))
    assert np.diff(np.sort(scores), axis=1)[:, -1].min() > 7
    stepped = model.stepper().run_prefixes(words, Budget())
    assert np.array_equal(stepped.argmax(1), machine.output(machine.trace(words)))


@pytest.mark.parametrize("cell", ["lstm", "gru", "gru-paper", "rnn", "relu"])
@quick
@given(seed=st.integers(0, 10**6), states=st.integers(1, 12), classes=st.integers(2, 4))
def test_any_automaton_runs_in_any_cell(cell, seed, states, classes):
    rng = np.random.default_rng(seed)
    automaton = random_automaton(states, ABC, rng, classes)
    model = hide_among(compile_machine(automaton, cell), 8, rng).model
    assert_agrees(model, automaton, uniform_words(3, np.arange(0, 60, 2), rng))


@pytest.mark.parametrize("cell", ["lstm", "relu"])
@quick
@given(seed=st.integers(0, 10**6), counters=st.integers(1, 3), largest=st.integers(1, 5))
def test_any_counter_machine_runs_in_the_cells_that_can_count(cell, seed, counters, largest):
    rng = np.random.default_rng(seed)
    resets = rng.random((3, counters)) < 0.15
    steps = rng.integers(-largest, largest + 1, (3, counters)) * ~resets
    table = rng.integers(4, size=(4, 2**counters, 3))
    outputs = rng.integers(2, size=table.shape[:2])
    machine = CounterMachine(ABC, steps, table, outputs, resets=resets, start=2)
    model = hide_among(compile_machine(machine, cell), 8, rng).model
    assert_agrees(model, machine, excursions(machine, np.arange(0, 80, 2), rng))


@pytest.mark.parametrize("cell", ["lstm", "relu"])
def test_counts_stay_exact_far_out_and_through_a_saved_folder(cell, tmp_path):
    compiled = compile_machine(builtin_language("anbn"), cell)
    write_model_folder(tmp_path, compiled.tensors, compiled.card)
    words = compiled.alphabet.encode(["a" * 3000 + "b" * n for n in (2999, 3000, 3001)])
    assert load(tmp_path).scores(words).argmax(1).tolist() == [0, 1, 0]


def test_class_labels_become_class_names():
    moore = replace(random_automaton(5, ABC, np.random.default_rng(0), 3), labels=("x", "y", "z"))
    assert compile_machine(moore, "gru").labels == ("x", "y", "z")


@pytest.mark.parametrize(
    ("language", "cell", "reason"),
    [
        ("anbn", "gru", "z and 1 - z are tied"),
        ("anbn", "gru-paper", "z and 1 - z are tied"),
        ("parens", "rnn", "tanh squeezes"),
        ("palindromes", "lstm", "need a stack"),
    ],
)
def test_what_a_cell_cannot_do_is_explained(language, cell, reason):
    with pytest.raises(InputError, match=reason):
        compile_machine(builtin_language(language), cell)
