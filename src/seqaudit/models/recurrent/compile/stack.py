"""Layers that run an automaton, in the cells of a given network.

The bottom layer follows the states. Each layer above it only passes the answer on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Floats, Ints
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.intervals import Plan, plan_of
from seqaudit.models.recurrent.compile.machines import SATURATED
from seqaudit.models.recurrent.weights import RecurrentLayer

MOST_STATES = 1_000


class DoesNotFit(InputError):
    """The message is a clause that says why an automaton cannot be put into this network."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """The ways in which the units can be on. Pattern 0 is that before the first token.

    Attributes:
        successors: By pattern and row of the embedding.
        answers: A class for each pattern, or `UNSAID`.
    """

    successors: Ints
    answers: Ints


@dataclass(frozen=True, eq=False)
class Stack:
    """Attributes:
    columns: What the bottom layer reads of each token. None if it is fed numbers.
    points: What the head reads in each pattern.
    """

    columns: Tensor | None
    layers: tuple[RecurrentLayer, ...]
    patterns: Patterns
    points: Floats


class StackPlan:
    """The units that an automaton takes in each layer of a network."""

    def __init__(
        self, model: RecurrentClassifier, transitions: Ints, answers: Ints, columns: int
    ) -> None:
        """`transitions` are by state and row of the embedding, and the start is state 0.

        Up to so many `columns` of embedding are used.
        """
        like = model.weights
        if any(layer.cell == "relu" for layer in like.layers):
            raise DoesNotFit("ReLU units have no bound at which to rest")
        if len(answers) > MOST_STATES:
            raise DoesNotFit(
                f"the automaton has {len(answers):,} states, and the limit is {MOST_STATES:,}"
            )
        self._like, self._transitions, self._answers = like, transitions, answers
        self._has_columns = not model.takes_numbers
        # An LSTM's c has passed one gate, and the paper's GRU has no gate of its own for a unit.
        two_sided = [layer.cell in ("lstm", "gru") for layer in like.layers]
        two_sided[-1] &= like.readout != "cell"
        lines = columns if self._has_columns else 1
        self._plans = [plan_of(transitions, answers, lines, two_sided[0])]
        # Above, the states and the symbols are both the answers, with that of the start first.
        kinds = np.array(list(dict.fromkeys(answers.tolist())))
        self._kinds = (answers[:, None] == kinds).argmax(1)
        passing = np.tile(np.arange(len(kinds)), (len(kinds), 1))
        self._plans += [plan_of(passing, kinds, 1, each) for each in two_sided[1:]]

    @property
    def units(self) -> list[int]:
        return [plan.units for plan in self._plans]

    @property
    def states(self) -> list[int]:
        """For each layer, how wide a projection of its units must be."""
        return [len(plan.reading) for plan in self._plans]

    def built(self, units: Sequence[int], projected: Sequence[int]) -> Stack:
        """With so many units in each layer, and so wide a projection where a layer has one."""
        plans = [plan.padded(count) for plan, count in zip(self._plans, units, strict=True)]
        on, states, successors = _patterns(plans[0], self._transitions)
        columns, places, origins = self._inputs(plans[0].places)
        layers, points, kinds = [], [], self._kinds
        for at, (like, plan) in enumerate(zip(self._like.layers, plans, strict=True)):
            if at:
                on = plan.after(0, self._kinds[states])
                on[0] = False
            layer, reading, shown = _layer(like, plan, places, origins, projected[at], on)
            layers.append(layer)
            points.append(shown)
            if at + 1 < len(plans):
                above = plans[at + 1].places[:, kinds].astype(np.float64)
                places, origins, kinds = above @ reading, above[:, 0], np.unique(self._kinds)
        read = {"layers": np.hstack(points), "cell": 1.0 * on}.get(self._like.readout, points[-1])
        return Stack(columns, tuple(layers), Patterns(successors, self._answers[states]), read)

    def _inputs(self, places: Ints) -> tuple[Tensor | None, Floats, Floats]:
        """New columns, and the weight and bias that turn an input into its place on each line."""
        given = self._like.embedding.double().numpy()
        if not self._has_columns:
            slope, origin = np.polyfit(given[:, 0], places[0], 1)
            if not np.allclose(slope * given[:, 0] + origin, places[0], atol=1e-3):
                raise DoesNotFit("it is fed numbers, which do not set its symbols evenly apart")
            return None, np.array([[slope]]), np.array([origin])
        # Padding is often a row of zeros, and the user's code may count on that.
        origins = places[:, np.abs(given).sum(1).argmin()]
        moved = places.T - origins
        # Rows stay as short as the given ones, since an embedding may have a `max_norm`.
        room = np.linalg.norm(given, axis=1).max() / max(1, np.linalg.norm(moved, axis=1).max())
        scale = 2.0 ** np.floor(np.log2(min(room, 1) or 1))
        return as_float(scale * moved), np.eye(len(places)) / scale, origins.astype(np.float64)


def as_float(array: Floats) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def _patterns(plan: Plan, transitions: Ints) -> tuple[Bools, Ints, Ints]:
    """For each pattern: the units that are on, its state, and the pattern after each token."""
    _, tokens, spread = np.unique(plan.places, axis=1, return_index=True, return_inverse=True)
    patterns, states = [np.zeros(plan.units, bool)], [0]
    numbers: dict[bytes, int] = {}
    moves = np.zeros((len(transitions), len(tokens)), np.int64)
    for state in range(len(transitions)):
        for at, on in enumerate(plan.after(state, tokens)):
            moves[state, at] = numbers.setdefault(on.tobytes(), len(patterns))
            if moves[state, at] == len(patterns):
                patterns.append(on)
                states.append(transitions[state, tokens[at]])
    return np.array(patterns), np.array(states), moves[states][:, spread.ravel()]


def _layer(
    like: RecurrentLayer, plan: Plan, places: Floats, origins: Floats, projected: int, on: Bools
) -> tuple[RecurrentLayer, Floats, Floats]:
    """The layer; the plan's `reading` in terms of its h; and its h in each of the patterns `on`."""
    units, projection = np.eye(plan.units), None
    if like.cell == "lstm":
        reading, shown = plan.reading / np.tanh(1), np.tanh(1) * on
    else:  # off is -1, but 0 at the start: the opposite of unit 0 either way
        reading, shown = plan.reading @ (units + units[0]) / 2, 2.0 * on - on[:, :1]
    if like.projection is not None:
        projection = np.pad(reading, ((0, projected - len(reading)), (0, 0)))
        reading, shown = np.eye(len(reading), projected), shown @ projection.T

    # Each is a weight on the input, a weight on h, a bias of the input and a bias of h.
    place, origin, zeros = places[plan.line], origins[plan.line], np.zeros(plan.units)
    lower = place, -plan.low @ reading, origin - plan.low[:, 0] + 0.5, zeros
    upper = -place, plan.high @ reading, plan.high[:, 0] - origin + 0.5, zeros
    opened = 0 * place, 0 * lower[1], zeros + 0.5, zeros
    shut = 0 * place, 0 * lower[1], zeros - 0.5, zeros
    # While a GRU's reset gate is shut, only the input's part is left, and that is negative.
    upper_or_off = -place, upper[1], -origin - 0.5, plan.high[:, 0] + 1.0
    gates = {
        "lstm": (lower, shut, opened, upper),
        "gru": (lower, shut, upper_or_off),
        "gru-paper": (opened, shut, lower),
        "rnn": (lower,),
    }[like.cell]
    w, u, b, d = (
        as_float(2 * SATURATED * np.concatenate(part)) for part in zip(*gates, strict=True)
    )
    initial = (torch.zeros(u.shape[1]), torch.zeros(plan.units))[: len(like.initial)]
    matrix = None if projection is None else as_float(projection)
    return RecurrentLayer(like.cell, w, u, b, d, initial, matrix), reading, shown
