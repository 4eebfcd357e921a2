"""AT&T text, as OpenFst, foma and MLRegTest write it."""

import math
import re

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.arcs import Arc, automaton_from_arcs
from seqaudit.core.errors import InputError

_EPSILON = {"<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@"}
_WILDCARDS = {"@_IDENTITY_SYMBOL_@", "@_UNKNOWN_SYMBOL_@"}
SPELT_OUT = {" ": "@_SPACE_@", "\t": "@_TAB_@", "\n": "@_NEWLINE_@", "\r": "@_RETURN_@"}


def from_att(text: str) -> Automaton:
    """Lines are `from to symbol [symbol [weight]]` or `final [weight]`. The first is the start."""
    arcs, finals, start = [], {}, None
    for number, line in enumerate(text.split("\n"), 1):
        fields = _fields(line)
        if not fields:
            continue
        if len(fields) > 5 or not all(map(str.isdecimal, fields[: 2 if len(fields) > 2 else 1])):
            raise InputError(
                f"Line {number} is not JSON, DOT or AT&T text ('from to symbol', or a final state)."
            )
        source = _state(fields[0])
        start = start or source
        if len(fields) > 2:
            arc = Arc(source, _symbol(fields, number), _state(fields[1]))
            if fields[-1] == fields[2] or not _is_never(fields[-1]):
                arcs.append(arc)
        elif len(fields) == 2 and not _is_number(fields[1]):
            raise InputError(f"Line {number}: {fields[1]!r} is not the weight of a final state.")
        elif len(fields) == 1 or not _is_never(fields[1]):
            finals[source] = True
    return automaton_from_arcs(start or "0", arcs, finals)


def _fields(line: str) -> list[str]:
    """Only spaces and tabs separate. Any other blank, such as a no-break space, is a symbol."""
    cells = line.split("\t")
    is_space_symbol = len(cells) > 2 and cells[2] == " " and cells[1].strip()
    if is_space_symbol:
        return [cell.strip(" ") or " " for cell in cells if cell]
    return re.findall("[^ \t]+", line)


def _state(digits: str) -> str:
    return digits.lstrip("0") or "0"


def _is_never(weight: str) -> bool:
    """An infinite cost is how OpenFst lists a state that is not final, or an arc never taken."""
    return _is_number(weight) and float(weight) == math.inf


def _symbol(fields: list[str], number: int) -> str:
    symbol = fields[2]
    if symbol in _EPSILON:
        raise InputError(f"Line {number} is an epsilon transition. Determinise the automaton.")
    if symbol in _WILDCARDS:
        raise InputError(f"Line {number} has the wildcard {symbol}. Give an arc for each symbol.")
    if len(fields) > 3 and fields[3] != symbol:
        could_be_a_symbol = _is_number(symbol) and fields[3].isdecimal()
        if len(fields) > 4 or could_be_a_symbol or not _is_number(fields[3]):
            raise InputError(
                f"Line {number} turns {symbol!r} into {fields[3]!r}: the file holds a transducer, "
                "and only acceptors are read."
            )
    for character, name in SPELT_OUT.items():
        symbol = symbol.replace(name, character)
    return symbol


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
