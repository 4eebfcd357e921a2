import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from random_machines import random_probabilistic

from seqaudit import InputError
from seqaudit.automata.formats import read_automaton
from seqaudit.automata.formats.probabilistic import (
    from_dict,
    read_probabilistic,
    write_probabilistic,
)
from seqaudit.core.alphabet import Alphabet
from seqaudit.instruments.extraction.variation import all_words

COIN = {
    "kind": "probabilistic",
    "alphabet": ["a", "b"],
    "start": 0,
    "transitions": [[1, 0], [0, 1]],
    "probabilities": [[0.5, 0.3], [0.9, 0.1]],
    "ending": [0.2, 0],
}


def test_a_word_has_the_product_of_its_probabilities():
    automaton = from_dict(COIN)
    assert automaton("") == pytest.approx(0.2)
    assert automaton("baba") == pytest.approx(0.3 * 0.5 * 0.1 * 0.9 * 0.2)
    assert automaton("a") == 0


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6))
def test_words_are_drawn_as_often_as_their_probability_says(seed, states):
    rng = np.random.default_rng(seed)
    automaton = random_probabilistic(states, Alphabet.of("ab"), rng, ending=0.3)
    short, drawn = all_words(2, 2), automaton.sample(20_000, 30, rng).hashes()
    shares = [(drawn == word).mean() for word in short.hashes()]
    assert np.allclose(shares, np.exp(automaton.log_probabilities(short)), atol=0.015)


def test_files_round_trip_and_are_not_taken_for_acceptors(tmp_path):
    alphabet = Alphabet.of(['"', "\\", "<b>", "a/b"])
    automaton = random_probabilistic(4, alphabet, np.random.default_rng(0))
    for name in ("a.json", "a.dot"):
        write_probabilistic(automaton, tmp_path / name)
    again = read_probabilistic(tmp_path / "a.json")
    assert again.alphabet == alphabet and np.array_equal(again.transitions, automaton.transitions)
    assert np.allclose(again.probabilities, automaton.probabilities, rtol=1e-6)
    with pytest.raises(InputError, match="probabilistic"):
        read_automaton(tmp_path / "a.json")
    with pytest.raises(InputError):
        read_automaton(tmp_path / "a.dot")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ending": [0.3, 0]}, "state 0.*add up to 1.1"),
        ({"ending": [0.2]}, "'ending' must be a list"),
        ({"probabilities": [[0.5, 0.3]]}, "a row for each"),
        ({"probabilities": [[0.5, "0.3"], [1, 0]]}, "not a probability"),
        ({"probabilities": [[float("nan"), 0.3], [1, 0]]}, "not a probability"),
        ({"transitions": [[1, 0], [0, 2]]}, "not a state"),
        ({"format": 2}, "Upgrade"),
    ],
)
def test_faulty_files_are_explained(tmp_path, change, message):
    (tmp_path / "a.json").write_text(json.dumps(COIN | change))
    with pytest.raises(InputError, match=message):
        read_probabilistic(tmp_path / "a.json")
