"""A small machine with counters, for a network that was shown to count."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.counter_sampling import excursions, high_counts_matter
from seqaudit.core.budget import OutOfTime, StopReason, report_progress
from seqaudit.core.words import Ints, Words
from seqaudit.instruments.counting.counts import Count
from seqaudit.instruments.counting.measurements import Counter
from seqaudit.instruments.counting.network import Network, may_count
from seqaudit.instruments.counting.survey import quick_counters
from seqaudit.instruments.extraction.counter_machines import probes
from seqaudit.instruments.extraction.counter_machines.behaviour import (
    BehaviourLearner,
    first_errors,
)
from seqaudit.instruments.extraction.counter_machines.cover import smallest_cover
from seqaudit.instruments.extraction.counter_machines.merging import PrefixTree, merge_states
from seqaudit.instruments.extraction.counter_machines.packing import completed, with_plain_sink
from seqaudit.instruments.extraction.learning.learning import Learning
from seqaudit.instruments.extraction.learning.sample import balanced_agreement
from seqaudit.instruments.extraction.learning.tree_learner import TooManyStates
from seqaudit.instruments.extraction.measurements import LongWordFidelity
from seqaudit.instruments.extraction.variation import all_words

SMALLEST_BUDGET = 2.0
MOST_SYMBOLS = 256

_SURVEY_SHARE, _SHARE = 0.5, 0.65
_LONGEST = 24
_RADII = {1: (4, 7), 2: (2, 3), 3: (1, 2)}  # of the graph, in steps, by the number of counters
_FEW_SYMBOLS = 6
_MERGING_ROUNDS = 5
_MOST_MERGED = 40
_TOLERANCES = (0, 0.02)
_ROUNDS = 16
_ERRORS_A_ROUND = 30
_MOST_EFFORT = 16
_MOST_REFINEMENTS = 80
_PROBES = 500
_CLEAN_TESTS = 3
_PRICE = 0.001  # of a state, in balanced agreement
_FITS = 0.98


@dataclass(frozen=True, eq=False)
class CounterRule:
    """Attributes:
    counters: The network's counters, which gave the steps.
    longest: The length of the longest word that it was learned from.
    long_words: Its fidelity on much longer ones, if there was time to measure it.
    """

    machine: CounterMachine
    counters: list[Counter]
    longest: int
    stop_reason: StopReason = "settled"
    long_words: LongWordFidelity | None = None

    def stand_in(self) -> Automaton:
        """A finite automaton that agrees on small counts, to draw the machine's words from."""
        bound = (48, 10, 4)[self.machine.counters - 1]
        return self.machine.unrolled(bound * int(np.abs(self.machine.steps).max()))


def learn_counter_rule(learning: Learning, max_states: int) -> CounterRule | None:
    """None unless the network counts and a machine that needs its counters fits it."""
    oracle, budget = learning.oracle, learning.oracle.budget
    if not may_count(oracle.model) or budget.seconds < SMALLEST_BUDGET:
        return None
    if oracle.symbols > MOST_SYMBOLS or learning.domain.cap(_LONGEST) < _LONGEST:
        return None
    if learning.domain.within is not None and learning.domain.within.automaton is None:
        return None
    rng = learning.rng.spawn(1)[0]  # so that this attempt changes nothing in another method's draws
    search = _Search(learning, max_states, rng)
    stop_reason: StopReason = "settled"
    try:
        with budget.until(_SURVEY_SHARE):
            seeds = learning.examples
            if not len(seeds) and learning.domain.within is not None:
                seeds = learning.source.random(400)
            network = Network(oracle.model, budget, oracle.threshold, oracle.stepper)
            counts = quick_counters(network, seeds, rng)
        with budget.until(_SHARE):
            search.run(counts, network)
    except OutOfTime:
        stop_reason = "budget"
    except KeyboardInterrupt:
        if search.rule is None:
            raise
        return replace(search.rule, stop_reason="interrupted")
    if (rule := search.rule) is None:
        return None
    rule = replace(rule, machine=with_plain_sink(rule.machine, rng))
    return replace(rule, stop_reason=stop_reason, long_words=_long_word_fidelity(learning, rule))


class _Search:
    def __init__(self, learning: Learning, max_states: int, rng: np.random.Generator) -> None:
        self.rule: CounterRule | None = None
        self._counters: list[Counter] = []
        self._learning, self._max_states, self._rng = learning, max_states, rng
        self._oracle, self._score = learning.oracle, 0.0
        self._words, self._labels = Words.of([]), np.zeros(0, np.int64)

    def run(self, counts: list[Count], network: Network) -> None:
        self._counters = [count.described(network) for count in counts]
        for blank in probes.blank_machines(self._oracle, counts):
            self._ask(probes.shape_words(counts, self._oracle.symbols, self._rng))
            self.learn(blank)
            if self.rule is not None:
                return

    def learn(self, blank: CounterMachine) -> None:
        """Two methods that fail on different machines, the likelier first.

        Merging goes astray where few words reach zero, as with one counter. A graph of several
        counters is hard to learn without a gap, and then has no small cover.
        """
        self._ask(self._learning.examples[self._learning.examples.lengths <= _LONGEST][:300])
        can_merge = self._oracle.symbols <= _FEW_SYMBOLS
        if can_merge and blank.counters > 1 and self._merge(blank):
            return
        for radius in _RADII[blank.counters]:
            learner = BehaviourLearner(self._learning, blank, radius * int(abs(blank.steps).max()))
            if self._cover(learner, blank):
                return
        if can_merge and blank.counters == 1:
            self._merge(blank)

    def _merge(self, blank: CounterMachine) -> bool:
        """Merge a prefix tree, test the machine, add the new words, and merge afresh."""
        symbols, added, budget = self._oracle.symbols, (0, 0), self._oracle.budget
        tree = PrefixTree(blank, np.arange(symbols))
        self._ask(all_words(symbols, int(np.log(600) / np.log(max(symbols, 2)))))
        self._ask(probes.probes(blank, _PROBES, _LONGEST, self._rng))
        for _ in range(_MERGING_ROUNDS):
            tree.add(self._words[added[0] :], self._labels[added[1] :])
            added = len(self._words), len(self._labels)
            tries = (merge_states(tree, t, _MOST_MERGED, budget, self._rng) for t in _TOLERANCES)
            machine = next(filter(None, tries), None)
            if machine is None or not len(self._test(machine)):
                return machine is not None and machine.size <= self._max_states
        return False

    def _cover(self, learner: BehaviourLearner, blank: CounterMachine) -> bool:
        """Cover the graph, test the machine, add its errors to the graph, and cover it again.

        Says whether that is the end: a machine has no errors, or the model has no exact graph.
        """
        errors, effort, states = Words.of([]), 1, 1
        for _ in range(_ROUNDS):
            hypothesis, is_exact = self._hypothesis(learner, effort)
            if hypothesis is None:
                return True
            graph = learner.graph(hypothesis)
            if len(errors):
                patterns = blank.zeros(blank.trace(errors))
                graph = graph.with_words(errors, patterns, self._ask(errors)[1])
            cover = smallest_cover(graph, states, self._max_states, effort, self._oracle.budget)
            if cover is not None:
                machine, states = completed(cover, blank, graph.classes), max(1, cover.size - 1)
                report_progress(f"learning a counter machine: {machine.size} states")
                errors = Words.stack([errors, (found := self._test(machine))])
            if not is_exact or (cover and not len(found)):
                return True
            if not cover:  # the graph may lack a state that few words show
                effort *= 4
            if effort > _MOST_EFFORT:
                break
        return False

    def _hypothesis(self, learner: BehaviourLearner, effort: int) -> tuple[Automaton | None, bool]:
        """The exact graph; or, if the model has too many quirks, the first that fitted well."""
        rough = None
        with suppress(TooManyStates):
            for _ in range(_MOST_REFINEMENTS):
                hypothesis = learner.hypothesis
                if learner.refine(self._words, self._labels) == 1:
                    fit = learner.refine(*self._ask(learner.probes(effort, self._rng)))
                    if fit == 1:
                        return hypothesis, True
                    rough = rough or (hypothesis if fit >= _FITS else None)
        return rough, False

    def _test(self, machine: CounterMachine) -> Words:
        """Its errors on new words. It becomes the rule if it is the best yet, and a fair one."""
        for _ in range(_CLEAN_TESTS):
            words, labels = self._ask(probes.probes(machine, _PROBES, _LONGEST, self._rng))
            visited = machine.trace(words)
            if (wrong := machine.output(visited) != labels).any():
                break
        fit = balanced_agreement(labels, wrong)
        score = fit if fit == 1 else fit - _PRICE * machine.size
        is_best = fit >= _FITS and score > self._score and machine.size <= self._max_states
        if is_best and self._is_fair(machine):
            self.rule, self._score = CounterRule(machine, self._counters, _LONGEST), score
        return first_errors(words, wrong, machine.situations(visited))[:_ERRORS_A_ROUND]

    def _is_fair(self, machine: CounterMachine) -> bool:
        """Whether it needs a counter, and fits words like those that fidelity is measured on."""
        learning = self._learning
        natural = learning.examples[:500] if len(learning.examples) else learning.source.random(500)
        sample = learning.label(learning.domain.restrict(natural))
        fit = balanced_agreement(sample.labels, machine.classify(sample.words) != sample.labels)
        return fit >= _FITS and bool(high_counts_matter(machine, self._rng).any())

    def _ask(self, words: Words) -> tuple[Words, Ints]:
        """Label and keep every prefix. As for any rule, one outside the domain is rejected."""
        words = words.before(np.full(len(words), _LONGEST))
        self._learning.teacher.note(words)
        labels = self._oracle.ask_prefixes(words).labels
        labels[~self._learning.domain.contains_prefixes(words)] = 0
        self._words, self._labels = (
            Words.stack([self._words, words]),
            np.append(self._labels, labels),
        )
        return words, labels


def _long_word_fidelity(learning: Learning, rule: CounterRule) -> LongWordFidelity | None:
    """Agreement on every prefix of walks ten times as long as any word learned from."""
    length, domain = learning.domain.cap(10 * rule.longest), learning.domain
    words = excursions(rule.machine, np.full(max(8, 12_000 // length), length), learning.rng)
    with suppress(OutOfTime):
        inside = domain.contains_prefixes(words) & (words.prefix_owners()[1] > rule.longest)
        labels = learning.oracle.ask_prefixes(words).labels[inside]
        wrong = rule.machine.output(rule.machine.trace(words))[inside] != labels
        if len(labels):
            agreement = balanced_agreement(labels, wrong)
            return LongWordFidelity(longest=length, words=len(labels), balanced=agreement)
    return None
