"""Proofs about padded, cut and unknown symbols, against brute force over all short words."""

import itertools
import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings, strategies as st
from proof.subjects import TOKENS, classifier, last_token_rnn, random_model

import seqaudit
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.symbol_classes import other_characters, other_words
from seqaudit.commands.common.proof_claims import Asked, open_statement, reading_unknown
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.proof.checker.bounds import Box
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.checker.network import LARGEST_CELL, LARGEST_MIX
from seqaudit.instruments.proof.feed import fed_words
from seqaudit.instruments.proof.prover import Prover
from seqaudit.instruments.proof.statement import checked_network
from seqaudit.instruments.proof.understood import provable
from seqaudit.models.conventions.framing import Framing

PATTERNS = [".*", ".*a", "a.*", "(..)*", "[^a]*", ".*a.?", "(a|_b)*.", "b*.a*", ".{2,3}", ".*_.*"]
LONGEST = 5
WORDS = [word for n in range(LONGEST + 1) for word in itertools.product("ab_?", repeat=n)]

conventions = st.fixed_dictionaries(
    {
        "bos": st.sampled_from([None, "<bos>", "<pad>"]),
        "eos": st.sampled_from([None, "<eos>", "<pad>"]),
        "pad_to": st.sampled_from([None, 3, 4]),
        "pad_side": st.sampled_from(["left", "right"]),
        "truncate": st.sampled_from(["none", "left", "right"]),
        "truncate_to": st.sampled_from([None, None, 1, 3]),
        "unknown": st.sampled_from([None, "pad", "zeros", "drop", "a"]),
    }
).filter(lambda c: c["pad_to"] or c["truncate_to"] or c["truncate"] == "none")


def random_rnn(seed, lean=0.0, **conventions):
    generator = torch.Generator().manual_seed(seed)
    shapes = {
        "embedding.weight": (len(TOKENS), 2),
        "rnn.weight_ih_l0": (3, 2),
        "rnn.weight_hh_l0": (3, 3),
        "fc.weight": (1, 3),
    }
    tensors = {name: torch.randn(shape, generator=generator) for name, shape in shapes.items()}
    return classifier({**tensors, "fc.bias": torch.tensor([lean])}, TOKENS, **conventions)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(conventions, st.sampled_from(PATTERNS), st.sampled_from([3, LONGEST]), st.booleans())
def test_the_claim_on_tokens_is_the_claim_on_words(conventions, pattern, longest, is_one_sided):
    model = reading_unknown(random_rnn(0, **conventions))
    asked = Asked(f"regex:{pattern}", max_length=longest, label=1 if is_one_sided else None)
    statement = open_statement(model, asked, Budget(), {})
    assert statement.wording.left_out is None
    typed = [word for word in WORDS if len(word) <= longest]
    fed = list(fed_words(model, model.covering(typed)[1]))
    wanted = {tokens: set() for tokens in fed}
    for word, tokens in zip(typed, fed, strict=True):
        if (matches := bool(re.fullmatch(pattern, "".join(word)))) or not is_one_sided:
            wanted[tokens].add(int(matches))

    answers = statement.fed.classify(Words.of(list(wanted))).tolist()
    truth = [min(each, default=ANY) if len(each) < 2 else 2 for each in wanted.values()]
    if conventions["unknown"] == "drop":  # which then does not count towards the length
        assert all(
            t in (ANY, answer) or answer == 2 for t, answer in zip(truth, answers, strict=True)
        )
    else:
        assert answers == truth
        assert statement.image.compact.classify(Words.of(list(wanted))).tolist() == truth
        assert (statement.clash() is not None) == (2 in truth)
    stronger = statement.for_tuning().fed.classify(Words.of(list(wanted))).tolist()
    assert all(answer in (ANY, other) for answer, other in zip(answers, stronger, strict=True))
    assert max(map(len, wanted)) <= statement.claim.max_length
    if clash := statement.clash():
        pair = [statement.spec.alphabet.decode(word) for word in clash.values()]
        assert len(set(fed_words(model, model.covering(pair)[1]))) == 1
        assert [bool(re.fullmatch(pattern, "".join(word))) for word in pair] == [*map(bool, clash)]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(conventions, st.sampled_from(PATTERNS), st.integers(0, 99), st.sampled_from([0.5, 2.0]))
@example({"pad_to": 3, "truncate": "left", "unknown": "pad"}, ".*", 0, 9.0)
def test_whatever_is_proved_of_a_framed_network_is_true(conventions, pattern, seed, lean):
    model = reading_unknown(random_rnn(seed, lean, **conventions))
    statement = open_statement(model, Asked(f"regex:{pattern}", label=1), Budget(), {})
    inside = [word for word in WORDS if re.fullmatch(pattern, "".join(word))]
    is_right = (model.scores(model.covering(inside)[1]).argmax(1) == 1).all()
    seconds = 30 if lean == 9 else 0.04
    is_proved = Prover(checked_network(model), statement, Budget(seconds)).prove(1) is not None
    assert is_right or not is_proved
    assert is_proved or lean != 9


def test_classes_of_characters_are_found_in_all_of_unicode():
    found = other_characters([r"[a-c]\d[\U0001F600-\U0001F601]"], "ab01", str.isprintable)
    mentioned = {each.member for each in found if each.mentioned[0]}
    assert (mentioned, len(found)) == ({"c", "2", "\U0001f600"}, 4)


@pytest.mark.parametrize("pattern", [".*ab", "(ab|b)( .)*", "a[^ ]? b.*", "(ab |b )*b", ".{4}"])
def test_each_unknown_word_acts_as_one_of_those_that_stand_for_them(pattern):
    known = {"ab", "b", "bba"}
    short = ["".join(word) for n in (1, 2, 3, 4) for word in itertools.product("abz", repeat=n)]
    around = [(x, y) for x in ("", "a ", "ab ", "b b ") for y in ("", " b", " ab", " z z")]

    def effect(word):
        return tuple(bool(re.fullmatch(pattern, x + word + y)) for x, y in around)

    found = other_words([pattern], known, str.isalpha)
    assert not known & {each.member for each in found}
    assert {effect(x) for x in short if x not in known} <= {effect(x.member) for x in found}
    assert any(each.mentioned[0] for each in found) == (pattern != "(ab |b )*b")


def test_a_wildcard_speaks_of_unknown_words():
    tokens = ("<pad>", "good", "bad", "<unk>")
    pattern = "regex:(.* )?good"
    faulty = seqaudit.prove(last_token_rnn(("good", "<unk>"), tokens), pattern)
    assert (faulty.outcome, faulty.faults[0].word[-1] in tokens) == ("refuted", False)
    result = seqaudit.prove(last_token_rnn(("good",), tokens), pattern)
    assert (result.outcome, result.proof.left_out) == ("proved", None)


def test_a_padded_network_is_repaired(tmp_path):
    model = last_token_rnn("a", pad_to=5, pad_side="left", truncate="left", bos="<bos>")
    model = model.with_tensors({**model.tensors, "fc.bias": torch.tensor([-4.01])})
    result = seqaudit.repair(model, "regex:[ab]*a", budget=120)
    assert (result.outcome, bool(result.faults_before)) == ("proved", True)
    assert seqaudit.verify(result.save(tmp_path)).outcome == "proved"
    words = [word for word in WORDS if set(word) <= {"a", "b"}]
    answers = result.model.scores(result.model.alphabet.encode(words)).argmax(1)
    assert answers.tolist() == [word[-1:] == ("a",) for word in words]


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_padded_network_is_proved_and_only_as_it_is_padded(side, tmp_path):
    model = last_token_rnn("a", TOKENS[:3], pad_to=6, pad_side=side, truncate="left")
    result = seqaudit.prove(model, "regex:[ab]*a")
    assert f"cut to the last 6 symbols and padded on the {side}" in result.conclusion
    assert seqaudit.verify(result.save(tmp_path), strict=True).proof == result.proof
    assert seqaudit.verify(tmp_path, truncate="right").outcome == "invalid"


def test_words_that_are_cut_alike_refute_a_claim_as_a_pair():
    model = last_token_rnn("a", TOKENS[:3], pad_to=6, truncate="right")
    result = seqaudit.prove(model, "regex:[ab]*a")
    short, long = result.read_alike
    assert (result.outcome, len(short), long[:6]) == ("refuted", 6, short)
    assert result.faults[0].word == long
    assert "no weights can be right" in result.conclusion
    assert seqaudit.prove(model, "regex:[ab]*a", max_length=6).outcome == "proved"
    with pytest.raises(seqaudit.InputError, match="no weights can be right"):
        seqaudit.repair(model, "regex:[ab]*a")


def test_a_wildcard_speaks_of_unknown_symbols(tmp_path):
    faulty = seqaudit.prove(last_token_rnn(("a", "<unk>")), "regex:.*a")
    assert (faulty.outcome, faulty.faults[0].word) == ("refuted", ("_",))
    result = seqaudit.prove(last_token_rnn("a"), "regex:.*a")
    assert "not covered" not in result.conclusion
    assert seqaudit.verify(result.save(tmp_path), strict=True).outcome == "proved"
    assert seqaudit.verify(tmp_path, model=last_token_rnn(("a", "<unk>"))).outcome == "invalid"


def test_a_dropped_symbol_can_be_the_fault():
    result = seqaudit.prove(last_token_rnn("a", unknown="drop"), "regex:.*a")
    assert ("a", "_") in result.read_alike


def test_a_spec_that_is_silent_on_unknown_symbols_has_that_limit(tmp_path):
    result = seqaudit.prove(last_token_rnn(("a", "<unk>")), "regex:[ab]*a")
    assert (
        "Words with unknown symbols (which the model reads as <unk>) are not" in result.conclusion
    )
    result.save(tmp_path)
    assert json.loads((tmp_path / "certificate.json").read_text())["format"] == 1
    assert "are not covered" in seqaudit.verify(tmp_path).conclusion
    assert "are not covered" in seqaudit.verify(tmp_path, spec="regex:.*a").conclusion
    assert seqaudit.verify(tmp_path, strict=True).outcome == "invalid"
    assert seqaudit.verify(tmp_path, strict=True, within="regex:.*").outcome == "invalid"
    assert seqaudit.verify(tmp_path, strict=True, within="regex:[ab]*").outcome == "proved"


def test_an_example_with_an_unknown_symbol_does_not_make_a_spec_speak_of_it(tmp_path):
    model = last_token_rnn(("a", "<unk>"))
    spec = automaton_from_regex("[ab]*a", model.alphabet)
    result = seqaudit.prove(model, spec, examples=["ab", "ba", "b?"])
    assert (result.outcome, bool(result.proof.left_out)) == ("proved", True)
    assert seqaudit.verify(result.save(tmp_path)).proof == result.proof


def test_what_proofs_do_not_know_is_refused():
    @dataclass(frozen=True)
    class Later(Framing):
        stride: int = 2

    model = last_token_rnn("a")
    weights = model.weights
    for changed, named in [
        (replace(weights, framing=Later()), "stride"),
        (replace(weights, framing=Framing(pad_side="both")), "both"),
        (replace(weights, readout="attention"), "attention"),
        (replace(weights, head=(replace(weights.head[0], activation="relu"),)), "relu"),
    ]:
        model.weights = changed
        with pytest.raises(seqaudit.InputError, match=named):
            provable(model)


@pytest.mark.parametrize("cell", ["lstm", "gru", "gru-paper"])
def test_any_units_stay_within_their_loosest_bounds(cell):
    network = checked_network(random_model(cell, gain=100.0, hidden=4))
    most = np.repeat([1.001, LARGEST_CELL] if cell == "lstm" else [LARGEST_MIX], 4)[None]
    box = Box(-most, most)
    assert box.contains(network.step(box, np.array([0, 0]), np.array([0, 1]))).all()


def test_no_way_of_mixing_in_float32_leaves_the_bound_of_a_gru():
    rng, one = np.random.default_rng(0), np.float32(1)
    n = rng.uniform(-1, 1, 200_000).astype(np.float32)
    keep = one - rng.choice([0, 0, 1, 2, 3, 1000], len(n)).astype(np.float32) * np.float32(2**-24)
    h = np.float32(LARGEST_MIX) - rng.integers(3, size=len(n)).astype(np.float32) * np.float32(
        2**-23
    )
    forms = [
        n + keep * (h - n),
        (one - keep) * n + keep * h,
        h + (one - keep) * (n - h),
        (keep * h + n) - keep * n,
        (n - keep * n) + keep * h,
    ]
    assert np.max(forms) == LARGEST_MIX
