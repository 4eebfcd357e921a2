"""The built-in languages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase, digits

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.counter import CounterMachine
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.machine import Machine
from seqaudit.automata.palindromes import Palindromes
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing

EMAIL = r"[a-z][a-z0-9]*@[a-z0-9]+\.(com|net|co\.[a-z][a-z])"
LISTS_OR_DICTS = r"\[([FS0NT](,[FS0NT])*)?\]|\{(S:[FS0NT](,S:[FS0NT])*)?\}"


@dataclass(frozen=True)
class _Language:
    symbols: str
    required: str
    build: Callable[[Alphabet], Machine]


def builtin_language(name: str, alphabet: Alphabet | None = None) -> Machine:
    """The language of this name, over `alphabet` or its own."""
    language = BUILTIN_LANGUAGES[name]
    alphabet = alphabet or Alphabet.of(language.symbols)
    if missing := [symbol for symbol in language.required if symbol not in alphabet.positions]:
        raise InputError(
            f"The language {name} needs {listing(missing)}, but the alphabet is "
            f"{listing(alphabet.symbols)}."
        )
    return language.build(alphabet)


def _binary(transitions: list[list[int]], accepting: list[int]) -> _Language:
    outputs = np.isin(np.arange(len(transitions)), accepting).astype(np.int64)
    return _Language("01", "01", Automaton(Alphabet.of("01"), np.array(transitions), outputs).over)


def _regular(symbols: str, required: str, pattern: str) -> _Language:
    def build(alphabet: Alphabet) -> Machine:
        return automaton_from_regex(pattern, Alphabet.of(symbols)).over(alphabet)

    return _Language(symbols, required, build)


def _parentheses(alphabet: Alphabet) -> Machine:
    opening, closing = alphabet.positions["("], alphabet.positions[")"]
    steps = np.zeros((len(alphabet), 1), np.int64)
    steps[opening], steps[closing] = 1, -1
    transitions = np.zeros((2, 2, len(alphabet)), np.int64)
    transitions[1] = transitions[0, 1, closing] = 1
    return CounterMachine(alphabet, steps, transitions, np.array([[0, 1], [0, 0]]))


def _equal_runs(letters: str, alphabet: Alphabet) -> Machine:
    """Runs of the letters in order, all of one length n >= 1. State i is inside the i-th run."""
    counters, sink = len(letters) - 1, len(letters) + 1
    steps = np.zeros((len(alphabet), counters), np.int64)
    transitions = np.full((sink + 1, 2**counters, len(alphabet)), sink)
    for run, letter in enumerate(letters):
        symbol = alphabet.positions[letter]
        transitions[run : run + 2, :, symbol] = run + 1
        # Counter i rises during run i, and falls during the next.
        if run < counters:
            steps[symbol, run] = 1
        if run > 0:
            steps[symbol, run - 1] = -1
    outputs = np.zeros(transitions.shape[:2], np.int64)
    outputs[len(letters), -1] = 1
    return CounterMachine(alphabet, steps, transitions, outputs)


def _palindromes(alphabet: Alphabet) -> Machine:
    """Over a, b and x, the grammar S -> x | aSa | bSb. Over any other alphabet, all of them."""
    is_marked = set(alphabet.symbols) == set("abx")
    return Palindromes(alphabet, alphabet.positions["x"] if is_marked else None)


BUILTIN_LANGUAGES = {
    "tomita1": _regular("01", "01", "1*"),
    "tomita2": _regular("01", "01", "(10)*"),
    "tomita3": _binary([[0, 1], [2, 0], [3, 4], [2, 3], [4, 4]], [0, 1, 3]),
    "tomita4": _regular("01", "01", "(1|01|001)*0{0,2}"),
    "tomita5": _binary([[1, 2], [0, 3], [3, 0], [2, 1]], [0]),
    "tomita6": _binary([[1, 2], [2, 0], [0, 1]], [0]),
    "tomita7": _regular("01", "01", "0*1*0*1*"),
    "email": _regular(ascii_lowercase + digits + "@.", "@.comnet", EMAIL),
    "lists": _regular("FS0NT,:{}[]", "S,:{}[]", LISTS_OR_DICTS),
    "parens": _Language("()" + ascii_lowercase, "()", _parentheses),
    "anbn": _Language("ab", "ab", partial(_equal_runs, "ab")),
    "anbncn": _Language("abc", "abc", partial(_equal_runs, "abc")),
    "palindromes": _Language("abx", "", _palindromes),
}
