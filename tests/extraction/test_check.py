import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from machines import automata, network, quick, regex, saved, spelt, words_up_to

import seqaudit
from seqaudit.automata.compare import shortest_difference
from seqaudit.core.budget import progress_to
from seqaudit.models.recurrent.compile.machines import compile_machine


def check(*arguments, **options):
    return seqaudit.check(*arguments, **{"budget": 60, **options}).to_dict()


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_a_fault_behind_a_long_run_is_found_as_a_family(cell):
    result = check(network("1*|01{95}1*", cell=cell), "regex:1*", max_faults=1)
    assert spelt(result["faults"]) == ["0" + "1" * 95]
    fault, pump = result["faults"][0], result["families"][0]["pump"]
    assert (fault["model"], fault["expected"], fault["kind"]) == (True, False, "false accept")
    assert (pump["head"], pump["cycle"], pump["tail"], pump["first"]) == (["0"], ["1"], [], 95)


def test_a_longer_cycle_is_pumped():
    result = check(network("(10){0,40}"), "tomita2", max_faults=1)
    assert spelt(result["faults"]) == ["10" * 41]
    assert result["faults"][0]["kind"] == "false reject"


@settings(quick, max_examples=25)
@given(automata(most_states=5), automata(most_states=5))
def test_a_bounded_check_finds_a_fault_exactly_when_there_is_one(learned, wanted):
    result = check(compile_machine(learned, "gru"), wanted, max_length=9, max_faults=3)
    difference = shortest_difference(learned, wanted)
    assert bool(result["faults"]) == (difference is not None)
    if difference is None:
        assert (result["stop_reason"], result["search"]["exhaustive_words"]) == ("exhausted", 1023)
    for case in result["faults"]:
        assert case["model"] == learned(case["word"]) != wanted(case["word"]) == case["expected"]


def test_a_fault_from_the_examples_is_shrunk():
    hidden = "[a-h]*gdbfheca[a-h]*"
    examples = ["abab" + "gdbfheca" + "cdcd"]
    result = check(network(hidden, "abcdefgh"), lambda _: False, examples=examples, max_faults=1)
    assert spelt(result["faults"]) == ["gdbfheca"]


def test_the_domain_limits_what_counts_as_a_fault():
    model = network("1*|00|01{12}")
    assert spelt(check(model, "tomita1", max_length=12)["faults"]) == ["00"]
    assert spelt(check(model, "tomita1", within="regex:0?1*", max_faults=1)["faults"]) == [
        "0" + "1" * 12
    ]
    clean = check(model, "tomita1", within=lambda word: "00" not in word, max_length=10)
    assert (clean["faults"], clean["stop_reason"]) == ([], "exhausted")
    assert clean["search"]["exhaustive_words"] == sum("00" not in w for w in words_up_to(10))


def test_the_threshold_moves_verdicts_and_margins():
    def model(word):
        return 0.7 if word == "01" else 0.9 if "0" not in word else 0.1

    options = {"alphabet": "01", "max_length": 4}
    (fault,) = check(model, "tomita1", **options)["faults"]
    assert fault["margin"] == pytest.approx(np.log(0.7 / 0.3), abs=1e-5)
    assert not fault["near_tie"]
    assert check(model, "tomita1", threshold=0.6995, **options)["faults"][0]["near_tie"]
    assert check(model, "tomita1", threshold=0.8, **options)["faults"] == []


def test_two_releases_are_compared_even_with_symbols_in_another_order(tmp_path):
    old = saved(network("(10)*|0110", "10"), tmp_path / "old")
    result = seqaudit.check(network("(10)*"), f"model:{old}", max_length=8)
    assert [(c["word"], c["model"]) for c in result.to_dict()["faults"]] == [(list("0110"), False)]
    assert "differ" in result.conclusion


def test_classes_are_compared_by_label():
    def parity(word):
        return ("none", "odd", "even")[bool(word) * (2 - len(word) % 2)]

    faulty = lambda word: "odd" if word == "abba" else parity(word)  # noqa: E731
    (fault,) = check(faulty, parity, alphabet="ab", max_length=5)["faults"]
    assert (fault["word"], fault["model"], fault["expected"]) == (list("abba"), "odd", "even")


def test_a_suspect_that_the_ordinary_pass_clears_is_not_reported():
    model = network("1*")
    model.stepper = network("1*|0").stepper
    result = seqaudit.check(model, "tomita1", max_length=6)
    assert result.to_dict()["faults"] == []
    assert "agrees" not in result.conclusion


def test_a_search_that_finds_nothing_claims_no_more():
    result = seqaudit.check(network("1*"), "tomita1", budget=0.3)
    assert (result.to_dict()["stop_reason"], result.exit_status) == ("budget", 0)
    assert "not a proof" in result.conclusion


def test_an_interrupt_keeps_the_faults_so_far():
    def interrupt(text):
        if "round 2" in text:
            raise KeyboardInterrupt

    with progress_to(interrupt):
        result = seqaudit.check(network("1*|00"), "tomita1")
    assert (spelt(result.to_dict()["faults"]), result.exit_status) == (["00"], 130)


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("tomita9", {}, "neither a file nor a built-in"),
        ("anbn", {}, "needs 'a', 'b'"),
        (regex("a", "ab"), {}, "share no symbol"),
        ("tomita1", {"within": "regex:2"}, "accepts no word"),
        ("tomita1", {"threshold": 1.5}, "between 0 and 1"),
        ("tomita1", {"budget": 0}, "positive"),
        ("tomita1", {"max_faults": 0}, "1 or more"),
        ("tomita1", {"max_length": -1}, "0 or more"),
        ("tomita1", {"budgett": 3}, "no option named"),
    ],
)
def test_bad_options_name_the_cause(spec, options, message):
    with pytest.raises(seqaudit.InputError, match=re.escape(message)):
        check(network("1*"), spec, **options)


def test_the_values_tried_of_a_cycle_are_those_inside_the_domain():
    model = network("1*|01{12}1*")
    result = seqaudit.check(model, "regex:1*", within="regex:0(111)*", max_faults=1, budget=60)
    pump = result.families[0].pump
    assert pump.first == 12 and pump.wrong == pump.tried == len(range(12, pump.last_tried + 1, 3))
    assert "values tried" not in result.page()


def test_the_result_is_typed_and_pickles():
    result = seqaudit.check(network("1*|0"), "regex:1*", max_faults=1, budget=60)
    assert isinstance(result, seqaudit.CheckResult) and result.faults[0].word == ("0",)
    assert result.table()[0]["kind"] == "false accept"
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and copy.figure_data().spec_automaton.size == 2
    assert "position" not in result.to_dict()["faults"][0]


def test_numpy_classes_stay_numbers():
    def ones(word):
        return np.int64(min(word.count("1"), 2))

    result = check(ones, lambda word: len(word) % 3, alphabet="01", max_faults=1)
    assert {type(result["faults"][0][side]) for side in ("model", "expected")} == {int}
