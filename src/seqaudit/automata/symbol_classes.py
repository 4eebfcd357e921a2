"""Which unknown characters, or unknown words, some regexes can tell apart."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.regex_syntax import character_sets
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Ints

_SURROGATES = range(0xD800, 0xE000)
_FIRST_CHOICES = "_?#éж\N{REPLACEMENT CHARACTER}"
_MOST_TRIED = 200  # characters of one run
_MOST_EFFECTS = 500


class SymbolClass(NamedTuple):
    """Attributes:
    member: A usable one, if one was found.
    mentioned: For each regex, whether any part of it matches these symbols.
    """

    member: str
    is_usable: bool
    mentioned: tuple[bool, ...]


def other_characters(
    patterns: Sequence[str], known: Collection[str], is_usable: Callable[[str], bool]
) -> list[SymbolClass]:
    """The characters outside `known`, in classes that every regex treats alike.

    A line break that no regex mentions is left out, so that `.` can stand for any symbol.
    """
    sets = [character_sets(pattern) for pattern in patterns]
    edges = {0, _SURROGATES.start, _SURROGATES.stop, sys.maxunicode + 1}
    for each in set(chain(*sets)):
        for match in re.finditer(f"(?:{each.pattern})++", _all_characters(), each.flags):
            edges.update(match.span())
    runs = [
        map(chr, range(*span)) for span in pairwise(sorted(edges)) if span[0] not in _SURROGATES
    ]

    members: dict[tuple[tuple[bool, ...], ...], list[str]] = {}
    for run in [*_FIRST_CHOICES, *runs]:
        if tried := list(islice((c for c in run if c not in known), _MOST_TRIED)):
            marks = tuple(tuple(bool(each.fullmatch(tried[0])) for each in own) for own in sets)
            members.setdefault(marks, []).extend(tried)
    found = []
    for marks, tried in members.items():
        mentioned = tuple(map(any, marks))
        if set(tried) != {"\n"} or any(mentioned):
            visible_first = sorted(tried, key=lambda c: c.isspace() or not c.isprintable())
            usable = next(filter(is_usable, visible_first), None)
            found.append(SymbolClass(usable or tried[0], usable is not None, mentioned))
    return found


def other_words(
    patterns: Sequence[str], known: Collection[str], is_usable: Callable[[str], bool]
) -> list[SymbolClass] | None:
    """As `other_characters`, for symbols that are words between spaces. None if they are many."""
    own = {c for word in known for c in word}
    others = other_characters([*patterns, r"\s"], {*own, " "}, is_usable)
    letters = [c for c in (*sorted(own), *(x.member for x in others)) if not c.isspace()]
    letters.sort(key=lambda c: not (c.islower() and is_usable(c)))
    machines = [automaton_from_regex(each, Alphabet((*letters, " "))) for each in patterns]
    effects = _unknown_effects(machines, letters, known)
    if effects is None:
        return None
    found: dict[tuple[bytes, ...], SymbolClass] = {}
    for word, targets in effects:
        # After a word, the text ends or goes on with a space.
        pairs = zip(machines, targets, strict=True)
        outcomes = [(x.outputs[to], x.transitions[to, -1], x.live) for x, to in pairs]
        key = tuple(np.append(ends, onward).tobytes() for ends, onward, _ in outcomes)
        mentioned = tuple(bool(ends.any() or live[onward].any()) for ends, onward, live in outcomes)
        if key not in found or (not found[key].is_usable and is_usable(word)):
            found[key] = SymbolClass(word, is_usable(word), mentioned)
    return list(found.values())


def _unknown_effects(
    machines: Sequence[Automaton], letters: Sequence[str], known: Collection[str]
) -> list[tuple[str, list[Ints]]] | None:
    """An unknown word for each way to move the machines from the states where words begin."""
    prefixes = {word[:end] for word in known for end in range(len(word) + 1)}
    effects = [[np.unique([x.start, *x.transitions[:, -1]]) for x in machines]]
    numbers, table = dict[tuple[bytes, ...], int](), list[list[int]]()
    for effect in effects:
        table.append([])
        for column in range(len(letters)):
            moved = [x.transitions[at, column] for x, at in zip(machines, effect, strict=True)]
            number = numbers.setdefault(tuple(each.tobytes() for each in moved), len(effects))
            if number == len(effects):
                effects.append(moved)
            table[-1].append(number)
        if len(effects) > _MOST_EFFECTS:
            return None
    # All that follows a word outside `prefixes` is unknown too, so one such word is enough.
    members, beyond, waiting = dict[int, str](), set[int](), [("", 0)]
    for word, number in waiting:
        if word and word not in known:
            members.setdefault(number, word)
        for letter, onward in zip(letters, table[number], strict=True):
            if word + letter in prefixes:
                waiting.append((word + letter, onward))
            elif onward not in beyond:
                beyond.add(onward)
                waiting.append((word + letter, onward))
    return [(word, effects[number]) for number, word in members.items()]


@cache
def _all_characters() -> str:
    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
