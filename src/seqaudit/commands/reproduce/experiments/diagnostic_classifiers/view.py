from seqaudit.commands.probe.charts import length_chart
from seqaudit.commands.reproduce.experiments.diagnostic_classifiers.details import Details
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Figure, Section, Table, Text


def sections(details: Details) -> list[Section]:
    networks = list(enumerate(details.networks, 1))
    errors = [[f"Network {n}", *(f"{x:.1f}" for x in each.mse)] for n, each in networks]
    errors.append(["Always the mean", *(f"{x:.0f}" for x in details.variance)])
    results, signs = [], []
    for n, network in networks:
        for name, row in network.probes.items():
            rivals = [row.baselines[key] for key in ("untrained", "words_alone")]
            if row.accuracy is None:
                scores = [f"{x:.3f}" for x in (row.score, row.pearson, *rivals)]
                bounds = "{:.3f} to {:.3f}".format(*row.interval)
                results.append([str(n), name, scores[0], bounds, f"{row.mse:.1f}", *scores[1:]])
            else:
                scores = list(map(phrases.percent, (row.score, row.baselines["majority"], *rivals)))
                signs.append([str(n), name, scores[0], phrases.interval(row.interval), *scores[1:]])
    curves = {name: x.by_length for name, x in networks[0][1].probes.items() if x.mse is not None}
    named, controls = ["Network", "Hypothesis"], ["Untrained", "Symbol alone"]
    trained_on = ", ".join(map(str, details.trained_on))
    return [
        Section(
            "Mean squared error on the task",
            [
                Table(["Numbers", *map(str, details.numbers)], errors),
                Text(f"Training used expressions of {trained_on} numbers."),
            ],
        ),
        Section(
            "Diagnostic classifiers",
            [
                Table([*named, "R²", "95% interval", "MSE", "Pearson r", *controls], results),
                Table([*named, "Accuracy", "95% interval", "Majority", *controls], signs),
                Figure(lambda: length_chart(curves, "1 - MSE / overall variance"), "Network 1."),
            ],
        ),
    ]
