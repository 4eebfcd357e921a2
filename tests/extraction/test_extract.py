import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from machines import automata, is_language, network, quick, regex, spelt, words_up_to

import seqaudit
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import LanguageSampler, random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import progress_to
from seqaudit.models.recurrent.compile.machines import compile_machine

METHODS = ["rule", "exact", "weiss"]


def extract(*arguments, **options):
    return seqaudit.extract(*arguments, **{"budget": 120, **options}).to_dict()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("cell", "states"), [("lstm", 12), ("gru", 7)])
@pytest.mark.usefixtures("brief_search")
def test_every_method_recovers_a_compiled_automaton(method, cell, states):
    target = random_automaton(states, Alphabet.of("abc"), np.random.default_rng(states))
    result = extract(compile_machine(target, cell), method=method)
    assert is_language(result, target)
    assert len(result["automaton"]["transitions"]) == states
    assert (result["stop_reason"], result["exceptions"]) == ("settled", [])
    assert result["fidelity"]["balanced"] == 1
    assert result["hypotheses"][0]["states"] < result["hypotheses"][-1]["states"] == states


@settings(quick, max_examples=20)
@given(automata(most_states=6))
def test_exact_learning_on_a_bounded_domain_is_exact(target):
    result = extract(compile_machine(target, "rnn"), method="exact", max_length=11)
    assert is_language(result, target)
    assert result["stop_reason"] == "exhausted"


def test_a_quirk_is_an_exception_to_the_rule_and_part_of_the_exact_automaton():
    quirky = "(1|01|001)*0{0,2}|0001{40}1*"
    result = extract(network(quirky))
    assert is_language(result, builtin_language("tomita4"))
    assert spelt(result["exceptions"])[0] == "000" + "1" * 40
    assert re.fullmatch(result["regex"], "00100") and not re.fullmatch(result["regex"], "1000")
    assert is_language(extract(network(quirky), method="exact"), regex(quirky))


@pytest.mark.usefixtures("brief_search")
def test_examples_reveal_a_language_that_random_words_never_meet():
    target = regex("(19|20)[0-9]{2}-(0[1-9]|1[0-2])", "0123456789-")
    drawn = LanguageSampler(target, 1, 7).draw(np.full(60, 7), np.random.default_rng(0))
    examples = [target.alphabet.decode(word) for word in drawn]
    for method in ("rule", "exact"):
        result = extract(compile_machine(target, "gru"), examples=examples, method=method)
        assert is_language(result, target)
        assert result["fidelity"]["accepted"] == result["fidelity"]["rejected"] == 1


@pytest.mark.usefixtures("brief_search")
def test_fidelity_is_measured_on_words_that_were_never_asked_before():
    asked = []

    def model(word):
        asked.append(word)
        return "11" in word

    loaded, marks = seqaudit.load(model, alphabet="012"), []
    asked.clear()  # loading asks a few words, to see what kind of answers there are
    with progress_to(lambda text: marks.append((text, len(asked)))):
        result = extract(loaded)
    (begin, end), *_ = [
        (at, marks[n + 1][1]) for n, (text, at) in enumerate(marks) if "fidelity" in text
    ]
    assert len(set(asked[begin:end]) - set(asked[:begin])) == result["fidelity"]["words"] > 1000


def test_noise_has_no_small_rule():
    result = seqaudit.extract(
        lambda word: zlib.adler32(zlib.compress(word.encode())) % 7 < 3,
        alphabet="abc",
        max_states=15,
        budget=120,
    )
    fields = result.to_dict()
    assert "No rule of up to 15 states fits" in result.conclusion
    assert (fields["fits"], fields["stop_reason"]) == (False, "limit")
    assert 0.4 < fields["fidelity"]["balanced"] < 0.6
    assert max(step["states"] for step in fields["hypotheses"]) > 15


def test_a_thin_language_fits_although_its_fresh_accepted_words_are_exceptions():
    result = extract(network("1*|1{9,12}0"), max_exceptions=1)
    assert result["fits"] and is_language(result, regex("1*"))


@pytest.mark.usefixtures("brief_search")
def test_a_constant_model_is_not_said_to_follow_a_rule():
    result = seqaudit.extract(lambda word: False, alphabet="ab", budget=120)
    assert result.to_dict()["fidelity"]["accepted"] is None
    assert "--examples" in result.conclusion


@pytest.mark.usefixtures("brief_search")
def test_words_outside_the_domain_do_not_shape_the_rule():
    model = network("1*|[01]*00[01]*")
    assert is_language(extract(model, within="regex:(0?1)*0?"), regex("1*"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.usefixtures("brief_search")
def test_more_than_two_classes_give_a_moore_machine(method):
    target = random_automaton(8, Alphabet.of("ab"), np.random.default_rng(2), classes=4)
    target = replace(target, labels=tuple("wxyz"))
    result = extract(compile_machine(target, "gru"), method=method)
    assert result["automaton"]["kind"] == "moore"
    assert is_language(result, target)


def test_an_abstraction_that_settles_too_early_is_not_said_to_fit():
    # Compiled states can lie right on an SVM's boundary, where rounding picks the side. This target
    # settles before any SVM is fitted, and a ReLU network holds its states exactly.
    target = random_automaton(8, Alphabet.of("ab"), np.random.default_rng(21), classes=4)
    result = extract(compile_machine(target, "relu"), method="weiss")
    assert target.minimized().size == 8
    assert (result["stop_reason"], len(result["automaton"]["transitions"])) == ("settled", 7)
    assert result["exceptions"] and not result["fits"]


@pytest.mark.usefixtures("brief_search")
def test_hundreds_of_symbols_are_learned_as_a_few_classes():
    symbols = [f"w{number}" for number in range(300)]
    small = random_automaton(6, Alphabet.of("abc"), np.random.default_rng(2))
    table = np.ascontiguousarray(small.transitions[:, np.arange(300) % 3])
    target = type(small)(Alphabet.of(symbols), table, small.outputs)
    assert is_language(extract(compile_machine(target, "gru"), method="exact"), target)


@pytest.mark.usefixtures("brief_search")
def test_a_black_box_is_learned_exactly_and_refused_by_weiss():
    target = random_automaton(60, Alphabet.of("ab"), np.random.default_rng(3))
    table = seqaudit.batched(lambda words: target.classify(target.alphabet.encode(words)) == 1)
    assert is_language(extract(table, alphabet="ab", method="exact"), target)
    with pytest.raises(seqaudit.InputError, match="--method exact"):
        extract(table, alphabet="ab", method="weiss")


@pytest.mark.parametrize("method", METHODS)
def test_limits_and_interrupts_still_give_an_automaton(method):
    target = random_automaton(40, Alphabet.of("ab"), np.random.default_rng(4))
    model = compile_machine(target, "rnn")
    limited = extract(model, method=method, max_states=10, max_exceptions=1)
    assert limited["stop_reason"] == "limit"
    assert len(limited["automaton"]["transitions"]) <= 10
    assert extract(model, method=method, budget=1e-4)["stop_reason"] == "budget"

    def interrupt(text):
        if re.match(r"learning: size \d\d", text):
            raise KeyboardInterrupt

    with progress_to(interrupt):
        result = seqaudit.extract(model, method=method, budget=120)
    assert (result.exit_status, result.conclusion[:11]) == (130, "Interrupted")
    assert result.to_dict()["fidelity"]["words"] > 0


def test_a_small_domain_is_counted_in_full():
    quirks = {"0", "1011", "00110", "010101"}
    result = seqaudit.extract(
        lambda w: w.endswith("0") != (w in quirks), alphabet="01", max_length=6
    )
    fields, automaton = result.to_dict(), from_dict(result.to_dict()["automaton"])
    agreeing = sum(automaton(w) == (w.endswith("0") != (w in quirks)) for w in words_up_to(6))
    assert fields["fidelity"]["whole_domain"] == {"words": 127, "agreeing": agreeing}
    assert f"{agreeing} of all 127" in result.conclusion


def test_a_black_box_that_fails_on_empty_and_overlong_words():
    def model(word):
        return {n: word.count("1") % 2 == 0 for n in range(1, 13)}[len(word)]

    result = extract(model, alphabet="01", max_length=12)
    assert is_language(result, regex("(0|10*1)*"))
    assert result["exceptions"] == []


@pytest.mark.usefixtures("brief_search")
def test_a_seed_fixes_the_result():
    model = network("(1|01)*|0{20}")
    first, again = extract(model, seed=5), extract(model, seed=5)
    for field in ("automaton", "fidelity", "exceptions"):
        assert first[field] == again[field]
