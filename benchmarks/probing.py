"""Probes beside a scikit-learn loop, the cache, and memory on 100,000 sentences.

python benchmarks/probing.py fitting [SENTENCES]
python benchmarks/probing.py memory
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import SHARED, print_header, print_row
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import seqaudit
from seqaudit.data.corpus import read_corpus
from seqaudit.data.downloads import default_cache
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.catalogue import Catalogue
from seqaudit.instruments.probing.controls import control_task
from seqaudit.instruments.probing.linear import PENALTIES
from seqaudit.instruments.probing.scores import Probe, scored
from seqaudit.instruments.probing.splits import split_text
from seqaudit.instruments.probing.subject import Subject, Vectors
from seqaudit.models.capabilities.encoder import Pooling
from seqaudit.models.open import open_model

MODEL = "hf:distilbert/distilbert-base-uncased"
TREEBANK = sorted(SHARED.glob("data/ud/en_ewt-ud-*.conllu.gz"))


def ours(features, tasks):
    fitter = Probe().on(features, tasks[0])
    return [scored(fitter, task).value for task in tasks]


def scikit_learn(features, tasks, penalties):
    """Scales once for all tasks. With several C, starts warm and stops as ours does."""
    train, dev, test = (features.take(tasks[0].rows(split)) for split in (TRAIN, DEV, TEST))
    scaler = StandardScaler().fit(train)
    train, dev, test = map(scaler.transform, (train, dev, test))
    scores = []
    for task in tasks:
        y = [task.targets[task.split == split] for split in (TRAIN, DEV, TEST)]
        model, least = LogisticRegression(max_iter=1000, warm_start=True), np.inf
        scores.append(0.0)
        for c in penalties:
            chances = model.set_params(C=c).fit(train, y[0]).predict_proba(dev)
            loss = -np.log((chances * (model.classes_ == y[1][:, None])).sum(1) + 1e-13).mean()
            if loss < least:
                least, scores[-1] = loss, model.score(test, y[2])
            elif loss > 1.01 * least:
                break
    return scores


def fitting(sentences=1500):
    """Part of speech at every layer: the task, its control task, and the untrained model."""
    text = split_text(read_corpus(TREEBANK), 0, int(sentences))
    encoder = open_model(MODEL).model.encoder(Pooling(), text.sentences)
    subject = Subject(MODEL, encoder, encoder.layers, default_cache(), 0)
    task = Catalogue(text).question("upos").task
    jobs = [
        (Vectors.of(task, subject.trained), [task, control_task(task, 0)]),
        (Vectors.of(task, subject.untrained), [task]),
    ]
    methods = {
        "seqaudit": ours,
        "scikit-learn, C tuned in the same way": lambda *job: scikit_learn(*job, PENALTIES),
        "scikit-learn, C = 1 alone": lambda *job: scikit_learn(*job, [1.0]),
    }
    print_header("Method", "Seconds", "Ratio", "Mean accuracy", "Ours minus its: least, most")
    found = {}
    for name, method in methods.items():
        seconds, scores = 0.0, []
        for layer in encoder.layers:
            for vectors, tasks in jobs:
                features, began = vectors.features(layer), time.perf_counter()
                scores += method(features, tasks)
                seconds += time.perf_counter() - began
        found[name] = seconds, 100 * np.array(scores)
        lead = found["seqaudit"][1] - found[name][1]
        ratio, leads = seconds / found["seqaudit"][0], f"{lead.min():+.2f}, {lead.max():+.2f}"
        print_row(name, f"{seconds:.1f}", f"{ratio:.1f}", f"{found[name][1].mean():.2f}%", leads)
    print(f"\n{len(scores)} probes on {len(task.rows(TRAIN)):,} training words")
    again = seqaudit.probe(MODEL, data=TREEBANK, task="Number", sample=int(sentences), layers=-1)
    print(f"A second task encoded {again.to_dict()['models'][0]['encoded']} sentences")


def memory(sentences=100_000, width=768):
    """Random word vectors as wide as BERT's stand in for a model that would take an hour."""
    words = [w for each in read_corpus(TREEBANK[0]).sentences for w in each.words if w.isalpha()]
    rng, distinct = np.random.default_rng(0), list(dict.fromkeys(words))
    with tempfile.TemporaryDirectory() as scratch:
        text, vectors = Path(scratch, "text.txt"), Path(scratch, "vectors.bin")
        with text.open("w") as stream:
            for length in rng.integers(5, 36, int(sentences)):
                print(*(words[at] for at in rng.integers(len(words), size=length)), file=stream)
        with vectors.open("wb") as stream:
            stream.write(f"{len(distinct)} {width}\n".encode())
            for word in distinct:
                stream.write(f"{word} ".encode() + rng.standard_normal(width, np.float32).tobytes())
        print_header("Task", "Seconds", "Sentences encoded", "Peak memory so far (MB)")
        print_row("(imports)", "", "", peak_megabytes())
        for task in ("length", "order"):
            began = time.perf_counter()
            result = seqaudit.probe(f"vectors:{vectors}", data=text, task=task, cache=scratch)
            encoded = result.to_dict()["models"][0]["encoded"]
            print_row(task, f"{time.perf_counter() - began:.0f}", f"{encoded:,}", peak_megabytes())


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or ["fitting"]
    {"fitting": fitting, "memory": memory}[name](*arguments)
