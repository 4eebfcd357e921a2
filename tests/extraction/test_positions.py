"""`check` and `extract` on models that answer at each position, where the truth is known."""

import re

import numpy as np
import pytest
import torch
from machines import is_language, network, spelt, words_up_to

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.models.recurrent.compile.machines import compile_machine

TAGS = ("O", "B", "I")
# B at the first a of a run, I at its others, and O at each b.
RUNS = Automaton(Alphabet.of("ab"), np.array([[1, 0], [2, 0], [2, 0]]), np.arange(3), 0, TAGS)


def run_tags(word):
    return [RUNS(word[: end + 1]) for end in range(len(word))]


def as_tagger(machine=RUNS, **options):
    tensors = compile_machine(machine, "rnn").tensors
    return seqaudit.load(tensors, alphabet="ab", classes=TAGS, tagger=True, **options)


def planted_tagger():
    """Right but for one thing: it says I at a symbol from which the word goes on "bbab".

    In each direction, unit k is 1 once the first k + 1 symbols of "aa", or of "babb", are read.
    """
    tensors = {}
    for suffix, a, b in (
        ("", [1, 1, 0, 0], [0, 0, 0, 0]),
        ("_reverse", [0, 1, 0, 0], [1, 0, 1, 1]),
    ):
        tensors[f"rnn.weight_ih_l0{suffix}"] = torch.tensor([a, b]).T.float()
        tensors[f"rnn.weight_hh_l0{suffix}"] = torch.diag(torch.ones(3), -1)
        tensors[f"rnn.bias_ih_l0{suffix}"] = torch.tensor([0.0, -1, -1, -1])
        tensors[f"rnn.bias_hh_l0{suffix}"] = torch.zeros(4)
    tensors["head.weight"] = torch.zeros(3, 8)
    tensors["head.weight"][[1, 2, 2], [0, 1, 7]] = torch.tensor([4.0, 8, 8])
    tensors["head.bias"] = torch.tensor([2.0, 0, 0])
    return seqaudit.load(tensors, alphabet="ab", classes=TAGS, cell="relu", tagger=True)


def tags_of(model, word):
    scores = model.symbol_scores(model.alphabet.encode([word]))
    return [model.labels[label] for label in scores.argmax(1)]


@pytest.mark.parametrize("spec", [RUNS, run_tags, lambda word: RUNS(word), as_tagger])
def test_a_right_tagger_agrees_with_each_kind_of_spec(spec):
    spec = spec() if spec is as_tagger else spec
    result = seqaudit.check(as_tagger(), spec, max_length=7)
    assert (result.exit_status, result.to_dict()["stop_reason"]) == (0, "exhausted")
    assert "every position" in result.conclusion


@pytest.mark.parametrize("spec", [RUNS, run_tags, lambda word: RUNS(word), as_tagger])
def test_a_fault_that_shows_only_at_an_inner_position_is_found(spec):
    model, spec = planted_tagger(), spec() if spec is as_tagger else spec
    assert all(tags_of(model, word)[-1] == RUNS(word) for word in words_up_to(6, "ab")[1:])
    result = seqaudit.check(model, spec, max_faults=1)
    (fault,) = result.to_dict()["faults"]
    assert (spelt([fault]), fault["position"]) == (["bbab"], 0)
    assert (fault["model"], fault["expected"]) == ("I", "O")
    assert "at symbol 1 (b), it says I, and the" in result.conclusion


def test_every_word_with_a_wrong_position_is_counted():
    result = seqaudit.check(planted_tagger(), RUNS, max_length=7).to_dict()
    assert (result["search"]["exhaustive_length"], result["search"]["exhaustive_words"]) == (7, 254)
    assert result["search"]["exhaustive_wrong"] == sum("bbab" in w for w in words_up_to(7, "ab"))


def test_a_fault_inside_a_long_example_is_shrunk():
    def model(word):
        tags = run_tags(word)
        for found in re.finditer("ababbbaabbaaaab", word):
            tags[found.start() + 4] = "B"
        return tags

    examples = ["aab" + "ababbbaabbaaaab" + "baaba"]
    options = {"alphabet": "ab", "tagger": True, "examples": examples, "max_faults": 1}
    result = seqaudit.check(model, RUNS, **options).to_dict()
    assert (spelt(result["faults"]), result["faults"][0]["position"]) == (["ababbbaabbaaaab"], 4)
    assert result["positions"]["examples"] == {"positions": 23, "wrong": 1}


def test_positions_are_judged_though_their_prefix_is_outside_the_domain():
    wrong = Automaton(RUNS.alphabet, RUNS.transitions, np.array([0, 1, 1]), 0, TAGS)
    result = seqaudit.check(as_tagger(wrong), RUNS, within="regex:[ab]*b", max_faults=1)
    (fault,) = result.to_dict()["faults"]
    assert (spelt([fault]), fault["position"]) == (["aab"], 1)


def test_two_tags_are_matched_by_name():
    options = {"alphabet": "01", "classes": "out,in", "tagger": True}
    model = seqaudit.load(network("[01]*1", cell="rnn").tensors, **options)
    for spec in ("regex:[01]*1", lambda word: ["in" if x == "1" else "out" for x in word]):
        assert seqaudit.check(model, spec, max_length=5).exit_status == 0
    with pytest.raises(AssertionError, match=r"at symbol 1 \(1\): the model says in"):
        seqaudit.assert_conforms(model, "regex:[01]*11")


def test_a_limit_of_the_model_bounds_the_domain_and_is_stated():
    result = seqaudit.check(as_tagger(truncate_to=5, truncate="right"), RUNS)
    assert result.to_dict()["stop_reason"] == "exhausted"
    assert "at most 5 symbols" in result.conclusion


def test_the_moore_machine_of_a_tagger_is_extracted(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("ab"), 20)) for _ in range(60)]
    lines = [f"{word}\t{' '.join(run_tags(word))}" for word in words]
    (tmp_path / "tagged.tsv").write_text("\n".join(["word\ttags", *lines]))
    result = seqaudit.extract(as_tagger(), examples=tmp_path / "tagged.tsv", max_length=20)
    fields = result.to_dict()
    assert is_language(fields, RUNS)
    assert (fields["fits"], fields["exceptions"]) == (True, [])
    assert (fields["fidelity"]["words"], fields["fidelity"]["positions"]) == (12, 240)
    assert fields["examples"]["model_correct"] == fields["examples"]["labelled"] == 1200

    rule = f"{result.save(tmp_path / 'rule')}/rule.json"
    assert seqaudit.check(as_tagger(), f"model:{rule}", max_length=6).exit_status == 0
    (tmp_path / "tagged.tsv").write_text("word\ttags\naab\tB I")
    with pytest.raises(InputError, match="line 2 has 2 tags, but the model reads 3"):
        seqaudit.extract(as_tagger(), examples=tmp_path / "tagged.tsv")


@pytest.mark.parametrize("method", ["rule", "exact"])
def test_a_rule_is_measured_at_the_inner_positions_that_it_cannot_foresee(method, tmp_path):
    model = planted_tagger()
    result = seqaudit.extract(model, method=method, max_length=9, budget=20)
    fields = result.to_dict()
    rule = from_dict(fields["automaton"])
    assert all(rule(word) == RUNS(word) for word in words_up_to(6, "ab")[1:])
    assert fields["stop_reason"] != "exhausted"
    assert not fields["fits"]
    assert "cannot see what follows" in result.conclusion
    assert fields["exceptions"]
    for case in fields["exceptions"]:
        assert tags_of(model, case["word"])[case["position"]] == case["model"] != case["expected"]


def test_a_next_event_model_is_judged_along_a_trace():
    def expected(word):
        return {"a": "b", "b": "c", "c": "a"}[word[-1]]

    def model(word):
        return "c" if word.endswith("ccbca") else expected(word)

    options = {"alphabet": "abc", "next_event": True, "examples": ["abcabccbcabc"]}
    fields = seqaudit.check(model, expected, max_faults=1, **options).to_dict()
    assert (spelt(fields["faults"]), fields["faults"][0]["position"]) == (["ccbca"], 4)
    fields = seqaudit.extract(expected, max_length=12, budget=3, **options).to_dict()
    assert from_dict(fields["automaton"]).size == 3
    assert (fields["examples"]["model_correct"], fields["examples"]["labelled"]) == (9, 11)


def test_one_answer_to_all_examples_is_said_in_the_conclusion():
    examples, options = words_up_to(4), {"alphabet": "01", "max_length": 4}
    result = seqaudit.check(lambda word: True, "regex:[01]*", examples=examples, **options)
    assert "the one answer '1' to all 31 inputs" in result.conclusion
    result = seqaudit.check(lambda word: word != "1111", "regex:.*", examples=examples, **options)
    assert "one answer" not in result.conclusion


def test_the_published_tagger_gives_its_authors_tags_and_real_faults(shared):
    folder = shared / "networks/published/atis-pos-bilstm"
    model = seqaudit.load(folder / "model1.pt", case="lower")
    rows = [line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines()[1:]]
    covering, words = model.covering([model.split(text) for text, _ in rows])
    tags = [model.labels[label] for label in covering.symbol_scores(words).argmax(1)]
    assert tags == [tag for _, own in rows for tag in own.split()]

    def alone(word):
        return tags_of(covering, word[-1:])[0]

    result = seqaudit.check(model, alone, examples=[text for text, _ in rows[:8]], max_faults=2)
    assert result.exit_status == 1
    for fault in result.to_dict()["faults"]:
        assert tags_of(covering, fault["word"])[fault["position"]] == fault["model"]


def test_each_symbol_gets_its_commonest_answer_where_prefixes_mislead():
    def model(word):  # whatever ends a word is taken for its full stop
        return [*word[:-1].upper(), "."] if word else []

    examples = [word for word in words_up_to(8, "ab") if len(word) == 8]
    options = {"alphabet": "ab", "tagger": True, "examples": examples, "max_length": 8}
    fields = seqaudit.extract(model, **options).to_dict()
    assert [from_dict(fields["automaton"])(word) for word in ("ba", "ab")] == ["A", "B"]
    assert {case["model"] for case in fields["exceptions"]} == {"."}


def test_a_machine_with_too_many_arrows_is_shown_as_a_table(tmp_path):
    options = {"alphabet": "abcdefghi", "tagger": True, "max_length": 3}
    result = seqaudit.extract(lambda word: list(word.upper()), **options)
    page = (result.save(tmp_path) / "report.html").read_text()
    assert "Symbols that usually lead to it" in page
    assert "0 of 81" in page
