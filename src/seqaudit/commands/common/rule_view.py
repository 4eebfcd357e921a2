"""An extracted automaton: its drawing, its fidelity, and the hypotheses that led to it."""

from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.formats.json_table import from_dict
from seqaudit.automata.notation import symbol_set_label
from seqaudit.commands.common.positions_view import overall
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, GREEN, GREY, ORANGE, Chart
from seqaudit.reporting.document import (
    Block,
    Figure,
    Inline,
    Listing,
    Section,
    Span,
    Steps,
    Table,
    Text,
)
from seqaudit.reporting.drawing import (
    MOST_DRAWN_STATES,
    automaton_block,
    edge_labels,
    is_drawable,
    shown_states,
)

_LISTED_IN_TERMINAL = 16  # states
_LISTED_SYMBOLS = 12
_DRAWN_HYPOTHESES = 16
_LARGEST_DRAWN_HYPOTHESIS = 32  # states
_MOST_READABLE_ARROWS = 64  # of a Moore machine, which has no sink to leave out


def automaton_blocks(automaton: Automaton) -> list[Block]:
    return _entry_blocks(automaton) if _is_dense(automaton) else [automaton_block(automaton)]


def rule_section(title: str, automaton: Automaton, regex: str | None) -> Section:
    blocks = automaton_blocks(automaton)
    if regex:
        blocks.insert(0, Listing(regex))
    elif (
        automaton.size <= _LISTED_IN_TERMINAL
        and is_drawable(automaton)
        and not _is_dense(automaton)
    ):
        blocks.append(_transition_table(automaton))
    return Section(title, blocks)


def fidelity_section(result: dict[str, Any]) -> Section:
    fidelity, examples = result["fidelity"], result["examples"]
    if not fidelity["words"]:
        return Section("Fidelity", [Text("Not measured: no fresh word was left, or no time.")])
    rows = [
        [
            phrases.label(row["label"]),
            f"{row['words']:,}",
            phrases.percent(row["agreement"]),
            phrases.interval(row["interval"]) if row["words"] else "",
        ]
        for row in sorted(fidelity["by_label"], key=lambda row: not row["words"])
    ]
    mean = phrases.percent(fidelity["balanced"]), phrases.interval(fidelity["interval"])
    unit = "position" if "positions" in fidelity else "word"
    judged = fidelity.get("positions", fidelity["words"])
    rows.insert(0, ["balanced", f"{judged:,}", *mean])
    origins = ", ".join(f"{number:,} {origin}" for origin, number in fidelity["origins"].items())
    where = "at every position of" if unit == "position" else "on"
    note = (
        f"Measured {where} words that played no part in learning: {origins}, of up to "
        f"{phrases.count(fidelity['longest'], 'symbol')}. One answer for all {unit}s "
        f"would score {phrases.percent(fidelity['baseline'])}."
    )
    if len(fidelity["by_label"]) > 2:
        share = phrases.percent(overall(fidelity))
        note += f" Over all {unit}s, whatever their class, the automaton agrees on {share}."
    if examples["outside_domain"]:
        outside = phrases.count(examples["outside_domain"], "example")
        note += f" Left out, as outside the domain: {outside}."
    if examples["labelled"] and unit == "position":
        right = "next symbol" if result["positions"]["predicts_next"] else "tag"
        note += (
            f" The model itself gives the examples' own {right} at {examples['model_correct']:,} "
            f"of {phrases.count(examples['labelled'], 'position')}."
        )
    elif examples["labelled"]:
        note += (
            f" The model itself gives the right label to {examples['model_correct']:,} of "
            f"{phrases.count(examples['labelled'], 'labelled example')}."
        )
    if unread := examples["unread_labels"]:
        note += f" Ignored, as naming none of its answers: {phrases.count(unread, 'label')}."
    header = ["The model's answer", f"{unit.capitalize()}s", "The automaton agrees", "95% interval"]
    table = Table(header, rows)
    return Section("Fidelity", [table, Text(note)])


def size_section(result: dict[str, Any]) -> Section:
    series = {"hypotheses": result["hypotheses"], "after pruning": result["pruned"]}
    series = {name: [p for p in ps if p["fidelity"] is not None] for name, ps in series.items()}
    if len(series["hypotheses"]) < 2:
        return Section("Fidelity against size", [])

    def paint(canvas: Any) -> None:
        from matplotlib.ticker import LogLocator

        axes = canvas.subplots()
        for (name, points), style, colour in zip(
            series.items(), (".-", "s"), (BLUE, GREEN), strict=True
        ):
            if points:
                sizes, scores = zip(
                    *((p["states"], 100 * p["fidelity"]) for p in points), strict=True
                )
                axes.plot(sizes, scores, style, color=colour, ms=5, label=name)
        chosen = len(result["automaton"]["transitions"]), 100 * result["fidelity"]["balanced"]
        axes.plot(*chosen, "*", color=ORANGE, ms=14, label="returned")
        axes.axhline(100 * result["fidelity"]["baseline"], color=GREY, ls=":", label="one answer")
        axes.set(xscale="log", xlabel="states", ylabel="balanced fidelity (%)")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.set_ylim(top=103)
        canvas.legend(loc="outside right center")

    blocks: list[Block] = [Figure(lambda: Chart(paint, 7, 2.8), "Measured on the fresh words.")]
    if not result["fits"]:
        points = [point for points in series.values() for point in points]
        bounds = [
            b
            for b in (2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000)
            if any(p["states"] > b for p in points)
        ]
        rows = [
            [f"{bound:,}", phrases.percent(max(scores))]
            for bound in [*bounds, max(p["states"] for p in points)]
            if (scores := [p["fidelity"] for p in points if p["states"] <= bound])
        ]
        blocks.append(Table(["Up to this many states", "Best balanced fidelity"], rows))
    return Section("Fidelity against size", blocks)


def hypotheses_section(result: dict[str, Any], separator: str) -> Section:
    steps = result["hypotheses"]
    small = [at for at, step in enumerate(steps) if _is_quickly_drawn(step)]
    stride = -(-len(small) // _DRAWN_HYPOTHESES) or 1
    drawn = {*small[::stride], *small[-1:]}
    panels: list[list[Block]] = []
    for number, step in enumerate(steps):
        line: list[str | Span] = [
            Span(
                f"{number + 1} of {len(steps)}: {phrases.count(step['states'], 'state')}", "strong"
            ),
            f" after {phrases.seconds(step['seconds'])}, ",
            f"with {phrases.percent(step['fidelity'])} balanced fidelity.",
        ]
        if step["counterexample"] is not None:
            line += [
                " The one before failed on ",
                *phrases.quoted(step["counterexample"], separator),
                ".",
            ]
        drawing = [automaton_block(from_dict(step["automaton"]))] if number in drawn else []
        panels.append([Text(line), *drawing])
    return Section("Hypotheses on the way", [Steps(panels)] if len(panels) > 1 else [], False)


def _is_quickly_drawn(step: dict[str, Any]) -> bool:
    is_small = step["states"] <= _LARGEST_DRAWN_HYPOTHESIS
    return is_small and not _is_dense(from_dict(step["automaton"]))


def _is_dense(automaton: Automaton) -> bool:
    """As a tagger's is, where any answer can follow any other. A drawing of it says nothing."""
    if automaton.is_acceptor or automaton.size > MOST_DRAWN_STATES:
        return False
    return len(edge_labels(automaton)) > _MOST_READABLE_ARROWS


def _entry_blocks(automaton: Automaton) -> list[Block]:
    """Each state, with the symbols that lead to it from more states than they lead elsewhere."""
    table, symbols = automaton.transitions, automaton.alphabet.symbols
    usual = np.array([np.bincount(column).argmax() for column in table.T])
    rows: list[list[Inline]] = []
    for state in shown_states(automaton):
        own = [symbols[at] for at in np.flatnonzero(usual == state)]
        answer = phrases.label(automaton.labels[automaton.outputs[state]])
        rows.append([str(state), answer, [Span(symbol_set_label(own, symbols, _LISTED_SYMBOLS))]])
    note = (
        f"It has too many arrows for a readable drawing. Transitions that lead elsewhere than the "
        f"table says: {(table != usual).sum():,} of {table.size:,}."
    )
    header = ["State", "Answer", "Symbols that usually lead to it"]
    return [Table(header, rows, _LISTED_IN_TERMINAL), Text(note)]


def _transition_table(automaton: Automaton) -> Table:
    moves: dict[int, list[str | Span]] = {state: [] for state in shown_states(automaton)}
    for source, target, label in edge_labels(automaton):
        moves[source] += [",  " * bool(moves[source]), Span(label), f" → {target}"]
    rows: list[list[Inline]] = [
        [
            f"{state}{' (start)' * (state == automaton.start)}",
            phrases.label(automaton.labels[automaton.outputs[state]]),
            own,
        ]
        for state, own in moves.items()
    ]
    return Table(["State", "Answer", "Transitions"], rows, _LISTED_IN_TERMINAL)
