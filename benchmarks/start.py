"""How long a user waits for a whole command, beside `python -c "import torch"`.

    python benchmarks/start.py [--repeats N] [--no-cold]

It runs `check --max-faults 1` on each Tomita network that has a fault, each time after the peer,
and gives the medians. The first run has an empty cache of compiled kernels. Python's bytecode is
written beforehand, as installing does.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from common import networks, print_header, print_row
from limits import lstm

import seqaudit

PEER = '`python -c "import torch"`'


def timed(*arguments, **environment):
    """The seconds until Python with these arguments prints its first line, and until it ends."""
    command, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, **streams) as child:
        line = child.stdout.readline()
        first = time.perf_counter() - began
        child.stdout.read()
    if child.returncode not in (0, 1) or ("seqaudit" in command and not line):
        raise SystemExit(f"{arguments} ended with status {child.returncode}.")
    return first, time.perf_counter() - began


def check(network):
    model = [network.folder / "model.safetensors", "--alphabet", "01"]
    return ["-m", "seqaudit", "check", *model, "--spec", network.spec, "--max-faults", 1]


def main(repeats, has_cold):
    compileall.compile_dir(Path(seqaudit.__file__).parent, quiet=1)
    tomitas = [each for each in networks("trained", ["tomita"]) if each.about["known_fault"]]
    times = defaultdict(list)
    timed(*check(tomitas[0]))  # which fills the caches
    for network in tomitas * repeats:
        times[PEER].append(timed("-c", "import torch"))
        times["`check --max-faults 1`"].append(timed(*check(network)))
        times["`check --help`"].append(timed("-m", "seqaudit", "check", "--help"))
    if has_cold:
        cold = timed(*check(tomitas[0]), NUMBA_CACHE_DIR=str(Path("empty").resolve()))
        times["`check --max-faults 1`, the first time"].append(cold)
    wide = ["-m", "seqaudit", "extract", *lstm(symbols=50_000), "--budget", 3]
    timed(*wide)
    times["`extract --budget 3`, 50,000 symbols"] = [timed(*wide) for _ in range(3)]

    peer = median(whole for _, whole in times[PEER])
    print_header("Command", "Runs", "To the conclusion (s)", "In all (s)", "Against torch's import")
    for name, runs in times.items():
        first, whole = map(median, zip(*runs, strict=True))
        shown = "" if name == PEER or "--help" in name else f"{first:.2f}"
        print_row(name, len(runs), shown, f"{whole:.2f}", f"{whole / peer:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--no-cold", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(given.repeats, not given.no_cold)
