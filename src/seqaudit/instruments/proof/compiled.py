"""Compiling a claim's automaton into a network, and the boxes that prove what was compiled."""

from collections.abc import Sequence

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget
from seqaudit.core.words import Ints
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.checker.bounds import Array
from seqaudit.instruments.proof.checker.induction import MOST_STEPS, Claim, Invalid
from seqaudit.instruments.proof.graph import BoxGraph
from seqaudit.instruments.proof.growth import MOST_NUMBERS
from seqaudit.instruments.proof.loose import LooseNetwork
from seqaudit.instruments.proof.statement import Statement, checked_network
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.own_shape import compiled_into
from seqaudit.models.recurrent.compile.stack import DoesNotFit, Patterns

_LEAD = 8.0
_NOT_PROVED = "the compiled weights could not be proved, once rounded as the model stores them"


def compiled_for(
    model: RecurrentClassifier, statement: Statement, budget: Budget
) -> tuple[RecurrentClassifier, Proof]:
    """Weights of the model's own shapes, with nothing of its values. Raises `DoesNotFit`."""
    automaton = statement.image.compact
    transitions = over_rows(model, statement, automaton)
    compiled, patterns = compiled_into(model, transitions, automaton.outputs, lead_for(statement))
    return compiled, proofs_of(compiled, [statement], patterns, budget)[0]


def lead_for(statement: Statement) -> float:
    """A logit that decides the answer, wherever the threshold is."""
    return _LEAD + float(np.abs(statement.claim.offsets).max())


def over_rows(
    model: RecurrentClassifier, statement: Statement, automaton: Automaton, other: int | None = None
) -> Ints:
    """Transitions with a column for each row of the embedding.

    A row that is never fed leads to the state `other`, or else acts as the first symbol does.
    """
    columns, framing = _columns(statement), model.weights.framing
    idle = automaton.transitions[:, :1] if other is None else np.full((automaton.size, 1), other)
    table = idle.repeat(len(model.weights.embedding), 1)
    if framing.bos is not None:
        table[0, framing.bos] = 0
    if framing.eos is not None:
        table[:, framing.eos] = np.arange(automaton.size)
    table[:, columns] = automaton.transitions
    return table


def proofs_of(
    model: RecurrentClassifier,
    statements: Sequence[Statement],
    patterns: Patterns,
    budget: Budget,
    ranges: Array | float = np.nan,
) -> list[Proof]:
    """By a box for the start, and one for each pattern of the compiled units.

    `ranges` gives the greatest size of each number of a state, or NaN for the compiled units.
    """
    network, first = checked_network(model), statements[0]
    start = 0 if network.first is None else patterns.successors[0, model.weights.framing.bos]
    order = np.concatenate([[start], np.arange(len(patterns.answers))])
    successors = 1 + patterns.successors[order][:, _columns(first)]
    if len(order) * network.start().low.size > MOST_NUMBERS or successors.size > MOST_STEPS:
        raise DoesNotFit(f"its proof would take {len(order):,} boxes, which is too many")
    claim = Claim(successors, patterns.answers[order], first.claim.offsets)
    graph = BoxGraph(np.arange(len(order)), successors)
    if (boxes := LooseNetwork.of(network, ranges).grown(claim, graph, budget)) is None:
        raise DoesNotFit(_NOT_PROVED)
    try:
        return [Proof.checked(network, statement, boxes, budget) for statement in statements]
    except Invalid as error:
        raise DoesNotFit(_NOT_PROVED) from error


def _columns(statement: Statement) -> Ints:
    assert statement.feed is not None
    return statement.feed.columns
