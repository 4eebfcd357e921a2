"""Search by margin: its words stay in the language, and it reaches faults that sampling cannot."""

import math
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from machines import automata, quick, regex, words_up_to
from planted import classifier, random_layer

import seqaudit
from seqaudit.commands.common.search_inputs import open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.commands.common.spec import open_reference
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.search.margin.moves import Moves
from seqaudit.instruments.extraction.search.margin.paths import Paths
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.weights import RecurrentWeights

LETTERS = "abcdefghijkl"
NAMES = r"[a-l]{14}\.a"
MOTIF = "blackfijghe"  # in at most 4 of 12^11 names
NOTHING = "regex:0"


def first_fault(model, spec, rounds, **options):
    inputs = open_search(SearchOptions(model, budget=600, **options))
    lockstep = Lockstep(
        inputs.oracle, open_reference(spec, inputs.oracle, {}, "cpu"), inputs.domain
    )
    with torch.inference_mode():
        faults = find_faults(lockstep, inputs.examples, inputs.rng, 1, rounds).faults
    return faults[0].word if faults else None


def accepting(shortfall):
    def probability(word):
        return 1 / (1 + math.exp(shortfall(word) - 0.5))

    return seqaudit.load(probability, alphabet=LETTERS + ".")


def lacking(word):
    return len(MOTIF) - max(sum(map(str.__eq__, MOTIF, word[at:])) for at in range(4))


def noisy(word):
    return lacking(word) and lacking(word) + zlib.crc32(word.encode()) / 2**32


def with_a_decoy(word):
    return min(lacking(word), max(1, 9 - 2 * word.count("d")))


@settings(quick, max_examples=25)
@given(automata())
def test_drafts_are_bent_into_the_language_and_its_own_words_are_kept(automaton):
    paths, rng = Paths(automaton, 6), np.random.default_rng(0)
    drafts = automaton.alphabet.encode(words_up_to(6, "ab"))
    members = drafts[automaton.classify(drafts) == 1]
    assert set(paths.bent(drafts, rng)) == set(members)
    assert list(paths.bent(members, rng)) == list(members)
    if len(members):
        assert set(paths.bent(Moves(paths, rng).varied(members, 200), rng)) <= set(members)


def test_an_edit_brings_the_check_symbol_along():
    even = regex("(0|10*1)*")
    bent = Paths(even, 8).bent(Words.of([(1, 0, 0, 0, 0, 0)]), np.random.default_rng(0))
    assert list(bent) == [(1, 0, 0, 0, 0, 1)]


@pytest.mark.parametrize("shortfall", [noisy, with_a_decoy])
def test_the_margin_leads_to_a_rare_fault(shortfall):
    word = "".join(first_fault(accepting(shortfall), NOTHING, 6, within=f"regex:{NAMES}"))
    assert MOTIF in word and re.fullmatch(NAMES, word)


def test_the_domain_and_the_specification_may_be_functions():
    options = {"within": lambda word: re.fullmatch(NAMES, word), "examples": ["a" * 14 + ".a"]}
    word = "".join(first_fault(accepting(lacking), lambda word: False, 5, **options))
    assert MOTIF in word and re.fullmatch(NAMES, word)


def test_the_words_that_the_specification_accepts_are_climbed_too():
    def probability(word):
        return 1 / (1 + math.exp(0.5 - lacking(word))) if re.fullmatch(NAMES, word) else 0.0

    model = seqaudit.load(probability, alphabet=LETTERS + ".")
    assert MOTIF in "".join(first_fault(model, f"regex:{NAMES}", 5))


def test_repeats_are_tried_on_bare_labels():
    model = seqaudit.load(lambda word: word.startswith("k" * 14), alphabet=LETTERS + ".")
    assert "".join(first_fault(model, NOTHING, 3, within=f"regex:{NAMES}")) == "k" * 14 + ".a"


def test_gradients_pick_a_word_out_of_a_vocabulary():
    """The network counts one word of 20,000, and accepts at the third. No other gives a hint."""
    symbols = [*(f"w{n}" for n in range(20_000)), "<pad>"]
    embedding = torch.zeros(len(symbols), 1)
    embedding[777] = 1
    one = torch.ones(1, 1)
    layer = replace(
        random_layer("relu", 1, 1),
        input_weight=one,
        hidden_weight=one,
        input_bias=torch.tensor([0.001]),
        hidden_bias=torch.zeros(1),
        initial=(torch.zeros(1),),
    )
    framing = Framing(pad=20_000, pad_to=20, pad_side="left")
    head = Dense(one, torch.tensor([-2.5]))
    model = classifier(RecurrentWeights(embedding, (layer,), (head,), framing=framing), symbols)
    word = first_fault(model, NOTHING, 1, within=r"regex:\S+( \S+){14}")
    assert len(word) == 15 and word.count("w777") >= 3
