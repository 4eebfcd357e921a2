"""Graphviz DOT, in the conventions of AALpy, LearnLib and hand-drawn automata."""

import re
from typing import Any

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats import dot_labels, flexfringe
from seqaudit.automata.formats.arcs import Arc, automaton_from_arcs, check_deterministic
from seqaudit.automata.formats.dot_labels import escaped, unescaped
from seqaudit.automata.notation import visible
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.errors import InputError
from seqaudit.core.words import Label

# Marks a file in which each label is exactly one symbol, whatever commas or slashes it holds.
_MARK = "seqaudit_format"
# Holds a label as it really is, where the drawing has its control characters spelt out.
_EXACT = "seqaudit_exact"
_INVISIBLE_SHAPES = {"none", "point", "plain", "plaintext"}
_STRING_OR_COMMENT = re.compile(
    r'(?:=\s*)?"(?:[^"\\]|\\.)*+"|/\*.*?(?:\*/|\Z)|(?://|^#)[^\n]*', re.DOTALL | re.MULTILINE
)
_RECORD_LABEL = re.compile(r"\{?[^|]*\|(.*?)\}?", re.DOTALL)
_SLASHED_LABEL = re.compile(r"[^/]+/(.+)", re.DOTALL)


def to_dot(automaton: Automaton) -> str:
    """One edge for each symbol, so that other tools read the file as an automaton."""
    lines = ["digraph automaton {", f"{_MARK}=1;", "rankdir=LR;"]
    for state, output in enumerate(automaton.outputs.tolist()):
        if automaton.is_acceptor:
            looks = f'label="s{state}", shape={"doublecircle" if output else "circle"}'
        else:
            looks = f"{_labelled(str(automaton.labels[output]), f's{state}|')}, shape=record"
        lines.append(f"s{state} [{looks}];")
    labels = [_labelled(symbol) for symbol in automaton.alphabet.symbols]
    for state, row in enumerate(automaton.transitions.tolist()):
        for label, target in zip(labels, row, strict=True):
            lines.append(f"s{state} -> s{target} [{label}];")
    lines += ['__start0 [label="", shape=none];', f'__start0 -> s{automaton.start} [label=""];']
    return "\n".join([*lines, "}", ""])


def _labelled(text: str, heading: str = "") -> str:
    attributes = f'label="{heading}{escaped(visible(text))}"'
    if not text.isprintable():
        attributes += f', {_EXACT}="{heading}{escaped(text)}"'
    return attributes


def from_dot(text: str) -> Automaton:
    """Read a DFA or a Moore machine. A Mealy machine becomes a Moore machine of its last output."""
    import pygraphviz

    try:
        graph = pygraphviz.AGraph(string=_prepared(text))
        is_ours = bool(graph.graph_attr.get(_MARK))
        start, marker = _start(graph)
        edges = [edge for drawn in graph.edges() if drawn[0] != marker for edge in _edges(drawn)]
        # A node that no edge touches is a title or a legend, and not a state.
        states = {start, *(name for source, _, target in edges for name in (source, target))}
        labels = {str(node): _label(node).strip() for node in graph.nodes() if node in states}
        accepting = [str(node) for node in graph.nodes() if node != marker and _accepts(node)]
    except InputError:
        raise
    except (pygraphviz.DotError, ValueError, LookupError, TypeError) as error:
        raise InputError("The file is not valid DOT.") from error

    outputs = _outputs_in(labels, _RECORD_LABEL) or dict.fromkeys(accepting, True)
    if is_ours:
        arcs = [Arc(source, unescaped(label), target) for source, label, target in edges]
        alphabet = Alphabet.of(dict.fromkeys(arc.symbol for arc in arcs))
        return automaton_from_arcs(start, arcs, outputs, alphabet)
    if not outputs and flexfringe.is_drawing(labels):
        return flexfringe.from_drawing(start, edges, labels)
    if not outputs and edges and all("/" in label[1:] for _, label, _ in edges):
        return _from_mealy(start, edges)
    if not (outputs := outputs or _outputs_in(labels, _SLASHED_LABEL)):
        raise InputError("No state is marked as accepting (shape=doublecircle).")
    arcs = [
        Arc(source, symbol, target)
        for source, label, target in edges
        for symbol in dot_labels.symbols(label)
    ]
    check_deterministic(arcs)
    _refuse_hidden_choices(arcs)
    return automaton_from_arcs(start, arcs, outputs)


def _refuse_hidden_choices(arcs: list[Arc]) -> None:
    """With labels such as `ε`, `a|b` or `a/0.3`, an NFA would pass for a DFA of odd symbols."""
    advice = "Determinise the automaton or, if each label is just a symbol, give it as JSON."
    meanings = {x: dot_labels.likely_meaning(x) for x in {arc.symbol for arc in arcs}}
    if empty := dot_labels.epsilons(set(meanings)):
        raise InputError(f"{min(empty)!r} is an epsilon transition. {advice}")
    try:
        check_deterministic((source, x, to) for source, label, to in arcs for x in meanings[label])
    except InputError as error:
        raise InputError(f"{error} {advice}") from None


def _prepared(text: str) -> str:
    """With a name for the nameless node, and as UTF-8 whatever encoding the file declared.

    `strict` goes too, since it would keep only the last of two edges between the same states.
    """
    text = _STRING_OR_COMMENT.sub(lambda found: "__start" if found[0] == '""' else found[0], text)
    text = re.sub(r'\bcharset\s*=\s*("[\w -]*"|[\w-]+)', "charset=utf8", text)
    return re.sub(r"(?i)\bstrict\s+(?=digraph\b)", "", text, count=1)


def _edges(edge: Any) -> list[tuple[str, str, str]]:
    """The transitions that an edge is drawn as."""
    source, target = map(str, edge[:2])
    if "invis" in _attribute(edge, "style"):
        return []
    if not (label := _label(edge) or edge.attr.get("xlabel")):
        raise InputError(f"The edge from {source!r} to {target!r} has no label.")
    if re.search(r"</[a-zA-Z]+>", label) and re.search(r"<[a-zA-Z][^<>]*>", label):
        label = re.sub(r"(?i)</?(font|i|b|u|sub|sup)\b[^<>]*>", "", label) or label
    forward, back = (source, label, target), (target, label, source)
    return {"back": [back], "both": [forward, back]}.get(_attribute(edge, "dir"), [forward])


def _start(graph: Any) -> tuple[str, str]:
    """The start state, and the invisible node whose arrow points to it."""
    markers = [node for node in graph.nodes() if _is_start_marker(graph, node)]
    arrows = [(str(edge[1]), str(node)) for node in markers for edge in graph.out_edges(node)]
    if not arrows:
        raise InputError("The graph marks 0 start states. Mark one, as in '__start0 -> s0'.")
    if len(arrows) > 1:
        raise InputError(
            f"The graph marks {len(arrows)} start states. Only deterministic automata, which have "
            "one, are read."
        )
    return arrows[0]


def _is_start_marker(graph: Any, node: Any) -> bool:
    if graph.in_degree(node) or not (arrows := graph.out_edges(node)):
        return False
    if len(arrows) > 1 and all("invis" in _attribute(x, "style") for x in arrows):
        return False  # The node only steers the layout.
    if node.startswith("__start") or not any(_label(x) or x.attr.get("xlabel") for x in arrows):
        return True
    is_outlineless = _attribute(node, "shape") in _INVISIBLE_SHAPES
    return len(arrows) == 1 and (
        "invis" in _attribute(node, "style") or (is_outlineless and _is_no_state(graph, node))
    )


def _is_no_state(graph: Any, node: Any) -> bool:
    """States too may be drawn without an outline, but then they show a name and read a symbol."""
    shown = _attribute(node, "label").replace("\\n", node).strip()
    names = f"{node} {_attribute(graph.out_edges(node)[0], 'label')}".lower()
    is_blank = node.attr.get("label") is not None and not shown
    return _attribute(node, "shape") == "point" or is_blank or bool(re.search("start|init", names))


def _attribute(node: Any, name: str) -> str:
    return (node.attr.get(name) or "").lower()


def _label(node_or_edge: Any) -> str:
    label = node_or_edge.attr.get("label") or ""
    if "\\" in label:  # A control character is spelt with a backslash.
        label = node_or_edge.attr.get(_EXACT) or label
    # With one way of escaping left, no later step can take half of a double backslash.
    return label.replace("\\\\", "&#92;")


def _accepts(node: Any) -> bool:
    return _attribute(node, "shape").startswith("double") or _attribute(node, "peripheries") == "2"


def _outputs_in(labels: dict[str, str], layout: re.Pattern[str]) -> dict[str, Label]:
    """Each state's output, if all the labels have this layout. Otherwise nothing."""
    found = {state: match[1] for state, x in labels.items() if (match := layout.fullmatch(x))}
    if len(found) < len(labels):
        return {}
    return {state: unescaped(output.strip()) for state, output in found.items()}


def _from_mealy(start: str, edges: list[tuple[str, str, str]]) -> Automaton:
    """Each state gets a copy for each output with which it can be reached."""
    moves = [
        (source, symbol, (target, output))
        for source, label, target in edges
        for symbol, output in dot_labels.moves(label)
    ]
    check_deterministic(moves)
    _refuse_hidden_choices([Arc(source, symbol, target) for source, symbol, (target, _) in moves])
    copies: dict[str, dict[str, None]] = {start: {start: None}}
    outputs: dict[str, Label] = {}
    for _, _, (target, output) in moves:
        copies.setdefault(target, {})[repr((target, output))] = None
        outputs[repr((target, output))] = output
    arcs = [
        Arc(copy, symbol, repr(arrival))
        for source, symbol, arrival in moves
        for copy in copies.get(source, ())
    ]
    return automaton_from_arcs(start, arcs, outputs)
