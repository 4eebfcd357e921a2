"""Whatever float32 computes from a point of a box lies inside the checker's bounds."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from proof.subjects import ACTIVATIONS, CELLS, classifier, late_fault_tensors, random_model
from torch import nn

from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.proof import checker
from seqaudit.instruments.proof.checker.bounds import EXACT, FLOAT32, Box
from seqaudit.instruments.proof.checker.network import LARGEST_CELL
from seqaudit.instruments.proof.statement import checked_network
from seqaudit.instruments.proof.tuning.smooth import SmoothNetwork


@st.composite
def models(draw):
    cell, layers = draw(st.sampled_from(CELLS)), draw(st.integers(1, 3))
    readouts = ["last"] + ["cell"] * (cell == "lstm") + ["layers"] * (layers > 1)
    projected = cell == "lstm" and draw(st.booleans())
    return random_model(
        cell,
        gain=draw(st.sampled_from([0.3, 1.0, 4.0, 30.0])),
        activation=draw(st.sampled_from([None, *ACTIVATIONS])),
        framed=draw(st.booleans()),
        readout=draw(st.sampled_from(readouts)),
        num_layers=layers,
        outputs=draw(st.integers(1, 4)),
        learned_start=draw(st.booleans()),
        seed=draw(st.integers(0, 999)),
        **({"proj_size": 4} if projected else {}),
    )


def boxes_and_points(width, radius, rng, count=6, each=50):
    """Half of the points are corners, where bounds are tight."""
    centres = rng.normal(0, 1, (count, width)).astype(np.float32)
    radii = (radius * rng.random((count, width))).astype(np.float32)
    low, high = centres - radii, centres + radii
    sources = np.arange(count).repeat(each)
    place = rng.random((len(sources), width), np.float32)
    place[::2] = place[::2].round()
    points = (low[sources] + place * (high - low)[sources]).clip(low[sources], high[sources])
    return Box(low.astype(float), high.astype(float)), sources, points


def point(values):
    return Box(np.asarray(values, float), np.asarray(values, float))


def leads(scores, classes):
    scores, rows = scores.astype(float), np.arange(len(classes))
    own = scores[rows, classes]
    scores[rows, classes] = -np.inf
    return own - scores.max(1)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(models(), st.sampled_from([0, 1e-4, 0.05, 1.0, 20.0]), st.integers(0, 999))
def test_points_of_a_box_stay_inside_its_image_and_its_margin(model, radius, seed):
    rng, network, stepper = np.random.default_rng(seed), checked_network(model), model.stepper()
    assert network.start().contains(point(stepper.start())).all()
    boxes, sources, points = boxes_and_points(stepper.start().shape[1], radius, rng)
    symbols = rng.integers(2, size=len(sources))
    stepped = stepper.step(torch.from_numpy(points), symbols)
    assert network.step(boxes, sources, symbols).contains(point(stepped)).all()

    classes = rng.integers(len(model.labels), size=len(sources))
    margins = network.margins(boxes[sources], classes, np.zeros(len(model.labels)))
    assert (margins <= leads(stepper.scores(torch.from_numpy(points), Budget()), classes)).all()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(models(), st.lists(st.integers(0, 1), max_size=6))
def test_bounds_along_a_word_hold_the_ordinary_forward_pass(model, word):
    classes, offsets = np.arange(len(model.labels)), np.zeros(len(model.labels))
    real = leads(model.scores(Words.of([word] * len(classes))), classes)
    found = {}
    for hardware in (FLOAT32, EXACT):
        network = replace(checked_network(model), hardware=hardware)
        box = network.start()
        for symbol in word:
            box = network.step(box, np.array([0]), np.array([symbol]))
        found[hardware] = network.margins(box[0 * classes], classes, offsets)
    assert (found[FLOAT32] <= real).all()
    # Bounds that held only by being useless would fail here.
    assert (np.abs(found[EXACT] - real) <= real - found[FLOAT32] + 1e-4).all()
    if model.tensors["rnn.weight_hh_l0"].abs().max() < 0.5:
        np.testing.assert_allclose(found[FLOAT32], real, atol=0.02)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(models(), st.integers(0, 999))
def test_the_tuners_bounds_are_the_checkers_without_rounding(model, seed):
    rng, smooth = np.random.default_rng(seed), SmoothNetwork(model, model.weights)
    network = replace(checked_network(model), hardware=EXACT)
    boxes, sources, _ = boxes_and_points(smooth.start().shape[2], 0.1, rng, each=2)
    symbols = rng.integers(2, size=len(sources))
    stacked = torch.tensor(np.stack([boxes.low, boxes.high])).float()
    images = smooth.step(stacked, torch.from_numpy(symbols), torch.from_numpy(sources))
    exact = network.step(boxes, sources, symbols)
    np.testing.assert_allclose(images, [exact.low, exact.high], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("seed", range(4))
def test_the_rounding_bound_holds_in_any_order_of_summation(seed):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=300) * 10.0 ** rng.integers(-3, 4, 300)).astype(np.float32)
    weight = rng.normal(size=300).astype(np.float32)
    terms = x * weight
    orders = [
        np.argsort(terms),
        np.argsort(-np.abs(terms)),
        *(rng.permutation(300) for _ in range(200)),
    ]
    sums = point([[np.cumsum(terms[order], dtype=np.float32)[-1]] for order in orders])
    given = point(x[None]), weight[None].astype(float), np.zeros(1), 301
    assert FLOAT32.linear(*given).contains(sums).all()
    assert not EXACT.linear(*given).contains(sums).any()


def test_the_rounding_bound_holds_where_every_rounding_goes_the_same_way():
    x = np.array([1] + [2.0**-24 * 1.001] * 999, np.float32)
    total = point([np.cumsum(x, dtype=np.float32)[-1:]])
    bounds = FLOAT32.linear(point(x[None]), np.ones((1, 1000)), np.zeros(1), 1001)
    assert bounds.contains(total).all()
    assert total.low - x.astype(float).sum() > (bounds.high - bounds.low) / 5


def test_torch_keeps_what_is_assumed_of_sigmoid_and_tanh():
    x = torch.cat([torch.linspace(-30, 30, 200_001), torch.tensor([-1e30, 1e30, 1e-40])])
    exact = x.double()
    for curve, least in ((torch.sigmoid, 0), (torch.tanh, -1)):
        assert (curve(x) - curve(exact)).abs().max() < FLOAT32.curve_error / 10
        assert least <= curve(x).min() <= curve(x).max() <= 1
    fused = nn.LSTM(1, 1)  # with its gates held open, c is tanh of the input
    for weight in fused.parameters():
        nn.init.zeros_(weight)
    with torch.no_grad():
        fused.weight_ih_l0[2], fused.bias_ih_l0[0] = 1, 100
        c = fused(x[None, :, None])[1][1].flatten()
    assert (c - exact.tanh()).abs().max() < FLOAT32.curve_error / 10
    assert c.abs().max() <= 1


def test_a_counting_cell_stops_at_the_largest_value():
    assert np.float32(LARGEST_CELL) + np.float32(1) == LARGEST_CELL
    network = checked_network(classifier(late_fault_tensors(1), "01"))
    top = point([[1, LARGEST_CELL]])
    assert network.step(top, np.array([0]), np.array([1])).high[0, 1] == LARGEST_CELL


@pytest.mark.parametrize("value", [1e38, np.inf, np.nan])
def test_sums_that_may_overflow_have_no_bounds(value):
    with np.errstate(all="ignore"):
        bounds = FLOAT32.linear(point([[8, 8]]), np.array([[value, -value]]), np.zeros(1), 3)
        assert not Box(np.zeros((1, 1)), np.ones((1, 1))).contains(FLOAT32.sigmoid(bounds)).any()


def test_the_checker_imports_only_numpy_and_itself():
    imported = set()
    for file in Path(checker.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module)
    packages = {name.split(".")[0] for name in imported}
    assert packages == {"numpy", "math", "typing", "dataclasses", "functools", "collections"}
