"""Rule files as models and as specifications, and two automata compared exactly."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import seqaudit
from seqaudit import InputError
from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import scorecard, weighted
from seqaudit.automata.formats.json_table import to_json
from seqaudit.automata.formats.rules import with_reading
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.reading import Reading
from seqaudit.automata.scorecard import Pattern, Scorecard, Window
from seqaudit.automata.weighted import WeightedAutomaton
from seqaudit.core.alphabet import Alphabet

AB = Alphabet.of("ab")
NAMED = Reading((False, True), ("ham", "spam"))

MORE_B = WeightedAutomaton(
    AB,
    ("ham", "spam"),
    start=np.array([1, -0.5]),
    matrices=np.array([[[1, -1], [0, 1]], [[1, 1], [0, 1]]]),
    readout=np.array([[0, 0], [0, 1]]),
)
MORE_B_CARD = Scorecard(
    AB,
    (False, True),
    ("ham", "spam"),
    np.array([0, -0.5]),
    (Pattern((frozenset({0}),)), Pattern((frozenset({1}),))),
    np.array([[0, -1.0], [0, 1.0]]),
)


def regex(pattern, symbols="ab"):
    return automaton_from_regex(pattern, Alphabet.of(symbols))


@pytest.fixture
def stored(tmp_path):
    def store(rule, reading=None, name=None):
        if isinstance(rule, WeightedAutomaton):
            file, text = "weighted.json", json.dumps(weighted.to_dict(rule))
        elif isinstance(rule, Scorecard):
            file, text = "scorecard.json", scorecard.to_json(rule)
        else:
            file, text = "rule.json", to_json(rule)
        path = tmp_path / (name or file)
        path.write_text(with_reading(text, reading or Reading()))
        return path

    return store


def answers(model, texts, **options):
    rows = seqaudit.predict(model, data=texts, **options).to_dict()["predictions"]
    return [row["label"] for row in rows]


@pytest.mark.parametrize("rule", [MORE_B, MORE_B_CARD])
def test_a_rule_that_adds_is_a_model_and_a_spec(rule, stored):
    file = stored(rule)
    for model in (file, file.parent, rule):
        assert answers(model, ["abb", "ab", "aab"]) == ["spam", "ham", "ham"]
    assert seqaudit.inspect(file).kind == "rule"

    def more_b(word):
        return word.count("b") > word.count("a")

    for spec in (file, file.parent, f"model:{file}"):
        result = seqaudit.check(more_b, spec, alphabet="ba", max_length=5)
        assert (result.stop_reason, result.faults) == ("exhausted", [])
    assert answers(replace(rule, window=Window(1, from_end=True)), ["aab"]) == ["spam"]


@pytest.mark.parametrize("rule", [MORE_B, MORE_B_CARD, regex("[ab]*b")])
def test_a_rule_reads_texts_as_its_model_did(rule, stored):
    lower = replace(NAMED, case="lower", split="characters")
    assert answers(stored(rule, lower), ["ABB"]) == ["spam"]
    assert answers(stored(rule, replace(lower, unknown="b")), ["a??"]) == ["spam"]
    assert answers(stored(rule, replace(lower, drops_unknown=True)), ["a??", "b?"]) == [
        "ham",
        "spam",
    ]
    with pytest.raises(InputError, match="not in the alphabet"):
        answers(stored(rule, lower), ["a?"])


def test_an_extracted_rule_keeps_the_labels_and_conventions_of_its_network(tmp_path):
    model = seqaudit.compile("regex:a*b", alphabet="ab").save(tmp_path / "network")
    options = {"classes": "ham,spam", "case": "lower", "unknown": "drop"}
    folder = seqaudit.extract(model, max_length=5, **options).save(tmp_path / "rule")
    texts = ["AAB", "a-b", "ba"]
    assert answers(folder, texts) == answers(model, texts, **options) == ["spam", "spam", "ham"]


def test_a_machine_with_classes_lists_all_of_its_models_in_order(stored):
    machine = Automaton(AB, np.array([[0, 1], [0, 1]]), np.array([0, 1]), labels=("z", "x"))
    file = stored(machine, Reading(labels=("x", "y", "z")))
    assert list(seqaudit.load(file).labels) == ["x", "y", "z"]
    assert answers(file, ["ab", "ba"]) == ["x", "z"]


def test_a_regex_is_a_model_once_it_has_an_alphabet():
    assert answers("regex:a+", ["aa", "ab"], alphabet="ab") == ["1", "0"]
    with pytest.raises(InputError, match="needs an alphabet"):
        seqaudit.load("regex:a+")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reading": {"case": "title"}}, "'case' in 'reading'"),
        ({"reading": {"stemming": True}}, "unknown to this release"),
        ({"reading": {"unknown": "?"}}, "not in the alphabet"),
        ({"readout": [[0, 1]]}, "2 by 2 numbers"),
        ({"start": [1, float("nan")]}, "must lie within"),
        ({"reads_lats": 3}, "no field"),
        ({"format": 2}, "Upgrade"),
    ],
)
def test_a_faulty_file_is_refused(change, message, stored):
    file = stored(MORE_B)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        seqaudit.load(file)


@pytest.mark.parametrize("seed", range(8))
def test_two_automata_give_the_shortest_differences_that_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    new, old = (
        Automaton(AB, np.array([rng.permutation(5)[:2] for _ in range(5)]), np.arange(5) % 2)
        for _ in range(2)
    )
    words = [word for length in range(7) for word in product("ab", repeat=length)]
    differing = [word for word in words if new(word) != old(word)]
    faults = seqaudit.check(new, old, max_length=6, max_faults=6).faults
    assert {fault.word for fault in faults} <= set(differing)
    assert sorted(len(fault.word) for fault in faults) == [len(word) for word in differing[:6]]


def test_two_automata_are_settled_at_any_length():
    result = seqaudit.check(regex("(a{300})?"), regex(""))
    assert [len(fault.word) for fault in result.faults] == [300]
    result = seqaudit.check(regex("(a{300})?"), regex(""), within="regex:b[ab]*")
    assert result.comparison.equal
    assert "equal on every word of any length that --within accepts" in result.conclusion


def test_different_alphabets_are_named(stored):
    result = seqaudit.check(regex("[ac]*", "cab"), stored(regex("a*", "abd")))
    found = result.comparison
    assert (found.equal, found.equal_on_shared) == (False, True)
    assert (found.only_in_model, found.only_in_spec) == (["c"], ["d"])
    assert result.faults[0].word == ("c",)


def test_classes_are_matched_by_name(stored):
    turned = replace(NAMED, class_names=("spam", "ham"))
    new = stored(regex("[ab]*b"), NAMED, "new.json")
    assert seqaudit.check(new, stored(regex("([ab]*a)?"), turned)).comparison.equal
    swapped = replace(MORE_B, labels=("spam", "ham"), readout=MORE_B.readout[:, ::-1])
    assert not seqaudit.check(MORE_B_CARD, stored(swapped), max_length=4).faults
