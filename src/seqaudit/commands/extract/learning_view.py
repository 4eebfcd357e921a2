"""The fidelity of an extracted rule, and the hypotheses that led to it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.rule_view import is_dense
from seqaudit.commands.extract.result import RuleResult
from seqaudit.instruments.extraction.measurements import Fidelity
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import BLUE, GREEN, GREY, ORANGE, Chart
from seqaudit.reporting.document import Block, Figure, Section, Span, Steps, Table, Text
from seqaudit.reporting.drawing import automaton_block

_DRAWN_HYPOTHESES = 16
_LARGEST_DRAWN_HYPOTHESIS = 32  # states
_SIZE_BOUNDS = (2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000)


def fidelity_section(result: RuleResult) -> Section:
    fidelity = result.fidelity
    if not fidelity.words:
        return Section("Fidelity", [Text("Not measured: no fresh word was left, or no time.")])
    unit, where = ("position", "at every position of") if fidelity.positions else ("word", "on")
    origins = ", ".join(f"{number:,} {origin}" for origin, number in fidelity.origins.items())
    note = (
        f"Measured {where} words that played no part in learning: {origins}, of up to "
        f"{phrases.count(fidelity.longest, 'symbol')}. One answer for all {unit}s "
        f"would score {phrases.percent(fidelity.baseline)}."
    )
    if len(fidelity.by_label) > 2:
        share = phrases.percent(fidelity.overall)
        note += f" Over all {unit}s, whatever their class, the automaton agrees on {share}."
    table = fidelity_table(fidelity, "The automaton")
    return Section("Fidelity", [table, Text(note + _on_examples(result))])


def fidelity_table(fidelity: Fidelity, rule: str, names: Sequence[str] = ()) -> Table:
    """By the model's answer. `names` take the place of its labels."""
    mean = phrases.percent(fidelity.balanced), phrases.interval(fidelity.interval)
    rows = [["balanced", f"{fidelity.positions or fidelity.words:,}", *mean]]
    names = names or [phrases.label(row.label) for row in fidelity.by_label]
    named = zip(names, fidelity.by_label, strict=False)
    for name, row in sorted(named, key=lambda pair: not pair[1].words):
        bounds = phrases.interval(row.interval) if row.words else ""
        rows.append([name, f"{row.words:,}", phrases.percent(row.agreement), bounds])
    unit = "Positions" if fidelity.positions else "Words"
    return Table(["The model's answer", unit, f"{rule} agrees", "95% interval"], rows)


def _on_examples(result: RuleResult) -> str:
    examples, note = result.examples, ""
    if examples.outside_domain:
        outside = phrases.count(examples.outside_domain, "example")
        note += f" Left out, as outside the domain: {outside}."
    if examples.labelled and result.positions:
        right = "next symbol" if result.positions.predicts_next else "tag"
        note += (
            f" The model itself gives the examples' own {right} at {examples.model_correct:,} "
            f"of {phrases.count(examples.labelled, 'position')}."
        )
    elif examples.labelled:
        note += (
            f" The model itself gives the right label to {examples.model_correct:,} of "
            f"{phrases.count(examples.labelled, 'labelled example')}."
        )
    if unread := examples.unread_labels:
        note += f" Ignored, as naming none of its answers: {phrases.count(unread, 'label')}."
    if examples.label_problem:
        note += f" {examples.label_problem}"
    return note


def size_section(result: RuleResult) -> Section:
    hypotheses = [(h.states, h.fidelity) for h in result.hypotheses if h.fidelity is not None]
    pruned = [(rule.states, rule.fidelity) for rule in result.pruned if rule.fidelity is not None]
    balanced, baseline = result.fidelity.balanced, result.fidelity.baseline
    if len(hypotheses) < 2 or balanced is None or baseline is None:
        return Section("Fidelity against size", [])

    def paint(canvas: Any) -> None:
        from matplotlib.ticker import LogLocator

        axes = canvas.subplots()
        series = ("hypotheses", hypotheses, ".-", BLUE), ("after pruning", pruned, "s", GREEN)
        for name, points, style, colour in series:
            if points:
                sizes, scores = np.array(points).T
                axes.plot(sizes, 100 * scores, style, color=colour, ms=5, label=name)
        axes.plot(result.automaton.size, 100 * balanced, "*", color=ORANGE, ms=14, label="returned")
        axes.axhline(100 * baseline, color=GREY, ls=":", label="one answer")
        axes.set(xscale="log", xlabel="states", ylabel="balanced fidelity (%)")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.set_ylim(top=103)
        canvas.legend(loc="outside right center")

    blocks: list[Block] = [Figure(lambda: Chart(paint, 7, 2.8), "Measured on the fresh words.")]
    if not result.fits:
        points = hypotheses + pruned
        largest = max(size for size, _ in points)
        rows = []
        for bound in [*(bound for bound in _SIZE_BOUNDS if bound < largest), largest]:
            if scores := [score for size, score in points if size <= bound]:
                rows.append([f"{bound:,}", phrases.percent(max(scores))])
        blocks.append(Table(["Up to this many states", "Best balanced fidelity"], rows))
    return Section("Fidelity against size", blocks)


def hypotheses_section(result: RuleResult, separator: str) -> Section:
    steps = result.hypotheses
    small = [at for at, step in enumerate(steps) if _is_quickly_drawn(step.automaton)]
    stride = max(1, math.ceil(len(small) / _DRAWN_HYPOTHESES))
    drawn = {*small[::stride], *small[-1:]}
    panels: list[list[Block]] = []
    for number, step in enumerate(steps):
        line: list[str | Span] = [
            Span(f"{number + 1} of {len(steps)}: {phrases.count(step.states, 'state')}", "strong"),
            f" after {phrases.seconds(step.seconds)}, ",
            f"with {phrases.percent(step.fidelity)} balanced fidelity.",
        ]
        if step.counterexample is not None:
            line += [
                " The one before failed on ",
                *phrases.quoted(step.counterexample, separator),
                ".",
            ]
        drawing = [automaton_block(step.automaton)] if step.automaton and number in drawn else []
        panels.append([Text(line), *drawing])
    return Section("Hypotheses on the way", [Steps(panels)] if len(panels) > 1 else [], False)


def _is_quickly_drawn(automaton: Automaton | None) -> bool:
    if automaton is None:
        return False
    return automaton.size <= _LARGEST_DRAWN_HYPOTHESIS and not is_dense(automaton)
