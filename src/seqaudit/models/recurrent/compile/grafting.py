"""An automaton compiled beside a network's own units, with a vote that outweighs its head."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from seqaudit.core.words import Ints
from seqaudit.models.compute.cells import CELLS
from seqaudit.models.compute.head import Dense
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.heads import stored_layers, voting_layers
from seqaudit.models.recurrent.compile.stack import DoesNotFit, Patterns, Stack, StackPlan
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

_MOST_COLUMNS = 8
_SURPLUS = 1.1  # of the vote over the greatest logit, for the slack in a proof's bounds


@dataclass(frozen=True, eq=False)
class Grafted:
    """Attributes:
    vote: What is added to the logit of an answer, and taken from the others.
    """

    model: RecurrentClassifier
    patterns: Patterns
    vote: float


def grafted(
    model: RecurrentClassifier, transitions: Ints, answers: Ints, largest: Tensor, lead: float
) -> Grafted:
    """Old and new units never read each other, so where the answer is `UNSAID` nothing changes.

    Elsewhere it wins by `lead`. `transitions` are by state and row of the embedding, and `largest`
    bounds each number that the old head reads. Raises `DoesNotFit`.
    """
    old, stored = model.weights, stored_layers(model)
    plan = StackPlan(model, transitions, answers, _MOST_COLUMNS)
    if old.readout == "cell":
        raise DoesNotFit("its head reads the LSTM's cells, which have no bound")
    # The layers of one torch module have the same size, and more units than a projection has.
    count, projected = max(plan.units), max(plan.states)
    if any(layer.projection is not None for layer in old.layers):
        count = max(count, projected)
    stack = plan.built([count] * len(old.layers), [projected] * len(old.layers))

    embedding, layers = old.embedding, list(map(_beside, old.layers, stack.layers))
    if stack.columns is not None:
        embedding = torch.hstack([embedding, stack.columns])
    else:  # both read the same input, so its two copies become one
        layers[0] = replace(layers[0], input_weight=torch.add(*layers[0].input_weight.chunk(2, 1)))
    vote = _SURPLUS * _greatest_logit(old.head[: stored.stop], largest) + lead
    head = _grown_head(old, stored, stack, vote)
    weights = replace(old, embedding=embedding, layers=tuple(layers), head=head)
    return Grafted(model.with_weights(weights), stack.patterns, vote)


def _beside(old: RecurrentLayer, new: RecurrentLayer) -> RecurrentLayer:
    def by_gate(one: Tensor, other: Tensor) -> Tensor:
        gates = CELLS[old.cell].gates
        pairs = zip(one.chunk(gates), other.chunk(gates), strict=True)
        return torch.cat([torch.block_diag(*p) if one.dim() == 2 else torch.cat(p) for p in pairs])

    projections = [each for each in (old.projection, new.projection) if each is not None]
    return RecurrentLayer(
        old.cell,
        by_gate(old.input_weight, new.input_weight),
        by_gate(old.hidden_weight, new.hidden_weight),
        by_gate(old.input_bias, new.input_bias),
        by_gate(old.hidden_bias, new.hidden_bias),
        tuple(torch.cat(pair) for pair in zip(old.initial, new.initial, strict=True)),
        torch.block_diag(*projections) if projections else None,
    )


def _grown_head(
    old: RecurrentWeights, stored: range, stack: Stack, vote: float
) -> tuple[Dense, ...]:
    pairs = zip(stored, voting_layers(old.head, stored, stack, vote), strict=True)
    *hidden, (last, voting) = ((old.head[at], new) for at, new in pairs)
    grown = [
        Dense(torch.block_diag(a.weight, b.weight), torch.cat([a.bias, b.bias]), a.activation)
        for a, b in hidden
    ]
    weight = torch.hstack([last.weight, voting.weight])
    grown.append(Dense(weight, last.bias + voting.bias, last.activation))

    # The columns are the old units and then the new, but a head reads them layer by layer.
    first = 0 if old.readout == "layers" else -1
    widths = [layer.hidden for layer in (*old.layers[first:], *stack.layers[first:])]
    blocks, half = grown[0].weight.split(widths, 1), len(widths) // 2
    in_order = [block for pair in zip(blocks[:half], blocks[half:], strict=True) for block in pair]
    grown[0] = replace(grown[0], weight=torch.hstack(in_order))
    width = sum(widths)
    before = [
        Dense(torch.eye(width), torch.zeros(width), each.activation)
        for each in old.head[: stored.start]
    ]
    return (*before, *grown, *old.head[stored.stop :])


def _greatest_logit(head: Sequence[Dense], size: Tensor) -> float:
    """A bound on the sums of the last layer, for inputs of at most this size."""
    sums = size
    for dense in head:
        sums = dense.weight.abs() @ size + dense.bias.abs()
        # No other activation makes a number larger.
        size = torch.ones_like(sums) if dense.activation in ("tanh", "sigmoid") else sums
    return float(sums.max())
