from typing import Any

from seqaudit.commands.reproduce.experiments.email.details import Details
from seqaudit.commands.reproduce.support.acceptors_view import (
    drawing_of,
    fault_table,
    hypothesis_steps,
    network_section,
)
from seqaudit.reporting.charts import BLUE, Chart
from seqaudit.reporting.document import Figure, Listing, Section


def sections(details: Details) -> list[Section]:
    found = [network_section(details.network)]
    if weiss := details.weiss:

        def paint(canvas: Any) -> None:
            axes, steps = canvas.subplots(), weiss.hypotheses
            axes.plot([s.seconds for s in steps], [s.states for s in steps], ".-", color=BLUE)
            axes.set(xlabel="seconds", ylabel="states of the hypothesis", yscale="log")

        blocks = [Figure(lambda: Chart(paint, 7, 2.6)), hypothesis_steps(weiss)]
        found.append(Section("The published method", blocks, in_terminal=False))
    if details.faults is not None:
        found.append(Section("Words that the network gets wrong", [fault_table(details.faults)]))
    if rule := details.rule:
        regex = [Listing(rule.regex)] if rule.regex else []
        found.append(Section("The rule of the default method", [*regex, drawing_of(rule)]))
    return found
