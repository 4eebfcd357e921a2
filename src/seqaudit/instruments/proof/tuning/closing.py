"""Tuning weights until boxes close, in stages from gentle to forceful."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from seqaudit.core.budget import Budget, report_progress
from seqaudit.instruments.proof.certificate import Proof
from seqaudit.instruments.proof.graph import BoxGraph
from seqaudit.instruments.proof.prover import Prover, first_graphs
from seqaudit.instruments.proof.statement import Statement, checked_network, state_positions
from seqaudit.instruments.proof.tuning.box_loss import BoxLoss
from seqaudit.instruments.proof.tuning.optimiser import ScaledAdam, Tunable
from seqaudit.instruments.proof.tuning.word_loss import Lesson
from seqaudit.models.recurrent.classifier import RecurrentClassifier

_COMFORTABLE_STEPS = 1_500  # of a graph
_WARM_UP = 20  # steps
_LESSON_EVERY = 8  # steps


@dataclass(frozen=True)
class Stage:
    """The rate falls from `rate` to nearly zero over the steps.

    Attributes:
        least_radius: No box is narrower, so a unit must saturate or cease to affect the answer.
    """

    steps: int
    rate: float
    least_radius: float


GENTLE = (Stage(100, 0.004, 0.01), Stage(200, 0.012, 0.02))
FORCEFUL = (Stage(600, 0.03, 0.02), Stage(600, 0.03, 0.02), Stage(900, 0.02, 0.05))


@dataclass(frozen=True, eq=False)
class Progress:
    """The network at the end of a stage, or as soon as it is proved."""

    model: RecurrentClassifier
    proof: Proof | None


class Closing:
    """Attributes:
    steps: Of the optimiser, so far.
    """

    def __init__(
        self,
        statement: Statement,
        faults: Lesson | None,
        budget: Budget,
        rng: np.random.Generator,
        device: str,
    ) -> None:
        statement = statement.for_tuning()
        self._statement, self._faults = statement, faults
        self._budget, self._rng, self._device = budget, rng, device
        # Finer boxes ask less of the weights, but each pass over them takes longer.
        self._graphs = sorted(
            first_graphs(statement),
            key=lambda graph: abs(np.log(graph.successors.size / _COMFORTABLE_STEPS)),
        )[:2]
        self._attempts = 0
        self.steps = 0

    def attempt(self, model: RecurrentClassifier) -> Iterator[Progress]:
        """Units can get stuck for good, so each attempt starts afresh, and is longer."""
        number, self._attempts = self._attempts, self._attempts + 1
        graph = self._graphs[number // 2 % len(self._graphs)]
        stages = GENTLE + FORCEFUL if number == 0 else FORCEFUL * (1 + number // 4)
        tunable, claim = Tunable(model, self._device), self._statement.claim
        probed = state_positions(model.weights, "layers")
        box_loss = BoxLoss(tunable.network(), claim, graph, probed, self._rng)
        optimiser = ScaledAdam(tunable.groups() + box_loss.groups())
        offsets = torch.from_numpy(claim.offsets).float().to(self._device)
        # Counted in steps and not in seconds, so that a seed gives the same weights every time.
        pause = 25 + min(175, graph.successors.size // 40)
        for stage in stages:
            for step in range(1, stage.steps + 1):
                self._budget.check()
                network = tunable.network()
                loss = box_loss(network, stage.least_radius)
                if self._faults and stage in GENTLE and step % _LESSON_EVERY == 0:
                    loss = loss + self._faults.loss(network, offsets)
                share = min(step / _WARM_UP, max(0.03, 1 - step / stage.steps))
                optimiser.step(loss, stage.rate, share)
                self.steps += 1
                if step % pause == 0 or step == stage.steps:
                    report_progress(f"tuning, step {self.steps:,}: {box_loss.fitting:.0%} fit")
                    progress = self._try(tunable.snapshot(), graph)
                    if progress.proof or step == stage.steps:
                        yield progress

    def _try(self, model: RecurrentClassifier, graph: BoxGraph) -> Progress:
        """The trained boxes are only a guide. Growing new ones is what `prove` will do, too."""
        found = Prover(checked_network(model), self._statement, self._budget).close(graph)
        return Progress(model, found if isinstance(found, Proof) else None)
