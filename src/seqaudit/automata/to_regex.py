"""A short regex for a DFA, by state elimination, or nothing if it grows long.

Limits are on size and not on time, so an automaton always gives the same answer.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.notation import character_class

MAX_REGEX_LENGTH = 160
_MAX_STATES = 64
_UNFACTORED_CLASSES = 300


@dataclass(frozen=True)
class _Node:
    kind: Literal["set", "star", "choice"]
    characters: frozenset[str] = frozenset()
    options: tuple["_Terms", ...] = ()

    @cached_property
    def text(self) -> str:
        if self.kind == "set":
            return character_class(self.characters)
        if self.kind == "star":
            return _atom(self.options[0]) + "*"
        present = [option for option in self.options if option]
        body = _atom(present[0]) if len(present) == 1 else f"({'|'.join(map(_text, present))})"
        return body + ("?" if () in self.options else "")


_Terms = tuple[_Node, ...]
"""A concatenation. The empty tuple matches the empty word."""


def short_regex(automaton: Automaton) -> str | None:
    """A Python regex of at most `MAX_REGEX_LENGTH` characters, checked against the automaton."""
    if automaton.size > _MAX_STATES or automaton.alphabet.separator or not automaton.is_acceptor:
        return None
    terms = _eliminate(automaton) if _looks_short(automaton) else None
    if terms is None:
        return None
    pattern = _text(terms) or "()"
    if len(terms) == 1 and terms[0].kind == "choice" and () not in terms[0].options:
        pattern = pattern[1:-1]
    if len(pattern) > MAX_REGEX_LENGTH:
        return None
    if (
        shortest_difference(automaton, automaton_from_regex(pattern, automaton.alphabet))
        is not None
    ):
        raise AssertionError(f"the regex {pattern!r} does not match its automaton")
    return pattern


def _looks_short(automaton: Automaton) -> bool:
    """A dry run that only counts symbol classes, to give up quickly on a tangled automaton."""
    live = np.flatnonzero(automaton.live)
    # One more state, the last, serves as both the entry to the automaton and the exit from it.
    sizes = np.zeros((automaton.size + 1, automaton.size + 1))
    sizes[live[:, None], automaton.transitions[live]] = automaton.live[automaton.transitions[live]]
    sizes[-1, automaton.start], sizes[:-1, -1] = 0.01, 0.01 * automaton.outputs
    remaining = automaton.live.copy()
    while remaining.any():
        loops = sizes.diagonal()
        others = sizes - np.diag(loops)
        ins, outs = (others > 0).sum(0), (others > 0).sum(1)
        growth = others.sum(0) * (outs - 1) + others.sum(1) * (ins - 1) + loops * (ins * outs - 1)
        state = int(np.where(remaining, growth[:-1], np.inf).argmin())
        into, out_of = others[:, state, None], others[state]
        sizes = sizes + (into + loops[state] + out_of) * ((into > 0) & (out_of > 0))
        sizes[state] = sizes[:, state] = remaining[state] = False
    return bool(sizes[-1, -1] <= _UNFACTORED_CLASSES)


def _eliminate(automaton: Automaton) -> _Terms | None:
    entry, final = -1, -2
    states = [state for state in automaton.spanning_tree if automaton.live[state]]
    edges: dict[tuple[int, int], _Terms] = {(entry, automaton.start): ()}

    def connect(source: int, target: int, terms: _Terms) -> None:
        known = edges.get((source, target))
        edges[source, target] = terms if known is None else _either([known, terms])

    for state in states:
        if automaton.outputs[state]:
            connect(state, final, ())
        # A target's symbols go in together: one by one, the time would grow with their square.
        symbols_to: dict[int, list[str]] = {}
        row = zip(automaton.alphabet.symbols, automaton.transitions[state].tolist(), strict=True)
        for symbol, target in row:
            symbols_to.setdefault(target, []).append(symbol)
        for target, symbols in symbols_to.items():
            if automaton.live[target]:
                connect(state, target, (_Node("set", frozenset(symbols)),))

    def growth(state: int) -> int:
        """How much text removing the state would copy (Delgado and Morais, 2004)."""
        ins = [len(_text(e)) for (a, b), e in edges.items() if b == state != a]
        outs = [len(_text(e)) for (a, b), e in edges.items() if a == state != b]
        loop = len(_text(edges.get((state, state), ())))
        copies = len(ins) * len(outs) - 1
        return sum(ins) * (len(outs) - 1) + sum(outs) * (len(ins) - 1) + loop * copies

    while states:
        state = min(reversed(states), key=growth)
        states.remove(state)
        loop = edges.pop((state, state), None)
        middle = () if loop is None else (_Node("star", options=(loop,)),)
        ins = [(a, edges.pop((a, b))) for a, b in list(edges) if b == state]
        outs = [(b, edges.pop((a, b))) for a, b in list(edges) if a == state]
        for source, head in ins:
            for target, tail in outs:
                connect(source, target, head + middle + tail)
                if len(_text(edges[source, target])) > 2 * MAX_REGEX_LENGTH:
                    return None
    return edges.get((entry, final))


def _either(options: list[_Terms]) -> _Terms:
    """A choice, with shared beginnings and ends factored out and character sets merged."""
    flat: list[_Terms] = []
    for option in options:
        flat.extend(option[0].options if _is_one(option, "choice") else [option])
    flat = list(dict.fromkeys(flat))
    if len(flat) == 1:
        return flat[0]
    for side in (-1, 0):
        for option in filter(None, flat):
            sharing = [other for other in flat if other and other[side] == option[side]]
            if len(sharing) > 1:
                rest = _either([other[:-1] if side else other[1:] for other in sharing])
                merged = (*rest, option[-1]) if side else (option[0], *rest)
                return _either([merged, *(other for other in flat if other not in sharing)])
    sets = [option for option in flat if _is_one(option, "set")]
    if len(sets) > 1:
        union = _Node("set", frozenset().union(*(option[0].characters for option in sets)))
        return _either([(union,), *(option for option in flat if option not in sets)])
    for option in flat:
        if () in flat and option and option[-1] == _Node("star", options=(option[:-1],)):
            return _either([option[-1:], *(other for other in flat if other not in ((), option))])
    return (_Node("choice", options=tuple(sorted(flat, key=_text))),)


def _is_one(terms: _Terms, kind: str) -> bool:
    return len(terms) == 1 and terms[0].kind == kind


def _atom(terms: _Terms) -> str:
    """The text in a form that a quantifier can follow."""
    whole = _is_one(terms, "set") or (_is_one(terms, "choice") and () not in terms[0].options)
    return _text(terms) if whole else f"({_text(terms)})"


def _text(terms: _Terms) -> str:
    pieces: list[str] = []
    for index, node in enumerate(terms):
        body = node.options[0] if node.kind == "star" else ()
        if body and len(body) <= index and pieces[-len(body) :] == [term.text for term in body]:
            pieces[-len(body) :] = [_atom(body) + "+"]
        else:
            pieces.append(node.text)
    parts = []
    for piece, run in groupby(pieces):
        count = len(list(run))
        countable = piece[-1] not in "*+?" and len(piece) * (count - 1) > 3
        parts.append(f"{piece}{{{count}}}" if countable else piece * count)
    return "".join(parts)
