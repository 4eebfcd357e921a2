from typing import Any

from seqaudit.commands.counters.trials_view import fault_table, hypothesis_steps, network_section
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Inline, Section, Table, Text


def sections(result: dict[str, Any]) -> list[Section]:
    details = result["details"]
    found = [network_section(details["network"])]
    for method, series in details.get("series", {}).items():
        title = f"The hypotheses of --method {method}, by nesting depth"
        found.append(Section(title, [*_by_depth(series["hypotheses"]), hypothesis_steps(series)]))
    if "faults" in details:
        found.append(Section("Words that the network gets wrong", [fault_table(details["faults"])]))
    return found


def _by_depth(steps: list[dict[str, Any]]) -> list[Block]:
    rows: list[list[Inline]] = [
        [
            f"{step['states']:,}",
            "" if step["counterexample"] is None else phrases.word(step["counterexample"], ""),
            str(step["nests"]),
            "none" if step["exact_depth"] is None else str(step["exact_depth"]),
            phrases.seconds(step["seconds"]),
        ]
        for step in steps
    ]
    columns = ["States", "After the counterexample", "Accepts (^n )^n to", "Exact to depth", "Time"]
    note = (
        "Exact to depth d: right on every word, of any length, that nests no deeper than d. This "
        "is decided on the automaton, and not sampled."
    )
    return [Table(columns, rows), Text(note)]
