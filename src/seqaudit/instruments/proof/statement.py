"""What is to be proved, and a model's weights, in the checker's terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.machine import are_verdicts
from seqaudit.core.errors import InputError
from seqaudit.core.words import Bools, Code, Ints, Label, Words
from seqaudit.instruments.extraction.reference import Domain, Reference, label_key
from seqaudit.instruments.proof.checker.bounds import Array
from seqaudit.instruments.proof.checker.induction import ANY, Claim
from seqaudit.instruments.proof.checker.network import Layer, Network
from seqaudit.instruments.proof.feed import Feed, token_rows
from seqaudit.instruments.proof.image import Image
from seqaudit.instruments.proof.routes import routes_of
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.weights import RecurrentWeights

_MOST_TABULATED = 20_000  # words of a specification that is only a function


@dataclass(frozen=True)
class Wording:
    """How a statement was written down.

    Attributes:
        name, label: Those of a property.
        spec, within: The SPEC and the domain as `regex:PATTERN`, where they were given so.
        left_out: The symbols that the model reads and the statement says nothing of.
    """

    name: str | None = None
    label: str | None = None
    spec: str | None = None
    within: str | None = None
    left_out: str | None = None


@dataclass(frozen=True, eq=False)
class Statement:
    """A model with these `labels` answers as `spec` does, on all words that `within` accepts.

    Attributes:
        feed: How the model is fed the symbols of `spec`. None if they are its own, as they come.
        wanted: For a one-sided statement, the class of all words that `spec` accepts. It says
            nothing of the others.
        counts_tokens: False to claim the same of any amount of padding, which is stronger.
    """

    spec: Automaton
    labels: Sequence[Label]
    within: Automaton | None = None
    max_length: int | None = None
    threshold: float = 0.5
    feed: Feed | None = None
    wanted: int | None = None
    wording: Wording = Wording()
    counts_tokens: bool = True

    @classmethod
    def of(
        cls, model: RecurrentClassifier, reference: Reference, domain: Domain, threshold: float
    ) -> "Statement | None":
        """None unless the reference and the domain are both finite automata, or can be made so."""
        spec = finite_form(reference, model, domain.max_length)
        within = finite_form(domain.within, model, domain.max_length) if domain.within else None
        if spec is None or (domain.within and within is None):
            return None
        feed = Feed.of(model, spec.alphabet)
        return cls(spec, model.labels, within, domain.max_length, threshold, feed)

    def missing_labels(self) -> list[Label]:
        """Answers that the specification asks for and the model cannot give."""
        if self.product.outputs.max() < len(self.labels):
            return []
        known = set(map(label_key, self.labels))
        return [label for label in self.spec.labels if label_key(label) not in known]

    @property
    def is_empty(self) -> bool:
        """Whether it is about no word at all."""
        shortest = self.product.distances_to(self.product.outputs != ANY)[0]
        return not 0 <= shortest <= self._longest

    @property
    def is_framed(self) -> bool:
        """Whether words are padded or cut, so that a count of tokens is no count of symbols."""
        return self.feed is not None and self.feed.framing.limit is not None

    @property
    def is_direct(self) -> bool:
        """Whether each symbol is fed as the model's symbol of that name, and nothing else is."""
        return self.feed is None or (not self.is_framed and self.feed.tokens == self.spec.alphabet)

    @cached_property
    def claim(self) -> Claim:
        offsets = logit_offsets(self.labels, self.threshold)
        longest = self.image.longest if self.is_framed else self._longest
        return Claim(self.fed.transitions, self.fed.outputs, offsets, longest)

    @cached_property
    def fed(self) -> Automaton:
        """As `product`, for the tokens that the network is fed."""
        if self.is_direct:
            return self.product
        return (self.image if self.is_framed else self.unframed).exact

    @cached_property
    def image(self) -> Image:
        assert self.feed is not None
        routes = routes_of(self.product, self.feed, self._longest)
        image = Image(self.product, self.feed, routes, len(self.labels))
        return image if self.counts_tokens else image.of_any_length()

    @cached_property
    def unframed(self) -> Image:
        """Over the model's own symbols, before any cutting or padding, and of any length."""
        assert self.feed is not None
        feed = self.feed.unframed()
        return Image(self.product, feed, routes_of(self.product, feed, math.inf), len(self.labels))

    @property
    def as_read(self) -> Automaton:
        """As `product`, over the model's own symbols, of which one may stand for many."""
        if self.feed is None or self.feed.unframed().tokens == self.spec.alphabet:
            return self.product
        return self.unframed.exact

    def for_tuning(self) -> "Statement":
        """A network learns a rule more easily if its boxes need not count the padding."""
        stronger = replace(self, counts_tokens=False)
        return stronger if self.is_framed and not stronger.clash() else self

    def clash(self) -> dict[int, Code] | None:
        """Words that are read alike but should get different classes: one for each class."""
        if self.is_direct or self.missing_labels():
            return None
        impossible = np.flatnonzero(self.fed.outputs == len(self.labels))
        if not len(impossible):
            return None
        tokens = self.fed.access_word(int(impossible[0]))  # states are numbered breadth first
        if len(tokens) > self.claim.max_length:
            return None
        return (self.image if self.is_framed else self.unframed).words_behind(tokens)

    @cached_property
    def product(self) -> Automaton:
        """Its outputs are the model's classes, `ANY`, or one more than it has."""
        spec, known = self.spec, {label_key(label): at for at, label in enumerate(self.labels)}
        if self.wanted is None:
            classes = np.array([known.get(label_key(label), len(known)) for label in spec.labels])
            answers = classes[spec.outputs]
        else:
            answers = np.where(accepting_states(spec), self.wanted, ANY)
        table, start = spec.transitions, spec.start
        if (within := self.within) is not None:
            check_size(spec.size * within.size, len(spec.alphabet))
            table = (table[:, None] * within.size + within.transitions).reshape(-1, table.shape[1])
            answers = np.where(accepting_states(within), answers[:, None], ANY).ravel()
            start = start * within.size + within.start
        labels = tuple(range(len(known) + 2))
        shifted = Automaton(spec.alphabet, table, answers - ANY, start, labels).minimized()
        return Automaton(spec.alphabet, shifted.transitions, shifted.outputs + ANY, 0, labels)

    @property
    def _longest(self) -> float:
        return math.inf if self.max_length is None else self.max_length


def accepting_states(automaton: Automaton) -> Bools:
    return np.array([label_key(label) == "1" for label in automaton.labels])[automaton.outputs]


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
