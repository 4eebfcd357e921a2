from collections.abc import Iterator, Sequence
from statistics import fmean

from seqaudit.commands.common.dict_provenance import provenance_sections
from seqaudit.commands.probe import charts as probe_charts
from seqaudit.commands.probe.charts import ByModel
from seqaudit.commands.probe.claims import CONTROLS, Fields, bounds, claim, score
from seqaudit.reporting import phrases
from seqaudit.reporting.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Folded,
    Inline,
    Section,
    Span,
    Table,
    Text,
)

_ALL_ROWS = 200
_MEASURES = {
    "description_length": "Description length",
    "erasure": "Erasure",
    "erasure_damage": "Damage from erasure",
}


def document(result: Fields) -> Document:
    tasks = {task["name"]: task for task in result["tasks"]}
    models = {model["name"]: model for model in result["models"]}
    rows: dict[str, dict[str, list[Fields]]] = {}
    for row in result["probes"]:
        rows.setdefault(row["task"], {}).setdefault(row["model"], []).append(row)
    claims, best = [], {name: dict[str, Fields]() for name in rows}
    for finding in result["findings"]:
        task, model = finding["task"], finding["model"]
        own = rows[task][model]
        best[task][model] = next(row for row in own if row["layer"] == finding["layer"])
        claims.append(claim(finding, best[task][model], tasks[task], models[model], len(own)))

    sections = [Section("What the controls allow", [Bullets(claims)] if claims[1:] else [])]
    for name, by_model in rows.items():
        missing = {
            k: v for f in result["findings"] if f["task"] == name for k, v in f["missing"].items()
        }
        blocks = _task_blocks(tasks[name], by_model, best[name], missing)
        sections.append(Section(f"Task: {name}", list(blocks)))
        sections.append(Section(f"Erasing {name}", list(_erasure_blocks(tasks[name], by_model))))
    sections += [*_input_sections(result), *provenance_sections(result)]
    conclusion = claims[0] if len(claims) == 1 else _summary(result, tasks, best)
    if result["stop_reason"] == "interrupted":
        conclusion = (
            f"Interrupted after {phrases.count(len(result['probes']), 'probe')}. {conclusion}"
        )
    return Document(f"seqaudit probe: {', '.join(models)}", conclusion.strip(), "neutral", sections)


def _summary(result: Fields, tasks: Fields, best: dict[str, dict[str, Fields]]) -> str:
    sentences = []
    for name, by_model in best.items():
        parts = []
        for finding in (each for each in result["findings"] if each["task"] == name):
            if not finding["decodable"]:
                parts.append(f"not found in {finding['model']}")
                continue
            rivals = [x for x in ("untrained", "words_alone") if x in finding["does_not_beat"]]
            caveat = " or ".join(CONTROLS[rival].lower() for rival in rivals)
            value = score(by_model[finding["model"]]["score"], tasks[name])
            parts.append(
                f"{value} in {finding['model']}" + f" (no clear lead over {caveat})" * bool(rivals)
            )
        sentences.append(f"{name}: {', '.join(parts)}.")
    return " ".join(sentences)


def _task_blocks(
    task: Fields, by_model: ByModel, best: dict[str, Fields], missing: dict[str, str]
) -> Iterator[Block]:
    metric = "Accuracy" if task["classes"] else "R²"
    yield Figure(
        lambda: probe_charts.layers_chart(by_model, task),
        "Test scores with 95% intervals. Each control gets the same splits.",
    )
    rows = [row for own in by_model.values() for row in own]
    controls = [name for name in CONTROLS if any(name in row["baselines"] for row in rows)]
    extras = {"selectivity": "Selectivity", "pearson": "Pearson r", "mse": "MSE"}
    extras = {key: title for key, title in extras.items() if key in rows[0]}
    table = []
    for row in rows:
        value = score(row["score"], task)
        cells: list[Inline] = [Span(value, "strong") if row is best[row["model"]] else value]
        cells.append(bounds(row, task))
        cells += [
            score(row["baselines"][x], task) if x in row["baselines"] else "" for x in controls
        ]
        cells += [f"{100 * row[x]:+.1f}" if x == "selectivity" else f"{row[x]:.4g}" for x in extras]
        table.append(cells)
    columns = [metric, "95% interval", *(CONTROLS[name] for name in controls), *extras.values()]
    yield _by_layer(rows, columns, table)
    if "description_length" in rows[0]:
        yield _code_table(rows)
    yield Bullets(list(_task_notes(task, rows[0], missing)))

    def curves(key: str) -> dict[str, Sequence[Fields]]:
        return {f"{name}, layer {row['layer']}": row[key] for name, row in best.items()}

    figures = [Figure(lambda: probe_charts.length_chart(curves("by_length"), metric))]
    if "norms" in rows[0]:
        figures = [Figure(lambda: probe_charts.length_chart(curves("norms"), "Norm of the vector"))]
    yield Folded(f"{'Norm' if 'norms' in rows[0] else metric} by sentence length", figures)


def _task_notes(task: Fields, row: Fields, missing: dict[str, str]) -> Iterator[str]:
    counts, classes = task["examples"], task["classes"] or ()
    named = f" ({', '.join(classes)})" if len(classes) <= 8 else ""
    what = f"{len(classes):,} classes{named}" if classes else "Regression"
    yield (
        f"{what}, with {'an MLP' if task['probe'] == 'mlp' else 'a linear'} probe. "
        f"{counts['train']:,} {task['unit']}s to train on, {counts['dev']:,} to tune and choose "
        f"the layer on, {counts['test']:,} to test on; split {task['splitting']}."
    )
    if "control_ceiling" in row:
        ceiling = score(row["control_ceiling"], task)
        yield f"Memorising every word would score {ceiling} on the control task."
    if task["skipped"]:
        yield _left_out(task["skipped"])
    for name, reason in missing.items():
        yield f"{(CONTROLS | _MEASURES)[name]}: not measured, as {reason}."


def _code_table(rows: Sequence[Fields]) -> Table:
    keys = ("bits", "untrained_bits", "prior_bits", "uniform_bits")
    table: list[list[Inline]] = [
        [
            f"{code['compression']:.2f}",
            *(f"{code[key]:,.0f}" if key in code else "" for key in keys),
        ]
        for code in (row["description_length"] for row in rows)
    ]
    columns = ["Compression", "Online code (bits)", "Untrained", "Label counts alone", "Uniform"]
    return _by_layer(rows, columns, table)


def _erasure_blocks(task: Fields, by_model: ByModel) -> Iterator[Block]:
    if not (rows := [row for own in by_model.values() for row in own if "erasure" in row]):
        return
    if run_on := {name: own for name, own in by_model.items() if "damage" in own[0]["erasure"]}:
        yield Figure(lambda: probe_charts.damage_chart(run_on))
    table = []
    for found in (row["erasure"] for row in rows):
        moved = f"{found['moved']:.1%} / {found['random_moved']:.1%}"
        cells: list[Inline] = [str(found["rank"]), score(found["score_after"], task), moved]
        if "damage" in found:
            cells.append(f"{found['damage']:.3g} / {fmean(found['random_damage']):.3g}")
            cells += [f"{found['changed']:.1%} / {found['random_changed']:.1%}", found["verdict"]]
        table.append(cells + [""] * (6 * bool(run_on) - len(cells)))
    columns = ["Rank", "Probe after", "Variance moved"]
    yield _by_layer(rows, columns + ["Damage", "Answers changed", "Verdict"] * bool(run_on), table)
    counts = [own[0]["erasure"]["sentences"] for own in run_on.values()]
    yield Text(
        f"Each pair is {rows[0]['erasure']['method'].upper()} / as many random directions. The "
        "probe after erasure is a fresh linear one, and should be near the majority class."
        + "".join(
            f" Damage is KL divergence from the intact outputs, on {n:,} test sentences."
            for n in counts[:1]
        )
    )


def _by_layer(rows: Sequence[Fields], columns: list[str], table: list[list[Inline]]) -> Table:
    keys = ["model"] * (len({row["model"] for row in rows}) > 1) + ["layer"]
    lines = [[*(str(row[k]) for k in keys), *cells] for row, cells in zip(rows, table, strict=True)]
    return Table([*map(str.capitalize, keys), *columns], lines, _ALL_ROWS)


def _left_out(skipped: dict[str, int]) -> str:
    return f"Left out: {'; '.join(f'{reason}, {count:,}' for reason, count in skipped.items())}."


def _input_sections(result: Fields) -> list[Section]:
    text = [f"{phrases.count(result['sentences'], 'sentence')} in use."]
    text += [_left_out(result["skipped"])] * bool(result["skipped"])
    lines: list[Inline] = [" ".join(text), *result["notes"]]
    for model in result["models"]:
        encoded = (
            f"{phrases.count(model['encoded'], 'sentence')} encoded in this run, controls included"
        )
        lines.append(
            [
                Span(model["name"]),
                f": {model['summary']}; {encoded}. ",
                " ".join(model["assumptions"]),
            ]
        )
    return [Section("Text and models", [Bullets(lines)])]
