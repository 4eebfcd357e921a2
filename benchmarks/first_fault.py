"""Time to the first fault, beside AALpy. Usage: first_fault.py [NAME...]

AALpy tests the network against the target automaton by the random W-method. Where the target is
not regular it learns with KV, and any query that contradicts the target counts as a find. It gets
the better of its two walk lengths. Each has 10 s, and the ratio is given only where both find a
fault. seqaudit's time is the median of five seeds, for a whole call of `check`.
"""

import math
import random
import statistics
import sys
import time
from contextlib import suppress

import torch
from aalpy.oracles import RandomWMethodEqOracle
from common import geometric_mean, networks, print_header, print_row
from peer import WALKS, NetworkSUL, Stop, dfa_of, learn

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.commands.common.spec import open_spec

LIMIT = 10.0


class WatchedSUL(NetworkSUL):
    def __init__(self, network, machine):
        self.machine, self.found = machine, False
        super().__init__(network)

    def pre(self):
        super().pre()
        self.configuration = self.machine.initial()

    def step(self, symbol):
        verdict = super().step(symbol)
        if symbol is not None:
            self.configuration = self.machine.step(self.configuration, [symbol])
        if verdict != bool(self.machine.output(self.configuration)[0]):
            self.found = True
            raise Stop
        return verdict


def peer_seconds(network, target, walk, limit):
    if not isinstance(target, Automaton):
        sul, began = WatchedSUL(network, target), time.perf_counter()
        learn(sul, target.alphabet, [], walk, limit, seed=0)
        return time.perf_counter() - began if sul.found else math.inf
    sul, dfa = NetworkSUL(network), dfa_of(target.minimized())
    random.seed(0)
    began = time.perf_counter()
    sul.deadline = began + limit
    with suppress(Stop), torch.inference_mode():
        while not RandomWMethodEqOracle(dfa.get_input_alphabet(), sul, 20, walk).find_cex(dfa):
            pass
        return time.perf_counter() - began
    return math.inf


def own_seconds(network, model, seed):
    spec, began = network.spec, time.perf_counter()
    result = seqaudit.check(model, spec, budget=LIMIT, max_faults=1, seed=seed)
    return time.perf_counter() - began if result.faults else math.inf


def main():
    print_header("Network", "AALpy (ms)", "seqaudit (ms)", "Ratio")
    times = []
    for network in networks("trained", sys.argv[1:]):
        if network.about.get("known_fault") is None:
            continue
        model, peer = network.load(), math.inf
        target = open_spec(network.spec, model.alphabet)
        for walk in WALKS:
            peer = min(peer, peer_seconds(network, target, walk, min(peer, LIMIT)))
        own = statistics.median(own_seconds(network, model, seed) for seed in range(5))
        times.append((peer, own))
        cells = ("miss" if math.isinf(each) else f"{1000 * each:,.1f}" for each in (peer, own))
        print_row(network.name, *cells, f"{peer / own:.1f}" if math.isfinite(peer + own) else "")
    ratios = [peer / own for peer, own in times if math.isfinite(peer + own)]
    misses = (f"{sum(map(math.isinf, side))} missed" for side in zip(*times, strict=True))
    print_row(f"geometric mean of {len(ratios)}", *misses, f"{geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
