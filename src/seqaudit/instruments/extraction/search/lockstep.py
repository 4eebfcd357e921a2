"""A model, its reference and the domain, walked through the same symbols."""

from typing import NamedTuple

import numpy as np

from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.instruments.extraction.oracle import Oracle, join_states
from seqaudit.instruments.extraction.reference import Domain, Reference
from seqaudit.instruments.extraction.sampling import shortest_length
from seqaudit.models.capabilities.stepper import States

_FRONTIER_BYTES = 10 * 2**20


class Frontier(NamedTuple):
    """Where some words have led. `within` is None if the domain is everything."""

    model: States
    reference: States
    within: States

    @property
    def size(self) -> int:
        return self.model.shape[0]


class Judgement(NamedTuple):
    wrong: Bools
    """Where the model disagrees with the reference, inside the domain."""
    margins: Floats
    labels: Ints
    expected: Ints


class Lockstep:
    def __init__(self, oracle: Oracle, reference: Reference, domain: Domain) -> None:
        self.oracle = oracle
        self.reference = reference
        self.domain = domain
        self.symbols = oracle.symbols
        rows = max(self.symbols, _FRONTIER_BYTES // oracle.stepper.state_bytes)
        self.most_rows = min(2**15, rows) * oracle.stepper.breadth
        """The largest frontier that a search may hold."""
        self.reads_empty_word = oracle.model.reads_empty_word and reference.reads_empty_word
        self.shortest = shortest_length(domain)
        self.automata = [x.automaton for x in (reference, domain.within) if x and x.automaton]
        """The reference and the domain, as far as they are finite."""
        self._stepper = oracle.stepper
        self._within = domain.within
        # A black box costs a query for each answer, so it is not asked outside the domain.
        self._asks_only_inside = self._within is not None and not oracle.stepper.recurrent

    def start(self) -> Frontier:
        within = self._within and self._within.start()
        return Frontier(self._stepper.start(), self.reference.start(), within)

    def take(self, frontier: Frontier, rows: Ints) -> Frontier:
        return Frontier(
            self._stepper.take(frontier.model, rows),
            self.reference.take(frontier.reference, rows),
            self._within and self._within.take(frontier.within, rows),
        )

    def join(self, frontiers: list[Frontier]) -> Frontier:
        models, references, withins = zip(*frontiers, strict=True)
        within = self._within and join_states(withins)
        return Frontier(join_states(models), join_states(references), within)

    def step(self, frontier: Frontier, symbols: Ints) -> Frontier:
        self.oracle.budget.check()
        return Frontier(
            self._stepper.step(frontier.model, symbols),
            self.reference.step(frontier.reference, symbols),
            self._within and self._within.step(frontier.within, symbols),
        )

    def expand(self, frontier: Frontier, symbols: Ints | None = None) -> tuple[Frontier, Ints]:
        """The successors that can still lead into the domain, each with `parent * A + symbol`.

        They are those by `symbols`, or by every symbol.
        """
        self.oracle.budget.check()
        if symbols is None:
            wider = Frontier(
                self._stepper.successors(frontier.model),
                self.reference.successors(frontier.reference),
                self._within and self._within.successors(frontier.within),
            )
            edges = np.arange(wider.size)
        else:
            edges = (np.arange(frontier.size)[:, None] * self.symbols + symbols).ravel()
            wider = self.step(self.take(frontier, edges // self.symbols), edges % self.symbols)
        if self._within is None or self._within.automaton is None:
            return wider, edges
        live = np.flatnonzero(self._within.automaton.live[wider.within])
        return self.take(wider, live), edges[live]

    def vectors(self, frontier: Frontier) -> States:
        return self._stepper.vectors(frontier.model, self.oracle.budget)

    def judge(self, frontier: Frontier) -> Judgement:
        labels, margins = self.oracle.read(frontier.model)
        expected = self.reference.read(frontier.reference)
        wrong = labels != expected
        if self._within is not None:
            wrong &= self._within.read(frontier.within) == 1
        return Judgement(wrong, margins, labels, expected)

    def wrong(self, frontier: Frontier) -> Bools:
        """That part of `judge`, for callers that need no margins outside the domain."""
        if self._within is None or not self._asks_only_inside:
            return self.judge(frontier).wrong
        wrong = self._within.read(frontier.within) == 1
        wrong[wrong] = self.judge(self.take(frontier, np.flatnonzero(wrong))).wrong
        return wrong

    def judge_from(self, frontier: Frontier, origins: Ints, words: Words) -> Judgement:
        """As `judge`, after reading word i from row `origins[i]`. Lengths are not checked.

        A word outside the domain may go unasked. It then has the expected label, with no doubt.
        """
        expected = self.reference.classify_from(frontier.reference, origins, words)
        if self._within is None:
            labels, margins = self.oracle.ask_from(frontier.model, origins, words)
            return Judgement(labels != expected, margins, labels, expected)
        inside = self._within.classify_from(frontier.within, origins, words) == 1
        asked = inside if self._asks_only_inside else np.ones(len(words), bool)
        labels, margins = expected.copy(), np.full(len(words), np.inf, np.float32)
        answers = self.oracle.ask_from(frontier.model, origins[asked], words[asked])
        labels[asked], margins[asked] = answers
        return Judgement((labels != expected) & inside, margins, labels, expected)

    def judge_words(self, words: Words) -> Judgement:
        judgement = self.judge_from(self.start(), np.zeros(len(words), np.int64), words)
        if not self.reads_empty_word:
            judgement.wrong[words.lengths == 0] = False
        judgement.wrong[words.lengths > self.domain.cap(words.longest)] = False
        return judgement
