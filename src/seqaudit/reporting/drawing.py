"""An automaton as a drawing: symbols merged into classes, and the sink left out."""

import itertools
import os
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.notation import symbol_set_label, visible_lines
from seqaudit.reporting.charts import svg_element
from seqaudit.reporting.document import Block, Figure, Text

MOST_DRAWN_STATES = 64
_MOST_DRAWN_EDGES = 320
_TANGLED_ON_A_PAGE = 80  # edges
_TANGLED_IN_A_FILE = 160  # where a reader can zoom in
_MOST_EDGES_A_STATE = 4
_LABEL_WIDTH = 14
_WIDEST_ROW = 9  # states along the longest path of a left-to-right drawing

_COLOURS = [
    *("#9ecae1", "#fdae6b", "#a1d99b", "#fc9272", "#bcbddc", "#e7ba52", "#f7b6d2", "#9edae5"),
    *("#dbdb8d", "#c49c94", "#6baed6", "#fd8d3c", "#74c476", "#de9ed6", "#9c9ede", "#b5cf6b"),
]
SINK_COLOUR = "#c9ced6"
_serial = itertools.count()


class Drawing(str):
    """A graph as an SVG element. It keeps its Graphviz source, from which a PDF is drawn."""

    source: str

    def file(self, format: str) -> bytes:
        """As `svg` or `pdf`."""
        import pygraphviz

        if format == "svg":
            return self.encode()
        return _laid_out(pygraphviz.AGraph(string=self.source), format)


def state_colour(state: int) -> str:
    return _COLOURS[state % len(_COLOURS)]


def shown_states(automaton: Automaton) -> list[int]:
    return [s for s in automaton.spanning_tree if automaton.live[s] or s == automaton.start]


def is_drawable(automaton: Automaton) -> bool:
    if automaton.size > MOST_DRAWN_STATES:
        return False
    return len(_edges(automaton)) <= _most_edges(automaton, _TANGLED_IN_A_FILE)


def is_tangled(automaton: Automaton) -> bool:
    """Whether it has few enough states to draw on a page, but too many arrows."""
    if automaton.size > MOST_DRAWN_STATES:
        return False
    return len(_edges(automaton)) > _most_edges(automaton, _TANGLED_ON_A_PAGE)


def _most_edges(automaton: Automaton, tangled: int) -> int:
    """Nobody can follow many arrows between few states, and Graphviz takes seconds over them."""
    return min(_MOST_DRAWN_EDGES, max(tangled, _MOST_EDGES_A_STATE * automaton.size))


def automaton_block(automaton: Automaton) -> Block:
    if automaton.size > MOST_DRAWN_STATES:
        return Text(f"With {automaton.size:,} states, the automaton is too large to draw.")
    if is_tangled(automaton):
        edges = len(_edges(automaton))
        return Text(
            f"With {automaton.size} states and {edges:,} arrows, the automaton is too tangled to "
            "draw here."
        )
    notes = ["Double circles accept."] if automaton.is_acceptor else []
    if len(shown_states(automaton)) < automaton.size:
        notes.append("A symbol with no arrow leads to a rejecting sink, which is left out.")
    return Figure(lambda: draw_automaton(automaton), " ".join(notes))


def draw_automaton(automaton: Automaton) -> Drawing:
    nodes = {}
    for state in shown_states(automaton):
        answer = automaton.labels[automaton.outputs[state]]
        if automaton.is_acceptor:
            looks = {"label": str(state), "shape": "doublecircle" if answer else "circle"}
        else:
            looks = {"label": f"{state}: {answer}", "shape": "box", "style": "filled,rounded"}
        nodes[state] = {**looks, "fillcolor": state_colour(state)}
    depth = max(len(automaton.access_word(state)) for state in nodes)
    edges = [(source, target, _wrapped(text)) for source, target, text in edge_labels(automaton)]
    return draw_graph(nodes, edges, automaton.start, upright=depth >= _WIDEST_ROW)


def edge_labels(automaton: Automaton) -> list[tuple[int, int, str]]:
    return [
        (source, target, symbol_set_label(symbols, automaton.alphabet.symbols))
        for (source, target), symbols in _edges(automaton).items()
    ]


def draw_graph(
    nodes: dict[int, dict[str, Any]],
    edges: Iterable[tuple[int, int, str]],
    start: int,
    *,
    upright: bool = False,
) -> Drawing:
    """`nodes` gives Graphviz attributes; all labels are plain text."""
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, strict=False, name="automaton")
    graph.graph_attr.update(rankdir="TB" if upright else "LR", nodesep=0.3, ranksep=0.3, pad=0.1)
    graph.graph_attr.update(bgcolor="transparent", id=f"drawing{next(_serial)}")
    font = {"fontname": "monospace", "fontsize": 11}
    graph.node_attr.update(style="filled", width=0.35, height=0.35, margin=0.04, **font)
    graph.edge_attr.update(arrowsize=0.7, color="#5d6777", **font)
    graph.add_node("start", shape="point", width=0.05, height=0.05)
    for state, looks in nodes.items():
        graph.add_node(state, **{**looks, "label": _literal(looks.get("label", str(state)))})
    graph.add_edge("start", start)
    for source, target, label in edges:
        graph.add_edge(source, target, label=" " + _literal(label) + " ")
    source = graph.string()
    drawing = Drawing(re.sub(r"<!--.*?-->\n?", "", svg_element(_laid_out(graph, "svg").decode())))
    drawing.source = source
    return drawing


def _laid_out(graph: Any, format: str) -> bytes:
    """The fontconfig inside pygraphviz's wheel complains, from C, about newer systems' settings."""
    kept, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        return graph.draw(format=format, prog="dot")
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(null)


def _edges(automaton: Automaton) -> dict[tuple[int, int], list[str]]:
    edges = {}
    symbols = np.array(automaton.alphabet.symbols, object)
    for state in shown_states(automaton):
        row = automaton.transitions[state]
        for target in dict.fromkeys(row[automaton.live[row]].tolist()):
            edges[state, target] = symbols[row == target].tolist()
    return edges


def _wrapped(label: str) -> str:
    """Graphviz leaves no room for a wide label on a loop."""
    return "\n".join(
        textwrap.wrap(
            label, _LABEL_WIDTH, break_long_words=label.startswith("["), break_on_hyphens=False
        )
    )


def _literal(text: str) -> str:
    """Graphviz reads backslashes, entities and a label in angle brackets as markup."""
    escaped = visible_lines(text).replace("\\", "\\\\").replace("\n", "\\n")
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
