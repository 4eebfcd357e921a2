"""The JSON form of a weighted automaton."""

from typing import Any

import numpy as np

from seqaudit.automata.formats.json_table import as_symbol
from seqaudit.automata.probabilistic import END
from seqaudit.automata.scorecard import Window
from seqaudit.automata.weighted import WeightedAutomaton, check_size
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats

KIND = "weighted"
FORMAT = 1

_LARGEST_WEIGHT = 1e6
_NEEDED = ("alphabet", "labels", "start", "matrices", "readout")
_OPTIONAL = ("format", "kind", "mixtures", "predicts_next", "reads_first", "reads_last", "reading")


def to_dict(automaton: WeightedAutomaton) -> dict[str, Any]:
    data = {
        "format": FORMAT,
        "kind": KIND,
        "alphabet": list(automaton.alphabet.symbols),
        "labels": list(automaton.labels),
        "predicts_next": automaton.predicts_next,
    }
    if window := automaton.window:
        data["reads_last" if window.from_end else "reads_first"] = window.size
    arrays = {name: getattr(automaton, name) for name in ("start", "readout", "matrices")}
    if automaton.mixtures is not None:
        arrays["mixtures"] = automaton.mixtures
    return data | {name: _shortest_decimals(array) for name, array in arrays.items()}


def from_dict(data: Any) -> WeightedAutomaton:
    if not isinstance(data, dict) or data.get("kind") != KIND:
        raise InputError(f'A weighted automaton must be a JSON object with "kind": "{KIND}".')
    if data.get("format", FORMAT) != FORMAT:
        raise InputError(f"The automaton has format {data['format']!r:.20}. Upgrade seqaudit.")
    if missing := [name for name in _NEEDED if name not in data]:
        raise InputError(f"The weighted automaton lacks {listing(missing)}.")
    if strange := data.keys() - {*_NEEDED, *_OPTIONAL}:
        raise InputError(f"A weighted automaton has no field {listing(sorted(strange))}.")
    if wrong := [name for name in _NEEDED if not isinstance(data[name], list) or not data[name]]:
        raise InputError(f"{listing(wrong)} must be a list that is not empty.")
    alphabet = Alphabet.of(map(as_symbol, data["alphabet"]))
    states, symbols, labels = len(data["start"]), len(alphabet), _labels(data, alphabet)
    check_size(states, symbols)
    mixtures, count = None, symbols
    if data.get("mixtures") is not None:
        count = len(data["matrices"])
        mixtures = _array(data, "mixtures", (symbols, count), "by symbol and matrix")
    return WeightedAutomaton(
        alphabet,
        labels,
        _array(data, "start", (states,), "by state"),
        _array(data, "matrices", (count, states, states), "by matrix, state and next state"),
        _array(data, "readout", (states, len(labels)), "by state and label"),
        mixtures,
        _window(data),
        predicts_next=data.get("predicts_next") is True,
    )


def _shortest_decimals(array: Floats) -> Any:
    """The shortest that give the same float32 when they are read again."""
    return array.astype(np.float32).astype(str).astype(float).tolist()


def _labels(data: dict[str, Any], alphabet: Alphabet) -> tuple[str, ...]:
    labels = tuple(map(as_symbol, data["labels"]))
    if not all(isinstance(label, str) for label in labels):
        raise InputError("'labels' must be a list of names.")
    if not isinstance(predicts_next := data.get("predicts_next", False), bool):
        raise InputError("'predicts_next' must be true or false.")
    if predicts_next and labels not in (alphabet.symbols, (*alphabet.symbols, END)):
        raise InputError(f"With 'predicts_next', 'labels' must be the alphabet, and perhaps {END}.")
    if not predicts_next and len(set(labels)) < len(labels):
        raise InputError("'labels' must all differ.")
    return labels


def _array(data: dict[str, Any], name: str, shape: tuple[int, ...], axes: str) -> Floats:
    try:
        array = np.array(data[name])
    except ValueError:  # its rows differ in length
        array = np.zeros(0)
    if array.shape != shape or array.dtype.kind not in "if":
        raise InputError(f"{name!r} must hold {' by '.join(map(str, shape))} numbers, {axes}.")
    if not (np.abs(array) <= _LARGEST_WEIGHT).all():
        raise InputError(f"The numbers of {name!r} must lie within ±{_LARGEST_WEIGHT:,.0f}.")
    return array.astype(np.float32)


def _window(data: dict[str, Any]) -> Window | None:
    match [(name, data[name]) for name in ("reads_first", "reads_last") if name in data]:
        case []:
            return None
        case [(name, size)] if type(size) is int and 0 < size <= 10**9:
            return Window(size, from_end=name == "reads_last")
    raise InputError("Give at most one of 'reads_first' and 'reads_last', as a count of symbols.")
