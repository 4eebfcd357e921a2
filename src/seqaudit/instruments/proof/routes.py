"""The three ways by which a word reaches a network: padded, as it is, or cut short."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.core.words import Bools, Code
from seqaudit.instruments.proof.checker.induction import ANY
from seqaudit.instruments.proof.feed import DROPPED, Feed


@dataclass(frozen=True, eq=False)
class Route:
    """Attributes:
    padding: The fewest padding tokens.
    pads_more: Whether there may be more than those.
    lengths: The fewest and the most tokens in all.
    starts: The states that the symbols cut from the beginning can lead to.
    answers: For each state, the classes wanted of the words that were there when they were cut.
    """

    padding: int
    pads_more: bool
    lengths: tuple[float, float]
    starts: Sequence[int]
    answers: Sequence[set[int]]


def routes_of(wanted: Automaton, feed: Feed, max_length: float) -> list[Route]:
    """Each word of up to `max_length` symbols takes one of these."""
    filled, room, ends = feed.filled, feed.room, feed.ends
    whole = min(room, max_length)
    own = [{answer} - {ANY} for answer in wanted.outputs.tolist()]
    routes = []
    if filled:
        padding = int(max(1, filled - whole))
        routes.append(Route(padding, True, (filled + ends, filled + ends), [wanted.start], own))
    if whole >= filled:
        routes.append(Route(0, False, (filled + ends, whole + ends), [wanted.start], own))
    if max_length > room:
        padding, lost = int(max(0, filled - room)), max_length - room
        length = padding + room + ends
        if feed.framing.truncate == "right":
            starts, answers = [wanted.start], _answers_within(wanted, lost)
        else:
            starts, answers = _states_within(wanted, feed, lost), own
        routes.append(Route(padding, False, (length, length), starts, answers))
    return routes


def ending(wanted: Automaton, state: int, answer: int) -> Code:
    """The shortest word that leads from this state to one with this answer."""
    distances, word = wanted.distances_to(wanted.outputs == answer), []
    while distances[state]:
        word.append(int((distances[wanted.transitions[state]] == distances[state] - 1).argmax()))
        state = wanted.transitions[state, word[-1]]
    return tuple(word)


def _answers_within(wanted: Automaton, steps: float) -> list[set[int]]:
    found: list[set[int]] = [set() for _ in range(wanted.size)]
    for answer in set(wanted.outputs.tolist()) - {ANY}:
        for state, distance in enumerate(wanted.distances_to(wanted.outputs == answer).tolist()):
            if 0 <= distance <= steps:
                found[state].add(answer)
    return found


def _states_within(wanted: Automaton, feed: Feed, steps: float) -> list[int]:
    depths: dict[int, int] = {}
    for state, (parent, _) in wanted.spanning_tree.items():
        depths[state] = depths.get(parent, -1) + 1
    useful = _judged_after_a_full_word(wanted, feed)
    return [state for state, depth in depths.items() if depth <= steps and useful[state]]


def _judged_after_a_full_word(wanted: Automaton, feed: Feed) -> Bools:
    """Leaving the other states out changes no answer, and keeps the automaton small."""
    if (feed.symbols == DROPPED).any():
        return np.ones(wanted.size, bool)
    table, found = wanted.transitions[:, np.unique(wanted.symbol_classes)], wanted.outputs != ANY
    for _ in range(int(feed.room)):
        earlier = found[table].any(1)
        if (earlier == found).all():
            break
        found = earlier
    return found
