"""The training loop. Each epoch draws from its own seed, so a resumed run repeats a whole one."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.budget import Budget, OutOfTime, report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints
from seqaudit.models.compute.batches import torch_device
from seqaudit.training.convolution import ConvolutionNetwork
from seqaudit.training.dataset import Dataset
from seqaudit.training.network import AnyArchitecture, Architecture, Network, build_network
from seqaudit.training.objective import Objective
from seqaudit.training.run import Ending, Epoch, Run, Schedule

_LEAST_BATCHES = 50  # in an epoch; a small set is gone through several times
_WARM_UP_STAGES = 12
_WARM_UP_ROUNDS = 8  # of `_LEAST_BATCHES` at most, before longer words join
_WARM_UP_ACCURACY = 0.97
_MAX_GRADIENT_NORM = 1.0
_ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")


def fit(
    dataset: Dataset,
    architecture: AnyArchitecture | None = None,
    schedule: Schedule | None = None,
    *,
    seed: int = 0,
    budget: Budget | None = None,
    device: str = "cpu",
) -> Run:
    """Train a new network. Out of time or on Ctrl-C, the run so far is returned."""
    run = begin(dataset, architecture or Architecture(), schedule or Schedule(), seed)
    return resume(run, budget=budget, device=device)


def begin(dataset: Dataset, architecture: AnyArchitecture, schedule: Schedule, seed: int) -> Run:
    """A run with random weights and no epoch yet."""
    start = _copy(_new_network(dataset, architecture, seed).state_dict())
    return Run(dataset, architecture, schedule, seed, best=start, latest=start)


def resume(
    run: Run,
    *,
    budget: Budget | None = None,
    device: str = "cpu",
    after_epoch: Callable[[Run], None] | None = None,
) -> Run:
    """Go on from the run's last whole epoch."""
    trainer = _Trainer(run, budget or Budget(), torch_device(device))
    ending: Ending | None
    try:
        while (ending := trainer.run.natural_ending()) is None:
            trainer.train_epoch()
            if after_epoch:
                after_epoch(trainer.run)
    except OutOfTime:
        ending = "budget"
    except KeyboardInterrupt:
        ending = "interrupted"
    except FloatingPointError:
        if not trainer.run.history:
            raise InputError("Training diverged at once. Lower --learning-rate.") from None
        ending = "diverged"
    # Part of a first epoch is better than the random weights.
    best = trainer.run.best if trainer.run.history else _copy(trainer.network.state_dict())
    return replace(trainer.run, best=best, ending=ending)


class _Trainer:
    def __init__(self, run: Run, budget: Budget, device: torch.device) -> None:
        self.run = run
        self.network = _new_network(run.dataset, run.architecture, run.seed)
        self.network.load_state_dict(run.latest)
        self.network.to(device)
        self._budget = budget
        self._objective = Objective(self.network, run.dataset)
        self._adam = torch.optim.Adam(self.network.parameters(), fused=True)
        for name, weight in self.network.named_parameters() if run.optimiser else ():
            parts = {part: run.optimiser[f"{name}/{part}"] for part in _ADAM_PARTS}
            self._adam.state[weight] = {k: v.to(device, copy=True) for k, v in parts.items()}

    def train_epoch(self) -> None:
        run, began = self.run, self._budget.elapsed
        number, rate = len(run.history) + 1, run.next_learning_rate()
        rng = np.random.default_rng([run.seed, number])
        self._adam.param_groups[0]["lr"] = rate
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(rng.integers(2**62))  # for dropout
            if number == 1 and run.schedule.curriculum:
                self._warm_up(rng)
            everything = np.arange(len(run.dataset.train))
            count = max(len(everything), _LEAST_BATCHES * run.schedule.batch_size)
            loss, accuracy = self._learn(self._draw(everything, count, rng), rng, f"epoch {number}")
        dev_loss, dev_accuracy = self._objective.evaluate(run.dataset.dev, run.schedule.balance)
        if not math.isfinite(dev_loss):
            raise FloatingPointError
        seconds = self._budget.elapsed - began
        epoch = Epoch(number, loss, accuracy, dev_loss, dev_accuracy, rate, seconds)
        optimiser = {
            f"{name}/{part}": self._adam.state[weight][part]
            for name, weight in self.network.named_parameters()
            for part in _ADAM_PARTS
        }
        self.run = run.after(epoch, _copy(self.network.state_dict()), _copy(optimiser))

    def _warm_up(self, rng: np.random.Generator) -> None:
        """Short words first: from long ones alone, a rule such as parity gives no gradient."""
        lengths = self.run.dataset.train.words.lengths
        count = _LEAST_BATCHES * self.run.schedule.batch_size
        present = np.unique(lengths[lengths > 1])
        stages = np.geomspace(1, max(1, len(present)), _WARM_UP_STAGES).round().astype(int)
        for longest in present[np.unique(stages)[:-1] - 1]:
            for _ in range(_WARM_UP_ROUNDS):
                drawn = self._draw(np.flatnonzero(lengths <= longest), count, rng)
                if self._learn(drawn, rng, f"words up to length {longest}")[1] > _WARM_UP_ACCURACY:
                    break

    def _draw(self, among: Ints, count: int, rng: np.random.Generator) -> Ints:
        """Words in random order, each as near to its due number of times as can be."""
        labels = self.run.dataset.train.labels[among]
        due: Floats = np.ones(len(among))
        if self.run.schedule.balance:
            due = due / np.bincount(labels)[labels]
        marks = (np.arange(count) + rng.random()) * due.sum() / count
        return rng.permutation(among[due.cumsum().searchsorted(marks).clip(max=len(among) - 1)])

    def _learn(self, drawn: Ints, rng: np.random.Generator, stage: str) -> tuple[float, float]:
        """One pass over the drawn words; their mean loss and accuracy on the way."""
        schedule, part = self.run.schedule, self.run.dataset.train
        loss, right, total, seen = 0.0, 0, 0, 0
        best = self.run.best_epoch
        so_far = f"; best development accuracy {best.dev_accuracy:.2%}" if best else ""
        batches = self._objective.batches(drawn, part, schedule.batch_size, rng)
        for step, chosen in enumerate(batches):
            self._budget.check()
            batch = self._objective(part, chosen, schedule.dropout)
            self._adam.zero_grad(set_to_none=False)
            batch.loss.backward()
            weights = list(self.network.parameters())
            if not torch.nn.utils.clip_grad_norm_(
                weights, _MAX_GRADIENT_NORM, foreach=True
            ).isfinite():
                raise FloatingPointError
            self._adam.step()
            loss += batch.loss.item() * len(batch.right)
            right, total = right + int(batch.right.sum()), total + len(batch.right)
            seen += len(chosen)
            if step % 20 == 0:
                done = seen / len(drawn)
                report_progress(f"Training: {stage}, {done:.0%}, loss {loss / total:.4f}{so_far}")
        return loss / total, right / total


def _new_network(
    dataset: Dataset, architecture: AnyArchitecture, seed: int
) -> Network | ConvolutionNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return build_network(architecture, len(dataset.vocabulary), dataset.outputs)


def _copy(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}
