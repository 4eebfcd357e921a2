"""Steps of gradient descent toward some cases, held back by the old model's logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.instruments.keeping.demand import Cases
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.tuning import Tuning

_KEPT, _CASES = 96, 32  # words in a step
_SORTED_STEPS = 5
_LEAST_SCALE = 0.02
_WARM_UP = 10  # steps
_AVERAGED_STEPS = 40
_TEMPERATURE = 2.0


@dataclass(frozen=True, eq=False)
class Pool:
    """What the steps of one round draw from, each row with its chance."""

    kept: Words
    old_logits: Floats
    kept_chances: Floats
    cases: Cases
    case_chances: Floats
    case_weight: float


class Descent:
    """Attributes:
    rate: A step moves a number by about this share of the typical size in its tensor.
    """

    def __init__(self, tuning: Tuning, offsets: Floats, rate: float) -> None:
        """`offsets` are added to logits, so that the largest is the answer."""
        self._tuning, self._offsets = tuning, offsets
        self._free: Sequence[Tensor] = list(tuning.parameters.values())
        self._means = [each.detach().clone() for each in self._free]
        self._scales = [max(_LEAST_SCALE, float(x.square().mean().sqrt())) for x in self._means]
        self._optimiser = torch.optim.Adam([{"params": [x]} for x in self._free], betas=(0.9, 0.99))
        self.rate = rate
        self.steps = 0

    def run(self, pool: Pool, steps: int, budget: Budget, rng: np.random.Generator) -> None:
        for _ in range(steps // _SORTED_STEPS):
            kept = _batches(pool.kept, pool.kept_chances, _KEPT, rng)
            cases = _batches(pool.cases.words, pool.case_chances, _CASES, rng)
            for at in rng.permutation(_SORTED_STEPS):
                budget.check()
                self._step(self._loss(pool, kept[at], cases[at]))

    def model(self) -> Classifier:
        """With the running mean of the weights, which is nearer the old model than any one step."""
        self._swap()
        try:
            return self._tuning.classifier()
        finally:
            self._swap()

    def _loss(self, pool: Pool, kept_rows: Ints, case_rows: Ints) -> Tensor:
        cases = pool.cases.take(case_rows)
        logits = self._tuning.logits(Words.stack([pool.kept[kept_rows], cases.words]))
        logits = logits + logits.new_tensor(self._offsets)
        old = logits.new_tensor(pool.old_logits[kept_rows])
        classes = torch.from_numpy(cases.classes).to(logits.device)[:, None]
        own = logits[_KEPT:]
        leads = own.gather(1, classes)[:, 0] - own.scatter(1, classes, -torch.inf).amax(1)
        shortfall = (logits.new_tensor(cases.leads) - leads).relu()
        return divergence(old, logits[:_KEPT]).mean() + pool.case_weight * shortfall.mean()

    def _step(self, loss: Tensor) -> None:
        self.steps += 1
        for group, scale in zip(self._optimiser.param_groups, self._scales, strict=True):
            group["lr"] = self.rate * scale * min(1, self.steps / _WARM_UP)
        self._optimiser.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(self._free, 1.0).isfinite():
            self._optimiser.step()
        with torch.no_grad():
            for mean, free in zip(self._means, self._free, strict=True):
                mean.lerp_(free, 1 / min(_AVERAGED_STEPS, 1 + self.steps / 4))

    @torch.no_grad()
    def _swap(self) -> None:
        for mean, free in zip(self._means, self._free, strict=True):
            held = free.clone()
            free.copy_(mean)
            mean.copy_(held)


def _batches(words: Words, chances: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Rows for several steps, sorted by length, since a step costs what its longest word does."""
    rows = rng.choice(len(words), _SORTED_STEPS * size, p=chances)
    return rows[words.lengths[rows].argsort(kind="stable")].reshape(_SORTED_STEPS, size)


def divergence(old: Tensor, new: Tensor) -> Tensor:
    """Kullback and Leibler's, for each row. The temperature makes sure answers count too."""
    before, after = ((logits / _TEMPERATURE).log_softmax(1) for logits in (old, new))
    return _TEMPERATURE**2 * (before.exp() * (before - after)).sum(1)
