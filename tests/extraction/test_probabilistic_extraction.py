import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from random_machines import random_probabilistic
from torch import nn

import seqaudit
from seqaudit.automata.formats.probabilistic import read_probabilistic, to_dict
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.probabilistic.learner import learn_probabilistic
from seqaudit.instruments.extraction.probabilistic.sample import Sample, draw
from seqaudit.instruments.extraction.probabilistic.scores import score

AB = Alphabet.of("ab")


def cycle(size, flipped):
    """Most of its states predict alike, and differ only in how far off the next flip is."""
    probabilities = np.tile([0.2, 0.7, 0.1], (size, 1))
    probabilities[flipped] = [0.7, 0.2, 0.1]
    table = np.tile((np.arange(size)[:, None] + 1) % size, (1, 2))
    return ProbabilisticAutomaton(AB, table, probabilities)


def learned(target, budget=None, **options):
    sample = Sample.of(target, draw(target, 20_000, 100, np.random.default_rng(0)))
    return learn_probabilistic(target, sample, budget or Budget(), **options)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 8))
def test_an_automaton_is_recovered_from_itself(seed, states):
    rng = np.random.default_rng(seed)
    target = random_probabilistic(states, Alphabet.of("abc"), rng)
    found = learned(target).best.automaton
    fresh = Sample.of(target, target.sample(500, 50, rng))
    assert found.size <= states
    assert score(found, fresh).divergence < 2e-3


def test_states_that_differ_only_in_their_future_are_kept_apart():
    found = learned(cycle(9, [8])).best.automaton
    assert np.array_equal(found.transitions, cycle(9, [8]).transitions)


def test_what_follows_an_impossible_symbol_makes_no_state():
    probabilities = np.array([[0.9, 0, 0.1], [0.1, 0.8, 0.1]])
    target = ProbabilisticAutomaton(AB, np.array([[0, 1], [1, 0]]), probabilities)
    assert learned(target).best.automaton.size == 1


def test_limits_leave_a_result_and_say_so():
    capped = learned(cycle(9, [8]), max_states=3)
    assert capped.stop_reason == "limit" and capped.best.automaton.size <= 3
    assert learned(cycle(9, [8]), Budget(1e-9)).stop_reason == "budget"


def test_wer_and_ndcg_follow_their_definitions():
    own = np.array([[0.6, 0.3, 0.1], [0.6, 0.3, 0.1]])
    predictions = np.array([[0.5, 0.4, 0.1], [0.3, 0.6, 0.1]])
    automaton = ProbabilisticAutomaton(AB, np.ones((2, 2), int), predictions)
    scores = score(automaton, Sample(Words.of([(0,)]), own))
    swapped = (0.3 + 0.6 / np.log2(3) + 0.05) / (0.6 + 0.3 / np.log2(3) + 0.05)
    assert (scores.wer, scores.ndcg) == (0.5, pytest.approx((1 + swapped) / 2))


def test_a_trained_language_model_gives_back_its_automaton(cli, tmp_path, open_report):
    probabilities = np.array([[0.7, 0.2, 0.1], [0.1, 0.7, 0.2], [0.2, 0.7, 0.1], [0.8, 0.1, 0.1]])
    target = ProbabilisticAutomaton(AB, np.array([[1, 0], [2, 0], [3, 0], [3, 0]]), probabilities)
    (tmp_path / "target.json").write_text(json.dumps(to_dict(target)))
    options = ["--words", 8000, "--max-length", 25, "--hidden", 12, "--epochs", 5]
    model = cli("train", tmp_path / "target.json", *options).folder
    run = cli("extract", model, "--examples", model / "test.tsv", "--budget", 20)
    found = read_probabilistic(run.folder / "rule.json")
    assert np.array_equal(found.transitions, target.transitions)
    assert np.abs(found.probabilities - target.probabilities).max() < 0.05
    assert run.result["fidelity"]["wer"] < 0.01 < run.result["baselines"]["last_symbol"]["wer"]
    assert run.result["on_examples"]["wer"] < 0.01
    assert "automaton of 4 states" in open_report(run.folder).inner_text("body")
    assert "--threshold" in cli("extract", model, "--method", "exact").err


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, self.rnn, self.decoder = nn.Embedding(5, 4), nn.GRU(4, 6), nn.Linear(6, 5)


def test_a_users_checkpoint_predicts_as_its_own_code_does(tmp_path):
    torch.manual_seed(0)
    own, vocab = Decoder(), ["<pad>", "a", "</s>", "b", "<s>"]
    for weight in own.parameters():
        weight.data *= 3
    torch.save(own.state_dict(), tmp_path / "lm.pt")
    loaded = seqaudit.load(tmp_path / "lm.pt", vocab=vocab, language_model=True)

    def expected(word):
        rows = torch.tensor([vocab.index(token) for token in ["<s>", *word]])
        return own.decoder(own.rnn(own.encoder(rows))[0])[:, [1, 3, 2]].softmax(1).detach()

    for predict in (loaded.predictor.along, loaded.predictor.along_afresh):
        assert np.allclose(predict(AB.encode(["abb"])), expected("abb"), atol=1e-5)
    cases = seqaudit.extract(loaded, max_states=1, budget=1).to_dict()["exceptions"]
    assert cases
    for case in cases:
        logs = dict(
            zip(["a", "b", "<end>"], expected(case["word"])[-1].log().tolist(), strict=True)
        )
        assert case["margin"] == pytest.approx(
            logs[case["model"]] - logs[case["expected"]], abs=1e-3
        )
