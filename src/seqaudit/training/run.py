"""A training run after a whole epoch: its settings, its history, and when it should stop."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from torch import Tensor

from seqaudit.core.budget import StopReason
from seqaudit.core.errors import InputError
from seqaudit.models.capabilities.model import Description
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import Conventions
from seqaudit.models.convolution.classifier import ConvolutionClassifier
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier, described
from seqaudit.models.recurrent.language import LanguageModel
from seqaudit.training.convolution import ConvolutionArchitecture
from seqaudit.training.dataset import Dataset
from seqaudit.training.network import AnyArchitecture

Ending = Literal["converged", "no-progress", "diverged", "epochs", "budget", "interrupted"]

STOP_REASONS: dict[Ending, StopReason] = {
    "converged": "settled",
    "no-progress": "settled",
    "diverged": "limit",
    "epochs": "limit",
    "budget": "budget",
    "interrupted": "interrupted",
}

CONVOLUTION_ON_DATA: dict[str, Any] = {"dropout": 0.5, "learning_rate": 0.002, "patience": 3}
"""Where a CNN's schedule departs from the usual one. It overfits real text within a few epochs."""

_PROGRESS = 1e-4  # nats by which the development loss must fall for an epoch to count as progress


@dataclass(frozen=True)
class Schedule:
    """Attributes:
    epochs: The most that are run.
    patience: Epochs without a lower development loss before training stops. The learning rate
        halves after each third of them.
    enough: The training loss below which training stops, once every development word is right.
    balance: Show each class equally often, however many words it has.
    curriculum: Begin the first epoch with the shortest words, and add longer ones in stages.
    """

    epochs: int = 100
    patience: int = 9
    learning_rate: float = 0.005
    batch_size: int = 64
    dropout: float = 0.0
    enough: float = 0.001
    balance: bool = False
    curriculum: bool = False

    def __post_init__(self) -> None:
        for name in ("epochs", "patience", "batch_size"):
            if getattr(self, name) < 1:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be at least 1, not {getattr(self, name)}.")
        if self.batch_size > 2**16:
            raise InputError(f"--batch-size is {self.batch_size:,}, over the limit of {2**16:,}.")
        if not 0 < self.learning_rate <= 10:
            raise InputError(f"--learning-rate must lie in (0, 10], not at {self.learning_rate}.")
        if not 0 <= self.dropout < 1:
            raise InputError(f"--dropout must lie in [0, 1), not at {self.dropout}.")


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


@dataclass(frozen=True, eq=False)
class Run:
    """Attributes:
    best: The weights of the epoch with the lowest development loss.
    latest: With `optimiser`, what the next epoch starts from.
    ending: None while it goes on.
    """

    dataset: Dataset
    architecture: AnyArchitecture
    schedule: Schedule
    seed: int
    best: dict[str, Tensor]
    latest: dict[str, Tensor]
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    history: tuple[Epoch, ...] = ()
    ending: Ending | None = None

    @property
    def best_epoch(self) -> Epoch | None:
        if self._converged():
            return self.history[-1]
        return min(self.history, key=lambda epoch: epoch.dev_loss, default=None)

    def after(
        self, epoch: Epoch, weights: dict[str, Tensor], optimiser: dict[str, Tensor]
    ) -> "Run":
        run = replace(self, latest=weights, optimiser=optimiser, history=(*self.history, epoch))
        return replace(run, best=weights) if run.best_epoch is epoch else run

    def natural_ending(self) -> Ending | None:
        if self._converged():
            return "converged"
        if self._stalled_epochs() >= self.schedule.patience:
            return "no-progress"
        return "epochs" if len(self.history) >= self.schedule.epochs else None

    def next_learning_rate(self) -> float:
        if not self.history:
            return self.schedule.learning_rate
        stalled = self._stalled_epochs()
        halve = stalled > 0 and stalled % max(1, self.schedule.patience // 3) == 0
        return self.history[-1].learning_rate / (2 if halve else 1)

    def card(self) -> ModelCard:
        dataset, architecture = self.dataset, self.architecture
        known: dict[str, Any] = {"cell": architecture.cell}
        if architecture.head:
            known |= {"head_activation": "tanh", "order": "embedding,rnn,fc.0,fc.2"}
        training = {"seed": self.seed, **asdict(architecture), **asdict(self.schedule)}
        if isinstance(architecture, ConvolutionArchitecture):
            conventions = Conventions.of("read", **architecture.conventions())
        else:
            conventions = Conventions.known(**known)
        vocabulary = replace(dataset.vocabulary, admits_unknown=False)
        return ModelCard(vocabulary, dataset.task, conventions, dataset.classes, training=training)

    def classifier(self, name: str = "a trained network") -> RecurrentClassifier:
        """The best weights of a recurrent network, as a loaded model."""
        return RecurrentClassifier.of(self.best, self.card(), Description(name, ""))

    def convolution(self, name: str = "a trained network") -> ConvolutionClassifier:
        return ConvolutionClassifier.of(self.best, self.card(), Description(name, ""))

    def language_model(self, name: str = "a trained network") -> LanguageModel:
        stored = StoredNetwork.of(self.best, self.card())
        weights = stored.weights()
        description = described(Description(name, ""), stored, weights)
        return LanguageModel(weights, stored.card.symbols, description)

    def _converged(self) -> bool:
        return any(
            epoch.train_loss < self.schedule.enough and epoch.dev_accuracy == 1
            for epoch in self.history[-1:]
        )

    def _stalled_epochs(self) -> int:
        lowest, stalled = float("inf"), 0
        for epoch in self.history:
            progress = epoch.dev_loss < lowest - _PROGRESS
            lowest, stalled = (epoch.dev_loss, 0) if progress else (lowest, stalled + 1)
        return stalled
