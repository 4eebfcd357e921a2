"""Which characters some regexes can tell apart, out of all that Unicode has."""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from seqaudit.automata.regex_syntax import character_sets

_SURROGATES = range(0xD800, 0xE000)
_FIRST_CHOICES = "_?#éж\N{REPLACEMENT CHARACTER}"
_MOST_TRIED = 200  # characters of one run


class CharacterClass(NamedTuple):
    """Attributes:
    member: A usable one, if one was found.
    mentioned: For each regex, whether any part of it matches these characters.
    """

    member: str
    is_usable: bool
    mentioned: tuple[bool, ...]


def other_characters(
    patterns: Sequence[str], known: Collection[str], is_usable: Callable[[str], bool]
) -> list[CharacterClass]:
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
            found.append(CharacterClass(usable or tried[0], usable is not None, mentioned))
    return found


@cache
def _all_characters() -> str:
    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
