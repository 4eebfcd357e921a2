"""Making an automaton smaller and truer to a weighted sample, by redirecting its transitions."""

import math
from dataclasses import replace

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.budget import Budget
from seqaudit.core.compiling import INT_TABLE, INTS, kernel
from seqaudit.core.words import Bools, Floats, Ints, spans
from seqaudit.instruments.extraction.learning.sample import Sample

PRICE = 4 / 6_000
"""The weight of words that a state must get right to earn its place in a near-perfect rule."""

_RELATIVE_PRICE = 0.02
"""Where many errors remain, a state must also remove this share of them."""

_ARROW = 0.05
"""The price of an arrow, in states. Without it, quirks get into a rule for nothing."""

_SCREENED_WORDS = 64
_FINALISTS = 4
_SUSPECTS_PER_PASS = 12
_MOST_PASSES = 4


def cost(automaton: Automaton, sample: Sample, weights: Floats) -> float:
    errors = float(weights @ sample.errors(automaton))
    parts = automaton.size + _ARROW * len(_arrows(automaton))
    return math.log(_price(errors)) + _RELATIVE_PRICE * parts


def _arrows(automaton: Automaton) -> Ints:
    """`source * size + target` for each arrow of the drawing that could go to a sink instead."""
    table, live = automaton.transitions, automaton.live
    pairs = table + automaton.size * np.arange(automaton.size)[:, None]
    return np.unique(pairs[live[table] & ~live.all()])


def _price(errors: float) -> float:
    return PRICE + _RELATIVE_PRICE * errors


def prune(automaton: Automaton, sample: Sample, weights: Floats, budget: Budget) -> Automaton:
    """Lower `cost` greedily: drop states that do not earn their price, and mend transitions."""
    for _ in range(_MOST_PASSES):
        editor = _Editor(automaton.minimized(), sample, weights, budget)
        editor.drop_states()
        editor.mend_outputs()
        editor.mend_transitions()
        editor.drop_arrows()
        automaton = editor.automaton
        if not editor.changed:
            break
    return automaton.minimized()


class _Editor:
    """An automaton under edit, with the path of every word of the sample kept up to date.

    A *place* is a position in `Words.prefix_starts`'s layout: one word after some of its symbols.
    """

    def __init__(
        self, automaton: Automaton, sample: Sample, weights: Floats, budget: Budget
    ) -> None:
        table, outputs = automaton.transitions.copy(), automaton.outputs.copy()
        self.automaton = replace(automaton, transitions=table, outputs=outputs)
        self.changed = False
        self._budget = budget
        self._words, self._labels, self._weights = sample.words, sample.labels, weights
        self._owners, self._depths = self._words.prefix_owners()
        self._firsts = self._words.prefix_starts()
        self._inner = spans(self._firsts, self._words.lengths)  # the places that a symbol follows
        self._visited = automaton.trace(self._words)
        self._visits = np.bincount(self._visited, minlength=automaton.size)
        self._alive = np.ones(automaton.size, bool)

    def drop_states(self) -> None:
        """From the least visited state up, send all that enters it to the best other state."""
        for state in np.argsort(self._visits, kind="stable").tolist()[:-1]:
            self._alive[state] = False
            entering = self.automaton.transitions == state
            places = np.flatnonzero(self._visited == state)
            target = self._best_target(
                entering, places, _price(float(self._weights @ self._wrong()))
            )
            if target is None:
                self._alive[state] = True
                continue
            if state == self.automaton.start:
                self.automaton = replace(self.automaton, start=target)
            self._redirect(entering, target, places)

    def mend_outputs(self) -> None:
        votes = np.zeros((self.automaton.size, len(self.automaton.labels)))
        np.add.at(votes, (self._final_states(), self._labels), self._weights)
        outputs = self.automaton.outputs
        better = votes.max(1) > votes[np.arange(len(outputs)), outputs] + 1e-12
        outputs[better] = votes.argmax(1)[better]
        self.changed |= bool(better.any())

    def mend_transitions(self) -> None:
        """Try other targets for the transitions that wrong words take most and right ones least."""
        table, symbols = self.automaton.transitions, self._words.flat()
        edges = self._visited[self._inner] * table.shape[1] + symbols
        owners = self._owners[self._inner]
        blame = np.bincount(edges, (self._weights * self._wrong())[owners], table.size)
        use = np.bincount(edges, self._weights[owners], table.size)
        suspects = np.argsort(-(blame**2) / np.maximum(use, 1e-12), kind="stable")
        for edge in suspects[:_SUSPECTS_PER_PASS].tolist():
            if blame[edge] == 0:
                return
            chosen = np.arange(table.size).reshape(table.shape) == edge
            places = self._inner[edges == edge] + 1
            allowance = -_ARROW * PRICE if self._is_sink(table.flat[edge]) else -1e-12
            if (target := self._best_target(chosen, places, allowance)) is not None:
                self._redirect(chosen, target, places)
                edges = self._visited[self._inner] * table.shape[1] + symbols

    def drop_arrows(self) -> None:
        """Send to the sink each arrow whose accepted words do not earn its price."""
        automaton = replace(self.automaton)  # a copy, for its cached properties are out of date
        table, size = automaton.transitions, automaton.size
        sinks = np.flatnonzero(~automaton.live & self._alive)
        if not len(sinks):
            return
        taken = self._visited[self._inner] * size + self._visited[self._inner + 1]
        owners = self._owners[self._inner]
        accepted = automaton.outputs[self._final_states()] == 1
        worth = self._weights * accepted * np.where(self._labels == 1, 1, -1)
        # A word counts at each use of an arrow, which flatters loops and so errs toward keeping.
        earned = np.bincount(taken, worth[owners], size * size)
        arrows = _arrows(automaton)
        for arrow in arrows[earned[arrows] < _ARROW * PRICE].tolist():
            source, target = divmod(arrow, size)
            places = self._inner[taken == arrow] + 1
            if (
                self._alive[source]
                and worth[np.unique(self._owners[places])].sum() < _ARROW * PRICE
            ):
                edges = (table == target) & (np.arange(size) == source)[:, None]
                self._redirect(edges, int(sinks[0]), places)

    def _is_sink(self, state: int) -> bool:
        loops = bool((self.automaton.transitions[state] == state).all())
        return loops and self.automaton.is_acceptor and not self.automaton.outputs[state]

    def _final_states(self) -> Ints:
        return self._visited[self._firsts + self._words.lengths]

    def _wrong(self) -> Bools:
        return self.automaton.outputs[self._final_states()] != self._labels

    def _first_places(self, places: Ints) -> Ints:
        return places[np.diff(self._owners[places], prepend=-1) > 0]

    def _best_target(self, edges: Bools, places: Ints, allowance: float) -> int | None:
        """Where to send `edges`, which lead to `places`, if that loses less than `allowance`."""
        self._budget.check()
        # On a tie the busiest state wins, which for an unused transition is usually the sink.
        targets = np.argsort(-self._visits, kind="stable")
        targets = targets[self._alive[targets]]
        places, wrong = self._first_places(places), self._wrong()
        if len(places) > 2 * _SCREENED_WORDS:
            weights = self._weights[self._owners[places]].cumsum()
            marks = (np.arange(_SCREENED_WORDS) + 0.5) * weights[-1] / _SCREENED_WORDS
            some = places[weights.searchsorted(marks)]
            losses = self._errors(edges, targets, some).sum(0) - wrong[self._owners[some]].sum()
            if (losses.min() - 6) * weights[-1] / _SCREENED_WORDS > 3 * max(allowance, 0):
                return None
            targets = targets[np.sort(np.argsort(losses, kind="stable")[:_FINALISTS])]
        which = self._owners[places]
        errors = (self._weights[which] @ self._errors(edges, targets, places)).round(12)
        affordable = errors.min() - self._weights[which] @ wrong[which] < allowance
        return int(targets[errors.argmin()]) if affordable else None

    def _errors(self, edges: Bools, targets: Ints, places: Ints) -> Bools:
        """For each place and target: is the word wrong if `edges` lead there from now on?"""
        table = np.where(edges, -1, self.automaton.transitions)
        which = self._owners[places]
        rests = self._words[which].after(self._depths[places])
        ends = _ends_if_redirected(table, targets, *rests.arrays)
        return self.automaton.outputs[ends] != self._labels[which, None]

    def _redirect(self, edges: Bools, target: int, places: Ints) -> None:
        self.automaton.transitions[edges] = target
        self.changed = True
        which = self._owners[self._first_places(places)]
        slots = spans(self._firsts[which], self._words.lengths[which] + 1)
        self._visits -= np.bincount(self._visited[slots], minlength=len(self._visits))
        self._visited[slots] = self.automaton.trace(self._words[which])
        self._visits += np.bincount(self._visited[slots], minlength=len(self._visits))


@kernel(INT_TABLE, INTS, INTS, INTS, INTS)
def _ends_if_redirected(
    table: Ints, targets: Ints, symbols: Ints, starts: Ints, lengths: Ints
) -> Ints:
    """[words, targets]: where a word ends from a target, if the table's -1 leads there too."""
    ends = np.empty((len(lengths), len(targets)), np.int64)
    for word in range(len(lengths)):
        for at, target in enumerate(targets):
            ends[word, at] = target
        for symbol in symbols[starts[word] : starts[word] + lengths[word]]:
            for at, target in enumerate(targets):
                following = table[ends[word, at], symbol]
                ends[word, at] = target if following < 0 else following
    return ends
