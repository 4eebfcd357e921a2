"""How long to train, how fast, and which epoch to keep. All follow from the epochs so far."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

Ending = Literal["converged", "no-progress", "diverged", "epochs", "budget", "interrupted"]


@dataclass(frozen=True)
class Epoch:
    """The training figures are means over the epoch; the development ones are from its end."""

    number: int
    train_loss: float
    train_accuracy: float
    dev_loss: float
    dev_accuracy: float
    learning_rate: float
    seconds: float


@dataclass(frozen=True)
class Policy:
    """An epoch has stalled unless it lowers the development loss by more than `least_gain`.

    Attributes:
        patience: After so many stalled epochs in a row, training stops.
        halve_after: The numbers of stalled epochs in a row after which the learning rate halves.
        keeps_any_gain: Whether a stalled epoch with the lowest loss still counts as the best.
        enough: The training loss below which training stops, once every development item is right.
        one_cycle: Whether the rate rises to its value and falls again in each pass over the data.
    """

    epochs: int
    patience: int
    learning_rate: float
    halve_after: Container[int] = ()
    least_gain: float = 0.0
    keeps_any_gain: bool = True
    enough: float = 0.0
    max_gradient_norm: float | None = None
    weight_decay: float = 0.0
    one_cycle: bool = False

    def best_epoch(self, history: Sequence[Epoch]) -> Epoch | None:
        if self._converged(history):
            return history[-1]
        return _last_gain(history, 0.0 if self.keeps_any_gain else self.least_gain)

    def ending(self, history: Sequence[Epoch]) -> Ending | None:
        if self._converged(history):
            return "converged"
        if self._stalled_epochs(history) >= self.patience:
            return "no-progress"
        return "epochs" if len(history) >= self.epochs else None

    def next_learning_rate(self, history: Sequence[Epoch]) -> float:
        if not history:
            return self.learning_rate
        rate = history[-1].learning_rate
        return rate / 2 if self._stalled_epochs(history) in self.halve_after else rate

    def _converged(self, history: Sequence[Epoch]) -> bool:
        if not history:
            return False
        return history[-1].train_loss < self.enough and history[-1].dev_accuracy == 1

    def _stalled_epochs(self, history: Sequence[Epoch]) -> int:
        gain = _last_gain(history, self.least_gain)
        return len(history) - gain.number if gain else 0


def _last_gain(history: Sequence[Epoch], least: float) -> Epoch | None:
    lowest, found = math.inf, None
    for epoch in history:
        if epoch.dev_loss < lowest - least:
            lowest, found = epoch.dev_loss, epoch
    return found
