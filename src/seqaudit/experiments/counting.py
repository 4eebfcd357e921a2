"""Which recurrent cells learn to count, and how far beyond their training does it hold?"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from seqaudit.automata.languages import builtin_language
from seqaudit.automata.machine import Machine
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.words import Code, Words
from seqaudit.experiments.support.counting_data import members_and_misses, run_words, training_set
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.instruments.counting.network import Network
from seqaudit.instruments.counting.survey import survey_counters
from seqaudit.instruments.counting.traces import trace_units
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.learning.sample import balanced_agreement
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.training.fitting import fit
from seqaudit.training.network import Architecture, cell_named
from seqaudit.training.run import Schedule

SOURCE = (
    "Weiss, Goldberg and Yahav, On the Practical Computational Power of Finite Precision RNNs for "
    "Language Recognition, ACL 2018"
)

_CELLS = ("LSTM", "IRNN", "GRU", "SRNN")
_UNITS = 10
_STRETCHES = (1, 2, 4)
_PUBLISHED_GRU = {"anbn": 38, "anbncn": 8}


class _Task(NamedTuple):
    """`largest` is the largest n in training, or for a contrast half the greatest length."""

    language: str
    machine: Machine
    largest: int
    plotted: Code
    is_contrast: bool


def run(setting: Setting, record: Record) -> None:
    tasks = list(_tasks(setting))
    record.differences += [
        f"Trained up to n = {tasks[0].largest} and n = {tasks[1].largest} (the paper: 100 and 50), "
        "as acceptors, on words of the language and near misses of the same form, with every "
        "prefix labelled. The GRU is torch's.",
        "A first failure here is the smallest n at which the network is wrong on the word or on "
        "one with a later run off by one. A network that only tracks parity has none.",
        "The paper plots only LSTMs and GRUs, and has no experiment on parentheses or palindromes.",
    ]
    rows = record.details["networks"] = []
    for task in tasks:
        seeds = setting.sized(1, 3) if task.is_contrast else setting.sized(2, 5)
        for cell in _CELLS:
            for seed in range(setting.seed, setting.seed + seeds):
                report_progress(f"{task.language}, {cell}, seed {seed}")
                rows.append(_trial(task, cell, seed, setting))
        if not task.is_contrast:
            _compare(record, task, [row for row in rows if row["language"] == task.language])

    main = [row for row in rows if row["language"] in _PUBLISHED_GRU]
    tallies = [
        f"{sum(bool(row['counters']) for row in main if row['cell'] == cell)} of "
        f"{len(main) // len(_CELLS)} {cell}s"
        for cell in _CELLS
    ]
    far = max(row["accuracy"][-1] for row in rows if row["language"] == "palindromes")
    record.conclusion = (
        f"On a^n b^n and a^n b^n c^n, counters were found in {', '.join(tallies)}. On palindromes "
        f"{_STRETCHES[-1]} times as long as in training, the best network scores {far:.0%}, where "
        "chance is 50%."
    )


def _tasks(setting: Setting) -> Iterator[_Task]:
    for name, largest, plotted in (
        ("anbn", setting.sized(20, 100), setting.sized(200, 1_000)),
        ("anbncn", setting.sized(12, 50), 100),
    ):
        machine = builtin_language(name)
        word = tuple(np.arange(len(machine.alphabet)).repeat(plotted).tolist())
        yield _Task(name, machine, largest, word, False)
    half = setting.sized(8, 20)
    parens = builtin_language("parens", Alphabet.of("()"))
    yield _Task("parens", parens, half, (0,) * 50 + (1,) * 50, True)
    mirrored = np.random.default_rng(0).integers(2, size=25).tolist()
    word = (*mirrored, 2, *mirrored[::-1])
    yield _Task("palindromes", builtin_language("palindromes"), half, word, True)


def _trial(task: _Task, cell: str, seed: int, setting: Setting) -> dict[str, Any]:
    machine, rng = task.machine, np.random.default_rng(seed)
    if task.is_contrast:
        words = members_and_misses(machine, rng.integers(1, 2 * task.largest + 1, 800), rng)
    else:
        words = run_words(len(machine.alphabet), task.largest, rng)
    architecture = Architecture(cell_named(cell), hidden=_UNITS, embedding=3, head=_UNITS)
    epochs = setting.sized(12, 150)
    schedule = Schedule(epochs, patience=epochs, learning_rate=0.02, batch_size=32, balance=True)
    trained = fit(
        training_set(machine, words), architecture, schedule, seed=seed, device=setting.device
    )
    model = trained.classifier()
    network = Network(model, Budget())
    survey = survey_counters(network, words, rng) if trained.ending != "interrupted" else None
    if survey is None or survey.stop_reason == "interrupted":
        raise KeyboardInterrupt
    found = [(c.is_counter, c.described(network).model_dump(mode="json")) for c in survey.counts]
    row = {
        "language": task.language,
        "cell": cell,
        "seed": seed,
        "trained_to": task.largest,
        "training_accuracy": _accuracy(model, machine, words),
        "counters": [fields for is_counter, fields in found if is_counter],
        "imitations": [fields for is_counter, fields in found if not is_counter],
        **_first_failures(model, machine, rng),
        "trace": trace_units(network, task.plotted, survey.counts).model_dump(mode="json"),
    }
    if task.is_contrast:
        lengths = (rng.integers(task.largest, 2 * task.largest + 1, 300) * s for s in _STRETCHES)
        tests = (members_and_misses(machine, own, rng) for own in lengths)
        row["accuracy"] = [_accuracy(model, machine, test) for test in tests]
    return row


@torch.inference_mode()
def _first_failures(
    model: Classifier, machine: Machine, rng: np.random.Generator
) -> dict[str, Any]:
    """The smallest n for each kind of fault, how far n was tried, and which are near-ties."""
    lockstep = Lockstep(Oracle(model, Budget()), MachineReference(machine, model.labels), Domain())
    findings = find_faults(lockstep, Words.of([]), rng, max_faults=100, max_rounds=0)
    if findings.search.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if not findings.sweeps:
        return {"first_failure": {}, "near_ties": []}
    sweep = findings.sweeps[0].model_dump()
    failed = [variant for variant in sweep["variants"] if variant["kind"]]
    failed.sort(key=lambda variant: (variant["first_failure"], variant["near_tie"]))
    firsts = {variant["kind"]: variant for variant in reversed(failed)}
    smallest = {kind: variant["first_failure"] for kind, variant in firsts.items()}
    return {
        "first_failure": {"tried_to": sweep["tried_to"], **smallest},
        "near_ties": [kind for kind, variant in firsts.items() if variant["near_tie"]],
    }


def _accuracy(model: Classifier, machine: Machine, words: Words) -> float:
    expected = machine.classify(words)
    return balanced_agreement(expected, model.scores(words).argmax(1) != expected)


def _compare(record: Record, task: _Task, rows: list[dict[str, Any]]) -> None:
    for cell, published in (("LSTM", "counting units"), ("GRU", "none")):
        own = [row for row in rows if row["cell"] == cell]
        having = sum(bool(row["counters"]) for row in own)
        record.compare(
            f"{task.language}: counters in the {cell}", published, f"in {having} of {len(own)}"
        )
    firsts = [
        min((n for k, n in row["first_failure"].items() if k != "tried_to"), default="none")
        for row in own
    ]
    published = f"n = {_PUBLISHED_GRU[task.language]}"
    record.compare(
        f"{task.language}: the GRU's first failure", published, ", ".join(map(str, firsts))
    )
