import re
from collections import Counter

import numpy as np
import pytest
from automata.fa.dfa import DFA
from hypothesis import example, given, settings, strategies as st
from machines import automata, quick, regex, words_up_to

from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.notation import symbol_set_label
from seqaudit.automata.sampling import LanguageSampler
from seqaudit.automata.to_regex import short_regex
from seqaudit.core.errors import InputError


def independent(automaton):
    rows = enumerate(automaton.transitions.tolist())
    return DFA(
        states=set(range(automaton.size)),
        input_symbols=set("ab"),
        transitions={state: dict(zip("ab", row, strict=True)) for state, row in rows},
        initial_state=automaton.start,
        final_states=set(np.flatnonzero(automaton.outputs).tolist()),
    )


@quick
@given(automata())
def test_minimising_agrees_with_automata_lib(automaton):
    smallest = automaton.minimized()
    assert independent(smallest) == independent(automaton)
    assert smallest.size == len(independent(automaton).minify().to_complete().states)


@quick
@given(automata(), automata())
def test_the_difference_is_a_shortest_one(one, other):
    found, differing = shortest_difference(one, other), independent(one) ^ independent(other)
    if differing.isempty():
        assert found is None
    else:
        assert len(found) == differing.minimum_word_length()
        assert "".join(one.alphabet.decode(found)) in differing


CHARACTERS = "aA\xe9 \n]"
ATOMS = [
    *("a", "A", "\xe9", ".", "", " ", "]", "{", "{}", "{1,", "#a\n", r"\ ", "(?#a|)", r"(?#\))"),
    *("[aA]", "[^a]", "[]a]", "[^]]", r"[\]|(]", "[ #]", "[a-]", r"\w", r"\W", r"\s", r"\n"),
    *(r"\x61", r"\141", r"\012", r"\0", r"\u00e9", r"\U000000c9", r"\N{SPACE}"),
]
GROUPS = ["(", "(?:", "(?a:", "(?u:", "(?i:", "(?-i:", "(?s:", "(?x:", "(?-x:", "(?ai-s:"]
QUANTIFIERS = ["*", "+", "?", "*?", "??", "{2}", "{0}", "{1,3}", "{,2}", "{2,}", "{,}", "{1,2}?"]
bodies = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map("".join),
        st.tuples(inner, inner).map("|".join),
        st.tuples(st.sampled_from(GROUPS), inner, st.just(")")).map("".join),
        st.tuples(inner, st.sampled_from(QUANTIFIERS)).map(lambda x: "(?:{}){}".format(*x)),
        st.tuples(st.sampled_from(["a", r"\w", "[^a]"]), st.sampled_from(QUANTIFIERS)).map("".join),
    ),
    max_leaves=6,
)
beginnings = st.sampled_from(["", "^", r"\A", "(?x)", "(?a)", "(?is)", "(?i)(?m)^", "(?P<n>a|)"])
patterns = st.tuples(beginnings, bodies, st.sampled_from(["", "$", r"\Z"])).map("".join)


@settings(quick, max_examples=200)
@given(patterns)
@example(r"(?a:\w)\w")
@example(r"(?a)(?u:\w)\w")
@example("(?x) a (?#one) * # two | \\\n three \n A")
def test_regexes_mean_what_they_mean_in_python(pattern):
    automaton, words = regex(pattern, CHARACTERS), words_up_to(3, CHARACTERS)
    answers = automaton.classify(automaton.alphabet.encode(words)).tolist()
    assert answers == [bool(re.fullmatch(pattern, word)) for word in words]


@quick
@given(automata(".[", most_states=4))
def test_a_written_regex_is_the_automatons_language(automaton):
    pattern = short_regex(automaton.minimized())
    assert pattern is not None or not automaton.live[automaton.start]
    for word in words_up_to(6, ".[") if pattern else ():
        assert automaton(word) == bool(re.fullmatch(pattern, word))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(0|1)*1(0|1){30}", "too large"),
        ("(" * 300 + "0" + ")" * 300, "deep"),
        (r"(0)\1", "back-reference"),
        *((x, "look-around") for x in ("(?=0)0", "0*+", "0{2}+", "(?>0)", r"0\b", "0^1", "(0$)*")),
        ("(0", "not valid"),
        ("(?a)(?u)0", "not valid"),
    ],
)
def test_regexes_past_the_limits_are_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        regex(pattern)


def odd_ones_then_odd_zeros(word):
    runs = re.findall("0+|1+", word)
    odd = "".join(run[0] for run in runs if len(run) % 2)
    return "10" in odd


@pytest.mark.parametrize(
    ("name", "states", "definition"),
    [
        ("tomita1", 2, lambda w: "0" not in w),
        ("tomita2", 3, lambda w: w == "10" * (len(w) // 2)),
        ("tomita3", 5, lambda w: not odd_ones_then_odd_zeros(w)),
        ("tomita4", 4, lambda w: "000" not in w),
        ("tomita5", 4, lambda w: w.count("0") % 2 == w.count("1") % 2 == 0),
        ("tomita6", 3, lambda w: (w.count("0") - w.count("1")) % 3 == 0),
        ("tomita7", 5, lambda w: w.count("10") <= 1),
    ],
)
def test_tomita_languages_match_their_definitions(name, states, definition):
    language = builtin_language(name)
    assert language.minimized().size == states
    assert all(language(word) == definition(word) for word in words_up_to(9))


@pytest.mark.parametrize(
    ("name", "accepted", "rejected"),
    [
        ("email", ["a1@b.com", "a@0.co.uk"], ["1a@b.com", "a@b.co.u", "25.net"]),
        ("lists", ["[]", "[F,S,0]", "{S:F,S:N}"], ["[F,]", "{F:F}", "[[F]]"]),
        ("parens", ["", "(a(b))c()"], [")(", "(()"]),
        ("anbn", ["ab", "aaabbb"], ["", "aab", "abab"]),
        ("anbncn", ["abc", "aabbcc"], ["aabbc", "acb"]),
    ],
)
def test_other_built_in_languages(name, accepted, rejected):
    language = builtin_language(name)
    assert all(map(language, accepted))
    assert not any(map(language, rejected))


def test_sampling_by_length_is_uniform():
    language = builtin_language("tomita4")
    drawn = LanguageSampler(language, 1, 4).draw(np.full(13_000, 4), np.random.default_rng(0))
    counts = Counter("".join(language.alphabet.decode(word)) for word in drawn)
    assert set(counts) == {w for w in words_up_to(4) if len(w) == 4 and "000" not in w}
    assert all(880 < count < 1120 for count in counts.values())


def test_symbols_merge_into_classes():
    alphabet = list("abcdefghij0123@")
    assert symbol_set_label(list("abcdefghij0123"), alphabet) in ("[a-j0-3]", "not @")
    assert symbol_set_label(list("abcd0"), alphabet) == "[a-d0]"
    assert symbol_set_label(alphabet, alphabet) == "any"
