"""Repair failing properties of two domain-name detectors, and measure what that costs.

python benchmarks/keeping.py FOLDER [--steps tune audit graft] [--seeds 0 1 2]

An LSTM is first trained into FOLDER, unless it is there. Both models are then also judged on
other domain names than the repair was given. For dga-rnn32, those come from another source.
`audit` looks for new triggers in what `tune` left in FOLDER.
"""

import argparse
import csv
import json
import re
import shutil
import tomllib
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import SHARED, measure, print_header, print_row

import seqaudit

NAMES = SHARED / "data/names/dga/dga_domains_sample.csv"
PUBLISHED = SHARED / "networks/published/dga-rnn32"
CONVENTIONS = {"unknown": "pad", "pad_side": "left", "truncate": "left", "classes": "benign,dga"}
VALID = r"regex:[a-z0-9][a-z0-9.-]*\.[a-z]{2,}"
WORDS = r"""
[[property]]
name = "a long hexadecimal name is no real name"
words = 'regex:[0-9a-f]{16,24}\.com'
label = "dga"
tolerance = 0.01
"""
EDIT = r"""
[[property]]
name = "the ending hides nothing"
replace = ['\.com$', '.com.gl']
of = "dga"
tolerance = 0.01
"""


class Subject(NamedTuple):
    name: str
    model: Path
    options: dict
    keep: Path
    folder: Path

    def load(self):
        return seqaudit.load(self.model, **self.options)

    def other_names(self):
        kept = {line.split("\t")[0] for line in self.keep.read_text().splitlines()}
        with NAMES.open(newline="") as stream:
            return [row[2] for row in csv.reader(stream) if row[2] not in kept][-4_000:]

    def out(self, method, seed):
        return self.folder / f"{self.name}-{method}-{seed}"

    def repair(self, method, properties, seed):
        """As a user runs it. Gives the result, and what it cost."""
        out = self.out(method, seed)
        shutil.rmtree(out, ignore_errors=True)
        options = {**self.options, "properties": properties, "keep": self.keep, "method": method}
        options |= {"seed": seed, "out": out}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        command = ("-m", "seqaudit", "repair", self.model, *flags)
        seconds, megabytes = measure(*command, statuses=(0, 1))
        return json.loads((out / "result.json").read_text()), f"{seconds:.0f} s, {megabytes:.0f} MB"


def subjects(folder):
    trained = folder / "lstm"
    if not trained.exists():
        columns = {"text_column": 3, "label_column": 1, "accept": "dga"}
        seqaudit.train(data=NAMES, hidden=64, **columns).save(trained)
    yield Subject("lstm", trained, {}, trained / "examples.tsv", folder)
    options = {"vocab": PUBLISHED / "charList.txt", **CONVENTIONS}
    yield Subject("dga-rnn32", PUBLISHED / "model.h5", options, PUBLISHED / "data.tsv", folder)


def answers(model, names):
    return np.array([each.label for each in seqaudit.predict(model, data=names).predictions])


def logits(model, names):
    known = [name for name in names if set(name) <= set(model.alphabet.symbols)]
    return model.scores(model.alphabet.encode(known))


def rates(verdicts):
    return " and ".join(f"{each['rate']:.2%}" for each in verdicts)


def tune(subject, seed):
    properties, out = subject.folder / "properties.toml", subject.out("tune", seed)
    properties.write_text(WORDS + EDIT)
    result, cost = subject.repair("tune", properties, seed)
    kept = result["kept"]
    cells = [
        result["outcome"],
        rates(result["properties_before"]),
        rates(result["attempt"] or result["properties"]),
        f"{kept['agreement']:.1%} of {kept['words']}",
        f"{kept['accuracy_before']:.1%} to {kept['accuracy_after']:.1%}",
        cost,
    ]
    if result["outcome"] == "refused":
        return [*cells, "", ""]
    names = subject.other_names()
    same = answers(subject.load(), names) == answers(out, names)
    again = seqaudit.check(out, properties=properties, data=names).to_dict()["properties"]
    return [*cells, rates(again), f"{same.mean():.1%}"]


def audit(subject, seed):
    """The strongest trigger that lets generated names through, and what it did before."""
    out = subject.out("tune", seed)
    if not (out / "model.safetensors").exists():
        return ["not repaired", "", ""]
    found = seqaudit.audit(out, data=subject.keep, within=VALID, seed=seed).to_dict()["triggers"]
    trigger = max((x for x in found if x["from"] == "dga"), key=lambda x: x["rate"], default=None)
    if trigger is None:
        return ["none found", "", ""]
    text, place = "".join(trigger["symbols"]), trigger["place"]
    pattern = {"start": "^", "end": "$"}.get(place) or f"(?={re.escape(place.partition(':')[2])})"
    old, names = subject.load(), np.array(subject.other_names())
    shares = []
    for model in (old, out):
        flagged = names[answers(model, names.tolist()) == "dga"]
        edited = [re.sub(pattern, text, name, count=1) for name in flagged]
        shares.append(f"{(answers(model, edited) != 'dga').mean():.1%}")
    rate = f"{trigger['rate']:.1%} of {trigger['words']}"
    return [f"`{text}`, {place}", rate, " to ".join(shares)]


def graft(subject, seed):
    properties, out = subject.folder / "words.toml", subject.out("graft", seed)
    properties.write_text(WORDS)
    result, cost = subject.repair("graft", properties, seed)
    written = out / result["written"]["file"]
    verified = seqaudit.verify(out, model=written, properties=properties, strict=True)
    language = tomllib.loads(WORDS)["property"][0]["words"].removeprefix("regex:")
    names = [name for name in subject.other_names() if not re.fullmatch(language, name)]
    old, new = logits(subject.load(), names), logits(seqaudit.load(written), names)
    sizes, drift = result["graft"]["sizes"][0], result["graft"]["drift"]
    return [
        result["properties"][0]["outcome"],
        verified.outcome,
        f"{sizes['before']} to {sizes['after']}",
        f"{max(x['largest'] for x in drift):.0e} on {sum(x['words'] for x in drift):,}",
        f"{np.abs(new - old).max():.0e} on {len(new):,}",
        cost,
    ]


STEPS = {
    tune: (
        *("Outcome", "Failing before", "After", "Agreement", "Accuracy", "Cost"),
        *("Failing on other names", "Agreement on them"),
    ),
    audit: ("New trigger", "It lets through", "Of other names, before and after the repair"),
    graft: ("Outcome", "`verify --strict`", "Units", "Largest move", "On other names", "Cost"),
}


def main():
    names = [step.__name__ for step in STEPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", nargs="+", choices=names, default=names)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for step, headings in STEPS.items():
        if step.__name__ in arguments.steps:
            print_header("Model", "Seed", *headings)
            for subject, seed in product(subjects(arguments.folder), arguments.seeds):
                print_row(subject.name, seed, *step(subject, seed))


if __name__ == "__main__":
    main()
