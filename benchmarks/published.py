"""Other people's models, from the command line.

python benchmarks/published.py outputs [NAME...]   predict against each author's own outputs
python benchmarks/published.py audit [NAME...]     extract and check, with every fault typed again
python benchmarks/published.py stream              predict on a million rows

The reports of `audit` are kept in seqaudit-results/published.
"""

import json
import random
import shlex
import sys
import tempfile
from pathlib import Path

from common import SHARED, measure, print_header, print_row
from published_models import AUTHORS, MODELS, largest_error

PUBLISHED = SHARED / "networks" / "published"
REPORTS = Path("seqaudit-results/published")
BUDGET = 10


def run(command, model, out, *options):
    """Its result, and the seconds and megabytes of the whole command."""
    file = PUBLISHED / model.name / model.file
    cost = measure("-m", "seqaudit", command, file, *options, "--out", out, statuses=(0, 1))
    return json.loads((out / "result.json").read_text()), *cost


def outputs(models, scratch):
    print_header("Model", "Beside `--logits`", "Error", "Seconds", "Flags in its place", "Error")
    for model in models:
        folder, cells = PUBLISHED / model.name, []
        for way, typed in (("logits", model.needed), ("flags", model.flags.strip())):
            options = [*model.options(way, folder, scratch), "--data", folder / "expected.tsv"]
            result, seconds, _ = run("predict", model, scratch / way, *options)
            error = largest_error(result, folder)
            cells += [f"`{typed}`" if typed else "nothing", f"{error:.0e}" if error else "0"]
            cells += [f"{seconds:.0f}"] if way == "logits" else []
        print_row(f"`{model.name}/{model.file}`", *cells)


def audit(models, scratch):
    print_header("Model", "Command", "Search, s", "In all, s", "MB", "Found", "Hold when typed")
    for model in models:
        folder = PUBLISHED / model.name
        shared = [*model.options("logits", folder, scratch), "--budget", BUDGET]
        shared += ["--examples", folder / model.examples]
        claim = shlex.split(model.claim.replace("AUTHORS", str(AUTHORS)))
        domain = ["--within", "regex:.{200}"] if "{200}" in model.claim else []
        for command, field, options in (
            ("extract", "exceptions", [*shared, *domain]),
            ("check", "faults", [*shared[:-2], *claim]),
        ):
            out = REPORTS / f"{model.name}-{command}"
            result, seconds, megabytes = run(command, model, out, *options)
            cases = result[field]
            holding = typed_again(model, result, cases, scratch) if cases else 0
            spent = f"{result['run']['seconds']:.1f}", f"{seconds:.0f}", f"{megabytes:.0f}"
            print_row(f"`{model.name}`", command, *spent, len(cases), holding)


def typed_again(model, result, cases, scratch):
    """On how many cases the network gives the reported answer under its author's preprocessing."""
    glue = "" if all(len(symbol) == 1 for symbol in result["model"]["alphabet"]) else " "
    texts = scratch / "typed.jsonl"
    texts.write_text("".join(json.dumps({"text": glue.join(c["word"])}) + "\n" for c in cases))
    options = model.options("prepare", PUBLISHED / model.name, scratch)
    if glue:  # short cases may hold no space, and would be taken for characters
        options += ["--split", "words"]
    again, _, _ = run("predict", model, scratch / "typed", *options, "--data", texts)
    holding = 0
    for case, row in zip(cases, again["predictions"], strict=True):
        said = again["labels"][case["model"]] if isinstance(case["model"], bool) else case["model"]
        answer = row["label"][case["position"]] if again["per_symbol"] else row["label"]
        holding += answer == said
    return holding


def stream(scratch):
    print_header("Model", "Rows", "File, MB", "Seconds", "Peak MB")
    for model in (MODELS[0], MODELS[8]):
        folder, rng = PUBLISHED / model.name, random.Random(0)
        header, *lines = (folder / "data.tsv").read_text().splitlines(keepends=True)
        for rows in (100_000, 1_000_000):
            (data := scratch / "rows.tsv").write_text(header)
            with data.open("a") as file:
                for number in range(rows):  # each text differs, so that none is answered twice
                    text, label = rng.choice(lines).split("\t")
                    tag = "NUM " if model.prepare == "atis" else ""
                    file.write(f"{number}{' ' if tag else ''}{text}\t{tag}{label}")
            options = [*model.options("flags", folder, scratch), "--data", data]
            line = ["predict", folder / model.file, *options, "--out", scratch / "out"]
            seconds, megabytes = measure("-m", "seqaudit", *line)
            size = f"{data.stat().st_size / 2**20:.0f}"
            print_row(f"`{model.name}`", f"{rows:,}", size, f"{seconds:.0f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    part, *names = sys.argv[1:] or ["outputs"]
    chosen = [model for model in MODELS if model.name.startswith(tuple(names) or "")]
    with tempfile.TemporaryDirectory() as temporary:
        if part == "stream":
            stream(Path(temporary))
        else:
            {"outputs": outputs, "audit": audit}[part](chosen, Path(temporary))
