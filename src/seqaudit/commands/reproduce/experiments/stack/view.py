from typing import Any

from seqaudit.commands.reproduce.experiments.stack.details import Details
from seqaudit.reporting.charts import COLOURS, Chart
from seqaudit.reporting.document import Figure, Section, Table, Text


def sections(details: Details) -> list[Section]:
    types, values = details.types, details.float32_zeros

    def paint(canvas: Any) -> None:
        axes = canvas.subplots()
        for row, colour in zip(types, COLOURS, strict=False):
            shares = [100 * share for share in row.intact_by_depth]
            axes.plot(range(1, len(shares) + 1), shares, ".-", color=colour, label=row.type)
        axes.set(xlabel="depth", ylabel="random stacks intact (%)")
        canvas.legend(loc="outside right center")

    columns = [
        "Type",
        "Significant bits",
        "Zeros",
        "Ones",
        f"{details.random_stacks:,} random stacks",
    ]
    limits = Table(
        columns,
        [[x.type, *map(str, (x.significant_bits, x.zeros, x.ones, x.random))] for x in types],
    )
    note = Text("The greatest depth from which every bit pops back and the stack ends empty.")
    pushes = [
        [str(number), f"{value:.10f}", "unchanged" if value == before else ""]
        for number, (value, before) in enumerate(zip(values, [0, *values], strict=False), 1)
    ]
    return [
        Section("The deepest stack", [limits, note, Figure(lambda: Chart(paint, 7, 2.6))]),
        Section("Pushing zeros in float32", [Table(["Pushes", "g", ""], pushes)], False),
    ]
