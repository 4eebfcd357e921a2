"""The exact learner: Kearns and Vazirani's tree, sifted a level at a time in batches."""

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Ints, Words, firsts
from seqaudit.instruments.extraction.learning.breakpoints import Breakpoints, find_breakpoints
from seqaudit.instruments.extraction.learning.teacher import Teacher, appended
from seqaudit.instruments.extraction.learning.tree import NONE, DiscriminationTree

_CLASSES_FROM = 33  # symbols; smaller alphabets are cheaper to learn symbol by symbol
_SPLITS_OF_ONE_LEAF = 3
_LONGEST_CHAIN = 16
# A batch may hold this many needless queries. A recurrent model answers them in the time that
# one more call would take.
_SPARE_QUESTIONS = 24


class TooManyStates(Exception):
    """The next hypothesis would pass the limit of states or of memory."""


class TreeLearner:
    """Proposes automata and refines them on counterexamples. The caller owns loop and budget.

    In a large alphabet all symbols begin as one class, and a class is split when a counterexample
    shows that two of its symbols act differently (Howar, Steffen and Merten, 2011).
    """

    def __init__(self, teacher: Teacher, max_states: int) -> None:
        symbols = teacher.oracle.symbols
        self.tree = DiscriminationTree()
        self._teacher = teacher
        self._max_states = max_states
        merged = symbols >= _CLASSES_FROM
        self._class_of = np.zeros(symbols, np.int64) if merged else np.arange(symbols)
        self._leaders = np.unique(self._class_of)  # the symbol that stands for each class
        self._state_rows = np.zeros(0, np.int64)
        self._transition_rows = np.zeros((0, len(self._leaders)), np.int64)
        self._node_of_row = np.zeros(1, np.int64)

    def start(self) -> Automaton:
        self._sift()
        return self._hypothesis()

    def refine(self, hypothesis: Automaton, counterexamples: Words) -> Automaton:
        """The next hypothesis, given words on which the latest one is wrong."""
        found = find_breakpoints(self._teacher, hypothesis, self._state_rows, counterexamples)
        rows = self._transition_rows[found.states, self._class_of[found.symbols]]
        alike = np.ones(len(rows), bool)
        others = np.flatnonzero(self._leaders[self._class_of[found.symbols]] != found.symbols)
        if len(others):
            leaders_answers = self._teacher.ask(rows[others], found.suffixes[others])
            alike[others] = leaders_answers != found.answers[others]
            self._split_classes(found, np.flatnonzero(~alike))
        self._split_states(rows[alike], found.suffixes[alike], found.answers[alike])
        return self._hypothesis()

    def _hypothesis(self) -> Automaton:
        model = self._teacher.oracle.model
        by_class = self.tree.state[self._node_of_row[self._transition_rows]]
        outputs = self.tree.output[self._node_of_row[self._state_rows]]
        table = by_class.take(self._class_of, axis=1)
        return Automaton(model.alphabet, table, outputs, 0, tuple(model.labels))

    def _split_states(self, rows: Ints, suffixes: Words, state_answers: Ints) -> None:
        """Each row answers its suffix otherwise than its present state, in `state_answers`."""
        leaves = self._node_of_row[rows]
        order = np.argsort(suffixes.lengths, kind="stable")
        order = order[firsts(suffixes.hashes()[order] + leaves[order].astype(np.uint64))]
        shortest = order[firsts(leaves[order])]
        if self._lacks_a_chain(suffixes[shortest]):
            first, shortest = shortest[-1:], shortest[:-1]
            copies = first.repeat(suffixes.lengths[first[0]])
            tails = suffixes[copies].after(np.arange(len(copies)))
            self.tree.split_in_turn(leaves[first], tails, state_answers[copies])
        elif len(order) > len(shortest) and self._teacher.oracle.stepper.recurrent:
            # In a sparse language most counterexamples split the sink, each for another state.
            busiest = np.bincount(leaves[order]).argmax()
            own = order[leaves[order] == busiest][:_SPLITS_OF_ONE_LEAF]
            self.tree.split_in_turn(leaves[own[:1]], suffixes[own], state_answers[own])
            shortest = shortest[leaves[shortest] != busiest]
        self.tree.split(leaves[shortest], suffixes[shortest], state_answers[shortest])
        self._sift()

    def _lacks_a_chain(self, suffixes: Words) -> bool:
        """A suffix longer than there are states hints at a chain of them, as in a date.

        Asking all its tails finds the chain in one refinement, and not in one for each link.
        """
        is_cheap = self._teacher.oracle.stepper.recurrent and suffixes.longest <= _LONGEST_CHAIN
        return is_cheap and suffixes.longest > len(self._state_rows)

    def _split_classes(self, found: Breakpoints, which: Ints) -> None:
        """Ask every symbol of a class in the context where one of them left its leader."""
        for index in which[np.unique(self._class_of[found.symbols[which]], return_index=True)[1]]:
            old_class = self._class_of[found.symbols[index]]
            members = np.flatnonzero(self._class_of == old_class)
            contexts = np.full(len(members), index)
            answers = self._teacher.ask(
                self._state_rows[found.states[contexts]],
                Words.rows(members[:, None]) + found.suffixes[contexts],
            )
            for answer in np.setdiff1d(answers, answers[members == self._leaders[old_class]]):
                leaving = members[answers == answer]
                self._class_of[leaving] = len(self._leaders)
                self._leaders = np.append(self._leaders, leaving[0])
                column = self._new_rows(self._state_rows, leaving[:1])
                self._transition_rows = np.hstack([self._transition_rows, column])

    def _sift(self) -> None:
        """Move all rows down to leaves together. One that reaches an empty leaf is a new state."""
        tree, teacher = self.tree, self._teacher
        moving = np.flatnonzero(tree.suffix[self._node_of_row[: teacher.rows]] != NONE)
        spare = _SPARE_QUESTIONS if teacher.oracle.stepper.recurrent else 0
        while len(moving):
            nodes = self._node_of_row[moving]
            asked, rows = tree.likely_questions(nodes, spare)
            suffixes = tree.suffix[asked]
            answers = teacher.ask(moving[rows], tree.suffixes[suffixes], tree.hashes[suffixes])
            nodes = self._node_of_row[moving] = tree.follow(nodes, asked, rows, answers)
            arrived = tree.suffix[nodes] == NONE
            homeless = moving[arrived & (tree.state[nodes] == NONE)]
            moving = moving[~arrived]
            if len(homeless):
                moving = np.concatenate([moving, self._settle(homeless)])

    def _settle(self, rows: Ints) -> Ints:
        """Give each empty leaf its state: the one that it had before a split, or a new one."""
        tree, known = self.tree, len(self._state_rows)
        tree.state[self._node_of_row[self._state_rows]] = np.arange(known)
        rows = rows[tree.state[self._node_of_row[rows]] == NONE]
        rows = rows[np.argsort(self._teacher.lengths(rows), kind="stable")]
        first = firsts(self._node_of_row[rows])
        leaves = self._node_of_row[rows[first]]
        if not len(leaves):
            return rows
        if known + len(leaves) > self._max_states:
            raise TooManyStates
        tree.state[leaves] = np.arange(known, known + len(leaves))
        successors = self._new_rows(rows[first], self._leaders)
        self._state_rows = np.concatenate([self._state_rows, rows[first]])
        self._transition_rows = np.concatenate([self._transition_rows, successors])
        return successors.ravel()

    def _new_rows(self, rows: Ints, symbols: Ints) -> Ints:
        used = self._teacher.rows
        if used + len(rows) * len(symbols) > self._teacher.capacity:
            raise TooManyStates
        created = self._teacher.extend(rows, symbols)
        self._node_of_row = appended(self._node_of_row, used, np.zeros(created.size, np.int64))
        return created
