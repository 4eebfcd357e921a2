"""The engine for padded networks against the ordinary forward pass."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from planted import classifier, random_layer
from simulated_gpu import SimulatedGpu

from seqaudit.automata.sampling import uniform_words
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.variation import all_words
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.weights import RecurrentWeights

FRAMINGS = st.builds(
    Framing,
    bos=st.none() | st.just(3),
    eos=st.none() | st.just(4),
    pad=st.sampled_from([0, 5]),  # a row that a symbol shares, or the row of zeros
    pad_to=st.none() | st.integers(3, 9),
    pad_side=st.sampled_from(["left", "right"]),
    truncate=st.sampled_from(["none", "left", "right"]),
    truncate_to=st.none() | st.integers(1, 9),
).filter(lambda framing: framing.limit is not None)


def padded(framing, cell="lstm", readout="last"):
    """Its alphabet is the first three rows of six."""
    torch.manual_seed(0)
    embedding = torch.cat([torch.randn(5, 4), torch.zeros(1, 4)])
    layers = random_layer(cell, 4, 5), random_layer(cell, 5, 5)
    head = Dense(torch.randn(3, 10 if readout == "layers" else 5), torch.randn(3))
    weights = RecurrentWeights(embedding, layers, (head,), framing=framing, readout=readout)
    return classifier(weights, ("a", "b", "c", "<bos>", "<eos>", "<pad>"))


def assert_steps_as_it_runs(model, stepper):
    rng, symbols = np.random.default_rng(0), len(model.alphabet)

    def assert_answers(scores, words):
        np.testing.assert_allclose(scores, model.scores(words), atol=2e-5)

    words = uniform_words(symbols, rng.integers(14, size=40), rng)
    owners, lengths = words.prefix_owners()
    assert_answers(stepper.run_prefixes(words, Budget()), words[owners].before(lengths))

    everyone, letters = np.arange(len(words)), all_words(symbols, 1)[1:]
    states, read = stepper.take(stepper.start(), 0 * everyone), words.before(0 * everyone)
    for _ in range(12):
        origins = rng.integers(len(words), size=len(words))
        assert_answers(stepper.run(states, origins, words, Budget()), read[origins] + words)
        longer = read[everyone.repeat(symbols)] + letters[np.tile(np.arange(symbols), len(words))]
        assert_answers(stepper.scores(stepper.successors(states), Budget()), longer)
        # Some states have been answered for and some have not, and their lengths differ.
        assert_answers(stepper.scores(states[:15], Budget()), read[:15])
        last, moves = rng.integers(symbols, size=len(words)), rng.random(len(words)) < 0.85
        both = np.concatenate([states, stepper.step(states, last)])
        states = stepper.take(both, np.where(moves, len(words) + everyone, everyone))
        read += letters[last].before(np.where(moves, 1, 0))


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    framing=FRAMINGS,
    cell=st.sampled_from(["lstm", "gru", "rnn"]),
    readout=st.sampled_from(["last", "last-step", "mean", "max", "layers", "cell"]),
)
def test_every_way_of_stepping_gives_the_ordinary_logits(framing, cell, readout):
    model = padded(framing, "lstm" if readout == "cell" else cell, readout)
    assert model.stepper().has_vectors
    assert_steps_as_it_runs(model, model.stepper())


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("cut", ["none", "left", "right"])
def test_padding_and_cuts_on_a_gpu(side, cut):
    model = padded(Framing(3, 4, 5, 8, side, cut), "gru", "mean")
    with SimulatedGpu() as card:
        assert_steps_as_it_runs(model, model.stepper("cuda"))
    assert card.calls > 10


def test_padding_on_the_left_is_run_once_and_successors_share_their_stem():
    stepper = padded(Framing(pad=5, pad_to=500, pad_side="left")).stepper()
    states = stepper.start()
    for symbol in np.zeros((9, 1), np.int64):
        states = stepper.step(states, symbol)
    before, successors = stepper._network.work, stepper.successors(states)
    stepper.scores(successors, Budget())
    assert stepper.vectors(successors, Budget()).shape[1] == 20
    assert stepper._network.work - before == 9 + len(successors)


def test_a_spent_budget_stops_the_padding_on_the_right():
    stepper = padded(Framing(pad=5, pad_to=500)).stepper()
    with pytest.raises(OutOfTime):
        stepper.run_prefixes(Words.of([()]), Budget(1e-9))
