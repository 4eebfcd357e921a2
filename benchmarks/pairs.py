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
from contextlib import nullcontext
from pathlib import Path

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
COLUMNS = "Model", "Pairs", "oneDNN", "minicons", "Its seconds", "Ours", "Times as fast"
COLUMNS += "Times fewer multiplications", "Largest difference"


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
        self.sizes = (1, 2, 4, 8) if is_masked else (4, 8, 16, 32, 64)

    def best_size(self, texts):
        """Tried on a stretch from the middle: a tenth of the sentences, in their order."""
        self.run(texts[:1], 1)
        trial = texts[len(texts) // 4 * 2 :][: max(self.sizes[1], len(texts) // 10)]
        sizes = [size for size in self.sizes if size <= len(trial)]
        return min(sizes, key=lambda size: self.run(trial, size)[0])

    def run(self, texts, size, by_length=False):
        """The seconds and the scores."""
        lengths = [len(ids) for ids in self.scorer.tokenizer(texts)["input_ids"]]
        order = np.argsort(lengths) if by_length else np.arange(len(texts))
        scores, began = np.empty(len(texts)), time.perf_counter()
        for at in range(0, len(texts), size):
            own = order[at : at + size]
            scores[own] = self.scorer.sequence_score(
                [texts[k] for k in own], reduction=lambda each: each.sum(0).item(), **self.options
            )
        return time.perf_counter() - began, scores


def run_ours(scorer, pairs):
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        items = seqaudit.pairs(scorer, data=pairs, worst=0, cache=cache).to_dict()["items"]
    return time.perf_counter() - began, np.array([list(item.values()) for item in items]).ravel()


def speed(name, count, data=BLIMP, helped=False):
    """`helped` adds two favours to minicons: sentences sorted by length, and our way to oneDNN."""
    pairs = spread(count, data)
    texts = [text for pair in pairs for text in pair]
    peer = size = None
    for onednn in (False, True):
        torch.backends.mkldnn.enabled = onednn
        scorer = open_model(f"hf:{name}").model.scorer()
        peer = peer or Peer(name, scorer.mask is not None)
        size = size or peer.best_size(texts)
        run_ours(scorer, [("A", "B")])  # imports, and kernels that are set up on first use
        with nullcontext() if onednn else Multiplications() as ours:
            own, found = run_ours(scorer, pairs)
        ways = {f"batches of {size}": (nullcontext, False)}
        if helped and onednn:
            ways["lent our way to oneDNN"] = fast_products(torch.device("cpu")), False
        elif helped:
            ways["sorted by length"] = nullcontext, True
        for way, (scope, by_length) in ways.items():
            with scope() if onednn else Multiplications() as theirs:
                seconds, expected = peer.run(texts, size, by_length)
            setting = name, count, "on" if onednn else "off", way
            times = f"{seconds:.1f}", f"{own:.1f}", f"{seconds / own:.2f}"
            fewer = "" if onednn else f"{theirs.count / ours.count:.2f}"
            print_row(*setting, *times, fewer, f"{abs(found - expected).max():.1e}")


def compare(*cases, **options):
    torch.set_num_threads(1)
    print_header(*COLUMNS)
    for name, count in cases:
        speed(name, count, **options)


def other_models():
    compare(
        ("HuggingFaceTB/SmolLM2-135M-Instruct", 134),
        ("distilbert/distilbert-base-uncased", 20),
        ("FacebookAI/roberta-base", 12),
    )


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
    parts = {
        "causal": lambda: compare((CAUSAL, 670), helped=True),
        "masked": lambda: compare((MASKED, 34), helped=True),
        "natural": lambda: compare((CAUSAL, 60), (MASKED, 4), data=WIKIPEDIA),
        "models": other_models,
        "memory": memory,
        "growth": growth,
    }
    if sys.argv[1:2] == ["--one"]:
        measure_memory(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or parts:
            parts[part]()
