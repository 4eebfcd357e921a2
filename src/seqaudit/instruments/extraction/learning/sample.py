"""Words that the model has labelled, to test hypotheses on."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Bools, Ints, Words, firsts, spans
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain

UNKNOWN = -1
_CANDIDATES_EACH = 8


@dataclass(frozen=True, eq=False)
class Sample:
    """Attributes:
    prefix_labels: The label of every prefix of every word, or `UNKNOWN`. A recurrent model gives
        them for nothing, and they make counterexamples short.
    """

    words: Words
    labels: Ints
    prefix_labels: Ints

    @classmethod
    def label(cls, oracle: Oracle, domain: Domain, words: Words) -> "Sample":
        """`words` must lie in the domain."""
        ends = words.prefix_starts() + words.lengths
        if oracle.stepper.recurrent:
            prefix_labels = oracle.ask_prefixes(words).labels
            if domain.within is not None:
                prefix_labels[~domain.contains_prefixes(words)] = UNKNOWN
        else:
            prefix_labels = np.full(len(words) + words.lengths.sum(), UNKNOWN)
            prefix_labels[ends] = oracle.ask(words).labels
        return cls(words, prefix_labels[ends], prefix_labels)

    def __len__(self) -> int:
        return len(self.words)

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            Words.stack([self.words, other.words]),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.prefix_labels, other.prefix_labels]),
        )

    def __getitem__(self, which: Ints | Bools | slice) -> "Sample":
        slots = spans(self.words.prefix_starts()[which], self.words.lengths[which] + 1)
        return Sample(self.words[which], self.labels[which], self.prefix_labels[slots])

    def errors(self, hypothesis: Automaton) -> Bools:
        if hypothesis not in self._errors:
            self._errors[hypothesis] = hypothesis.classify(self.words) != self.labels
        return self._errors[hypothesis].copy()

    @cached_property
    def _errors(self) -> WeakKeyDictionary[Automaton, Bools]:
        return WeakKeyDictionary()

    def counterexamples(self, hypothesis: Automaton, wrong: Bools, most: int) -> Words:
        """The shortest wrong prefixes of the wrong words, at most one for each last transition."""
        which = np.flatnonzero(wrong)
        by_length = np.argsort(self.words.lengths[which], kind="stable")
        part = self[which[by_length[: _CANDIDATES_EACH * most]]]
        visited = hypothesis.trace(part.words)
        known = part.prefix_labels != UNKNOWN
        slots = np.flatnonzero(known & (hypothesis.outputs[visited] != part.prefix_labels))
        starts = part.words.prefix_starts()
        first = slots[slots.searchsorted(starts)]
        prefixes = part.words.before(first - starts)
        order = np.argsort(prefixes.lengths, kind="stable")
        # The last three states stand for the way in which a word goes wrong.
        ways = sum(visited[np.maximum(first - back, starts)] * 1_000_003**back for back in range(3))
        ways = ways * 1_009 + prefixes.after(np.maximum(prefixes.lengths - 1, 0)).hashes().view(int)
        distinct = firsts(ways[order])
        return prefixes[order[distinct[:most]]]


def balanced_agreement(labels: Ints, wrong: Bools) -> float:
    """The mean, over the labels that occur, of the share of their words that are not wrong."""
    totals = np.bincount(labels)
    errors = np.bincount(labels[wrong], minlength=len(totals))
    return float(1 - (errors[totals > 0] / totals[totals > 0]).mean()) if len(labels) else 0.0
