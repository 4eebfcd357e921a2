"""The loop that owns the budget: tune, search again, and keep the best model so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from seqaudit.core.budget import OutOfTime, StopReason, report_progress
from seqaudit.core.words import Floats, Words
from seqaudit.instruments.extraction.oracle import Oracle
from seqaudit.instruments.keeping.demand import Cases, Demand
from seqaudit.instruments.keeping.descent import Descent
from seqaudit.instruments.keeping.drawing import varied
from seqaudit.instruments.keeping.kept import KeptWords, oracle_like
from seqaudit.instruments.keeping.pools import Pools
from seqaudit.instruments.proof.repair import gradients_on
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tuning import Tuning

_STEPS, _MOST_ROUNDS = 80, 24
_RATE = 0.005
_PATIENCE, _HALVINGS = 2, 2  # rounds without progress before the rate is halved, and how often
_PROBES = 1_500
_FIRST_WEIGHT, _LEAST_WEIGHT, _MOST_WEIGHT = 0.1, 0.02, 1.0
_FAR = 0.03  # of cases
_REMEMBERED_FAULTS = 200


@dataclass(frozen=True, eq=False)
class Candidate:
    """Attributes:
    failing: For each demand, the share of its cases.
    faulty: Whether a search found a fault where none is tolerated.
    drift: How much probability moved to other classes, on the mean variation of a kept word.
        It is steadier than the share of changed answers.
    """

    oracle: Oracle
    failing: Floats
    faulty: bool
    drift: float
    seems_kept: bool


@dataclass(frozen=True, eq=False)
class Tuned:
    """Attributes:
    model: None if nothing came of the tuning. It has yet to be judged on held-back words.
    """

    model: Classifier | None
    steps: int
    stop_reason: StopReason


class Tuner:
    def __init__(
        self,
        old: Oracle,
        weights: Tuning,
        demands: Sequence[Demand],
        kept: KeptWords,
        rng: np.random.Generator,
    ) -> None:
        self._old, self._demands, self._kept, self._rng = old, demands, kept, rng
        self._descent = Descent(weights, old.shifted(np.zeros(len(old.model.labels))), _RATE)
        self._aims = np.zeros(len(demands))
        self._weights = np.array([_FIRST_WEIGHT * demand.failed for demand in demands])
        self._faults = [Cases.stack([]) for _ in demands]
        self._pools = Pools(old, demands, kept, rng)
        self._probes = Words.of([])
        self._probe_logits: Floats = np.zeros((0, 2))
        self._first: Candidate | None = None
        self._best: Candidate | None = None

    def run(self) -> Tuned:
        stop_reason: StopReason
        try:
            with gradients_on():
                stop_reason = self._improve()
        except OutOfTime:
            stop_reason = "budget"
        except KeyboardInterrupt:
            stop_reason = "interrupted"
        model = None if self._best is None else self._best.oracle.model
        return Tuned(model, self._descent.steps, stop_reason)

    def _improve(self) -> StopReason:
        choosing = Words.stack(sample.words for sample in self._kept.choosing)
        probes = Words.stack(
            [choosing[:_PROBES], varied(choosing, _PROBES, self._old.symbols, self._rng)]
        )
        self._probes, self._probe_logits = self._pools.free_of_demands(probes)
        latest = self._first = self._judged(self._old)
        for at, demand in enumerate(self._demands):
            # Half the tolerance leaves room for the other cases that will be judged.
            so_far = max(demand.tolerance, latest.failing[at])
            self._aims[at] = demand.tolerance / 2 if demand.failed else so_far
        idle = halvings = 0
        for _ in range(_MOST_ROUNDS):
            if (pool := self._pools.drawn(latest.oracle, self._weights, self._faults)) is None:
                break
            self._descent.run(pool, _STEPS, self._old.budget, self._rng)
            latest = self._judged(oracle_like(self._old, self._descent.model()))
            idle = 0 if self._consider(latest) else idle + 1
            report_progress(
                f"tuning, step {self._descent.steps:,}: up to {latest.failing.max():.1%} of cases "
                f"fail, other answers moved by {latest.drift:.1%}"
            )
            if latest is self._best and self._is_done(latest):
                return "limit"
            if self._shortfall(latest) > _FAR and self._weights.max() < _MOST_WEIGHT:
                idle = 0  # more weight may still help
            self._reweigh(latest)
            if idle >= _PATIENCE:
                if halvings == _HALVINGS:
                    break
                idle, halvings = 0, halvings + 1
                self._descent.rate /= 2
        return "settled"

    def _judged(self, oracle: Oracle) -> Candidate:
        failing = np.array([demand.failing(oracle) for demand in self._demands])
        faulty = False
        for at, demand in enumerate(self._demands):
            # A search is for the faults that drawing no longer finds.
            if failing[at] < 0.01 and not demand.tolerance:
                found = demand.faults(oracle, self._rng)
                known = Cases.stack([found, self._faults[at]])
                self._faults[at] = known.take(np.arange(min(len(known), _REMEMBERED_FAULTS)))
                faulty |= len(found) > 0
        old, new = (
            torch.from_numpy(x).softmax(1)
            for x in (self._probe_logits, oracle.logits(self._probes))
        )
        drift = float((new - old).abs().sum()) / 2 / max(1, len(old))
        return Candidate(oracle, failing, faulty, drift, self._kept.seem_kept_by(oracle))

    def _shortfall(self, candidate: Candidate) -> float:
        return float(np.maximum(candidate.failing - self._aims, 0).sum()) + candidate.faulty / 1000

    def _cost(self, candidate: Candidate) -> float:
        return 4 * self._shortfall(candidate) + candidate.drift

    def _consider(self, candidate: Candidate) -> bool:
        """Keep it if it is the best so far. True if it is so by enough to count as progress."""
        assert self._first is not None
        if self._shortfall(candidate) >= self._shortfall(self._first):
            return False
        best, cost = self._best, self._cost(candidate)
        if best is None or (not candidate.seems_kept, cost) < (
            not best.seems_kept,
            self._cost(best),
        ):
            self._best = candidate
            return best is None or cost < 0.95 * self._cost(best)
        return False

    def _is_done(self, candidate: Candidate) -> bool:
        is_near = candidate.drift <= min(self._kept.max_loss, 0.01)
        return is_near and candidate.seems_kept and not self._shortfall(candidate)

    def _reweigh(self, latest: Candidate) -> None:
        """A demand weighs more while it fails, unless the other words suffer far more."""
        for at, weight in enumerate(self._weights):
            excess = latest.failing[at] - self._aims[at]
            if not weight:
                self._weights[at] = _FIRST_WEIGHT * (excess > 0 or len(self._faults[at]) > 0)
            elif excess > latest.drift / 16:
                self._weights[at] = min(_MOST_WEIGHT, weight * 1.3)
            else:
                self._weights[at] = max(_LEAST_WEIGHT, weight / 1.3)
