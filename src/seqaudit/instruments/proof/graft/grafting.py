"""A graft, from the claims to the proofs about the grown network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Words
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.checker.network import LARGEST_MIX
from seqaudit.instruments.proof.compiled import lead_for, over_rows, proofs_of
from seqaudit.instruments.proof.graft.drift import drift
from seqaudit.instruments.proof.graft.joining import joined, with_sink
from seqaudit.instruments.proof.graft.outcome import GraftFacts, Grown
from seqaudit.instruments.proof.loose import ranges_of
from seqaudit.instruments.proof.statement import Statement, checked_network, state_positions
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.compile.grafting import grafted
from seqaudit.models.recurrent.compile.stack import DoesNotFit
from seqaudit.models.recurrent.weights import RecurrentWeights


@dataclass(frozen=True, eq=False)
class Graft:
    """Attributes:
    proofs: One for each statement.
    """

    model: RecurrentClassifier
    proofs: Sequence[Proof]
    facts: GraftFacts


def graft(
    model: RecurrentClassifier,
    statements: Sequence[Statement],
    given: Words,
    budget: Budget,
    rng: np.random.Generator,
) -> Graft:
    """For statements with no `contradiction`. Raises `DoesNotFit` or `OutOfTime`.

    The logits of `given` are compared before and after, with those of words that are drawn.
    """
    report_progress("grafting the automaton")
    old, (automaton, sink) = model.weights, with_sink(joined(statements))
    if any(x.cell.startswith("gru") and x.initial[0].abs().max() > LARGEST_MIX for x in old.layers):
        raise DoesNotFit(f"its GRU starts from a state with a number beyond {LARGEST_MIX:g}")
    ranges = [part for layer in checked_network(model).layers for part in ranges_of(layer)]
    largest = torch.from_numpy(np.concatenate(ranges)[state_positions(old, old.readout)]).float()
    transitions = over_rows(model, statements[0], automaton, sink)
    done = grafted(model, transitions, automaton.outputs, largest, lead_for(statements[0]))

    # In each part of the new state the old numbers come first, and the new ones are followed.
    new = done.model.weights
    widths = [len(part) for layer in new.layers for part in layer.initial]
    loose = [
        np.pad(part, (0, width - len(part)), constant_values=np.nan)
        for part, width in zip(ranges, widths, strict=True)
    ]
    report_progress("proving the graft")
    proofs = proofs_of(done.model, statements, done.patterns, budget, np.concatenate(loose))
    report_progress("comparing the logits of other words")
    facts = GraftFacts(
        states=automaton.size,
        units=new.layers[0].units - old.layers[0].units,
        sizes=_sizes(model, done.model),
        vote=round(done.vote, 3),
        drift=drift(model, done.model, statements, automaton, given, rng),
        read_alike=_read_alike(model, automaton),
    )
    return Graft(done.model, proofs, facts)


def _sizes(old: RecurrentClassifier, new: RecurrentClassifier) -> list[Grown]:
    def sizes(weights: RecurrentWeights) -> dict[str, int]:
        found = {}
        for number, layer in enumerate(weights.layers, 1):
            name = f"layer {number}" if len(weights.layers) > 1 else "the recurrent layer"
            found[f"units of {name}"] = layer.units
            if layer.projection is not None:
                found[f"projection of {name}"] = layer.hidden
        found["width of the embedding"] = weights.embedding.shape[1]
        for number, dense in enumerate(weights.head[:-1], 1):
            found[f"units of the head's layer {number}"] = len(dense.bias)
        return found

    before, after = (
        sizes(each.weights) | {"weights": sum(t.numel() for t in each.tensors.values())}
        for each in (old, new)
    )
    grown = [part for part in before if after[part] != before[part]]
    return [Grown(part=part, before=before[part], after=after[part]) for part in grown]


def _read_alike(model: RecurrentClassifier, automaton: Automaton) -> str | None:
    framing, reasons = model.weights.framing, []
    if framing.room is not None:
        kept = "first" if framing.truncate == "right" else "last"
        reasons.append(f"reads only the {kept} {framing.room:,} symbols")
    ways = {"pad": "reads unknown symbols as padding", "drop": "leaves unknown symbols out"}
    if (unknown := model.card.conventions.unknown) in ways:
        reasons.append(ways[unknown])
    elif (column := model.alphabet.positions.get(str(model.unknown_token))) is not None:
        is_live = automaton.distances_to(automaton.outputs != ANY) >= 0
        if is_live[automaton.transitions[:, column]].any():
            reasons.append(f"reads all unknown symbols as {model.unknown_token}")
    return " and ".join(reasons) or None
