"""The hidden states in two dimensions, in the colours of the automaton's drawing."""

from typing import Any

import numpy as np

from seqaudit.automata.automaton import Automaton
from seqaudit.instruments.extraction.measurements import StateMap
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import Chart
from seqaudit.reporting.document import Figure, Section
from seqaudit.reporting.drawing import MOST_DRAWN_STATES, SINK_COLOUR, state_colour


def state_map_section(found: StateMap | None, automaton: Automaton, case_noun: str) -> Section:
    if found is None:
        return Section("Hidden states", [])
    points, states, path = np.array(found.points), np.array(found.states), np.array(found.path)

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        for state in np.unique(states).tolist():
            own, live = points[states == state], automaton.live[state]
            colour, layer = (state_colour(state), 2) if live else (SINK_COLOUR, 1)
            axes.plot(*own.T, "o", color=colour, ms=4.5, mec="#00000030", mew=0.4, zorder=layer)
            if automaton.size <= MOST_DRAWN_STATES:
                middle = own[np.abs(own - np.median(own, axis=0)).sum(1).argmin()]
                name = str(state) if live else "sink"
                axes.annotate(name, middle, ha="center", va="center", weight="bold", zorder=5)
        if len(path):
            axes.plot(*path.T, ".-", color="#1d2430", lw=0.6, ms=2, alpha=0.7, zorder=3)
            axes.plot(*path[-1], "X", color="#c2410c", ms=10, mec="white", zorder=4)
        axes.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")

    caption = (
        "Each point is the network's state after a prefix, coloured by the automaton's state. "
        f"These two principal components hold {phrases.percent(min(1, sum(found.explained)))} "
        "of the variance, so points that overlap here may still be apart."
    )
    if len(path):
        caption += f" The line follows the first {case_noun}, and ends at the cross."
    return Section("Hidden states", [Figure(lambda: Chart(paint, 7, 4.6), caption)])
