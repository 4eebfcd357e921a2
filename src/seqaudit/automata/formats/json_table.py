"""The JSON form of an automaton, as it stands in results."""

import json
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton, check_size
from seqaudit.automata.formats import flexfringe
from seqaudit.automata.formats.arcs import numbered_labels
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing

FORMAT = 1


def to_dict(automaton: Automaton) -> dict[str, Any]:
    answers: dict[str, Any]
    if automaton.is_acceptor:
        answers = {"accepting": np.flatnonzero(automaton.outputs).tolist()}
    else:
        answers = {"outputs": [automaton.labels[output] for output in automaton.outputs]}
    return {
        "kind": "dfa" if automaton.is_acceptor else "moore",
        "alphabet": list(automaton.alphabet.symbols),
        "start": automaton.start,
        **answers,
        "transitions": automaton.transitions.tolist(),
    }


def to_json(automaton: Automaton) -> str:
    return json.dumps({"format": FORMAT, **to_dict(automaton)}) + "\n"


def from_dict(data: Any) -> Automaton:
    """Read an automaton, the `automaton` field of a result, or FlexFringe's JSON."""
    if not isinstance(data := unwrapped(data), dict):
        raise InputError("An automaton must be a JSON object.")
    if "transitions" not in data and {"nodes", "edges"} <= data.keys():
        return flexfringe.from_json(data)
    check_format(data)
    implied = "moore" if "outputs" in data and "accepting" not in data else "dfa"
    kind = str(data.get("kind") or implied).strip().lower()
    if kind not in ("dfa", "moore"):
        raise InputError(f"An automaton of kind {kind!r} cannot be used here: give dfa or moore.")
    alphabet, rows = alphabet_and_rows(data, "accepting" if kind == "dfa" else "outputs")
    start = data["start"]
    check_size(len(rows), len(alphabet))
    for state, row in enumerate(rows):
        if len(_states(row, len(rows), f"Row {state} of 'transitions'")) != len(alphabet):
            raise InputError(
                f"Row {state} of 'transitions' has {len(row)} entries for {len(alphabet)} symbols."
            )
    _states([start], len(rows), "'start'")
    if kind == "dfa":
        accepting = np.zeros(len(rows), np.int64)
        accepting[_states(data["accepting"], len(rows), "'accepting'")] = 1
        return Automaton(alphabet, np.array(rows), accepting, start)

    answers = data["outputs"]
    well_formed = isinstance(answers, list) and all(isinstance(a, str | int) for a in answers)
    if not well_formed or len(answers) != len(rows):
        raise InputError("'outputs' must hold one label, a string or an integer, for each state.")
    outputs, labels = numbered_labels(answers)
    return Automaton(alphabet, np.array(rows), outputs, start, labels)


def unwrapped(data: Any) -> Any:
    """The `automaton` field of a result. Anything else is returned as it is."""
    if isinstance(data, dict) and isinstance(data.get("automaton"), dict):
        return data["automaton"]
    return data


def check_format(data: dict[str, Any]) -> None:
    if data.get("format", FORMAT) != FORMAT:
        raise InputError(f"The automaton has format {data['format']!r}. Upgrade seqaudit.")


def alphabet_and_rows(data: dict[str, Any], *needed: str) -> tuple[Alphabet, list[Any]]:
    """Check the fields that every kind of machine has, and that the `needed` ones are there."""
    if missing := [x for x in ("alphabet", "start", "transitions", *needed) if x not in data]:
        raise InputError(f"The automaton lacks {listing(missing)}.")
    symbols, rows = data["alphabet"], data["transitions"]
    if not isinstance(symbols, list | str) or not isinstance(rows, list) or not rows:
        raise InputError("'alphabet' and 'transitions' must be lists that are not empty.")
    return Alphabet.of(map(as_symbol, symbols)), rows


def as_symbol(value: Any) -> Any:
    """A symbol such as 0 may be written without quotes."""
    return str(value) if type(value) is int else value


def _states(values: Any, count: int, where: str) -> list[int]:
    if not isinstance(values, list):
        raise InputError(f"{where} must be a list of state numbers.")
    for value in values:
        if type(value) is not int or not 0 <= value < count:
            raise InputError(f"{where} holds {value!r}, not a state from 0 to {count - 1}.")
    return values
