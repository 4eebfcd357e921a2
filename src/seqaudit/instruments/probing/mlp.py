"""Probes with one hidden layer of ReLUs, for questions that no linear map can answer."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.probing.features import Features, Fitted, Scaled, chunks
from seqaudit.training.batching import even_batches
from seqaudit.training.loop import Loss, Objective, Score, pass_on_interrupt, seeded, train
from seqaudit.training.policy import Policy

_BATCH = 128
_DROPOUT = 0.2
_ROUND_STEPS = (40, 400)  # A round is one pass over the examples, kept within these bounds.
_MAX_ROUNDS = 100
_PATIENCE = 5


class MlpProbes:
    """Adam, stopped early by the tuning set's loss."""

    def __init__(
        self, features: Features, train: Ints, dev: Ints, hidden: int, seed: int, device: str
    ) -> None:
        self.scaled, self.train, self.dev = Scaled.on(features, train), train, dev
        self.hidden, self.seed, self.device = hidden, seed, device

    def classify(self, labels: Ints, classes: int) -> Fitted:
        return self._fit(torch.from_numpy(labels), classes, nn.CrossEntropyLoss())

    def regress(self, values: Floats) -> Fitted:
        mean, spread = values[self.train].mean(), values[self.train].std() or 1.0
        fitted = self._fit(torch.tensor((values - mean) / spread).float()[:, None], 1, nn.MSELoss())
        return Fitted(lambda examples: fitted.outputs(examples) * spread + mean, fitted.chosen)

    def _fit(self, targets: Tensor, width: int, loss_of: nn.Module) -> Fitted:
        policy = Policy(
            _MAX_ROUNDS,
            _PATIENCE,
            learning_rate=2e-3,
            halve_after=range(2, _PATIENCE),
            least_gain=2e-3,
            keeps_any_gain=False,
            weight_decay=0.01,
        )
        with seeded(self.seed):
            probe = _Probe(self, targets, width, loss_of)
            trained = train(probe, policy, self.device)
        pass_on_interrupt(trained.ending)
        best = policy.best_epoch(trained.history)
        steps = best.number * probe.steps if best else 0
        return Fitted(lambda rows: probe.outputs(rows).cpu().numpy(), {"steps": steps})


class _Probe(Objective[Ints]):
    title = None

    def __init__(self, data: MlpProbes, targets: Tensor, width: int, loss_of: nn.Module) -> None:
        self.network = nn.Sequential(
            nn.Linear(data.scaled.features.width, data.hidden),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(data.hidden, width),
        )
        self.steps = int(np.clip(len(data.train) / _BATCH, *_ROUND_STEPS))
        self._data, self._targets, self._loss_of = data, targets.to(data.device), loss_of
        self._endless = self._shuffled()

    def batches(self) -> list[Ints]:
        return list(islice(self._endless, self.steps))

    def loss(self, batch: Ints) -> Loss:
        return Loss(self._loss_of(self._forward(batch), self._targets[batch]), len(batch))

    def dev_score(self) -> Score:
        return Score.of(map(self.loss, chunks(self._data.dev)))

    @torch.no_grad()
    def outputs(self, examples: Ints) -> Tensor:
        return torch.cat([self._forward(rows) for rows in chunks(examples)])

    def _forward(self, examples: Ints) -> Tensor:
        inputs = torch.from_numpy(self._data.scaled.take(examples))
        return self.network(inputs.to(self._data.device))

    def _shuffled(self) -> Iterator[Ints]:
        rng = np.random.default_rng(self._data.seed)
        while True:
            yield from even_batches(rng.permutation(self._data.train), _BATCH)
