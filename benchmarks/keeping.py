"""Repair failing properties of two domain-name detectors, and measure what that costs.

python benchmarks/keeping.py FOLDER [--seeds 0 1 2]

An LSTM is first trained into FOLDER, unless it is there. Both models are then also judged on
other domain names than the repair was given. For dga-rnn32, those come from another source.
"""

import argparse
import csv
import json
import shutil
from pathlib import Path

import numpy as np
from common import SHARED, measure, print_header, print_row

import seqaudit

NAMES = SHARED / "data/names/dga/dga_domains_sample.csv"
PUBLISHED = SHARED / "networks/published/dga-rnn32"
CONVENTIONS = {"unknown": "pad", "pad_side": "left", "truncate": "left", "classes": "benign,dga"}
PROPERTIES = r"""
[[property]]
name = "a long hexadecimal name is no real name"
words = 'regex:[0-9a-f]{16,24}\.com'
label = "dga"
tolerance = 0.01

[[property]]
name = "the ending hides nothing"
replace = ['\.com$', '.com.gl']
of = "dga"
tolerance = 0.01
"""


def subjects(folder):
    """The name, the model, its options and the words to keep."""
    trained = folder / "lstm"
    if not trained.exists():
        columns = {"text_column": 3, "label_column": 1, "accept": "dga"}
        seqaudit.train(data=NAMES, hidden=64, **columns).save(trained)
    yield "LSTM from `train`", trained, {}, trained / "examples.tsv"
    options = {"vocab": PUBLISHED / "charList.txt", **CONVENTIONS}
    yield "dga-rnn32", PUBLISHED / "model.h5", options, PUBLISHED / "data.tsv"


def other_names(keep):
    kept = {line.split("\t")[0] for line in keep.read_text().splitlines()}
    with NAMES.open(newline="") as stream:
        return [row[2] for row in csv.reader(stream) if row[2] not in kept][-4_000:]


def answers(model, names):
    return np.array([each.label for each in seqaudit.predict(model, data=names).predictions])


def rates(verdicts):
    return " and ".join(f"{each['rate']:.2%}" for each in verdicts)


def run(model, options, keep, folder, seed):
    properties, out = folder / "properties.toml", folder / "repaired"
    properties.write_text(PROPERTIES)
    shutil.rmtree(out, ignore_errors=True)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    given = ("--properties", properties, "--keep", keep, "--seed", seed, "--out", out)
    seconds, megabytes = measure("-m", "seqaudit", "repair", model, *flags, *given, statuses=(0, 1))
    result = json.loads((out / "result.json").read_text())
    kept = result["kept"]
    cells = [
        result["outcome"],
        rates(result["properties_before"]),
        rates(result["attempt"] or result["properties"]),
        f"{kept['agreement']:.1%} of {kept['words']}",
        f"{kept['accuracy_before']:.1%} to {kept['accuracy_after']:.1%}",
        f"{seconds:.0f} s, {megabytes:.0f} MB",
    ]
    if result["outcome"] == "refused":
        return [*cells, "", ""]
    names = other_names(keep)
    same = answers(seqaudit.load(model, **options), names) == answers(out, names)
    again = seqaudit.check(out, properties=properties, data=names).to_dict()["properties"]
    return [*cells, rates(again), f"{same.mean():.1%}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print_header(
        *("Model", "Seed", "Outcome", "Failing before", "After", "Agreement", "Accuracy", "Cost"),
        *("Failing on other names", "Agreement on them"),
    )
    for name, model, options, keep in subjects(arguments.folder):
        for seed in arguments.seeds:
            print_row(name, seed, *run(model, options, keep, arguments.folder, seed))


if __name__ == "__main__":
    main()
