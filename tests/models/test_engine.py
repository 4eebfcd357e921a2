"""The stepping engine against ordinary torch modules."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from models.sources import Network, assert_same_logits, some_words, source_logits
from torch import nn

from seqaudit import InputError
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import uniform_words
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.words import Words
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute import threads
from seqaudit.models.compute.head import ACTIVATIONS
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.machines import compile_machine

TOKENS = ("a", "b", "c", "<bos>", "<eos>")


def classifier(network, tokens="abc", **conventions):
    card = ModelCard(Vocabulary(tuple(tokens)), conventions=Conventions.of("given", **conventions))
    return RecurrentClassifier.of(network.state_dict(), card, Description("a test", ""))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cell=st.sampled_from(["lstm", "gru", "rnn", "relu"]),
    layers=st.integers(1, 3),
    outputs=st.integers(1, 4),
    readout=st.sampled_from(["last", "mean", "max", "layers", "cell"]),
    flags=st.tuples(*[st.booleans()] * 7),
)
def test_every_way_of_stepping_gives_the_modules_logits(cell, layers, outputs, readout, flags):
    bias, learned_start, one_hot, mlp, projected, bos, eos = flags
    if (readout == "cell" and cell != "lstm") or (readout == "layers" and layers == 1):
        readout = "last"
    network = Network(
        cell,
        len(TOKENS),
        outputs=outputs,
        readout=readout,
        one_hot=one_hot,
        between=nn.ReLU() if mlp else None,
        learned_start=learned_start,
        num_layers=layers,
        bias=bias,
        **({"proj_size": 3} if projected and cell == "lstm" else {}),
    )
    frame = {"bos": "<bos>" if bos else None, "eos": "<eos>" if eos else None}
    model = classifier(network, TOKENS, cell=cell, readout=readout, **frame)
    words = some_words()
    expected = source_logits(
        network, words, TOKENS, lambda word: ["<bos>"] * bos + list(word) + ["<eos>"] * eos
    )
    assert_same_logits(model, words, expected)

    stepper = model.stepper()
    level, levels = stepper.start(), []
    for _ in range(3):
        level = stepper.successors(level)
        levels.append(stepper.scores(level, Budget()))
    np.testing.assert_allclose(np.concatenate(levels), expected[: 3 + 9 + 27], atol=1e-4)

    word = model.alphabet.encode(words[-2:-1])
    along = model.scores_along(word.code(0), np.arange(word.longest + 1))
    np.testing.assert_allclose(stepper.run_prefixes(word, Budget()), along, atol=1e-4)
    np.testing.assert_allclose(along[-1], expected[-2], atol=1e-4)


def test_the_papers_gru_resets_before_the_matrix():
    network = Network("gru")
    rnn, words = network.rnn, some_words()

    def by_the_equations(ids):
        h = torch.zeros(6)
        (w_r, w_z, w_h), (u_r, u_z, u_h) = rnn.weight_ih_l0.chunk(3), rnn.weight_hh_l0.chunk(3)
        b_r, b_z, b_h = (rnn.bias_ih_l0 + rnn.bias_hh_l0).chunk(3)
        for x in network.embedding(ids[0]):
            z = torch.sigmoid(w_z @ x + u_z @ h + b_z)
            r = torch.sigmoid(w_r @ x + u_r @ h + b_r)
            h = z * h + (1 - z) * torch.tanh(w_h @ x + u_h @ (r * h) + b_h)
        return network.fc(h[None])

    expected, model = source_logits(by_the_equations, words), classifier(network, cell="gru-paper")
    assert_same_logits(model, words, expected)
    assert np.abs(source_logits(network, words) - expected).max() > 1e-2
    stepper = model.stepper()
    pairs = stepper.successors(stepper.successors(stepper.start()))
    np.testing.assert_allclose(stepper.scores(pairs, Budget()), expected[3:12], atol=1e-5)


def test_the_empty_word_is_read_from_the_initial_state():
    network = Network(num_layers=2, learned_start=True)
    assert_same_logits(classifier(network), [()], network.fc(network.h0[-1:]).detach())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cell=st.sampled_from(["lstm", "gru", "gru-paper", "rnn", "relu"]),
    hidden=st.sampled_from([1, 2, 7, 15, 16, 17, 31, 33, 50, 65]),
    layers=st.integers(1, 2),
    outputs=st.sampled_from([1, 2, 33]),
    count=st.sampled_from([1, 5, 6, 7, 97, 200]),
    bias=st.sampled_from([0, 20, 200]),
)
def test_odd_sizes_and_saturated_gates_agree_with_torch(cell, hidden, layers, outputs, count, bias):
    network = Network(
        cell.removesuffix("-paper"), hidden=hidden, outputs=outputs, num_layers=layers
    )
    network.rnn.bias_ih_l0.data += bias * torch.randn(len(network.rnn.bias_ih_l0))
    model, rng = classifier(network, cell=cell), np.random.default_rng(count)
    words = uniform_words(3, rng.integers(0, 12, count), rng)
    stepper, expected = model.stepper(), model.scores(words)
    found = stepper.run(stepper.start(), np.zeros(count, np.int64), words, Budget())
    np.testing.assert_allclose(found, expected, atol=1e-4 * max(1, np.abs(expected).max()))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_of_a_head_is_torchs(activation):
    network = Network(between=nn.Identity())
    for weight in network.fc.parameters():
        weight.data *= 4
    model, words = classifier(network, head_activation=[activation]), all_words(3, 4)
    found = model.stepper().run_prefixes(words, Budget())[words.prefix_starts() + words.lengths]
    np.testing.assert_allclose(found, model.scores(words), atol=1e-5)


def test_a_counter_loses_nothing_in_a_long_word():
    model = compile_machine(builtin_language("anbn"), "lstm")
    words = Words.of([[0] * 30_000 + [1] * length for length in (29_999, 30_000, 30_001)])
    stepper = model.stepper()
    scores = stepper.run(stepper.start(), np.zeros(3, np.int64), words, Budget())
    assert scores.argmax(1).tolist() == [0, 1, 0]


def test_an_answer_is_the_same_in_any_batch_and_on_any_number_of_threads(monkeypatch):
    model, rng = classifier(Network(hidden=128, num_layers=2)), np.random.default_rng(0)
    words = uniform_words(3, rng.integers(0, 40, 900), rng)
    found = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        stepper = model.stepper()
        ends = stepper.advance(stepper.start(), np.zeros(900, np.int64), words, Budget())
        along = stepper.run_prefixes(words, Budget())
        found.append(
            (ends.tobytes(), along.tobytes(), stepper.successors(ends).tobytes(), stepper.work)
        )
    assert found[0] == found[1]
    last = along[words.prefix_starts() + words.lengths]
    assert np.array_equal(stepper.scores(ends, Budget()), last)
    assert np.array_equal(stepper.trace(stepper.start(), words[:1].flat(), Budget())[-1], ends[0])
    np.testing.assert_allclose(last, model.scores(words), atol=1e-5)


@pytest.mark.parametrize(("origin", "symbol"), [(1, 0), (-1, 0), (0, 3), (0, -1)])
def test_an_index_out_of_range_is_an_error_and_no_crash(origin, symbol):
    stepper = classifier(Network()).stepper()
    with pytest.raises(IndexError):
        stepper.run(stepper.start(), np.array([origin]), Words.of([[symbol]]), Budget())


def test_words_of_a_batch_share_their_prefixes():
    every_word = np.array(list(np.ndindex(*[3] * 5)))
    stepper = classifier(Network()).stepper()
    stepper.run(stepper.start(), np.zeros(3**5, np.int64), Words.rows(every_word), Budget())
    assert stepper.work == sum(3**length for length in range(1, 6))


def test_a_spent_budget_stops_a_run():
    stepper = classifier(Network()).stepper()
    with pytest.raises(OutOfTime):
        stepper.run_prefixes(Words.of([[0] * 1000]), Budget(1e-9))


@pytest.mark.parametrize("readout", ["last", "mean"])
def test_all_arithmetic_stays_on_the_chosen_device(readout):
    """Tensors on `meta`, like those on `cuda`, refuse to be mixed with the CPU's."""
    network = Network(tokens=5, num_layers=2, between=nn.ReLU())
    stepper = classifier(network, TOKENS, readout=readout, bos="<bos>").stepper("meta")
    states = stepper.step(stepper.successors(stepper.start()), np.arange(3))
    assert states.is_meta and len(states) == 3


def test_an_unknown_device_is_bad_input():
    with pytest.raises(InputError, match="'abacus' cannot be used"):
        classifier(Network()).stepper("abacus")
