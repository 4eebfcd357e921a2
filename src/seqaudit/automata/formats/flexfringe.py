"""The automata that FlexFringe learns, from its JSON and DOT files.

It marks no state as accepting, but counts the training words of each type that end there. A state
answers with its commonest type. With the types 0 and 1 that gives a DFA, and else a Moore machine.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.arcs import Arc, automaton_from_arcs
from seqaudit.core.errors import InputError
from seqaudit.core.words import Label

_STATE_HEADING = re.compile(r"-?\d+[ :]#\d+\s")
_ENDINGS = re.compile(r"-?\d+ #\d+ fin:((?:\s*\S+:[1-9]\d{0,17} ,)*+)\s*(?:\\n)?\s*path:")


def from_json(data: Mapping[str, Any]) -> Automaton:
    """The first node is the start. Counts are filed under a type's position in `types`."""
    try:
        types = {str(position): str(name) for position, name in enumerate(data["types"])}
        endings = {str(node["id"]): _endings(node["data"], types) for node in data["nodes"]}
        start = str(data["nodes"][0]["id"])
        arcs = [Arc(str(x["source"]), str(x["name"]), str(x["target"])) for x in data["edges"]]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            "A graph in JSON is read as FlexFringe writes it: with 'types', 'nodes' that have "
            "'id' and 'data', and 'edges' that have 'source', 'target' and 'name'. Its early "
            "releases do not write 'types'."
        ) from error
    return _automaton(start, arcs, endings)


def is_drawing(labels: Mapping[str, str]) -> bool:
    """Whether the states of a DOT graph are labelled as by FlexFringe: `3 #120 ...`."""
    return any(map(_STATE_HEADING.match, labels.values()))


def from_drawing(
    start: str, edges: Sequence[tuple[str, str, str]], labels: Mapping[str, str]
) -> Automaton:
    """Early releases number the types instead of naming them, and list counts of zero too."""
    endings = {}
    for state, label in labels.items():
        if found := _ENDINGS.match(label):
            counts = re.findall(r"(\S+):(\d+) ,", found[1])
            endings[state] = Counter({name: int(count) for name, count in counts})
        elif _STATE_HEADING.match(label):
            raise InputError(
                f"FlexFringe's label of state {state} does not name the types of the words that "
                "end there. Give the JSON file that was written with this one."
            )
    # A space follows the symbol, and after that some heuristics put a count.
    arcs = [Arc(source, x.rpartition(" ")[0] or x, target) for source, x, target in edges]
    return _automaton(start, arcs, endings)


def _endings(data: Mapping[str, Any] | None, types: Mapping[str, str]) -> Counter[str]:
    counts = (data or {}).get("final_counts") or {}
    return Counter({types[position]: int(n) for position, n in counts.items() if n > 0})


def _automaton(start: str, arcs: list[Arc], endings: Mapping[str, Counter[str]]) -> Automaton:
    if missing := [arc.target for arc in arcs if arc.target not in endings]:
        raise InputError(
            f"The file leads to state {missing[0]} but leaves it out, as FlexFringe does with "
            "sinks. Have it print its blue and white states too."
        )
    outputs: dict[str, Label] = {}
    for state, counts in endings.items():
        leaders = counts.most_common(2)
        if len(leaders) == 1 or (leaders and leaders[0][1] > leaders[1][1]):
            outputs[state] = leaders[0][0]
    types = {name for counts in endings.values() for name in counts}
    if len(types) < 2 and types != {"1"}:
        raise InputError(
            "The file does not tell accepted words from others. Give FlexFringe words of the "
            "types 1 and 0, and have it count where they end."
        )
    if types <= {"0", "1"}:
        outputs = {state: True for state, name in outputs.items() if name == "1"}
    return automaton_from_arcs(start, arcs, outputs)
