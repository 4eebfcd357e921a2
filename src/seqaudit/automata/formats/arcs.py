"""From the named states and arcs of a file to a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.automata.machine import VERDICTS
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Ints, Label

NO_OUTPUT = ""
"""The label of a Moore machine's state that the file gives none, such as an added sink."""


class Arc(NamedTuple):
    source: str
    symbol: str
    target: str


def automaton_from_arcs(
    start: str,
    arcs: Sequence[Arc],
    outputs: Mapping[str, Label],
    alphabet: Alphabet | None = None,
) -> Automaton:
    """Missing arcs lead to a sink. With no outputs but True, the result is a DFA."""
    if not arcs:
        raise InputError("The automaton has no transitions.")
    check_deterministic(arcs)
    alphabet = alphabet or Alphabet.of(sorted({arc.symbol for arc in arcs}))
    names = dict.fromkeys([start, *(name for arc in arcs for name in (arc.source, arc.target))])
    numbers = {name: number for number, name in enumerate(names)}
    sink = len(numbers)
    check_size(sink, len(alphabet))
    table = np.full((sink + 1, len(alphabet)), sink)
    for source, symbol, target in arcs:
        if symbol not in alphabet.positions:
            raise InputError(f"The symbol {symbol!r} is not in the file's own alphabet.")
        table[numbers[source], alphabet.positions[symbol]] = numbers[target]

    if all(label is True for label in outputs.values()):
        accepting = np.array([*(name in outputs for name in names), False], np.int64)
        return Automaton(alphabet, table, accepting, 0, VERDICTS).trimmed()
    answers = [outputs.get(name, NO_OUTPUT) for name in names]
    answers.append(NO_OUTPUT if (table[:-1] == sink).any() else answers[0])
    numbered, labels = numbered_labels(answers)
    return Automaton(alphabet, table, numbered, 0, labels).trimmed()


def check_deterministic(moves: Iterable[tuple[str, str, object]]) -> None:
    """Each move is a state, a symbol, and what follows from reading the symbol there."""
    seen: dict[tuple[str, str], object] = {}
    for source, symbol, outcome in moves:
        if seen.setdefault((source, symbol), outcome) != outcome:
            raise InputError(
                f"State {source!r} has two transitions on {symbol!r}. "
                "Only deterministic automata are read."
            )


def numbered_labels(answers: Sequence[Label]) -> tuple[Ints, tuple[Label, ...]]:
    """The position of each answer among the distinct labels, and those labels."""
    positions = {label: position for position, label in enumerate(dict.fromkeys(answers))}
    return np.array([positions[answer] for answer in answers]), tuple(positions)
