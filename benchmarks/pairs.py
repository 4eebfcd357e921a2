"""`pairs` beside minicons on a spread of BLiMP, and its memory on many pairs.

python benchmarks/pairs.py [causal] [masked] [memory] [growth]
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
from unittest import mock

import numpy as np
import psutil
import transformers
from common import SHARED, print_header, print_row
from torch import nn

import seqaudit
from seqaudit.data.pairs import read_pairs
from seqaudit.models.open import open_model
from seqaudit.models.transformer import passes

BLIMP = SHARED / "data/blimp/data"
CAUSAL, MASKED = "distilbert/distilgpt2", "google-bert/bert-base-uncased"


def spread(count):
    pairs = read_pairs(BLIMP).pairs
    return [(pair.good, pair.bad) for pair in pairs[:: len(pairs) // count][:count]]


def peer_of(name):
    from minicons import scorer

    if name == CAUSAL:
        return scorer.IncrementalLMScorer(name, "cpu"), {"bos_token": True}, 64
    peer = scorer.MaskedLMScorer(name, "cpu")
    peer.tokenizer.batch_encode_plus = peer.tokenizer  # it calls what transformers 5 removed
    return peer, {"PLL_metric": "within_word_l2r"}, 4


def time_peer(name, pairs):
    """Sentences are sorted by their number of tokens, which spares minicons nearly all padding."""
    peer, options, size = peer_of(name)
    texts = [text for pair in pairs for text in pair]
    order = np.argsort([len(ids) for ids in peer.tokenizer(texts)["input_ids"]])
    options["reduction"] = lambda scores: scores.sum(0).item()
    peer.sequence_score(texts[:2], **options)
    scores, began = np.empty(len(texts)), time.perf_counter()
    for at in range(0, len(texts), size):
        own = order[at : at + size]
        scores[own] = peer.sequence_score([texts[k] for k in own], **options)
    return time.perf_counter() - began, scores


def time_ours(name, pairs, onednn):
    plain = mock.patch.object(passes, "fast_products", lambda _: nullcontext)
    with nullcontext() if onednn else plain:
        scorer = open_model(f"hf:{name}").model.scorer()
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        items = seqaudit.pairs(scorer, data=pairs, worst=0, cache=cache).to_dict()["items"]
    return time.perf_counter() - began, np.array([list(item.values()) for item in items]).ravel()


def speed(name, count):
    pairs = spread(count)
    print_header(f"{name}, {count:,} pairs", "Seconds", "Times as fast", "Largest difference")
    seconds, expected = time_peer(name, pairs)
    print_row("minicons", f"{seconds:.1f}", "1", "")
    for label, onednn in (("seqaudit", True), ("seqaudit without oneDNN", False)):
        own, found = time_ours(name, pairs, onednn)
        print_row(label, f"{own:.1f}", f"{seconds / own:.2f}", f"{abs(found - expected).max():.1e}")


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
    parts = {"causal": lambda: speed(CAUSAL, 670), "masked": lambda: speed(MASKED, 67)}
    parts |= {"memory": memory, "growth": growth}
    if sys.argv[1:2] == ["--one"]:
        measure_memory(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or parts:
            parts[part]()
