"""What a network does while its counts stay small: a finite graph, learned exactly.

This is the restricted behaviour graph of Neider and Löding (2010), with the counts known from the
steps of the network's own counters.
"""

from dataclasses import dataclass

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.machine import VERDICTS
from seqaudit.core.words import Bools, Ints, Words
from seqaudit.instruments.extraction.learning.learning import Learning
from seqaudit.instruments.extraction.learning.sample import balanced_agreement
from seqaudit.instruments.extraction.learning.teacher import Teacher
from seqaudit.instruments.extraction.learning.tree_learner import TreeLearner
from seqaudit.instruments.extraction.reference import Domain, MachineReference

OUTSIDE = -1

_STATES_A_COUNT = 16
_TAIL = 12
_FEWEST_PROBES = 200
_FEW_SYMBOLS = 6


@dataclass(frozen=True, eq=False)
class BehaviourGraph:
    """A node is a class of words with the same counts and the same future.

    Words that go beyond the bound hang in a tree of their own, where a node is a single word.

    Attributes:
        successors: By node and class of symbols; `OUTSIDE` where a count would grow too large.
        classes: The class of each symbol.
        roots: The nodes of the empty word.
    """

    successors: Ints
    patterns: Ints
    labels: Ints
    classes: Ints
    roots: tuple[int, ...] = (0,)

    def with_words(self, words: Words, patterns: Ints, labels: Ints) -> "BehaviourGraph":
        """`patterns` and `labels` are those of every prefix."""
        known, rows, slots = len(self.labels), [[OUTSIDE] * self.successors.shape[1]], [0]
        for word, start in zip(words, words.prefix_starts().tolist(), strict=True):
            node = 0
            for slot, letter in enumerate(self.classes[list(word)].tolist(), start + 1):
                if rows[node][letter] == OUTSIDE:
                    rows[node][letter] = known + len(rows)
                    rows.append([OUTSIDE] * len(rows[0]))
                    slots.append(slot)
                node = rows[node][letter] - known
        return BehaviourGraph(
            np.vstack([self.successors, rows]),
            np.append(self.patterns, patterns[slots]),
            np.append(self.labels, labels[slots]),
            self.classes,
            (*self.roots, known),
        )


class _SecondTeacher(Teacher):
    """Its questions, like the first one's, no longer count as fresh words."""

    def __init__(self, first: Teacher, domain: Domain) -> None:
        super().__init__(first.oracle, domain)
        self._asked = first._asked


class BehaviourLearner:
    """The finite learner, fenced in: a word that leaves the bound or the domain is rejected."""

    def __init__(self, learning: Learning, blank: CounterMachine, bound: int) -> None:
        self._blank = blank
        unrolled = blank.unrolled(bound)
        self._counts = blank.run(access_words(unrolled))
        inside = np.abs(self._counts[:, 1:]).max(1) <= bound
        table = np.where(inside[:, None], unrolled.transitions, np.arange(unrolled.size)[:, None])
        self._ball = self._fence = Automaton(blank.alphabet, table, inside.astype(np.int64))
        if (within := learning.domain.within) is not None and within.automaton is not None:
            pairs, table = _product(self._ball, within.automaton)
            accepted = within.read(pairs[:, 1]) == 1
            self._fence = Automaton(
                blank.alphabet, table, self._ball.outputs[pairs[:, 0]] * accepted
            )
        domain = Domain(None, MachineReference(self._fence, VERDICTS))
        self._learner = TreeLearner(
            _SecondTeacher(learning.teacher, domain), _STATES_A_COUNT * int(inside.sum())
        )
        self.hypothesis = self._learner.start()

    def refine(self, words: Words, prefix_labels: Ints) -> float:
        """Learn from some of the prefixes that the hypothesis gets wrong; give its fit before."""
        hypothesis = self.hypothesis
        inside = self._ball.outputs[self._ball.trace(words)] == 1
        visited = hypothesis.trace(words)
        wrong = hypothesis.outputs[visited] != prefix_labels * inside
        if not wrong.any():
            return 1.0
        found = first_errors(words, wrong, visited)[: max(4, hypothesis.size)]
        self.hypothesis = self._learner.refine(hypothesis, found)
        return min(balanced_agreement(prefix_labels[inside], wrong[inside]), 1 - 1e-9)

    def probes(self, effort: int, rng: np.random.Generator) -> Words:
        """Take each transition `effort` times, and walk on within the bound, mostly toward zero.

        Two states may differ in nothing but what they do once all counts are back at zero.
        """
        hypothesis, ball = self.hypothesis, self._ball
        letters, classes = np.unique(self._blank.symbol_classes, return_inverse=True)
        symbols = len(classes)
        count = effort * max(_FEWEST_PROBES, hypothesis.size * min(symbols, _FEW_SYMBOLS))
        states, first = np.divmod(
            rng.permutation(max(count, hypothesis.size * symbols))[:count], symbols
        )
        heads = access_words(hypothesis)[states % hypothesis.size] + Words.rows(first[:, None])

        way_home = ball.distances_to(~self._counts[:, 1:].any(1) & (ball.outputs == 1))
        way_home = np.where(way_home < 0, way_home.max() + 1, way_home) + 100 * (1 - ball.outputs)
        pull, tails = rng.choice([0.3, 1.5, 5.0], (count, 1)), np.zeros((count, _TAIL), np.int64)
        current, members, sizes = ball.run(heads), classes.argsort(), np.bincount(classes)
        for column in tails.T:
            onward = ball.transitions[current[:, None], letters]
            chosen = (rng.gumbel(size=onward.shape) - pull * way_home[onward]).argmax(1)
            column[:] = members[(sizes.cumsum() - sizes)[chosen] + rng.integers(sizes[chosen])]
            current = ball.step(current, column)
        return heads + Words.rows(tails)

    def graph(self, hypothesis: Automaton) -> BehaviourGraph:
        pairs, table = _product(self._ball, hypothesis)
        inside = self._ball.outputs[pairs[:, 0]] == 1
        successors = np.where(inside, inside.cumsum() - 1, OUTSIDE)[table[inside]]
        effects = np.vstack([successors, self._blank.symbol_classes])
        _, letters, classes = np.unique(effects, True, True, axis=1)
        patterns = self._blank.zeros(self._counts[pairs[inside, 0]])
        labels = hypothesis.outputs[pairs[inside, 1]]
        return BehaviourGraph(successors[:, letters], patterns, labels, classes.ravel())


def first_errors(words: Words, wrong: Bools, places: Ints) -> Words:
    """Each word's first wrong prefix, shortest first; one for each last pair of places."""
    owners, lengths = words.prefix_owners()
    slots = np.flatnonzero(wrong)
    slots = slots[np.unique(owners[slots], return_index=True)[1]]
    slots = slots[lengths[slots].argsort(kind="stable")]
    ways = places[slots] * (places.max() + 1) + places[slots - 1]
    slots = slots[np.sort(np.unique(ways, return_index=True)[1])]
    return words[owners[slots]].before(lengths[slots])


def access_words(automaton: Automaton) -> Words:
    """The shortest word for each state. All must be reachable."""
    return Words.of([automaton.access_word(state) for state in range(automaton.size)])


def _product(first: Automaton, second: Automaton) -> tuple[Ints, Ints]:
    """The reachable pairs of states, the start first, and their transitions."""
    pairs, rows = [(first.start, second.start)], []
    numbers = {pairs[0]: 0}
    for one, other in pairs:
        row = list(
            zip(first.transitions[one].tolist(), second.transitions[other].tolist(), strict=True)
        )
        for pair in row:
            if numbers.setdefault(pair, len(pairs)) == len(pairs):
                pairs.append(pair)
        rows.append([numbers[pair] for pair in row])
    return np.array(pairs), np.array(rows)
