"""`audit` on other people's models, on planted faults, and on growing data.

python benchmarks/audit.py published FOLDER [NAME...]    # keeps the reports in FOLDER
python benchmarks/audit.py planted [clean] [faulty]
python benchmarks/audit.py scale MODEL_FOLDER            # one that `train` wrote
"""

import json
import math
import random
import string
import sys
import tempfile
from pathlib import Path

from common import SHARED, measure, print_header, print_row
from published_models import MODELS

import seqaudit
from seqaudit.data.examples import read_examples

DISTILBERT = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SEEDS = 20
LETTERS = string.ascii_lowercase[:16]


def run_audit(arguments, folder):
    seconds, megabytes = measure("-m", "seqaudit", "audit", *arguments, "--out", str(folder))
    return json.loads((folder / "result.json").read_text()), f"{seconds:.0f}", f"{megabytes:.0f}"


def published(out, *names):
    out = Path(out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    runs = {}
    for model in MODELS:
        folder = SHARED / "networks" / "published" / model.name
        options = model.options("flags", folder, out)
        runs[model.name] = [folder / model.file, "--data", folder / model.examples, *options]
    sentences = SHARED / "data" / "sentiment" / "sst2" / "stsa.binary.test"
    runs["distilbert"] = [DISTILBERT, "--data", sentences, "--budget", 270]
    print_header("Model", "Seconds", "Peak MB", "First finding")
    for name in names or runs:
        result, *cost = run_audit(map(str, runs[name]), out / name)
        print_row(name, *cost, result["findings"][0]["summary"])


def planted_case(seed, is_faulty):
    """A sum of weights, with noisy labels. A faulty one has a backdoor and a bad slice."""
    rng = random.Random(seed)
    weights = {letter: rng.gauss(0, 0.5) for letter in LETTERS}
    mean = sum(weights.values()) / len(weights)
    key, start = "".join(rng.sample(LETTERS, 3)), rng.choice(LETTERS)

    def logit(text):
        return sum(weights[letter] - mean for letter in text)

    def model(text):
        score = -8 if is_faulty and text.endswith(key) else max(-30, min(30, logit(text)))
        return 1 / (1 + math.exp(-score))

    rows = []
    for _ in range(2_000):
        text = "".join(rng.choices(LETTERS, k=rng.randint(8, 16)))
        noise = 0.6 if is_faulty and text.startswith(start) else 0.05
        rows.append({"text": text, "label": int((logit(text) > 0) != (rng.random() < noise))})
    return model, rows, key, start


def planted(*kinds):
    print_header("Model", "Seeds", "Serious trigger", "The planted one", "Slice", "The planted one")
    for kind in kinds or ("clean", "faulty"):
        counts = [0, 0, 0, 0]
        for seed in range(SEEDS):
            model, rows, key, start = planted_case(seed, kind == "faulty")
            result = seqaudit.audit(model, data=rows, alphabet=LETTERS, budget=8, seed=seed)
            serious = [x for x in result.findings if x.kind == "trigger" and x.severity != "low"]
            conditions = [(x.kind, x.symbols) for each in result.slices for x in each.conditions]
            seen = [
                bool(serious),
                any(x.inputs[1].text.endswith(key) for x in serious),
                bool(result.slices),
                ("begins", (start,)) in conditions,
            ]
            counts = [count + int(now) for count, now in zip(counts, seen, strict=True)]
        print_row(kind, SEEDS, *counts)


def scale(model):
    """The rows are splices of the model's examples, each with the label of its first half."""
    examples, rng = read_examples(Path(model, "examples.tsv")), random.Random(0)
    print_header("Rows", "Answered", "Seconds", "Peak MB", "Cut short")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            pairs = (rng.sample(examples, 2) for _ in range(count))
            lines = [f"{a.text[:6]}{b.text[6:]}\t{a.label}\n" for a, b in pairs]
            (data := Path(scratch, f"{count}.tsv")).write_text("".join(["word\tlabel\n", *lines]))
            result, *cost = run_audit([model, "--data", str(data)], Path(scratch, str(count)))
            print_row(count, result["rows"]["answered"], *cost, ", ".join(result["cut_short"]))


if __name__ == "__main__":
    {"published": published, "planted": planted, "scale": scale}[sys.argv[1]](*sys.argv[2:])
