import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seqaudit.core.shares import Share
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.code_length import description_length
from seqaudit.instruments.probing.erasers import inlp, leace
from seqaudit.instruments.probing.features import Features
from seqaudit.instruments.probing.linear import LinearProbes
from seqaudit.instruments.probing.scores import Probe
from seqaudit.instruments.probing.task import Task


def problem(classes, count=4000, width=24, signal=0.5, shares=None, mixed=True):
    """Correlated features of very different scales, and labels that they partly show."""
    rng = np.random.default_rng(0)
    y = rng.choice(classes, count, p=shares)
    x = rng.standard_normal((count, width)) + signal * rng.standard_normal((classes, width))[y]
    if mixed:
        x = x @ (np.eye(width) + rng.random((width, width))) * np.logspace(-1, 1, width) + 5
    split = np.repeat([TRAIN, DEV, TEST], [count // 2, count // 10, count - count * 6 // 10])
    names = tuple(map(str, range(classes)))
    return x.astype(np.float32), Task("y", [], np.arange(count), split, y, names)


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("c", [0.001, 1.0])
def test_logistic_probes_agree_with_scikit_learn(classes, c):
    x, task = problem(classes)
    train, test, y = task.rows(TRAIN), task.rows(TEST), task.targets
    fitted = LinearProbes(Features.of(x), train, task.rows(DEV)).classify(y, classes, [c])
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=2000, tol=1e-6))
    expected = theirs.fit(x[train].astype(float), y[train]).predict(x[test])
    found = fitted.outputs(test).argmax(1)
    assert abs((found == y[test]).mean() - (expected == y[test]).mean()) < 0.005
    assert (found == expected).mean() > 0.99


def test_ridge_probes_agree_with_scikit_learn():
    x, task = problem(7)
    train, y = task.rows(TRAIN), task.targets + 100.0
    fitted = LinearProbes(Features.of(x), train, task.rows(DEV)).regress(y)
    theirs = make_pipeline(StandardScaler(), Ridge(1 / fitted.chosen["C"]))
    expected = theirs.fit(x[train].astype(float), y[train]).predict(x)
    assert fitted.outputs(task.owner)[:, 0] == pytest.approx(expected, abs=1e-3)


def test_constant_features_give_the_majority_class():
    _, task = problem(2, shares=[0.8, 0.2])
    score = Probe().score(Features.of(np.full((len(task), 3), 0.1, np.float32)), task)
    assert not score.predictions.any()


def test_only_an_mlp_reads_a_product_of_features():
    x, task = problem(2, count=1500, width=4)
    x = np.random.default_rng(1).standard_normal(x.shape, np.float32)
    task.targets[:] = x[:, 0] * x[:, 1] > 0
    assert Probe("mlp", 32).score(Features.of(x), task).value > 0.93
    assert Probe().score(Features.of(x), task).value < 0.62


def test_intervals_cover_the_truth_when_a_sentences_examples_agree():
    rng, clusters = np.random.default_rng(0), np.arange(600) // 10
    found = [
        Share.among((rng.random(60) < 0.8)[clusters], groups=clusters).interval for _ in range(300)
    ]
    assert 0.91 < np.mean([low < 0.8 < high for low, high in found]) < 0.99


def test_the_online_code_is_short_only_where_there_is_a_signal():
    found = {}
    for signal in (0, 1):
        x, task = problem(4, 2000, signal=signal, shares=[0.7, 0.1, 0.1, 0.1])
        found[signal] = description_length(Probe(), Features.of(x), task)
    assert found[0].uniform_bits == pytest.approx(2000)
    assert found[0].prior_bits == pytest.approx(1357, rel=0.06)  # the labels' entropy
    assert found[0].bits == pytest.approx(found[0].prior_bits, rel=0.05)
    assert found[1].bits < found[1].prior_bits / 3


def test_leace_agrees_with_concept_erasure():
    x, task = problem(4)
    train = task.rows(TRAIN)
    z = torch.nn.functional.one_hot(torch.from_numpy(task.targets[train]))
    theirs = LeaceEraser.fit(
        torch.from_numpy(x[train]).double(), z, shrinkage=False, constrain_cov_trace=False
    )
    eraser = leace(x, task)
    assert eraser.on(x) == pytest.approx(theirs(torch.from_numpy(x).double()).numpy(), abs=1e-3)
    assert eraser.rank == 3
    assert eraser.on(eraser.on(x)) == pytest.approx(eraser.on(x), abs=1e-3)


def test_leace_erases_a_rare_class_too():
    x, task = problem(3, 40_000, 4, signal=0.05, shares=[0.6, 0.3995, 0.0005])
    train = task.rows(TRAIN)
    erased, y = leace(x, task).on(x)[train].astype(float), task.targets[train]
    assert np.ptp([erased[y == label].mean(0) for label in range(3)], axis=0).max() < 1e-4


@pytest.mark.parametrize("method", [leace, inlp])
def test_an_independent_classifier_finds_nothing_after_erasure(method):
    # On so few and so correlated features, INLP would end by removing every direction.
    x, task = problem(3, signal=0.8, mixed=method is leace)
    train, test, y = task.rows(TRAIN), task.rows(TEST), task.targets
    eraser, judge = method(x, task), make_pipeline(StandardScaler(), LogisticRegression())
    before, after = (
        judge.fit(z[train], y[train]).score(z[test], y[test]) for z in (x, eraser.on(x))
    )
    assert before > 0.9 and after < 0.4 and eraser.rank < x.shape[1]
    assert eraser.random_like(np.random.default_rng(0)).rank == eraser.rank
