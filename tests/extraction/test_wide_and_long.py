"""Searches on padded networks, on whole vocabularies, and in domains of long words."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from planted import classifier

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.sampling import random_automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.sampling import sampler_of
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.models.capabilities.queries import QueryStepper
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights
from seqaudit.reporting.document import Figure, Text
from seqaudit.reporting.drawing import automaton_block

LETTERS = "abcdefgh"
VOCABULARY = Alphabet.of(f"w{n}" for n in range(5_000))


def with_a_trigger(trigger, framing):
    """It accepts the words that hold `trigger`, and its answer gives no hint of coming close.

    Unit i is 1 after the trigger's first i + 1 letters, and the last unit remembers the whole.
    """
    size = len(trigger) + 1
    reads, bias = torch.zeros(size, len(LETTERS) + 1), torch.zeros(size)
    reads[range(len(trigger)), [LETTERS.index(letter) for letter in trigger]] = 1
    recalls = torch.diag(torch.ones(size - 1), -1)
    recalls[-1, -1], bias[1:-1] = 1, -1
    layer = RecurrentLayer("relu", reads, recalls, bias, 0 * bias, (0 * bias,))
    head = Dense(torch.tensor([[0.0] * (size - 2) + [8.0, 8.0]]), torch.tensor([-4.0]))
    framing = replace(framing, pad=len(LETTERS))
    weights = RecurrentWeights(torch.eye(len(LETTERS) + 1), (layer,), (head,), framing=framing)
    return classifier(weights, (*LETTERS, "<pad>"))


def search(model, spec, rounds, within=None, *, blind=False):
    oracle = Oracle(model, Budget())
    oracle.stepper = QueryStepper(model) if blind else oracle.stepper
    domain = Domain(None, within and MachineReference(within, (False, True)))
    lockstep = Lockstep(oracle, MachineReference(spec, model.labels), domain)
    return find_faults(lockstep, Words.of([]), np.random.default_rng(0), 1, rounds)


def nothing(alphabet):
    table = np.zeros((1, len(alphabet)), np.int64)
    return Automaton(alphabet, table, np.array([0]), 0, (False, True))


def holding(symbol):
    table = np.array([np.arange(len(VOCABULARY)) == symbol, np.ones(len(VOCABULARY))], np.int64)
    return Automaton(VOCABULARY, table, np.array([0, 1]), 0, (False, True))


@pytest.mark.parametrize("side", ["left", "right"])
def test_hidden_states_lead_to_a_trigger_that_blind_queries_miss(side):
    model = with_a_trigger("badcafehead", Framing(pad_to=30, pad_side=side, truncate=side))
    seeing = search(model, nothing(model.alphabet), 5)
    blind = search(model, nothing(model.alphabet), 5, blind=True)
    assert ["".join(fault.word) for fault in seeing.faults] == ["badcafehead"]
    assert not blind.faults and seeing.search.work < blind.search.work


def test_a_fault_past_the_cut_is_found():
    model = with_a_trigger("b", Framing(pad_to=230, truncate="right"))
    found = search(model, automaton_from_regex(".*b.*", model.alphabet), 4)
    assert [len(fault.word) for fault in found.faults] == [231]


def test_a_padded_network_has_an_abstraction_and_a_map_but_no_counters(tmp_path):
    model = with_a_trigger("ab", Framing(pad_to=12, pad_side="left"))
    result = seqaudit.extract(model, method="weiss", budget=30, max_exceptions=1, max_length=14)
    target = automaton_from_regex(".*ab.*", model.alphabet)
    assert shortest_difference(from_dict(result.to_dict()["automaton"]), target) is None
    result.save(tmp_path)
    assert "Hidden states" in (tmp_path / "report.html").read_text()
    with pytest.raises(seqaudit.InputError, match="padded"):
        seqaudit.counters(model)


def test_a_domain_of_one_great_length_is_searched_from_the_first_round():
    asked, gene = [], np.random.default_rng(1).choice(list("ACGT"), 200).tolist()

    def shared(word):
        return sum(map(str.__eq__, word, gene))

    def like_the_gene(word):
        asked.append(len(word))
        return float(1 / (1 + np.exp((110.5 - shared(word)) / 8)))

    model = seqaudit.load(like_the_gene, alphabet="ACGT")
    within = automaton_from_regex(".{200}", model.alphabet)
    search(model, nothing(model.alphabet), 1, within)
    assert asked.count(200) > 100 and len(asked) < 2 * asked.count(200)
    (fault,) = search(model, nothing(model.alphabet), 4, within).faults
    assert len(fault.word) == 200 and shared(fault.word) > 110


def test_a_vocabulary_is_sampled_with_the_symbols_that_the_reference_names():
    model = seqaudit.load(lambda word: "w7" in word[:5], alphabet=VOCABULARY.symbols)
    found = search(model, holding(7), 1)
    assert [fault.word[5:] for fault in found.faults] == [("w7",)]
    assert found.search.work < len(VOCABULARY)


def test_words_are_drawn_from_a_language_over_a_vocabulary():
    drawn = sampler_of(holding(7), 1, 6).draw(np.full(200, 6), np.random.default_rng(0))
    assert holding(7).classify(drawn).all() and len(np.unique(drawn.flat())) > 300


def test_a_tangled_automaton_is_described_and_not_drawn():
    rng = np.random.default_rng(0)
    assert isinstance(automaton_block(random_automaton(20, Alphabet.of(LETTERS), rng)), Text)
    assert isinstance(automaton_block(random_automaton(30, Alphabet.of("abc"), rng)), Figure)


def test_a_report_is_drawn_where_even_small_hypotheses_are_too_wide_to_keep():
    symbols = [f"w{n}" for n in range(30_000)]
    examples = ["w1 w2", "w2 w7", "w7", "w3 w3 w7", "w4"]
    result = seqaudit.extract(
        lambda word: "w7" in word, symbols=symbols, examples=examples, method="exact", budget=1
    )
    assert None in [step["automaton"] for step in result.to_dict()["hypotheses"]]
    assert "state" in result.conclusion
