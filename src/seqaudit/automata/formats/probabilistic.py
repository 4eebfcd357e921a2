"""Probabilistic automata as JSON, and as DOT for other tools to draw."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from seqaudit.automata.formats import json_table, naming
from seqaudit.automata.formats.dot_labels import escaped
from seqaudit.automata.notation import visible
from seqaudit.automata.probabilistic import ProbabilisticAutomaton
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike, parse_json, read_text, write_atomically

KIND = "probabilistic"


def to_dict(automaton: ProbabilisticAutomaton) -> dict[str, Any]:
    rows = [[float(f"{p:.7g}") for p in row] for row in automaton.probabilities.tolist()]
    return {
        "kind": KIND,
        "alphabet": list(automaton.alphabet.symbols),
        "start": automaton.start,
        "transitions": automaton.transitions.tolist(),
        "probabilities": [row[:-1] for row in rows],
        "ending": [row[-1] for row in rows],
    }


def to_json(automaton: ProbabilisticAutomaton) -> str:
    return json.dumps({"format": json_table.FORMAT, **to_dict(automaton)}) + "\n"


def to_dot(automaton: ProbabilisticAutomaton) -> str:
    lines = ["digraph automaton {", "rankdir=LR;", '__start0 [label="", shape=none];']
    lines.append(f"__start0 -> s{automaton.start};")
    labels = [escaped(visible(symbol)) for symbol in automaton.alphabet.symbols]
    for state, (*chances, ending) in enumerate(automaton.probabilities.tolist()):
        lines.append(f's{state} [label="s{state}\\nend ({ending:.3g})"];')
        for label, target, chance in zip(
            labels, automaton.transitions[state], chances, strict=True
        ):
            if chance > 0:
                lines.append(f's{state} -> s{target} [label="{label} ({chance:.3g})"];')
    return "\n".join([*lines, "}", ""])


def is_probabilistic(data: Any) -> bool:
    """Whether JSON data is a probabilistic automaton, or a result that holds one."""
    return isinstance(found := json_table.unwrapped(data), dict) and found.get("kind") == KIND


def from_dict(data: Any) -> ProbabilisticAutomaton:
    """Without `ending`, no word ends."""
    if not is_probabilistic(data):
        raise InputError(f'A probabilistic automaton must be a JSON object with "kind": "{KIND}".')
    data = json_table.unwrapped(data)
    skeleton = json_table.from_dict({**data, "kind": "dfa", "accepting": []})
    rows, ending = data.get("probabilities"), data.get("ending", [0] * skeleton.size)
    if not isinstance(rows, list) or len(rows) != skeleton.size:
        raise InputError(f"'probabilities' must have a row for each of the {skeleton.size} states.")
    for state, row in enumerate(rows):
        _check_numbers(row, len(skeleton.alphabet), f"Row {state} of 'probabilities'", "symbol")
    _check_numbers(ending, skeleton.size, "'ending'", "state")
    probabilities = np.column_stack([rows, ending]).astype(float)
    return ProbabilisticAutomaton(
        skeleton.alphabet, skeleton.transitions, probabilities, skeleton.start
    )


def read_probabilistic(path: PathLike) -> ProbabilisticAutomaton:
    """Read an automaton's JSON file, or the `result.json` that holds one."""
    data = parse_json(read_text(path), path)
    with naming(path):
        return from_dict(data)


def write_probabilistic(automaton: ProbabilisticAutomaton, path: PathLike) -> None:
    writers = {".json": to_json, ".dot": to_dot, ".gv": to_dot}
    if (writer := writers.get(Path(path).suffix.lower())) is None:
        raise InputError(f"{path}: a probabilistic automaton's file must end in .json or .dot.")
    write_atomically(path, writer(automaton))


def _check_numbers(values: Any, count: int, where: str, each: str) -> None:
    if not isinstance(values, list) or len(values) != count:
        raise InputError(f"{where} must be a list with a number for each {each}: {count} in all.")
    for value in values:
        if type(value) not in (int, float) or not 0 <= value <= 1:
            raise InputError(f"{where} holds {value!r:.40}, not a probability from 0 to 1.")
