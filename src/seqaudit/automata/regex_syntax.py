"""The structure of a Python regular expression: its choices, repeats and sets of characters.

`re` itself checks the pattern, and says which characters each literal, escape or class matches.
This module only has to tell where those begin and end.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from itertools import takewhile

from seqaudit.core.errors import InputError

NOT_REGULAR = (
    "The regex uses a look-around, a back-reference, a possessive or atomic group, or an anchor "
    "in mid-pattern. Leave it out, or give the SPEC as a function."
)

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE}
_IGNORED_IF_VERBOSE = re.compile(r"[ \t\n\r\v\f]+|#(?:\\.|[^\\\n])*+", re.DOTALL)
_TOKEN = re.compile(
    r"""
      (?P<comment> \(\?\# (?:\\.|[^\\)])*+ \) )
    | (?P<flags> \(\? (?P<on>[a-zL]*) (?:-(?P<off>[a-z]+))? [:)] )
    | (?P<open> \( (?: \?P<[^>]*> | (?!\?) ) )
    | (?P<close> \) )
    | (?P<bar> \| )
    | (?P<repeat> (?P<count> [*+?] | \{(?:[0-9]+|[0-9]*,[0-9]*)\} ) (?!\+) \?? )
    | (?P<start> \^ | \\A )
    | (?P<end> \$ | \\[Zz] )
    | (?P<refused> \( | [*+?] | \{(?:[0-9]+|[0-9]*,[0-9]*)\} | \\[bB] | \\(?![0-7]{3})[1-9] )
    | (?P<character>
          \[ \^? \]? (?:\\.|[^\\\]])*+ \]
        | \\ (?: x.{2} | u.{4} | U.{8} | N\{[^}]*\} | [0-7]{1,3} | . )
        | .
      )
    """,
    re.VERBOSE | re.DOTALL,
)


class Anchor(Enum):
    START = "start"
    END = "end"


@dataclass(frozen=True)
class Choice:
    options: tuple["Parts", ...]


@dataclass(frozen=True)
class Repeat:
    """`most` is None where there is no upper limit."""

    body: "Parts"
    least: int
    most: int | None


Parts = tuple[frozenset[str] | Choice | Repeat | Anchor, ...]
"""What is matched one after the other. A set stands for any one of its characters."""


@dataclass
class _OpenGroup:
    """Attributes:
    flags: Those in force inside the group.
    options: For each alternative so far, the pieces to which a quantifier could apply.
    """

    flags: int
    is_capturing: bool = False
    options: list[list[Parts]] = field(default_factory=lambda: [[]])

    def closed(self) -> Parts:
        options = [tuple(part for piece in own for part in piece) for own in self.options]
        parts = _either(options)
        return (Choice((parts,)),) if self.is_capturing else parts


def parse_regex(pattern: str, characters: Iterable[str]) -> Parts:
    """The parts of a pattern, with each of its sets cut down to `characters`."""
    return _parsed(pattern, characters, {})


def character_sets(pattern: str) -> list[re.Pattern[str]]:
    """Each literal, escape or class of a pattern, as a regex for one character."""
    sets: dict[tuple[str, int], frozenset[str]] = {}
    _parsed(pattern, "", sets)
    return [re.compile(*key) for key in sets]


def _parsed(
    pattern: str, characters: Iterable[str], sets: dict[tuple[str, int], frozenset[str]]
) -> Parts:
    """Fills `sets` with the characters of each set, by its text and its flags."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, ValueError) as error:
        raise InputError(f"The regex {pattern!r} is not valid: {error}.") from error
    groups, at = [_OpenGroup(0)], 0
    while at < len(pattern):
        group = groups[-1]
        if group.flags & re.VERBOSE and (ignored := _IGNORED_IF_VERBOSE.match(pattern, at)):
            at = ignored.end()
            continue
        token = _TOKEN.match(pattern, at)
        assert token is not None  # The last alternative matches any character.
        at, pieces = token.end(), group.options[-1]
        match token.lastgroup:
            case "character":
                key = token[0], group.flags & ~re.VERBOSE.value
                if key not in sets:
                    sets[key] = frozenset(filter(re.compile(*key).fullmatch, characters))
                pieces.append((sets[key],))
            case "start" | "end":
                pieces.append((Anchor(token.lastgroup),))
            case "repeat":
                pieces[-1] = (Repeat(pieces[-1], *_bounds(token["count"])),)
            case "bar":
                group.options.append([])
            case "open":
                groups.append(_OpenGroup(group.flags, is_capturing=True))
            case "flags" if token[0].endswith(":"):
                groups.append(_OpenGroup(_switched(group.flags, token["on"], token["off"] or "")))
            case "flags":
                group.flags = _switched(group.flags, token["on"], "")
            case "close":
                groups.pop()
                groups[-1].options[-1].append(group.closed())
            case "refused":
                raise InputError(NOT_REGULAR)
    return groups[0].closed()


def _switched(flags: int, on: str, off: str) -> int:
    if "u" in on:
        off += "a"
    for letter, flag in _FLAGS.items():
        if letter in on:
            flags |= flag.value
        elif letter in off:
            flags &= ~flag.value
    return flags


def _bounds(count: str) -> tuple[int, int | None]:
    count = {"*": "0,", "+": "1,", "?": "0,1"}.get(count, count.strip("{}"))
    least, comma, most = count.partition(",")
    if not comma:
        return int(least), int(least)
    return int(least or 0), int(most) if most else None


def _either(options: list[Parts]) -> Parts:
    """A shared beginning is kept once, and `a|b` becomes `[ab]`, to keep the automaton small."""
    if len(options) == 1:
        return options[0]
    columns = zip(*options, strict=False)
    shared = tuple(own[0] for own in takewhile(lambda own: own.count(own[0]) == len(own), columns))
    rests = tuple(option[len(shared) :] for option in options)
    sets = [rest[0] for rest in rests if len(rest) == 1 and isinstance(rest[0], frozenset)]
    if len(sets) == len(rests):
        return (*shared, frozenset().union(*sets))
    return (*shared, Choice(rests))
