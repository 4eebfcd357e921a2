"""`pairs` beside minicons on one thread, and its memory on many pairs.

python benchmarks/pairs.py [causal] [masked] [natural] [models] [memory] [growth]
"""

import resource
import string
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import torch
import transformers
from common import SHARED, print_header, print_row
from torch import nn
from torch.overrides import TorchFunctionMode

import seqaudit
from seqaudit.data.pairs import read_pairs
from seqaudit.models.compute.kernels import fast_products
from seqaudit.models.open import open_model

BLIMP = SHARED / "data/blimp/data"
WIKIPEDIA = SHARED / "data/agreement/linzen/subj_agr_filtered.gold"
CAUSAL, MASKED = "distilbert/distilgpt2", "google-bert/bert-base-uncased"
COLUMNS = "Model", "Pairs", "oneDNN", "minicons", "Its batch", "Its seconds", "Ours"
COLUMNS += "Times as fast", "Times fewer multiplications", "Largest difference"


class Run(NamedTuple):
    seconds: float
    scores: np.ndarray
    multiplications: int
    size: int | None = None


def spread(count, data=BLIMP):
    pairs = read_pairs(data).pairs
    return [(pair.good, pair.bad) for pair in pairs[:: len(pairs) // count][:count]]


class Multiplications(TorchFunctionMode):
    """Counts those by weights, which are the same on any processor."""

    count = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if function in (nn.functional.linear, torch.addmm):
            self.count += result.numel() * arguments[function is torch.addmm].shape[-1]
        return result


class Peer:
    def __init__(self, name, is_masked):
        from minicons import scorer

        kind = scorer.MaskedLMScorer if is_masked else scorer.IncrementalLMScorer
        self.scorer = kind(name, "cpu", dtype=torch.float32)
        tokenizer = self.scorer.tokenizer
        tokenizer.batch_encode_plus = tokenizer  # it calls what transformers 5 removed
        self.options = {"PLL_metric": "within_word_l2r"} if is_masked else {"bos_token": True}
        self.run(["A"], 1)

    def fastest(self, texts, sizes, by_length=False):
        """Each batch size gets all the texts: a trial on a few can pick the wrong one."""
        return min((self.run(texts, size, by_length) for size in sizes), key=lambda x: x.seconds)

    def run(self, texts, size, by_length=False):
        lengths = [len(ids) for ids in self.scorer.tokenizer(texts)["input_ids"]]
        order = np.argsort(lengths) if by_length else np.arange(len(texts))
        scores, began = np.empty(len(texts)), time.perf_counter()
        with Multiplications() as made:
            for at in range(0, len(texts), size):
                own = order[at : at + size]
                batch = [texts[k] for k in own]
                scores[own] = self.scorer.sequence_score(batch, reduction=total, **self.options)
        return Run(time.perf_counter() - began, scores, made.count, size)


def total(scores):
    return scores.sum(0).item()


def run_ours(scorer, pairs):
    seqaudit.pairs(scorer, data=[("A", "B")], cache=False)  # imports, and setting up kernels
    with tempfile.TemporaryDirectory() as cache, Multiplications() as made:
        began = time.perf_counter()
        items = seqaudit.pairs(scorer, data=pairs, worst=0, cache=cache).to_dict()["items"]
        seconds = time.perf_counter() - began
    return Run(seconds, np.array([list(item.values()) for item in items]).ravel(), made.count)


def speed(name, pairs, sizes, sorted_sizes=(), with_onednn=False):
    """minicons tries batches of each of `sizes`, and of `sorted_sizes` with texts by length."""
    texts = [text for pair in pairs for text in pair]

    def show(way, theirs, ours):
        is_on = torch.backends.mkldnn.enabled
        setting = name, len(pairs), "on" if is_on else "off", way, theirs.size
        times = f"{theirs.seconds:.1f}", f"{ours.seconds:.1f}"
        fewer = "" if is_on else f"{theirs.multiplications / ours.multiplications:.2f}"
        gap = abs(theirs.scores - ours.scores).max()
        print_row(*setting, *times, f"{theirs.seconds / ours.seconds:.2f}", fewer, f"{gap:.1e}")

    torch.backends.mkldnn.enabled = False
    scorer = open_model(f"hf:{name}").model.scorer()
    peer, ours = Peer(name, scorer.mask is not None), run_ours(scorer, pairs)
    best = peer.fastest(texts, sizes)
    show("as it is", best, ours)
    if sorted_sizes:
        show("sorted by length", peer.fastest(texts, sorted_sizes, by_length=True), ours)
    torch.backends.mkldnn.enabled = True
    if with_onednn:
        ours = run_ours(open_model(f"hf:{name}").model.scorer(), pairs)
        show("as it is", peer.run(texts, best.size), ours)
        with fast_products(torch.device("cpu"))():
            show("lent our route to oneDNN", peer.run(texts, best.size), ours)


def causal():
    print_header(*COLUMNS)
    speed(CAUSAL, spread(201), (8, 16, 32), sorted_sizes=(32, 64), with_onednn=True)


def masked():
    print_header(*COLUMNS)
    speed(MASKED, spread(12), (1, 2, 4), with_onednn=True)


def natural():
    """Sentences from Wikipedia, which no template made."""
    print_header(*COLUMNS)
    speed(CAUSAL, spread(30, WIKIPEDIA), (2, 4, 8))
    speed(MASKED, spread(2, WIKIPEDIA), (1, 2))


def models():
    print_header(*COLUMNS)
    speed("HuggingFaceTB/SmolLM2-135M-Instruct", spread(67), (8, 16, 32))
    speed("distilbert/distilbert-base-uncased", spread(12), (1, 2, 4))
    speed("FacebookAI/roberta-base", spread(6), (1, 2, 4))


def measure_memory(model, count):
    """In a process of its own. The weights are read through once, so that they count as loaded."""
    pairs = spread(int(count))
    scorer = open_model(f"hf:{model}").model.scorer()
    seqaudit.pairs(scorer, data=[("A", "B")], cache=False)
    before, began = psutil.Process().memory_info().rss, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        seqaudit.pairs(scorer, data=pairs, cache=folder).save(Path(folder, "out"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    name = model if model in (CAUSAL, MASKED) else "one narrow layer"
    cells = (f"{x / 2**20:,.0f}" for x in (before, peak - before))
    print_row(name, f"{len(pairs):,}", *cells, f"{time.perf_counter() - began:.0f}")


def memory():
    """A narrow network with GPT-2's vocabulary gets through all of BLiMP quickly."""
    print_header("Model", "Pairs", "MB with the model loaded", "Peak MB beyond that", "Seconds")
    with tempfile.TemporaryDirectory() as narrow:
        config = transformers.GPT2Config(n_embd=8, n_head=1, n_layer=1)
        transformers.GPT2LMHeadModel(config).save_pretrained(narrow)
        transformers.AutoTokenizer.from_pretrained(CAUSAL).save_pretrained(narrow)
        for model, count in ((CAUSAL, 670), (MASKED, 20), (narrow, 6700), (narrow, 67_000)):
            subprocess.run([sys.executable, __file__, "--one", model, str(count)], check=True)


def growth():
    """Python's own allocations, reading and saving included, with a small LSTM of characters."""
    letters = "<unk>", *string.ascii_lowercase, *" .?'"
    layers = {"embedding": nn.Embedding(len(letters), 4), "rnn": nn.LSTM(4, 4)}
    network = nn.ModuleDict({**layers, "fc": nn.Linear(4, len(letters))})
    print_header("Pairs", "Peak MB allocated")
    for files in (1, 17, 67):  # the first pays for the imports
        with tempfile.TemporaryDirectory() as folder:
            tracemalloc.start()
            data = sorted(BLIMP.iterdir())[:files]
            options = {"vocab": letters, "language_model": True, "cache": folder}
            seqaudit.pairs(network, data=data, **options).save(Path(folder, "out"))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        if files > 1:
            print_row(f"{files * 1000:,}", f"{peak / 2**20:.0f}")


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (causal, masked, natural, models, memory, growth)}
    if sys.argv[1:2] == ["--one"]:
        measure_memory(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or parts:
            parts[part]()
