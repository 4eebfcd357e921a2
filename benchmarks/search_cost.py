"""Steps a second beside a bare `torch.nn.LSTM`, overruns of the budget, and peak memory.

python benchmarks/search_cost.py [speed cores overruns memory]
python benchmarks/search_cost.py --device cuda

Overruns and memory are those of a 2 x 100 LSTM over 38 symbols. `check` has room for more faults
than it finds, so it runs until its budget ends. For memory it gets a network with no known fault.
"""

import resource
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress

import numpy as np
import torch
from common import networks, print_header, print_row

import seqaudit
from seqaudit.commands.common.spec import open_reference
from seqaudit.core.budget import Budget, OutOfTime
from seqaudit.core.words import Words
from seqaudit.data.examples import open_examples
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.search.schedule import Search
from seqaudit.models.compute.torch_modes import full_precision

NETWORK = networks("trained", ["email-lstm100"])[0]
FAULTLESS = networks("trained", ["tomita2-lstm50"])[0]


def run(command, budget, network=NETWORK):
    model = network.load()
    examples = open_examples(network.examples, model.alphabet).words
    began = time.perf_counter()
    if command == "check":
        result = seqaudit.check(model, network.spec, budget=budget, max_faults=10_000)
    else:
        result = seqaudit.extract(model, examples=examples, method=command, budget=budget)
    return result.to_dict(), time.perf_counter() - began


@torch.inference_mode()
@full_precision()
def bare_rate(about, device):
    """At the batch size that suits it best."""
    lstm, rates = torch.nn.LSTM(about["embed"], about["hidden"], about["layers"]).to(device), []
    for batch in (256, 1024, 4096) if device == "cpu" else (2**12, 2**15, 2**18):
        inputs, steps = torch.randn(1, batch, about["embed"], device=device), 0
        state = lstm(inputs)[1]
        began = time.perf_counter()
        while time.perf_counter() - began < 0.7:
            state, steps = lstm(inputs, state)[1], steps + batch
        state[0].sum().item()  # waits for the device
        rates.append(steps / (time.perf_counter() - began))
    return max(rates)


@torch.inference_mode()
@full_precision()
def search_rate(network, device):
    """All the searches of `check` for its default budget, without the shrinking of their finds."""
    oracle = Oracle(network.load(), Budget(10), device=device)
    lockstep = Lockstep(oracle, open_reference(network.spec, oracle, {}, device), Domain())
    search = Search(lockstep, Words.of([]), np.random.default_rng(0))
    with suppress(OutOfTime):
        while True:
            deque(search.round(), maxlen=0)
    return oracle.stepper.work / oracle.budget.elapsed


def speed(device="cpu"):
    print_header("Network", "Bare LSTM (steps/s)", "Search (steps/s)", "Ratio")
    for network in networks("trained", ["email", "random30a", "tomita2"]):
        bare, own = bare_rate(network.about, device), search_rate(network, device)
        print_row(network.name, f"{bare:,.0f}", f"{own:,.0f}", f"{own / bare:.2f}")


def cores():
    print_header("Network", "One thread (steps/s)", "Two threads", "Ratio")
    rates = []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        rates.append(search_rate(NETWORK, "cpu"))
    print_row(NETWORK.name, *(f"{rate:,.0f}" for rate in rates), f"{rates[1] / rates[0]:.2f}")


def overruns():
    budgets = 0.05, 0.2, 1, 3
    print_header("Overrun (ms) of a budget of", *(f"{budget} s" for budget in budgets))
    for command in ("check", "rule", "exact", "weiss"):
        run(command, 0.05)  # the first call imports modules
        print_row(command, *(f"{1000 * (run(command, b)[1] - b):.0f}" for b in budgets))


def memory():
    print_header("Peak memory (MB)", "10 s", "100 s")
    for command in ("check", "rule", "exact"):
        calls = ([sys.executable, __file__, "peak", command, budget] for budget in ("10", "100"))
        print_row(command, *(subprocess.check_output(call, text=True).strip() for call in calls))


def peak(command, budget):
    run(command, float(budget), FAULTLESS if command == "check" else NETWORK)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)


if __name__ == "__main__":
    if sys.argv[1:2] == ["peak"]:
        peak(*sys.argv[2:])
    elif sys.argv[1:2] == ["--device"]:
        speed(sys.argv[2])
    else:
        parts = {"speed": speed, "cores": cores, "overruns": overruns, "memory": memory}
        for name in sys.argv[1:] or parts:
            parts[name]()
