"""A finite automaton as a drawing and a table."""

from collections.abc import Iterable, Mapping

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.notation import symbol_set_label
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Block,
    Inline,
    Listing,
    Section,
    Span,
    Table,
    Text,
)
from seqaudit.reporting.drawing import (
    automaton_block,
    edge_labels,
    is_drawable,
    is_tangled,
    shown_states,
)

_LISTED_IN_TERMINAL = 16  # states
_LISTED_SYMBOLS = 12


def automaton_blocks(automaton: Automaton) -> list[Block]:
    return _entry_blocks(automaton) if is_dense(automaton) else [automaton_block(automaton)]


def rule_section(title: str, automaton: Automaton, regex: str | None) -> Section:
    blocks = automaton_blocks(automaton)
    if regex:
        blocks.insert(0, Listing(regex))
    elif (
        automaton.size <= _LISTED_IN_TERMINAL and is_drawable(automaton) and not is_dense(automaton)
    ):
        blocks.append(
            transition_table(automaton.start, _answers(automaton), edge_labels(automaton))
        )
    return Section(title, blocks)


def is_dense(automaton: Automaton) -> bool:
    """As a tagger's is, where any answer can follow any other. A drawing of it says nothing."""
    return not automaton.is_acceptor and is_tangled(automaton)


def _entry_blocks(automaton: Automaton) -> list[Block]:
    """Each state, with the symbols that lead to it from more states than they lead elsewhere."""
    table, symbols = automaton.transitions, automaton.alphabet.symbols
    usual = np.array([np.bincount(column).argmax() for column in table.T])
    rows: list[list[Inline]] = []
    for state, answer in _answers(automaton).items():
        own = [symbols[at] for at in np.flatnonzero(usual == state)]
        rows.append([str(state), answer, [Span(symbol_set_label(own, symbols, _LISTED_SYMBOLS))]])
    note = (
        f"It has too many arrows for a readable drawing. Transitions that lead elsewhere than the "
        f"table says: {(table != usual).sum():,} of {table.size:,}."
    )
    header = ["State", "Answer", "Symbols that usually lead to it"]
    return [Table(header, rows, _LISTED_IN_TERMINAL), Text(note)]


def transition_table(
    start: int, answers: Mapping[int, str], edges: Iterable[tuple[int, int, str]]
) -> Table:
    """`answers` has the states to list, and each edge is a source, a target and a label."""
    moves: dict[int, list[str | Span]] = {state: [] for state in answers}
    for source, target, label in edges:
        if moves[source]:
            moves[source].append(",  ")
        moves[source] += [Span(label), f" → {target}"]
    rows: list[list[Inline]] = [
        [f"{state} (start)" if state == start else str(state), answer, moves[state]]
        for state, answer in answers.items()
    ]
    return Table(["State", "Answer", "Transitions"], rows, _LISTED_IN_TERMINAL)


def _answers(automaton: Automaton) -> dict[int, str]:
    labels, outputs = automaton.labels, automaton.outputs
    return {state: phrases.label(labels[outputs[state]]) for state in shown_states(automaton)}
