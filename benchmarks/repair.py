"""Repair each trained network, and then try hard to fault the result.

python benchmarks/repair.py FOLDER [--steps repair reprove ...] [--names tomita date ...]
python benchmarks/repair.py FOLDER --fresh NETWORKS [--names random10 ...]

Every figure is kept in FOLDER as soon as it is measured, so a second run does only what is missing.
With `--steps` alone, it prints the table. `--fresh` takes 20 networks that the method was not tuned
on. They are trained briefly, once, and kept in NETWORKS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from common import networks, print_header, print_row
from fresh_networks import fresh_networks
from safetensors.torch import load_file
from torch import nn

import seqaudit
from seqaudit.automata.formats import read_automaton

NAMES = ["tomita", "number", "date", "random5a", "random10a", "lists", "ipv4", "email"]
PUMPED_WORDS, PUMPED_LENGTH, PIECE = 24, 100_000, 1_000


def repair(network, folder):
    """As a user runs it, so the time includes starting Python and writing the report."""
    shutil.rmtree(folder, ignore_errors=True)
    model, alphabet = network.folder / "model.safetensors", "".join(network.about["alphabet"])
    command = [sys.executable, "-m", "seqaudit", "repair", model, f"--alphabet={alphabet}"]
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, "--spec", network.spec, "--out", folder],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        usage = os.wait4(process.pid, 0)[2]
    seconds, result = time.perf_counter() - began, json.loads((folder / "result.json").read_text())
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    moved = result["movement"]["relative"]
    how = f"{result['outcome']} ({result['method']})"
    return f"{how}, {seconds:.0f} s, {megabytes:.0f} MB, moved {moved:.0%}"


def prove(network, _):
    result = seqaudit.prove(network.load(), network.spec).to_dict()
    if result["outcome"] == "unknown":
        return f"unknown past length {result['proved_length']}"
    lengths = [len(fault["word"]) for fault in result["faults"]]
    return result["outcome"] + (f" at length {min(lengths)}" if lengths else "")


def verify(network, folder):
    return seqaudit.verify(folder, spec=network.spec).to_dict()["outcome"]


def reprove(network, folder):
    weights = load_file(folder / "model.safetensors")
    result = seqaudit.prove(weights, network.spec, alphabet=network.about["alphabet"]).to_dict()
    return f"{result['outcome']}, {result['run']['seconds']:.1f} s"


def check(network, folder):
    result = seqaudit.check(folder, network.spec, examples=network.examples, budget=30).to_dict()
    return len(result["faults"])


def pumped_words(automaton, rng):
    """Words u v v v ..., with v a cycle of the automaton. Most stay where they can be accepted."""
    for number in range(PUMPED_WORDS):
        state, path, visits = automaton.start, [], {}
        while state not in visits or rng.random() < 0.5:
            visits[state] = len(path)
            live = np.flatnonzero(automaton.live[automaton.transitions[state]])
            path.append(rng.choice(live if len(live) and number % 4 else len(automaton.alphabet)))
            state = automaton.transitions[state, path[-1]]
        head, cycle = path[: visits[state]], path[visits[state] :]
        yield (head + cycle * PUMPED_LENGTH)[:PUMPED_LENGTH]


@torch.no_grad()
def pump(network, folder):
    """Wrong answers over every prefix of the pumped words, by torch's own module."""
    about, tensors = network.about, load_file(folder / "model.safetensors")
    kind = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}[about["cell"]]
    module = kind(about["embed"], about["hidden"], about["layers"])
    module.load_state_dict({k[4:]: v for k, v in tensors.items() if k.startswith("rnn.")})
    starts = [tensors[k][:, None].repeat(1, PUMPED_WORDS, 1) for k in ("h0", "c0") if k in tensors]
    hidden = tuple(starts) if len(starts) == 2 else next(iter(starts), None)
    automaton = read_automaton(network.spec)
    columns = np.array(list(pumped_words(automaton, np.random.default_rng(0)))).T
    states, wrong = automaton.initial(PUMPED_WORDS), 0
    for piece in np.split(columns, PUMPED_LENGTH // PIECE):
        outputs, hidden = module(tensors["embedding.weight"][piece], hidden)
        answers = (outputs @ tensors["fc.weight"].T + tensors["fc.bias"]).argmax(2).numpy()
        for symbols, given in zip(piece, answers, strict=True):
            states = automaton.transitions[states, symbols]
            wrong += int((automaton.outputs[states] != given).sum())
    return wrong


STEPS = {
    "prove": ("`prove`, as trained", prove),
    "repair": ("`repair`", repair),
    "verify": ("`verify`", verify),
    "reprove": ("`prove`, repaired", reprove),
    "check": ("Faults in 30 s", check),
    "pump": ("Wrong when pumped", pump),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=list(STEPS))
    parser.add_argument("--names", nargs="+")
    parser.add_argument("--group", choices=["trained", "outside"], default="*")
    parser.add_argument("--fresh", type=Path, metavar="NETWORKS")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print_header("Network", *(heading for heading, _ in STEPS.values()))
    if arguments.fresh:
        chosen = fresh_networks(arguments.fresh, arguments.names or ())
    else:
        chosen = networks(arguments.group, arguments.names or NAMES)
    for network in chosen:
        group = network.folder.parent.name
        folder, cells = arguments.folder / f"{group}-{network.name}", []
        for step, (_, measure) in STEPS.items():
            record = folder.with_name(f"{folder.name}.{step}")
            if step in arguments.steps and not record.exists():
                record.write_text(str(measure(network, folder)))
            cells.append(record.read_text() if record.exists() else "")
        print_row(f"{group}/{network.name}", *cells)


if __name__ == "__main__":
    main()
