"""Probes with one hidden layer of ReLUs, for questions that no linear map can answer."""

import copy
import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.core.words import Floats, Ints
from seqaudit.instruments.probing.features import Features, Fitted, Scaled, chunks

_BATCH = 128
_DROPOUT = 0.2
_LEARNING_RATE = 2e-3
_ROUND_STEPS = (40, 400)  # an epoch, within these bounds
_PATIENCE = 5  # rounds; the rate halves after each but the first
_MAX_ROUNDS = 100


class MlpProbes:
    """Adam, stopped early by the tuning set's loss."""

    def __init__(
        self, features: Features, train: Ints, dev: Ints, hidden: int, seed: int, device: str
    ) -> None:
        self._scaled, self._train, self._dev = Scaled.on(features, train), train, dev
        self._hidden, self._seed, self._device = hidden, seed, device

    def classify(self, labels: Ints, classes: int) -> Fitted:
        return self._fit(torch.from_numpy(labels), classes, nn.CrossEntropyLoss())

    def regress(self, values: Floats) -> Fitted:
        mean, spread = values[self._train].mean(), values[self._train].std() or 1.0
        fitted = self._fit(torch.tensor((values - mean) / spread).float()[:, None], 1, nn.MSELoss())
        return Fitted(lambda examples: fitted.outputs(examples) * spread + mean, fitted.chosen)

    def _fit(self, targets: Tensor, width: int, loss_of: nn.Module) -> Fitted:
        with torch.random.fork_rng([]), torch.enable_grad():
            torch.manual_seed(self._seed)
            network = nn.Sequential(
                nn.Linear(self._scaled.features.width, self._hidden),
                nn.ReLU(),
                nn.Dropout(_DROPOUT),
                nn.Linear(self._hidden, width),
            ).to(self._device)
            steps = self._learn(network, targets.to(self._device), loss_of)
        return Fitted(lambda rows: self._outputs(network, rows).cpu().numpy(), {"steps": steps})

    def _learn(self, network: nn.Module, targets: Tensor, loss_of: nn.Module) -> int:
        optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
        steps = int(np.clip(len(self._train) / _BATCH, *_ROUND_STEPS))
        batches = self._batches()
        least, best, best_round = math.inf, network.state_dict(), 0
        for done in range(1, _MAX_ROUNDS + 1):
            network.train()
            for _, rows in zip(range(steps), batches, strict=False):
                optimiser.zero_grad()
                loss_of(network(self._inputs(rows)), targets[rows]).backward()
                optimiser.step()
            loss = float(loss_of(self._outputs(network, self._dev), targets[self._dev]))
            if loss < least - 2e-3:
                least, best, best_round = loss, copy.deepcopy(network.state_dict()), done
            elif done - best_round >= _PATIENCE:
                break
            elif done - best_round > 1:
                optimiser.param_groups[0]["lr"] /= 2
        network.load_state_dict(best)
        return best_round * steps

    def _batches(self) -> Iterator[Ints]:
        rng = np.random.default_rng(self._seed)
        while True:
            yield from np.array_split(rng.permutation(self._train), -(-len(self._train) // _BATCH))

    def _inputs(self, examples: Ints) -> Tensor:
        return torch.from_numpy(self._scaled.take(examples)).to(self._device)

    @torch.no_grad()
    def _outputs(self, network: nn.Module, examples: Ints) -> Tensor:
        network.eval()
        return torch.cat([network(self._inputs(rows)) for rows in chunks(examples)])
