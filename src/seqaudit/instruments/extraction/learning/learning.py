"""The state of one run of a learning method."""

import math
import time

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.machine import Machine
from seqaudit.automata.sampling import uniform_words
from seqaudit.core.budget import report_progress
from seqaudit.core.words import Bools, Words
from seqaudit.instruments.extraction.learning.discovery import discover
from seqaudit.instruments.extraction.learning.sample import UNKNOWN, Sample
from seqaudit.instruments.extraction.learning.series import Series
from seqaudit.instruments.extraction.learning.teacher import Teacher
from seqaudit.instruments.extraction.learning.word_source import DEFAULT_LENGTH, WordSource
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep

_RARE = 0.03
_SLOW_BELOW = 20_000  # words in the whole budget
_TIMED_WORDS = 16
_FIRST_EXAMPLES = 32
_MOST_AT_ONCE = 10_000


class Learning:
    """One run of a method: the model, where words come from, and the hypotheses so far.

    Attributes:
        leaves_time: Whether to stop early, for another kind of rule, once it `is_hopeless`.
    """

    def __init__(
        self,
        oracle: Oracle,
        domain: Domain,
        examples: Words,
        rng: np.random.Generator,
        doubtful: Bools | None = None,
    ) -> None:
        """`doubtful` marks the examples that the model answers weakly or against their label."""
        self.doubtful = np.zeros(len(examples), bool) if doubtful is None else doubtful
        self.oracle = oracle
        self.domain = domain
        self.examples = examples
        self.example_answers = np.full(len(examples), UNKNOWN)
        self.rng = rng
        self.teacher = Teacher(oracle, domain)
        self.affordable_words = _affordable_words(oracle, domain)
        self.source = WordSource(oracle.symbols, domain, examples, rng, self._drawn_length())
        self.series = Series(oracle.budget)
        self.leaves_time = False
        self.is_hopeless = False

    def share_of(self, words: int) -> int:
        """As many words, or for a slow model no more than a twentieth of what it can answer."""
        return int(min(words, max(16, self.affordable_words / 20)))

    def _drawn_length(self) -> int:
        """A slow model is shown short words only: a few long ones would teach nothing."""
        if self.affordable_words >= _SLOW_BELOW:
            return DEFAULT_LENGTH
        return 3 + int(
            math.log(1 + self.affordable_words) / math.log(max(2, self.oracle.symbols)) / 2
        )

    def next_examples(self) -> Sample:
        """Label some more of the examples, the shorter ones first. Empty once all are labelled.

        A few short words teach most of what there is to learn, at a fraction of the cost.
        """
        waiting = np.flatnonzero(self.example_answers == UNKNOWN)
        count = min(max(_FIRST_EXAMPLES, 5 * (len(self.examples) - len(waiting))), _MOST_AT_ONCE)
        if count < len(waiting):
            lengths = self.examples.lengths[waiting]
            median = np.sort(lengths)[(len(lengths) - 1) // 2]
            waiting = waiting[np.argsort(lengths > median, kind="stable")[:count]]
        sample = self.label(self.examples[waiting])
        self.example_answers[waiting] = sample.labels
        return sample

    def label(self, words: Words) -> Sample:
        """Label words for learning. They can no longer count as fresh."""
        self.teacher.note(words)
        return Sample.label(self.oracle, self.domain, words)

    def constant(self, label: int) -> Automaton:
        table = np.zeros((1, self.oracle.symbols), np.int64)
        model = self.oracle.model
        return Automaton(model.alphabet, table, np.array([label]), 0, tuple(model.labels))

    def against(self, automaton: Machine) -> Lockstep:
        reference = MachineReference(automaton, self.oracle.model.labels)
        return Lockstep(self.oracle, reference, self.domain)

    def rare_words(self, sample: Sample) -> Sample:
        """If nearly all of a sample has one label, search for words that get another."""
        counts = np.bincount(sample.labels, minlength=1)
        if self.source.has_examples and counts.max() < len(sample):
            return sample[:0]
        # Repeats are counted. A language such as 1* has few words, yet random draws often hit them.
        drawn = self.domain.restrict(self.source.random(self.share_of(400)))
        self.teacher.note(drawn)
        if (self.oracle.ask(drawn).labels != counts.argmax()).sum() > _RARE * len(drawn):
            return sample[:0]
        report_progress("searching for words that get another answer")
        budget, found = self.oracle.budget, Words.of([])
        lockstep = self.against(self.constant(int(counts.argmax())))
        for found in discover(lockstep, sample.words, self.rng):  # noqa: B007
            if budget.elapsed > 0.3 * budget.seconds:
                break
        self.source.seeds = Words.stack([self.source.seeds, found])
        return self.label(found)


def _affordable_words(oracle: Oracle, domain: Domain) -> float:
    """About how many words a black box can answer within the budget."""
    if oracle.stepper.recurrent or domain.cap(4) == 0:
        return math.inf
    words = uniform_words(
        oracle.symbols, np.full(_TIMED_WORDS, domain.cap(4)), np.random.default_rng(0)
    )
    times = []
    for _ in range(2):  # a first call often warms something up
        began = time.perf_counter()
        oracle.model.scores(words)
        times.append(time.perf_counter() - began)
    return _TIMED_WORDS * oracle.budget.seconds / max(min(times), 1e-6)
