"""What is to be proved, and a model's weights, in the checker's terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.machine import are_verdicts
from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints, Label, Words
from seqaudit.instruments.extraction.reference import Domain, Reference, label_key
from seqaudit.instruments.proof.checker.bounds import Array
from seqaudit.instruments.proof.checker.induction import ANY, Claim
from seqaudit.instruments.proof.checker.network import Layer, Network
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.compute.cells import CORE_CELLS
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.weights import RecurrentWeights

_MOST_TABULATED = 20_000  # words of a specification that is only a function


@dataclass(frozen=True, eq=False)
class Statement:
    """A model with these `labels` answers as `spec` does, on all words that `within` accepts."""

    spec: Automaton
    labels: Sequence[Label]
    within: Automaton | None = None
    max_length: int | None = None
    threshold: float = 0.5

    @classmethod
    def of(
        cls, model: Classifier, reference: Reference, domain: Domain, threshold: float
    ) -> "Statement | None":
        """None unless the reference and the domain are both finite automata, or can be made so."""
        spec = finite_form(reference, model, domain.max_length)
        within = finite_form(domain.within, model, domain.max_length) if domain.within else None
        if spec is None or (domain.within and within is None):
            return None
        return cls(spec, model.labels, within, domain.max_length, threshold)

    def missing_labels(self) -> list[Label]:
        """Answers that the specification asks for and the model cannot give."""
        if self.product.outputs.max() < len(self.labels):
            return []
        known = set(map(label_key, self.labels))
        return [label for label in self.spec.labels if label_key(label) not in known]

    @cached_property
    def claim(self) -> Claim:
        offsets = logit_offsets(self.labels, self.threshold)
        longest = math.inf if self.max_length is None else self.max_length
        return Claim(self.product.transitions, self.product.outputs, offsets, longest)

    @cached_property
    def product(self) -> Automaton:
        """Its outputs are the model's classes, `ANY`, or one more than it has."""
        spec, known = self.spec, {label_key(label): at for at, label in enumerate(self.labels)}
        classes = np.array([known.get(label_key(label), len(known)) for label in spec.labels])
        table, answers, start = spec.transitions, classes[spec.outputs], spec.start
        if (within := self.within) is not None:
            check_size(spec.size * within.size, len(spec.alphabet))
            inside = np.array([label_key(label) == "1" for label in within.labels])[within.outputs]
            table = (table[:, None] * within.size + within.transitions).reshape(-1, table.shape[1])
            answers = np.where(inside, answers[:, None], ANY).ravel()
            start = start * within.size + within.start
        labels = tuple(range(len(known) + 2))
        shifted = Automaton(spec.alphabet, table, answers - ANY, start, labels).minimized()
        return Automaton(spec.alphabet, shifted.transitions, shifted.outputs + ANY, 0, labels)


def logit_offsets(labels: Sequence[Label], threshold: float) -> Array:
    """With these added, the largest logit is the model's answer."""
    offsets = np.zeros(len(labels))
    offsets[1] = math.log((1 - threshold) / threshold) if are_verdicts(labels) else 0
    return offsets


def finite_form(reference: Reference, model: Classifier, longest: int | None) -> Automaton | None:
    """An automaton that answers as the reference does on words of up to `longest` symbols."""
    if reference.automaton is not None or longest is None:
        return reference.automaton
    if isinstance(machine := reference.machine, CounterMachine):
        # A count that has passed this bound cannot be back at zero in time.
        bound = math.ceil(longest * np.abs(machine.steps).max(initial=0) / 2)
        try:
            return machine.unrolled(bound).minimized()
        except InputError:  # too many states
            return None
    symbols, words = len(model.alphabet), [Words.of([()])]
    for _ in range(longest):
        if sum(map(len, words)) + len(words[-1]) * symbols > _MOST_TABULATED:
            return None
        parents, last = np.divmod(np.arange(len(words[-1]) * symbols), symbols)
        words.append(words[-1][parents] + Words.rows(last[:, None]))
    found, outputs = np.unique(reference.confirm(Words.stack(words)), return_inverse=True)
    children = np.arange(1, len(outputs) * symbols + 1).reshape(-1, symbols)
    table = np.where(children < len(outputs), children, 0)  # no word goes on from a leaf
    labels = tuple(map(reference.label, found.tolist()))
    return Automaton(model.alphabet, table, outputs, 0, labels).minimized()


def provable(model: Model) -> RecurrentClassifier:
    """The model, if it is of a kind that proofs cover."""
    if isinstance(model, Tagger):
        problem = "it answers at each position"
    elif not isinstance(model, RecurrentClassifier):
        problem = "its layers are not known"
    elif model.weights.backward:
        problem = "it is bidirectional"
    elif any(layer.relayed for layer in model.weights.layers):
        problem = "its head reads the last input and the state before it"
    elif others := {layer.cell for layer in model.weights.layers} - set(CORE_CELLS):
        problem = f"it has the cell {min(others)!r}"
    elif not model.weights.is_stepwise:
        problem = "it reads words padded or cut to a fixed length (--pad-to 0 lifts that)"
    elif model.weights.readout in ("mean", "max"):
        problem = "it pools over all its steps"
    else:
        return model
    raise InputError(
        "A proof needs the weights of a left-to-right LSTM, GRU or RNN whose head reads its last "
        f"state, but {problem}. `check` searches any model for faults."
    )


def token_rows(model: RecurrentClassifier) -> tuple[list[int], int | None, int | None]:
    """The embedding rows that are read, and where the start and end tokens are among them."""
    rows, framing = list(model.vocabulary.rows), model.weights.framing
    first = None if framing.bos is None else len(rows)
    last = None if framing.eos is None else len(rows) + 1
    return [*rows, framing.bos or 0, framing.eos or 0], first, last


def state_positions(weights: RecurrentWeights, readout: str) -> Ints:
    """Where in a state the parts lie that this read-out takes."""
    widths = [len(part) for layer in weights.layers for part in layer.initial]
    parts = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
    firsts = np.cumsum([0, *(len(layer.initial) for layer in weights.layers)])[:-1]
    chosen = {"layers": firsts, "cell": firsts[-1:] + 1}.get(readout, firsts[-1:])
    return np.concatenate([parts[at] for at in chosen])


def checked_network(model: RecurrentClassifier) -> Network:
    weights = model.weights
    layers = tuple(
        Layer(
            layer.cell,
            _exact(layer.input_weight),
            _exact(layer.hidden_weight),
            _exact(layer.input_bias),
            _exact(layer.hidden_bias),
            tuple(map(_exact, layer.initial)),
            None if layer.projection is None else _exact(layer.projection),
        )
        for layer in weights.layers
    )
    head = [(_exact(dense.weight), _exact(dense.bias), dense.activation) for dense in weights.head]
    if weights.outputs == 1:  # rejecting has the logit 0
        head[-1] = np.pad(head[-1][0], ((1, 0), (0, 0))), np.pad(head[-1][1], (1, 0)), "none"
    rows, first, last = token_rows(model)
    read = state_positions(weights, weights.readout)
    return Network(_exact(weights.embedding[rows]), layers, tuple(head), read, first, last)


def _exact(tensor: Tensor) -> Array:
    return tensor.detach().to(torch.float64).numpy()
