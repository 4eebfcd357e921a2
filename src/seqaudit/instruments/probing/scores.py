"""Scores with intervals that count a sentence, and not each of its examples, as one draw."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats  # type: ignore[import-untyped]

from seqaudit.core.shares import Interval, Share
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


def predictions_of(fitted: Fitted, task: Task, split: int) -> np.ndarray:
    outputs = fitted.outputs(task.rows(split))
    return outputs[:, 0] if task.classes is None else outputs.argmax(1)


def scored(fitter: Fitter, task: Task) -> Score:
    fitted = fit(fitter, task)
    dev, test = predictions_of(fitted, task, DEV), predictions_of(fitted, task, TEST)
    return Score(
        credits_of(test, task), test, float(credits_of(dev, task, DEV).mean()), fitted.chosen
    )


def credits_of(predictions: np.ndarray, task: Task, split: int = TEST) -> Floats:
    targets = task.targets[task.split == split]
    if task.classes is None:
        return 1 - np.square(predictions - targets) / (targets.var() or 1.0)
    return (predictions == targets).astype(np.float64)


def mean_interval(values: Floats, clusters: Ints) -> Interval:
    """Student's 95% interval of a mean, such as that of the paired differences of two probes."""
    count, mean = len(np.unique(clusters)), float(values.mean())
    freedom = max(1, count - 1)
    totals = np.bincount(clusters, values - mean)
    variance = np.square(totals).sum() * count / freedom / len(values) ** 2
    half = float(stats.t.ppf(0.975, freedom) * variance**0.5)
    return mean - half, mean + half


def interval_of(score: Score, task: Task, clusters: Ints) -> tuple[Interval, str]:
    """The 95% interval of a score, and the name of its method."""
    if task.classes is not None:
        share = Share.among(score.credits > 0, groups=clusters)
        return share.interval, share.method
    # R squared divides by the targets' variance, which also varies from sample to sample.
    targets = task.targets[task.split == TEST]
    spread = np.square(targets - targets.mean()) / targets.var()
    low, high = mean_interval(score.credits + (1 - score.value) * (spread - 1), clusters)
    return (low, min(high, 1.0)), "student"
