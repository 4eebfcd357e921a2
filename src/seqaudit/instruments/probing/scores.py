"""Scores with intervals that count a sentence, and not each of its examples, as one draw."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats  # type: ignore[import-untyped]

from seqaudit.core.shares import wilson_interval
from seqaudit.core.words import Floats, Ints
from seqaudit.data.splits import DEV, TEST, TRAIN
from seqaudit.instruments.probing.features import Features, Fitted
from seqaudit.instruments.probing.linear import LinearProbes
from seqaudit.instruments.probing.mlp import MlpProbes
from seqaudit.instruments.probing.task import Task

ProbeKind = Literal["linear", "mlp"]


@dataclass(frozen=True)
class Probe:
    """A kind of probe with its settings. The task and all its controls get the same one."""

    kind: ProbeKind = "linear"
    hidden: int = 256
    seed: int = 0
    device: str = "cpu"

    def on(self, features: Features, task: Task, train: Ints | None = None) -> "Fitter":
        train = task.rows(TRAIN) if train is None else train
        if self.kind == "linear":
            return LinearProbes(features, train, task.rows(DEV))
        return MlpProbes(features, train, task.rows(DEV), self.hidden, self.seed, self.device)

    def score(self, features: Features, task: Task) -> "Score":
        return scored(self.on(features, task), task)


Fitter = LinearProbes | MlpProbes


class Score(NamedTuple):
    """Attributes:
    credits: What each test example earns. Their mean is the accuracy, or R squared.
    predictions: A class or a number for each test example.
    dev: The score on the tuning set, by which layers are chosen.
    """

    credits: Floats
    predictions: np.ndarray
    dev: float = 0.0
    chosen: dict[str, float] | None = None

    @property
    def value(self) -> float:
        return float(self.credits.mean())


def fit(fitter: Fitter, task: Task) -> Fitted:
    if task.classes is None:
        return fitter.regress(task.targets)
    return fitter.classify(task.targets, len(task.classes))


def scored(fitter: Fitter, task: Task) -> Score:
    fitted = fit(fitter, task)

    def predicted(split: int) -> np.ndarray:
        outputs = fitted.outputs(task.rows(split))
        return outputs[:, 0] if task.classes is None else outputs.argmax(1)

    dev = float(credits_of(predicted(DEV), task, DEV).mean())
    return Score(credits_of(test := predicted(TEST), task), test, dev, fitted.chosen)


def credits_of(predictions: np.ndarray, task: Task, split: int = TEST) -> Floats:
    targets = task.targets[task.split == split]
    if task.classes is None:
        return 1 - np.square(predictions - targets) / (targets.var() or 1.0)
    return (predictions == targets).astype(np.float64)


def accuracy_interval(credits: Floats, clusters: Ints) -> list[float]:
    """Wilson's, on as many independent examples as would vary so much."""
    share, variance = float(credits.mean()), _variance_of_mean(credits, clusters)
    effective = share * (1 - share) / variance if variance > 1e-15 else len(np.unique(clusters))
    trials = max(1, round(min(effective, len(credits))))
    low, high = wilson_interval(round(share * trials), trials)
    return [min(low, share), max(high, share)]


def mean_interval(values: Floats, clusters: Ints) -> list[float]:
    """The 95% interval of a mean, such as that of the paired differences of two probes."""
    freedom = max(1, len(np.unique(clusters)) - 1)
    half = stats.t.ppf(0.975, freedom) * _variance_of_mean(values, clusters) ** 0.5
    return [float(values.mean() - half), float(values.mean() + half)]


def interval_of(score: Score, task: Task, clusters: Ints) -> list[float]:
    if task.classes is not None:
        return accuracy_interval(score.credits, clusters)
    # R squared is one minus a ratio of two means, of which the lower varies with the sample too.
    targets = task.targets[task.split == TEST]
    spread = np.square(targets - targets.mean()) / targets.var()
    low, high = mean_interval(score.credits + (1 - score.value) * (spread - 1), clusters)
    return [low, min(high, 1.0)]


def _variance_of_mean(values: Floats, clusters: Ints) -> float:
    count = len(np.unique(clusters))
    totals = np.bincount(clusters, values - values.mean())
    return float(np.square(totals).sum()) * count / max(1, count - 1) / len(values) ** 2
