from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from machines import write_model_folder

import seqaudit
from seqaudit.automata.languages import builtin_language
from seqaudit.automata.sampling import random_automaton, uniform_words
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget, progress_to
from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.training.cross_entropy import CrossEntropy
from seqaudit.training.dataset import Dataset
from seqaudit.training.fitting import fit, resume
from seqaudit.training.network import Architecture, Network, cell_named
from seqaudit.training.run import Run, Schedule
from seqaudit.training.samples import accepted_words, dataset_from_spec, near_misses
from seqaudit.training.state import STATE_FILE, read_state, write_state

CELLS = ["lstm", "gru", "gru-paper", "srnn", "irnn"]
QUICK = Schedule(epochs=1, batch_size=16)


def sampled(name, count=600, max_length=8, **options):
    rng = np.random.default_rng(0)
    return dataset_from_spec(
        builtin_language(name), rng, count=count, max_length=max_length, **options
    )


def same_weights(one, other):
    return all(torch.equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_learns_a_language(cell):
    dataset = sampled("tomita4")
    schedule = Schedule(epochs=5, learning_rate=0.02, batch_size=32, balance=True, enough=0.02)
    model = fit(dataset, Architecture(cell_named(cell), hidden=12), schedule).classifier()
    assert (model.scores(dataset.test.words).argmax(1) == dataset.test.labels).mean() > 0.95


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("head", [0, 6])
def test_the_saved_folder_computes_what_was_trained(cell, head, tmp_path):
    dataset = sampled("anbn", max_length=12)
    architecture = Architecture(cell_named(cell), hidden=6, layers=2, embedding=6, head=head)
    network = Network(architecture, 2, 2)
    with torch.no_grad():
        for weight in network.parameters():
            weight.uniform_(-0.6, 0.6, generator=torch.Generator().manual_seed(weight.numel()))
    tensors = dict(network.state_dict())
    write_model_folder(
        tmp_path, tensors, Run(dataset, architecture, QUICK, 0, best=tensors, latest=tensors).card()
    )
    words = uniform_words(2, np.full(9, 5), np.random.default_rng(1))
    trained = network.fc(network.states(torch.from_numpy(words.flat().reshape(9, 5).T))[-1])
    assert np.allclose(seqaudit.load(tmp_path).scores(words), trained.detach(), atol=1e-5)


def test_padding_does_not_change_the_loss():
    dataset = sampled("tomita3", prefixes=True)
    whole_words = replace(dataset.train, prefix_labels=None)
    objective = CrossEntropy(Network(Architecture(hidden=5), 2, 2), dataset)
    chosen = np.argsort(dataset.train.words.lengths)[[0, 5, -1]]
    singly = [objective(whole_words, chosen[at : at + 1]).mean.item() for at in range(3)]
    assert objective(whole_words, chosen).mean.item() == pytest.approx(np.mean(singly), abs=1e-6)
    assert objective(dataset.train, chosen).mean.item() != pytest.approx(np.mean(singly), abs=1e-6)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    dataset = sampled("tomita5", prefixes=True)
    schedule = replace(QUICK, epochs=2, dropout=0.2, balance=True)
    whole = fit(dataset, Architecture(hidden=4), schedule, seed=3)

    def interrupt(text):
        if "epoch 2, 42%" in text:
            raise KeyboardInterrupt

    with progress_to(interrupt):
        broken = fit(dataset, Architecture(hidden=4), schedule, seed=3)
    assert (broken.ending, len(broken.history)) == ("interrupted", 1)
    write_state(broken, tmp_path, {"spec": "tomita5"})
    stored, origin = read_state(tmp_path)
    resumed = resume(stored)
    assert origin == {"spec": "tomita5"}
    assert same_weights(resumed.latest, whole.latest)
    assert not same_weights(resumed.latest, broken.latest)

    (tmp_path / STATE_FILE).write_bytes((tmp_path / STATE_FILE).read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        read_state(tmp_path)


def test_the_seed_decides_the_weights_and_the_global_stream_is_left_alone():
    dataset, before = sampled("tomita1"), torch.get_rng_state()
    one, other = (fit(dataset, Architecture(hidden=3), QUICK, seed=seed) for seed in (1, 2))
    assert not same_weights(one.best, other.best)
    assert torch.equal(before, torch.get_rng_state())


def test_a_spent_budget_gives_a_usable_model():
    run = fit(sampled("tomita1"), budget=Budget(1e-9))
    assert (run.ending, run.history) == ("budget", ())
    assert run.classifier().scores(Words.of([()])).shape == (1, 2)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 8), st.integers(2, 3))
def test_samples_are_right_distinct_and_kept_apart(seed, states, classes):
    rng = np.random.default_rng(seed)
    machine = random_automaton(states, Alphabet.of("abc"), rng, classes)
    dataset = dataset_from_spec(machine, rng, count=400, max_length=12)
    everything = Words.stack(part.words for part in dataset.parts.values())
    assert len(everything.distinct()) == len(everything)
    assert everything.longest <= 12
    for part in dataset.parts.values():
        assert (machine.classify(part.words) == part.labels).all()


@pytest.mark.parametrize("name", ["email", "parens"])
def test_rare_languages_are_balanced_with_near_misses(name):
    train = sampled(name, count=3000, max_length=16).train
    assert 0.4 < train.labels.mean() < 0.6
    machine = builtin_language(name)
    fillers = [(), *((symbol,) for symbol in range(len(machine.alphabet)))]

    def is_one_edit_from_accepted(w):
        cuts = [(at, at + gap) for at in range(len(w) + 1) for gap in (0, 1)]
        return machine.classify(
            Words.of([w[:i] + x + w[j:] for i, j in cuts for x in fillers])
        ).any()

    assert sum(map(is_one_edit_from_accepted, train.words[train.labels == 0][:100])) > 33


def test_a_function_is_sampled_by_varying_its_examples():
    model = seqaudit.load(
        lambda word: word.startswith("key=") and word[4:].isdigit(), alphabet="key=012"
    )
    rng, seeds = np.random.default_rng(0), model.alphabet.encode(["key=1"])
    dataset = dataset_from_spec(model, rng, count=500, max_length=12, seeds=seeds)
    assert dataset.train.labels.sum() > 40
    with pytest.raises(InputError, match="same answer"):
        dataset_from_spec(seqaudit.load(lambda word: False, alphabet="ab"), rng, count=50)


def test_accepted_words_cover_every_length():
    words = accepted_words(builtin_language("anbncn"), np.random.default_rng(0), count=200)
    assert set(words.lengths) == set(range(3, 31, 3))


def test_near_misses_are_at_most_three_edits_away():
    rng = np.random.default_rng(0)
    words = uniform_words(3, rng.integers(0, 6, 500), rng)
    assert set(near_misses(words, 3, rng).lengths - words.lengths) == set(range(-3, 4))


def test_copies_of_a_word_stay_in_one_part():
    words = Words.of([(at % 2,) * (at // 2) for at in range(2, 62)] * 2)
    labels = np.arange(120) // 60
    dataset = Dataset.of(Alphabet.of("ab"), words, labels, np.random.default_rng(0))
    assert len(dataset.test) and not set(dataset.train.words) & set(dataset.test.words)


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(InputError, match="limit"):
        Network(Architecture(hidden=100_000), 2, 2)
    with pytest.raises(InputError, match="limit"):
        sampled("tomita1", count=10**8)
