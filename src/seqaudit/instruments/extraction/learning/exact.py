"""`--method exact`: refine on every disagreement that can be found."""

from collections.abc import Iterator

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import StopReason
from seqaudit.core.words import Bools, Words
from seqaudit.instruments.extraction.learning.coverage import taking_new_paths
from seqaudit.instruments.extraction.learning.learning import Learning
from seqaudit.instruments.extraction.learning.sample import UNKNOWN, balanced_agreement
from seqaudit.instruments.extraction.learning.tree_learner import TreeLearner
from seqaudit.instruments.extraction.search.schedule import Search

_CANDIDATES = 8  # drawn for each word that is labelled
_LARGEST_CHOSEN = 600
_OPENING_WORDS, _OPENING_LENGTH = 60, 10
_FIRST_DRAW = 300
_LARGEST_SAMPLE = 12_000
_LARGEST_TEST = 20_000
_QUIET_ROUNDS = 6
_QUIET_ROUNDS_BY_QUERIES = 3


def learn_exactly(learning: Learning, max_states: int) -> StopReason:
    """Counterexamples come from the examples, then from words like them, then from searches."""
    learner = TreeLearner(learning.teacher, max_states)
    hypothesis = learner.start()
    learning.series.add(hypothesis)
    judge = _Judge(learning, learner)
    while len(counterexamples := judge.refute(hypothesis)):
        refined = learner.refine(hypothesis, counterexamples)
        if np.array_equal(refined.transitions, hypothesis.transitions):
            judge.disregard(counterexamples)
        else:
            learning.series.add(refined, counterexamples.code(0))
        hypothesis = refined
    return "exhausted" if judge.exhausted else "settled"


def _opening(learning: Learning) -> Words:
    """A few short words. They often tell all states of a small automaton apart."""
    words = learning.source.random(learning.share_of(_OPENING_WORDS))
    shortened = words.before(learning.rng.integers(1, _OPENING_LENGTH + 1, len(words)))
    return learning.domain.restrict(shortened.distinct())


class _Judge:
    """Finds counterexamples, and keeps the most faithful hypothesis as the series' best."""

    def __init__(self, learning: Learning, learner: TreeLearner) -> None:
        self.exhausted = False
        self._learning = learning
        self._learner = learner
        self._sample = learning.next_examples()
        self._examples = len(self._sample)  # they stand first in the sample
        if not self._examples:
            self._sample = learning.label(_opening(learning))
        self._tests = self._sample[:0]
        self._best_score = -1.0
        self._draw = _FIRST_DRAW
        self._disregarded = Words.of([])

    def disregard(self, words: Words) -> None:
        """Near-ties can come out differently in another batch, and then teach nothing."""
        self._disregarded = Words.stack([self._disregarded, words])
        kept = self._untainted(self._sample.words)
        self._sample, self._examples = self._sample[kept], int(kept[: self._examples].sum())
        self._tests = self._tests[self._untainted(self._tests.words)]

    def refute(self, hypothesis: Automaton) -> Words:
        most = max(12, hypothesis.size // 2)
        wrong = self._consider(hypothesis)
        if wrong[: self._examples].any():
            wrong[self._examples :] = False
        while not wrong.any() and self._enlarge_sample(hypothesis):
            wrong = self._consider(hypothesis)
        if wrong.any():
            return self._sample.counterexamples(hypothesis, wrong, most)
        if (wrong := self._tests.errors(hypothesis)).any():
            self._tests = self._tests[wrong]
            return self._tests.counterexamples(hypothesis, wrong[wrong], most)
        for suspects in self._searches(hypothesis):
            self._tests = self._learning.label(suspects[self._untainted(suspects)])
            if (wrong := self._tests.errors(hypothesis)).any():
                return self._tests.counterexamples(hypothesis, wrong, most)
        return Words.of([])

    def _consider(self, hypothesis: Automaton) -> Bools:
        """Its errors on the sample. On a tie the later hypothesis wins, for it knows more."""
        wrong = self._sample.errors(hypothesis)
        score = self._score(wrong)
        if score >= self._best_score:
            self._learning.series.best, self._best_score = hypothesis, score
        return wrong

    def _score(self, wrong: Bools) -> float:
        """A hypothesis that gets all the examples right beats any that does not."""
        agreement = balanced_agreement(self._sample.labels, wrong)
        return agreement if wrong[: self._examples].any() else 1 + agreement

    def _enlarge_sample(self, hypothesis: Automaton) -> bool:
        learning = self._learning
        largest = _LARGEST_SAMPLE if learning.oracle.stepper.recurrent else 4 * _FIRST_DRAW
        if (learning.example_answers == UNKNOWN).any():
            more = learning.next_examples()
            self._sample += more[self._untainted(more.words)]
            self._examples = len(self._sample)
        elif self._draw <= largest:
            self._draw_more(hypothesis)
        else:
            return False
        self._best_score = self._score(self._sample.errors(learning.series.best or hypothesis))
        return True

    def _draw_more(self, hypothesis: Automaton) -> None:
        learning = self._learning
        source, count = learning.source, learning.share_of(self._draw)
        if source.has_examples and self._draw <= _LARGEST_CHOSEN:
            candidates = source.natural(_CANDIDATES * count)
            words = taking_new_paths(hypothesis, self._sample.words, candidates)[:count]
        elif source.has_examples:
            words = source.natural(count)
        else:
            words = Words.stack([source.natural(count), source.near(hypothesis, count // 2)])
        sample = self._sample + learning.label(words)
        if self._draw == _FIRST_DRAW and hypothesis.size == 1:
            sample += learning.rare_words(sample)
        self._sample, self._draw = sample[self._untainted(sample.words)], 2 * self._draw

    def _searches(self, hypothesis: Automaton) -> Iterator[Words]:
        learning = self._learning
        search = Search(learning.against(hypothesis), self._sample.words[:200], learning.rng)
        rounds = _QUIET_ROUNDS if learning.oracle.stepper.recurrent else _QUIET_ROUNDS_BY_QUERIES
        suffixes = self._learner.tree.suffixes
        while search.rounds < rounds and not self.exhausted:
            wanted = max(200, hypothesis.transitions.size) * 2**search.rounds
            for done in range(0, wanted, _LARGEST_TEST):
                count = min(wanted - done, _LARGEST_TEST)
                yield learning.source.conformance(hypothesis, suffixes, count)
            try:
                yield from search.round()
            finally:
                tried = max(learning.teacher.exhausted_length, search.exhaustive.length)
                learning.teacher.exhausted_length = tried
            self.exhausted = search.exhaustive.exhausted and not search.exhaustive.wrong
            if search.exhaustive.exhausted:  # the round then ended without counting itself
                search.rounds += 1

    def _untainted(self, words: Words) -> Bools:
        return ~words.beginning_with(self._disregarded)
