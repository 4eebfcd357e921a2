"""The steps that experiments are made of. Each lets Ctrl-C end the whole experiment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn.svm  # noqa: F401 - loaded now, so that no timing of `weiss` includes it
import torch

from seqaudit.automata.automaton import Automaton
from seqaudit.automata.compare import shortest_difference
from seqaudit.automata.formats.json_table import to_dict
from seqaudit.automata.machine import VERDICTS, Machine
from seqaudit.core.budget import Budget
from seqaudit.core.words import Words
from seqaudit.experiments.support.record import Setting
from seqaudit.instruments.extraction.extraction import Extraction, extract_automaton
from seqaudit.instruments.extraction.faults.finder import find_faults
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.extraction.reference import Domain, MachineReference
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.training.dataset import Dataset
from seqaudit.training.evaluation import judge_classifier
from seqaudit.training.fitting import fit
from seqaudit.training.network import Architecture
from seqaudit.training.run import Schedule

WEISS_2018 = (
    "Weiss, Goldberg and Yahav, Extracting Automata from Recurrent Neural Networks Using Queries "
    "and Counterexamples, ICML 2018; figures from the authors' code and Goldberg's talks."
)
OUR_RECIPE = (
    "The networks are trained as `seqaudit train` does: short words first, near misses among the "
    "negatives, and a learning rate that halves when progress stalls."
)

_EXAMPLES = 2000
_LARGEST_KEPT = 64  # states of an automaton that is written into the result


@dataclass(frozen=True)
class Subject:
    """A network that an experiment trained.

    Attributes:
        facts: JSON data: its `summary`, `epochs`, and `accuracy` on each part.
    """

    model: RecurrentClassifier
    dataset: Dataset
    setting: Setting
    facts: dict[str, Any]

    @classmethod
    def train(
        cls, dataset: Dataset, architecture: Architecture, schedule: Schedule, setting: Setting
    ) -> "Subject":
        run = fit(dataset, architecture, schedule, seed=setting.seed, device=setting.device)
        _pass_on(run.ending)
        model = run.classifier()
        facts = {
            "summary": model.description.summary,
            "epochs": len(run.history),
            "accuracy": judge_classifier(model, dataset)["accuracy"],
        }
        return cls(model, dataset, setting, facts)

    @torch.inference_mode()
    def extract(self, method: str, seconds: float, max_states: int) -> Extraction:
        examples, labels = self._examples()
        found = extract_automaton(
            self._oracle(seconds),
            Domain(),
            examples,
            labels,
            np.random.default_rng(self.setting.seed),
            method=method,
            max_states=max_states,
            max_exceptions=1,
        )
        _pass_on(found.stop_reason)
        return found

    @torch.inference_mode()
    def faults(
        self, target: Machine, seconds: float, most: int = 1, within: Machine | None = None
    ) -> list[dict[str, Any]]:
        """Confirmed words on which the network contradicts the target, shortest first."""
        domain = Domain(None, None if within is None else MachineReference(within, VERDICTS))
        lockstep = Lockstep(self._oracle(seconds), MachineReference(target, VERDICTS), domain)
        seeds = domain.restrict(self._examples()[0])
        findings = find_faults(lockstep, seeds, np.random.default_rng(self.setting.seed), most)
        _pass_on(findings.search.stop_reason)
        cases = (
            fault.model_dump(mode="json")
            for fault in sorted(findings.faults, key=lambda f: len(f.word))
        )
        return [{k: case[k] for k in ("word", "model", "expected", "margin")} for case in cases]

    def trial(self, target: Automaton, seconds: float, max_states: int = 500) -> dict[str, Any]:
        """Both methods of extraction, and a search for a fault, against a known target."""
        return {
            "target_states": target.minimized().size,
            "network": self.facts,
            "weiss": outcome(self.extract("weiss", seconds, max_states), target),
            "rule": outcome(self.extract("rule", seconds, 100), target),
            "fault": next(iter(self.faults(target, seconds / 5)), None),
        }

    def _oracle(self, seconds: float) -> Oracle:
        return Oracle(self.model, Budget(seconds), device=self.setting.device)

    def _examples(self) -> tuple[Words, Any]:
        """Training words, the shortest of each class among them: `weiss` starts from those."""
        part = self.dataset.train
        by_length = np.argsort(part.words.lengths, kind="stable")
        shortest = by_length[np.unique(part.labels[by_length], return_index=True)[1]]
        others = np.random.default_rng(self.setting.seed).permutation(len(part))[:_EXAMPLES]
        chosen = np.union1d(shortest, others)
        return part.words[chosen], part.labels[chosen]


def outcome(found: Extraction, target: Automaton | None = None) -> dict[str, Any]:
    """An extraction as JSON data. With a target, also the shortest word on which they differ."""
    automaton, decode = found.automaton, found.automaton.alphabet.decode
    difference = None if target is None else shortest_difference(automaton, target)
    fidelity = found.fresh.fidelity(automaton, automaton.labels).model_dump(mode="json")
    return {
        "states": automaton.size,
        "seconds": round(found.seconds, 3),
        "stop_reason": found.stop_reason,
        "fidelity": {name: fidelity[name] for name in ("balanced", "interval", "words")},
        "is_target": None if target is None else difference is None,
        "difference": None if difference is None else list(decode(difference)),
        "automaton": _kept(automaton),
        "hypotheses": [
            {
                "states": step.automaton.size,
                "seconds": round(step.seconds, 3),
                "counterexample": None if (c := step.counterexample) is None else list(decode(c)),
                "automaton": _kept(step.automaton),
            }
            for step in found.series.hypotheses
        ],
    }


def spelt(words: list[list[str]]) -> str:
    return ", ".join("".join(word) or "the empty word" for word in words) or "none"


def verdict(found: dict[str, Any]) -> str:
    """An `outcome` in a phrase."""
    if found["is_target"]:
        return f"exactly the target ({found['states']} states)"
    return f"{found['states']} states that differ from the target on {spelt([found['difference']])}"


def tally(trials: list[dict[str, Any]]) -> dict[str, str]:
    """For each thing that can go right in a trial, in how many it did."""
    held = {
        "perfect": [trial["network"]["accuracy"]["test"]["accuracy"] == 1 for trial in trials],
        "weiss": [trial["weiss"]["is_target"] for trial in trials],
        "rule": [trial["rule"]["is_target"] for trial in trials],
        "fault": [trial["fault"] is not None for trial in trials],
    }
    return {name: f"{sum(each)} of {len(trials)}" for name, each in held.items()}


def _kept(automaton: Automaton) -> dict[str, Any] | None:
    return to_dict(automaton) if automaton.size <= _LARGEST_KEPT else None


def _pass_on(ending: str | None) -> None:
    if ending == "interrupted":
        raise KeyboardInterrupt
