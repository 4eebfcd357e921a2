"""The paths of an automaton, onto which any word can be bent."""

from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import disagreement
from seqaudit.automata.machine import VERDICTS
from seqaudit.core.words import Bools, Ints, Words
from seqaudit.instruments.extraction.search.lockstep import Lockstep

_MOST_CELLS = 10**8  # states, times classes of symbols, times lengths
_LARGEST_PRODUCT = 2_000_000  # transitions


class Paths:
    """The words of up to `longest` symbols that an acceptor accepts.

    Attributes:
        lengths: Those that its words have.
        symbols: Those that occur in its words.
    """

    def __init__(self, acceptor: Automaton, longest: int) -> None:
        self.acceptor = acceptor
        self._by_class = acceptor.symbol_classes.argsort(kind="stable")
        leaders, self._firsts, self._sizes = np.unique(
            acceptor.symbol_classes[self._by_class], return_index=True, return_counts=True
        )
        self._table = acceptor.transitions[:, leaders]
        # Row n marks the states from which exactly n more symbols can end a word.
        can_end = [acceptor.outputs == 1]
        for _ in range(longest):
            can_end.append(can_end[-1][self._table].any(1))
        self._can_end: Bools = np.stack(can_end)
        self.lengths = np.flatnonzero(self._can_end[:, acceptor.start])
        is_live = np.logical_or.reduce(self._can_end)
        self.symbols = np.flatnonzero(is_live[acceptor.transitions[is_live]].any(0))

    def bent(self, drafts: Words, rng: np.random.Generator) -> Words:
        """Each draft, with another symbol wherever its own would lead out of the language.

        So an edit is followed by whatever else must change, such as a check digit. Drafts of a
        length that no word has are dropped.
        """
        drafts = drafts[np.isin(drafts.lengths, self.lengths)]
        words = Words.packed(drafts.flat(), drafts.lengths)
        strays = words[self.acceptor.classify(words) != 1]
        order, columns = strays.columns()
        starts, lengths = strays.starts[order], strays.lengths[order]
        states = self.acceptor.initial(len(strays))
        for at, symbols in enumerate(columns):
            count = len(symbols)
            states, left = states[:count], lengths[:count] - at - 1
            stuck = np.flatnonzero(~self._can_end[left, self.acceptor.step(states, symbols)])
            if len(stuck):
                symbols[stuck] = self._ways_on(states[stuck], left[stuck], rng)
                words.symbols[starts[stuck] + at] = symbols[stuck]
            states = self.acceptor.step(states, symbols)
        return words

    def _ways_on(self, states: Ints, left: Ints, rng: np.random.Generator) -> Ints:
        """For each state, a random symbol after which `left` more can end a word."""
        is_open = self._can_end[left[:, None], self._table[states]]
        # The root gives a class of few symbols, such as a separator, a fair chance.
        ladder = (is_open * np.sqrt(self._sizes)).cumsum(1)
        classes = (ladder <= rng.random((len(states), 1)) * ladder[:, -1:]).sum(1)
        return self._by_class[self._firsts[classes] + rng.integers(self._sizes[classes])]


def paths_for(lockstep: Lockstep, label: int | None, longest: int) -> Paths:
    """The domain's words that should get a label, as far as automata of a fair size say so.

    What the paths do not ensure, the caller must test. At worst they hold every word.
    """
    reference, within = lockstep.reference, lockstep.domain.within
    wanted: list[Automaton] = []
    if within is not None and within.automaton is not None:
        wanted.append(_accepting(within.automaton, within.label_positions() == 1))
    if label is not None and reference.automaton is not None:
        wanted.append(_accepting(reference.automaton, reference.label_positions() == label))
    if len(wanted) == 2 and wanted[0].transitions.size * wanted[1].size <= _LARGEST_PRODUCT:
        both = disagreement(wanted[0], wanted[1], np.array([[False, False], [False, True]]))
        wanted = wanted if both is None else [both, *wanted]
    for acceptor in wanted:
        if acceptor.size * len(np.unique(acceptor.symbol_classes)) * longest <= _MOST_CELLS:
            return Paths(acceptor, longest)
    table = np.zeros((1, lockstep.symbols), np.int64)
    return Paths(Automaton(lockstep.oracle.model.alphabet, table, np.ones(1, np.int64)), longest)


def _accepting(automaton: Automaton, is_accepted: Bools) -> Automaton:
    outputs = is_accepted[automaton.outputs].astype(np.int64)
    return replace(automaton, outputs=outputs, labels=VERDICTS)
