"""`--method rule`: the small automaton that explains most of a sample at the least cost."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import StopReason, report_progress
from seqaudit.core.words import Words
from seqaudit.instruments.extraction.learning.evidence import Evidence, Origin
from seqaudit.instruments.extraction.learning.learning import Learning
from seqaudit.instruments.extraction.learning.pruning import cost, prune
from seqaudit.instruments.extraction.learning.tree_learner import TooManyStates, TreeLearner
from seqaudit.instruments.extraction.variation import edited, pick, spliced

_SAMPLE_WORDS = 4_000
_SAMPLE_SYMBOLS = 100_000
_OVERSHOOT = 3  # how much larger than the largest rule a hypothesis may grow
_FIRST_CAP = 6
_MOST_STAGES = 12
_MOST_TESTS = 2
_WORTH_TESTING = 0.1  # share of errors
_HOPELESS = 0.05  # share of errors
_HOPELESS_SHARE = 0.25  # of the budget
_GLANCE = 300  # words
_POOR = 0.004
_NOTICEABLE = 0.001  # in cost, where a state is 0.02


def learn_rule(learning: Learning, max_states: int) -> StopReason:
    """Learn exactly up to a cap, prune, test the result on new words, and double the cap."""
    return _RuleSearch(learning, max_states).run()


class _RuleSearch:
    def __init__(self, learning: Learning, max_states: int) -> None:
        self._learning = learning
        self._max_states = max_states
        self._evidence = Evidence(learning)
        self._learner = TreeLearner(learning.teacher, max(1_000, 4 * _OVERSHOOT * max_states))
        self._hypothesis = self._learner.start()
        self._rule = learning.series.best = learning.constant(int(self._hypothesis.outputs[0]))
        learning.series.add(self._hypothesis)
        self._draw = min(_SAMPLE_WORDS, max(400, _SAMPLE_SYMBOLS // learning.source.mean_length))
        self._draw = 4 * learning.share_of(self._draw // 4)
        self._stuck = False

    def run(self) -> StopReason:
        self._gather()
        if not len(self._evidence.sample):
            return "settled"
        cap, steady = _FIRST_CAP, 0
        for _ in range(_MOST_STAGES):
            earlier = self._rule.size
            with self._stage_deadline():
                self._choose(self._grow(cap))
            stood = self._error_share(self._rule) >= _WORTH_TESTING or self._test()
            self._learning.series.best = self._rule
            steady = steady + 1 if self._rule.size == earlier else 0
            if (stood or steady) and self._nothing_to_gain(steady):
                return "settled"
            if self._stuck or self._hypothesis.size >= _OVERSHOOT * self._max_states:
                return "limit"
            cap = min(max(cap, 2 * self._hypothesis.size), _OVERSHOOT * self._max_states)
        return "limit"

    def _stage_deadline(self) -> AbstractContextManager[None]:
        learning = self._learning
        learning.is_hopeless = (
            learning.leaves_time
            and self._hypothesis.size >= _FIRST_CAP
            and self._error_share(self._rule) >= _HOPELESS
            and self._weighs_evidence
        )
        if learning.is_hopeless:
            return learning.oracle.budget.until(_HOPELESS_SHARE)
        return nullcontext()

    @cached_property
    def _weighs_evidence(self) -> bool:
        """Whether many words are close calls. A model that runs an automaton is sure of most."""
        words = self._evidence.sample.words[self._evidence.origins != Origin.PROBE]
        margins = self._learning.oracle.ask(words[:: 1 + len(words) // _GLANCE]).margins
        close, typical = np.quantile(margins, [0.1, 0.5])
        return bool(close < 0.4 * typical)

    def _gather(self) -> None:
        learning, evidence = self._learning, self._evidence
        trusted = ~learning.doubtful
        evidence.add(learning.examples[trusted], Origin.TRUSTED)
        evidence.add(learning.examples[~trusted], Origin.NATURAL)
        evidence.add(learning.source.natural(self._draw // 2), Origin.NATURAL)
        evidence.add_labelled(learning.rare_words(evidence.sample), Origin.NATURAL)
        evidence.add(learning.source.natural(self._draw // 2), Origin.NATURAL)

    def _error_share(self, automaton: Automaton) -> float:
        """Probes are left out, because they were drawn so as to find errors."""
        weights = np.where(self._evidence.origins == Origin.PROBE, 0, self._evidence.weights)
        return float(weights @ self._evidence.sample.errors(automaton) / weights.sum())

    def _nothing_to_gain(self, steady: int) -> bool:
        """Whether a larger hypothesis is unlikely to give a better rule.

        `steady` is the number of stages in a row in which the rule has kept its size.
        """
        errors = self._error_share(self._rule)
        if not self._evidence.sample.errors(self._hypothesis).any():
            return errors == 0 or steady > 0
        outgrown = self._hypothesis.size >= 2 * self._rule.size + 8
        return outgrown and errors < (0.002, 0.01, 0.05)[min(steady, 2)]

    def _test(self) -> bool:
        """Probe the rule and mend it until it stands, for pruning guesses where no word went."""
        for _ in range(_MOST_TESTS):
            tested = self._rule
            self._probe(tested)
            self._adopt(self._pruned(tested))
            if self._rule is tested:
                return True
        return False

    def _probe(self, rule: Automaton) -> None:
        """Add words from all of the rule's branches, and like the examples that it misses."""
        learning, evidence = self._learning, self._evidence
        sample, source, rng = evidence.sample, learning.source, learning.rng
        missed = sample.words[sample.errors(rule) & (evidence.origins == Origin.TRUSTED)]
        if 1 < len(missed) <= 30:
            mutants = edited(pick(missed, 20 * len(missed), rng), learning.oracle.symbols, rng)
            varied = Words.stack([mutants, spliced(missed, 10 * len(missed), rng)])
            evidence.add(learning.domain.restrict(varied), Origin.NATURAL)
        by_label = [np.flatnonzero(sample.labels == label) for label in np.unique(sample.labels)]
        known = sample.words[np.concatenate([rng.choice(group, 300) for group in by_label])]
        count = self._draw // 8
        probes = [
            source.near(rule, count),
            source.covering(rule, known, count),
            source.shortcuts(rule),
        ]
        evidence.add(Words.stack(probes), Origin.PROBE)

    def _grow(self, cap: int) -> list[Automaton]:
        """Refine until the cap or the end of the disagreements. Gives the hypotheses on the way."""
        evidence, passed = self._evidence, [self._hypothesis]
        while (hypothesis := self._hypothesis).size < cap:
            wrong = evidence.sample.errors(hypothesis)
            if not wrong.any():
                break
            wrong &= evidence.origins == evidence.origins[wrong].min()
            words = evidence.sample.counterexamples(hypothesis, wrong, max(2, hypothesis.size // 3))
            try:
                self._hypothesis = self._learner.refine(hypothesis, words)
            except TooManyStates:
                self._stuck = True
                break
            if np.array_equal(self._hypothesis.transitions, hypothesis.transitions):
                # Near-ties can come out differently in another batch, and then teach nothing.
                evidence.keep(~evidence.sample.words.beginning_with(words))
            else:
                self._learning.series.add(self._hypothesis, words.code(0))
                passed.append(self._hypothesis)
        return passed

    def _choose(self, hypotheses: list[Automaton]) -> None:
        """Prune the cheapest hypothesis and the largest, and see if either beats the rule."""
        for candidate in dict.fromkeys([min(hypotheses, key=self._cost), hypotheses[-1]]):
            if self._error_share(self._rule) >= _WORTH_TESTING:
                self._adopt(candidate)  # in case time runs out in pruning
            self._adopt(self._pruned(candidate))

    def _pruned(self, automaton: Automaton) -> Automaton:
        report_progress(f"pruning {automaton.size} states")
        evidence, budget = self._evidence, self._learning.oracle.budget
        pruned = prune(automaton, evidence.sample, evidence.weights, budget)
        self._learning.series.rules.append(pruned)
        return pruned

    def _adopt(self, candidate: Automaton) -> None:
        if self._cost(candidate) < self._cost(self._rule) - _NOTICEABLE:
            # The best so far is returned if time runs out. An untested rule replaces it only if it
            # makes many errors.
            if self._error_share(self._learning.series.best or self._rule) > _POOR:
                self._learning.series.best = candidate
            self._rule = candidate

    def _cost(self, automaton: Automaton) -> float:
        if automaton.size > self._max_states:
            return np.inf
        return cost(automaton, self._evidence.sample, self._evidence.weights)
