"""`counters` and `extract` on random counter machines, compiled and hidden among other units.

python benchmarks/counting.py planted [FIRST_SEED LAST_SEED]
python benchmarks/counting.py trained
python benchmarks/counting.py cost
"""

import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import torch
from common import networks, print_header, print_row

import seqaudit
from seqaudit.automata.counter_sampling import excursions
from seqaudit.automata.formats.counter_json import machine_from_dict
from seqaudit.automata.sampling import uniform_words
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.instruments.counting.network import Network, may_count
from seqaudit.instruments.counting.survey import quick_counters
from seqaudit.models.recurrent.compile.machines import compile_machine

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from hiding import hide_among
from random_machines import random_counter_machine

DISTRACTORS = 20


def planted_case(seed):
    """Whether the counters were found, whether the machine agrees on long words, and its size."""
    rng, counters, cell = np.random.default_rng(seed), 1 + seed % 2, ("lstm", "relu")[seed // 2 % 2]
    alphabet = Alphabet.of("abcd"[: counters + rng.integers(1, 3)])
    machine = random_counter_machine(int(rng.integers(2, 6)), counters, alphabet, rng)
    model, places = hide_among(compile_machine(machine, cell), DISTRACTORS, rng)
    planted = places[: counters * (1 + (cell == "relu"))].reshape(counters, -1)
    found = seqaudit.counters(model, budget=60).to_dict()["counters"]
    units = {frozenset(map(int, counter["weights"])) for counter in found}
    right = len(found) == counters and units == set(map(frozenset, planted.tolist()))

    result = seqaudit.extract(model, budget=20, max_exceptions=1).to_dict()
    rule, agrees = machine_from_dict(result["automaton"]), False
    if result["automaton"]["kind"] == "counter":
        lengths = np.full(200, 10 * result["counting"]["longest_learned"])
        words = Words.stack(
            [excursions(machine, lengths, rng), uniform_words(len(alphabet), lengths, rng)]
        )
        agrees = np.array_equal(
            rule.output(rule.trace(words)), machine.output(machine.trace(words))
        )
    if not (right and agrees):
        print(f"seed {seed}: counters {right}, rule {agrees} ({rule.size} states)", file=sys.stderr)
    return (cell, counters), (
        right,
        agrees,
        rule.size <= machine.size,
        result["learning"]["seconds"],
    )


def planted(first=0, last=39):
    groups = {}
    for seed in range(int(first), int(last) + 1):
        kind, outcome = planted_case(seed)
        groups.setdefault(kind, []).append(outcome)
    print_header(
        "Cell",
        "Counters",
        "Machines",
        "Planted units found",
        "Rule agrees",
        "No larger",
        "Median s",
    )
    for kind, outcomes in sorted(groups.items()):
        *counts, seconds = np.array(outcomes).T
        print_row(
            *kind, len(outcomes), *(int(c.sum()) for c in counts), f"{np.median(seconds):.1f}"
        )


def trained():
    print_header(
        "Network", "Counters", "Imitation's range", "First false accept", "First false reject", "s"
    )
    for network in networks("*", ("anbn", "parens")):
        model = network.load()
        found = seqaudit.counters(model, examples=network.examples).to_dict()
        sweep = seqaudit.check(model, network.spec, budget=2, max_faults=3).to_dict()["sweeps"][0]
        firsts = [
            min((v["first_failure"] for v in sweep["variants"] if v["kind"] == kind), default="")
            for kind in ("false accept", "false reject")
        ]
        ranges = ", ".join(str(imitation["range"]) for imitation in found["imitations"])
        name = f"{network.folder.parent.name}/{network.name}"
        print_row(name, len(found["counters"]), ranges, *firsts, f"{found['run']['seconds']:.1f}")


def cost():
    """What the look for counters adds to `extract`, and `counters` on a 2 x 100 LSTM."""
    times = []
    for network in networks():
        if may_count(model := network.load()):
            began = time.perf_counter()
            found = quick_counters(Network(model, Budget()), Words.of([]), np.random.default_rng(0))
            times += [] if found else [time.perf_counter() - began]
    print(f"{len(times)} LSTMs with none: median {np.median(times):.2f} s, most {max(times):.2f} s")

    print_header("Network", "Plotted depth", "Seconds", "Peak MB of arrays and objects")
    for network in networks("trained", ("email-lstm100", "random30a-lstm100")):
        model = network.load()
        for depth in (200, 20_000):
            tracemalloc.start()
            result = seqaudit.counters(model, examples=network.examples, depth=depth)
            result._repr_html_()
            peak = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            print_row(
                f"{network.name} ({model.description.summary})",
                depth,
                f"{result.to_dict()['run']['seconds']:.1f}",
                f"{peak:.0f}",
            )


if __name__ == "__main__":
    torch.manual_seed(0)
    {"planted": planted, "trained": trained, "cost": cost}[sys.argv[1]](*sys.argv[2:])
