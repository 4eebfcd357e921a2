"""Layers of a head that carry an automaton's answer from its units to the logits."""

from collections.abc import Sequence

import numpy as np
import torch

from seqaudit.core.words import Floats
from seqaudit.models.compute.head import ACTIVATIONS, Dense
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.intervals import UNSAID
from seqaudit.models.recurrent.compile.machines import SATURATED
from seqaudit.models.recurrent.compile.stack import Stack, as_float


def stored_layers(model: RecurrentClassifier) -> range:
    """The head's other layers are conventions, which apply an activation or swap the classes."""
    conventions = model.card.conventions
    before, after = conventions.state_activation != "none", conventions.output_activation != "none"
    return range(before, len(model.weights.head) - after)


def voting_layers(head: Sequence[Dense], stored: range, stack: Stack, vote: float) -> list[Dense]:
    """A partner for each of the `stored` layers of the head, with the same activation.

    The last gives `vote` for the answer and its opposite for other classes, or zeros for `UNSAID`.
    """
    answers, points = stack.patterns.answers, stack.points
    for dense in head[: stored.start]:
        points = _activated(dense, points)
    # The first kind of answer needs no unit. It is `UNSAID`, if that occurs.
    passed = SATURATED * np.where(answers[:, None] == np.unique(answers)[1:], 1.0, -1.0)
    layers = []
    for dense in head[stored.start : stored.stop - 1]:
        layers.append(_fitted(dense, points, passed))
        points = _activated(dense, passed)

    outputs = len(head[-1].bias)
    classes = np.arange(outputs) if outputs > 1 else np.array([1])
    votes = np.where(answers[:, None] == classes, vote, -vote) * (answers != UNSAID)[:, None]
    for dense in head[stored.stop :][::-1]:
        votes = votes @ dense.weight.double().numpy()
    return [*layers, _fitted(head[stored.stop - 1], points, votes)]


def _activated(dense: Dense, points: Floats) -> Floats:
    return ACTIVATIONS[dense.activation](torch.from_numpy(points)).numpy()


def _fitted(like: Dense, points: Floats, wanted: Floats) -> Dense:
    """The answer is an affine function of the points, so least squares finds it exactly."""
    inputs = np.column_stack([points, np.ones(len(points))])
    solution = np.linalg.lstsq(inputs, wanted, rcond=1e-7)[0].round(9)
    return Dense(as_float(solution[:-1].T), as_float(solution[-1]), like.activation)
