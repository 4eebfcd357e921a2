"""A claim about words, turned into one about the tokens that a network is fed.

Padding, cutting and unknown symbols make several words into one sequence of tokens. A machine
that guesses which word it was is made deterministic by following all its guesses at once.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.core.errors import InputError
from seqaudit.core.words import Code
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.feed import DROPPED, Feed
from seqaudit.instruments.proof.routes import Route, ending

_MOST_WORK = 3_000_000  # moves of single guesses


class _Guess(NamedTuple):
    route: int
    place: Literal["before", "inside", "after"]
    """Where the tokens so far end, with respect to the word and its start and end tokens."""
    state: int
    padding: int
    """The padding tokens seen in this place, up to the fewest that the route has."""


_Guesses = dict[_Guess, Code]
"""Each with the symbols that it takes to have been read."""


class Image:
    """The answers that are wanted of sequences of tokens. Its automata read the feed's columns.

    `wanted` gives each word a class or `ANY`. Tokens that stand for words of different classes get
    the class `impossible`.
    """

    def __init__(
        self, wanted: Automaton, feed: Feed, routes: Sequence[Route], impossible: int
    ) -> None:
        self._wanted, self._feed, self._impossible = wanted, feed, impossible
        self._routes = routes
        self._useful = (wanted.distances_to(wanted.outputs != ANY) >= 0).tolist()
        # Of the symbols that share a row and act alike, one is enough.
        self._readers: dict[int, dict[int, int]] = {}
        classes = wanted.symbol_classes.tolist()
        for symbol, row in enumerate(feed.symbols.tolist()):
            self._readers.setdefault(row, {}).setdefault(classes[symbol], symbol)

    @property
    def longest(self) -> float:
        """The most tokens that a word of the claim becomes."""
        return max(route.lengths[1] for route in self._routes)

    @cached_property
    def exact(self) -> Automaton:
        """It answers `ANY` to all that no word of the claim becomes."""
        bounds = [bound for route in self._routes for bound in route.lengths if bound < math.inf]
        return self._determinized(0, max(bounds) + 1)

    @cached_property
    def compact(self) -> Automaton:
        """As `exact` on all that the network can be fed. If that has one length, it counts none."""
        feed = self._feed
        if feed.room > feed.filled:
            return self.exact
        return self._determinized(feed.filled + feed.ends, feed.filled + feed.ends)

    def of_any_length(self) -> "Image":
        """A stronger claim with no counter: the same answers however many tokens there are."""
        routes = [replace(route, lengths=(0, math.inf)) for route in self._routes]
        return Image(self._wanted, self._feed, routes, self._impossible)

    def words_behind(self, tokens: Sequence[int]) -> dict[int, Code]:
        """For each class that is wanted of these columns, a word of it that becomes them."""
        guesses = self._first_guesses()
        for column in tokens:
            guesses = self._moved(guesses, int(self._feed.columns[column]), spelling=True)
        words = {}
        for guess, answer in self._endings(guesses, len(tokens)):
            if answer not in words:
                words[answer] = guesses[guess] + ending(self._wanted, guess.state, answer)
        return words

    def _determinized(self, first_length: int, last_length: float) -> Automaton:
        """A state is a set of guesses and a count of tokens, which stops at `last_length`."""
        rows, kinds = self._distinct_rows()
        states = [(frozenset(self._first_guesses()), first_length)]
        numbers, table, work = {states[0]: 0}, [], 0
        moves: dict[frozenset[_Guess], list[frozenset[_Guess]]] = {}
        for guesses, length in states:
            if guesses not in moves:
                blank: _Guesses = dict.fromkeys(guesses, ())
                moves[guesses] = [frozenset(self._moved(blank, row)) for row in rows]
            longer = int(min(length + 1, last_length))
            for onward in moves[guesses]:
                state = (onward, longer) if onward and longer <= self.longest else (frozenset(), 0)
                if state not in numbers:
                    numbers[state] = len(states)
                    states.append(state)
                table.append(numbers[state])
            check_size(len(states), len(kinds))
            work += len(guesses) * len(rows)
            if work > _MOST_WORK:
                raise InputError(
                    "The model reads too many of the SPEC's words alike to follow them all. Give "
                    "a --max-length at which it cuts none."
                )
        outputs = np.array([self._answer(*state) for state in states])
        transitions = np.reshape(table, (len(states), len(rows)))[:, kinds]
        automaton = replace(
            self._wanted,
            alphabet=self._feed.tokens,
            transitions=transitions,
            outputs=outputs,
            start=0,
        )
        return automaton.minimized()

    def _distinct_rows(self) -> tuple[list[int], list[int]]:
        """One row for each way to act, and for each column the place of its own among them."""
        framing, places = self._feed.framing, dict[object, int]()
        rows, kinds = list[int](), list[int]()
        for row in self._feed.columns.tolist():
            roles = row == framing.pad, row == framing.bos, row == framing.eos
            key = frozenset(self._readers.get(row, ())), roles
            if key not in places:
                places[key] = len(rows)
                rows.append(row)
            kinds.append(places[key])
        return rows, kinds

    def _answer(self, guesses: Iterable[_Guess], length: int) -> int:
        answers = {answer for _, answer in self._endings(guesses, length)}
        return self._impossible if len(answers) > 1 else min(answers, default=ANY)

    def _endings(self, guesses: Iterable[_Guess], length: int) -> Iterator[tuple[_Guess, int]]:
        for guess in guesses:
            route = self._routes[guess.route]
            is_whole = guess.place == "after" and guess.padding == self._padding(guess)
            if is_whole and route.lengths[0] <= length <= route.lengths[1]:
                yield from ((guess, answer) for answer in sorted(route.answers[guess.state]))

    def _first_guesses(self) -> _Guesses:
        return self._closed(
            {
                _Guess(number, "before", state, 0): self._wanted.access_word(state)
                for number, route in enumerate(self._routes)
                for state in route.starts
            },
            spelling=True,
        )

    def _moved(self, guesses: _Guesses, row: int, spelling: bool = False) -> _Guesses:
        moved: _Guesses = {}
        for guess, word in guesses.items():
            for onward, symbols in self._moves(guess, row):
                moved.setdefault(onward, word + symbols if spelling else ())
        return self._closed(moved, spelling)

    def _closed(self, guesses: _Guesses, spelling: bool) -> _Guesses:
        """With all that follows without a token."""
        waiting = list(guesses)
        for guess in waiting:
            for onward, symbols in self._moves(guess, None):
                if onward not in guesses:
                    guesses[onward] = guesses[guess] + symbols if spelling else ()
                    waiting.append(onward)
        return guesses

    def _moves(self, guess: _Guess, row: int | None) -> Iterator[tuple[_Guess, Code]]:
        """The row None is no token, which is also what a missing start or end token is."""
        framing, route = self._feed.framing, self._routes[guess.route]
        if guess.place == "inside":
            for symbol in self._readers.get(DROPPED if row is None else row, {}).values():
                if self._useful[state := int(self._wanted.transitions[guess.state, symbol])]:
                    yield guess._replace(state=state), (symbol,)
            if row == framing.eos and route.answers[guess.state]:
                yield guess._replace(place="after"), ()
            return
        fewest = self._padding(guess)
        if fewest and row == framing.pad and (guess.padding < fewest or route.pads_more):
            yield guess._replace(padding=min(guess.padding + 1, fewest)), ()
        if guess.place == "before" and row == framing.bos and guess.padding == fewest:
            yield guess._replace(place="inside", padding=0), ()

    def _padding(self, guess: _Guess) -> int:
        """The fewest padding tokens in the guess's place."""
        padded = "before" if self._feed.framing.pad_side == "left" else "after"
        return self._routes[guess.route].padding if guess.place == padded else 0
