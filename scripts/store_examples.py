"""Write a small example of everything that seqaudit stores, for later releases to be tested on.

python scripts/store_examples.py tests/stored/NAME

Run it when a format's version changes, into a new folder. The old folders are never edited.
"""

import contextlib
import json
import random
import shlex
import sys
from pathlib import Path

import seqaudit
from seqaudit.cli.main import main

WORDS = ["", "1", "10", "000", "0110", "100100"]
TREE = """1\tThe\tthe\tDET\tDT\t_\t2\tdet\t_\t_
2\tdogs\tdog\tNOUN\tNNS\tNumber=Plur\t3\tnsubj\t_\t_
3\tbark\tbark\tVERB\tVBP\tMood=Ind|Number=Plur|Tense=Pres|VerbForm=Fin\t0\troot\t_\t_

"""
SWEEP = """format = 1
grid.language = ["tomita1", "tomita2"]

[[step]]
command = "check"
model = "compile"
spec = "$language"
max-length = 3
max-faults = 1
"""
SUITE = "format 1\nnoun = dog/dogs\nverb = barks/bark\nsimple: the {noun 1} {verb 1*}\n"
PICKY = 'def model(text):\n    return "negative" if "film" in text else "positive"\n'
SMALL = "--hidden 4 --embedding 3 --epochs 2"
RUNS = {
    "demo": "demo",
    "compile": "compile tomita1 --cell gru",
    "counting": "compile anbn --cell lstm",
    "train": f"train tomita4 --words 60 --max-length 8 {SMALL}",
    "language-model": f"train --data inputs/reviews.csv --task language-model {SMALL}",
    "cnn": "train --data inputs/reviews.csv --cell cnn --filters 1 --embedding 3 --epochs 30",
    "encoder": "train --data inputs/reviews.csv --task autoencoder --hidden 4 --epochs 1",
    "inspect": "inspect train",
    "card": "card train",
    "predict": "predict cnn --data inputs/reviews.csv",
    "extract": "extract compile --max-length 6",
    "counter-rule": "extract counting --max-exceptions 1",
    "probabilistic-rule": "extract language-model --max-states 2 --max-length 4 --max-exceptions 1",
    "check": "check compile --spec tomita2 --max-faults 1 --max-length 4",
    "prove": "prove compile --spec tomita1",
    "bounded-proof": "prove counting --spec anbn --max-length 6",
    "repair": "repair train --spec tomita1",
    "verify": "verify repair",
    "counters": "counters counting --depth 8",
    "probe": "probe encoder --data inputs/reviews.csv --task label --no-cache",
    "treebank": "treebank suite --data inputs/suite.txt",
    "variant": "treebank variant --data inputs/trees.conllu --order vso",
    "pairs": "pairs language-model --data inputs/pairs.csv --no-cache",
    "context": "context language-model --data inputs/reviews.csv --targets 4 --distances 1 "
    "--ablations truncate --no-cache",
    "filters": "filters cnn",
    "omit": "omit cnn --text 'a good film' --score probability",
    "stress": "stress inputs/picky.py:model --data inputs/sentences.txt",
    "cues": "cues --data inputs/reviews.csv",
    "reproduce": "reproduce stack",
    "sweep": "sweep sweep.toml --workers 1",
    "report": "report check verify",
}


def reviews():
    rng, rows = random.Random(0), {}
    while len(rows) < 100:
        words = rng.choices(["a", "the", "film", "plot", "is"], k=rng.randint(2, 4))
        words.insert(rng.randint(0, 2), verdict := rng.choice(["good", "bad"]))
        rows[" ".join(words)] = verdict
    return "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows.items())


def store():
    inputs = {
        "inputs/reviews.csv": reviews(),
        "inputs/pairs.csv": "good,bad\nthe film is good,film the is good\n",
        "inputs/sentences.txt": "The movie is about two kids.\n",
        "inputs/suite.txt": SUITE,
        "inputs/trees.conllu": TREE,
        "inputs/picky.py": PICKY,
        "sweep.toml": SWEEP,
    }
    Path("inputs").mkdir()
    for name, text in inputs.items():
        Path(name).write_text(text)
    for name, line in RUNS.items():
        if name == "sweep":  # its jobs are known by the files that they read
            remove_reports()
        if main([*shlex.split(line), "--out", name]) > 1:
            raise SystemExit(f"{name} failed")
    remove_reports()
    Path("demo/figures.json").unlink()  # large, and like that of `extract`
    logits = {}
    for name, words in {"train": WORDS, "repair": WORDS, "cnn": [("a", "good", "film")]}.items():
        model = seqaudit.load(name)
        scores = model.scores(model.alphabet.encode(words))
        logits[name] = {"words": words, "logits": scores.tolist()}
    Path("logits.json").write_text(json.dumps(logits) + "\n")


def remove_reports():
    for path in [*Path().rglob("report.html"), *Path().rglob("*.svg")]:
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        store()
