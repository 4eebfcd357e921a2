from collections.abc import Sequence
from typing import Any

from seqaudit.commands.probe.charts import length_chart
from seqaudit.commands.probe.claims import CONTROLS
from seqaudit.commands.reproduce.experiments.sentence_embeddings.details import Details, Probed
from seqaudit.reporting import phrases
from seqaudit.reporting.charts import COLOURS, Chart
from seqaudit.reporting.document import Figure, Section, Table

_TASKS = ("length", "content", "order")


def sections(details: Details) -> list[Section]:
    runs = details.runs
    largest = {run.encoder: run for run in runs}

    def paint(canvas: Any) -> None:
        for axes, task in zip(canvas.subplots(1, 3, sharey=True), _TASKS, strict=True):
            for colour, kind in zip(COLOURS, largest, strict=False):
                own = {run.size: run.probes[task] for run in runs if run.encoder == kind}
                scores = [row.score for row in own.values()]
                untrained = [row.baselines["untrained"] for row in own.values()]
                axes.plot(list(own), scores, "o-", color=colour, label=kind)
                axes.plot(list(own), untrained, ":", color=colour)
            axes.set(title=task, xlabel="Size")
        canvas.axes[0].set_ylabel("Accuracy")
        canvas.axes[-1].legend()

    named = {f"{kind} {run.size}": run.probes for kind, run in largest.items()}
    content = {name: probes["content"].by_length for name, probes in named.items()}
    norms = {name: probes["length"].norms or () for name, probes in named.items()}
    bleu = [
        [str(run.size), f"{run.test['bleu']:.1f}"]
        + [phrases.percent(run.probes[task].score) for task in _TASKS]
        for run in runs
        if "bleu" in run.test
    ]
    by_size = Figure(lambda: Chart(paint), "Dotted lines are the same encoders, untrained.")
    by_length = [
        Figure(lambda: length_chart(content, "Accuracy on content")),
        Figure(lambda: length_chart(norms, "Norm of the vector")),
    ]
    columns = ["Size", "BLEU", *map(str.capitalize, _TASKS)]
    return [
        Section("By size", [by_size]),
        *(Section(task.capitalize(), [_table(runs, task)]) for task in _TASKS),
        Section("By sentence length", by_length),
        Section(
            "The auto-encoder's BLEU beside its probes", [Table(columns, bleu)] if bleu else []
        ),
    ]


def _table(runs: Sequence[Probed], task: str) -> Table:
    controls = [name for name in CONTROLS if name in runs[0].probes[task].baselines]
    rows = []
    for run in runs:
        row = run.probes[task]
        cells = [run.encoder, str(run.size), phrases.percent(row.score)]
        cells.append(phrases.interval(row.interval))
        rows.append(cells + [phrases.percent(row.baselines.get(name)) for name in controls])
    columns = ["Encoder", "Size", "Accuracy", "95% interval", *(CONTROLS[x] for x in controls)]
    return Table(columns, rows, 15)
