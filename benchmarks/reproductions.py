"""The time and peak memory of each quick reproduction, run as a user would run it.

python benchmarks/reproductions.py [--out FOLDER] [NAME...]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from common import SHARED, print_header, print_row

from seqaudit.commands.reproduce.experiments import experiment_names, part_of


def measure(name, folder):
    command = [sys.executable, "-m", "seqaudit", "reproduce", name, "--out", str(folder / name)]
    if hasattr(part_of(name, "run"), "DATA") and (SHARED / "data").is_dir():
        command += ["--data", str(SHARED / "data")]
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    seconds = time.perf_counter() - began
    print_row(name, f"{seconds:.0f}", f"{megabytes:.0f}", os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=experiment_names())
    parser.add_argument("--out", type=Path, default=Path("seqaudit-results/reproductions"))
    arguments = parser.parse_args()
    print_header("Experiment", "Seconds", "Peak MB", "Exit status")
    for name in arguments.names:
        measure(name, arguments.out)
