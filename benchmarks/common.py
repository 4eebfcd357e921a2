"""What the benchmarks share: the trained networks, timing, and Markdown tables."""

import json
import math
import os
import platform
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch

import seqaudit

SHARED = Path(os.environ.get("SEQAUDIT_SHARED", Path(__file__).resolve().parents[2] / "shared"))


@dataclass(frozen=True)
class Network:
    folder: Path

    @property
    def about(self):
        notes = self.folder / "about.json"
        return json.loads(notes.read_text()) if notes.exists() else {}

    @property
    def name(self):
        return self.folder.name

    @property
    def examples(self):
        file = self.folder / "examples.tsv"
        return file if file.exists() else None

    @property
    def spec(self):
        """Its target automaton, or the built-in language that its name begins with."""
        target = self.folder / "target.json"
        return str(target) if target.exists() else self.name.split("-")[0].rstrip("0123456789")

    def load(self):
        if (self.folder / "state_dict.pt").exists():
            return seqaudit.load(self.folder / "state_dict.pt", vocab=self.folder / "vocab.txt")
        return seqaudit.load(self.folder / "model.safetensors", alphabet=self.about["alphabet"])


def networks(group="*", names=()):
    """The networks of `trained`, `outside` or both; only those whose names begin with `names`."""
    folders = sorted(path for path in SHARED.glob(f"networks/{group}/*") if path.is_dir())
    folders = [folder for folder in folders if folder.parent.name != "published"]
    if not folders:
        raise SystemExit(f"No networks under {SHARED}. Point SEQAUDIT_SHARED to their folder.")
    found = list(map(Network, folders))
    return [network for network in found if network.name.startswith(tuple(names) or "")]


def measure(*arguments, statuses=(0,)):
    """The seconds and peak megabytes of Python with these arguments, start-up included."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"{arguments} ended with status {os.waitstatus_to_exitcode(status)}.")
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return time.perf_counter() - began, megabytes


def geometric_mean(values):
    values = list(values)
    return math.exp(sum(map(math.log, values)) / len(values))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cpu_name():
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


def print_header(*columns):
    print(f"\n{cpu_name()}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))
