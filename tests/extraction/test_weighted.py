"""Weighted automata: planted ones are recovered, and their files answer as they do."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import seqaudit
from seqaudit import InputError
from seqaudit.automata.formats import weighted
from seqaudit.automata.sampling import uniform_words
from seqaudit.automata.weighted import WeightedAutomaton, WeightedPredictor, softmax
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.surrogates.weighted import learning
from seqaudit.instruments.surrogates.weighted.gradient import Course, Weights, gradient_of
from seqaudit.instruments.surrogates.weighted.states import describe_states, in_readable_basis

ABC = Alphabet.of("abc")
STORED = Path(__file__).parents[1] / "stored" / "added" / "weighted"

# State 1 says that the last symbol was a. State 2 gains 2 for each ab, and loses 0.5 for each c.
PAIRS = WeightedAutomaton(
    ABC,
    ("no", "yes"),
    np.array([1.0, 0, -1.25]),
    np.array(
        [
            [[1, 1, 0], [0, 0, 0], [0, 0, 1]],
            [[1, 0, 0], [0, 0, 2], [0, 0, 1]],
            [[1, 0, -0.5], [0, 0, 0], [0, 0, 1]],
        ]
    ),
    np.array([[0, 0], [0, 0], [0, 1.0]]),
)


def words(count, longest=14, seed=0):
    rng = np.random.default_rng(seed)
    return uniform_words(3, rng.integers(longest + 1, size=count), rng)


def turning(states, labels, seed):
    rng = np.random.default_rng(seed)
    matrices = np.linalg.qr(rng.normal(size=(3, states, states)))[0]
    return WeightedAutomaton(
        ABC, labels, np.ones(states), matrices, rng.normal(size=(states, len(labels)))
    )


@pytest.mark.parametrize("planted", [PAIRS, turning(4, ("x", "y"), 1), turning(5, (*"xyz",), 2)])
def test_a_planted_automaton_is_recovered(planted, tmp_path):
    result = seqaudit.extract(planted, method="weighted", budget=600)
    assert (result.weighted.states, result.stop_reason) == (planted.size, "settled")
    folder, long = result.save(tmp_path), words(200, 60)
    found = seqaudit.load(folder)
    assert found.label_names == planted.labels
    assert np.allclose(softmax(found.scores(long)), softmax(planted.scores(long)), atol=0.01)
    assert type(result).from_dict(json.loads((folder / "result.json").read_text())) == result


def test_descent_finds_the_smallest_size_that_will_do(monkeypatch):
    monkeypatch.setattr(learning, "_STEPS_A_SECOND", 10)
    taught, fresh = words(3_000), words(500, seed=1)
    course = Course(taught, softmax(PAIRS.scores(taught)))
    found = learning.learn(course, ABC, PAIRS.labels, 3, Budget(600), np.random.default_rng(0)).best
    assert found.size == 3
    assert (found.scores(fresh).argmax(1) == PAIRS.scores(fresh).argmax(1)).mean() > 0.97


@pytest.mark.parametrize("at_prefixes", [False, True])
def test_the_gradient_is_the_one_that_torch_finds(at_prefixes):
    rng, batch = np.random.default_rng(0), words(6, 5)
    weights = Weights.drawn(4, 3, 2, 0.1, rng)
    rows = len(batch) + at_prefixes * batch.lengths.sum()
    targets = softmax(rng.normal(size=(rows, 2))).astype(np.float32)
    own = Weights(*(torch.tensor(part, requires_grad=True) for part in weights))
    maps, read = own.base + torch.tensordot(own.mixtures, own.shared, 1), []
    for code in batch:
        states = [torch.cat([torch.ones(1), own.start])]
        for symbol in code:
            states.append(torch.cat([torch.ones(1), states[-1] @ maps[symbol]]))
        read += states if at_prefixes else states[-1:]
    logits = torch.stack(read) @ own.readout
    torch.nn.functional.cross_entropy(logits, torch.tensor(targets)).backward()
    found = gradient_of(weights, Course(batch, targets, at_prefixes))
    for ours, theirs in zip(found, own, strict=True):
        assert np.allclose(ours, theirs.grad, atol=1e-5)


def test_the_readable_basis_keeps_the_answers_and_tells_the_sum_from_the_last_symbol():
    some = words(1_000)
    turned = in_readable_basis(PAIRS, some)
    assert np.allclose(turned.scores(some), PAIRS.scores(some), atol=1e-3)
    slow, quick = describe_states(turned, some, None)
    assert slow.memory > 0.7 > 0.3 > abs(quick.memory)
    assert (slow.favours, slow.lowered_by) == ("yes", ("c",))


def test_a_state_that_blows_up_keeps_its_answer():
    doubling = replace(PAIRS, matrices=np.tile(np.diag([1.0, 1, 2]), (3, 1, 1)))
    scores = doubling.scores(Words.of([[0] * 500]))
    assert np.isfinite(scores).all()
    assert scores.argmax() == 0


def test_shared_matrices_are_stored_as_they_are():
    alphabet = Alphabet.of(map(str, range(300)))
    found = Weights.drawn(4, 300, 2, 0.1, np.random.default_rng(0)).automaton(alphabet, ("x", "y"))
    again = weighted.from_dict(json.loads(json.dumps(weighted.to_dict(found))))
    assert len(again.matrices) < 10
    assert np.array_equal(again.scores(words(20)), found.scores(words(20)))


def test_a_language_model_is_followed_after_each_prefix(tmp_path):
    torch.manual_seed(0)
    layers = {"embedding": torch.nn.Embedding(3, 4), "rnn": torch.nn.GRU(4, 4)}
    network = torch.nn.ModuleDict(layers | {"head": torch.nn.Linear(4, 3)})
    options = {"symbols": ["a", "b", "<eos>"], "language_model": True}
    result = seqaudit.extract(
        network.state_dict(), method="weighted", max_states=2, budget=0.5, **options
    )
    folder, ours = result.save(tmp_path), WeightedPredictor(result.weighted.rule)
    assert seqaudit.load(folder).predictor("ab") == pytest.approx(ours("ab"))
    assert seqaudit.report(folder) is not None


def test_a_stored_automaton_still_opens():
    rows = seqaudit.predict(STORED, data=["ABab", "abcc"]).to_dict()["predictions"]
    assert [row["label"] for row in rows] == ["yes", "no"]


@pytest.mark.parametrize("option", [{"max_lines": 5}, {"max_states": 1}, {"max_states": 500}])
def test_an_option_that_cannot_apply_is_refused(option):
    with pytest.raises(InputError, match=r"max-|up to 128"):
        seqaudit.extract(PAIRS, method="weighted", **option)
