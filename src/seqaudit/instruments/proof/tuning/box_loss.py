"""The proof's own loss: how far the images of boxes stick out of the boxes meant to hold them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqaudit.core.words import Ints
from seqaudit.instruments.proof.checker.induction import ANY, Claim
from seqaudit.instruments.proof.graph import BoxGraph
from seqaudit.instruments.proof.tuning.optimiser import Group
from seqaudit.instruments.proof.tuning.smooth import SmoothNetwork, linear, sides

_BATCH = 192  # steps of the graph
_SLACK = 0.005  # by which an image should stay clear of the walls
_WANTED_LEAD = 2.0
_PROBE_NORM = 4.0
_PROBE_ENOUGH = 0.1  # nats
_HEAD_WEIGHT, _GATE_WEIGHT = 0.3, 0.1
_BOX_RATE, _PROBE_RATE = 0.02, 0.01


class BoxLoss:
    """Owns boxes that are trained along with the weights, and a probe that keeps them apart.

    The cheapest way to make images fit is to let all boxes collapse into one. So a linear probe of
    bounded size must still tell, from any point of an image, which state it stands for.
    """

    def __init__(
        self,
        network: SmoothNetwork,
        claim: Claim,
        graph: BoxGraph,
        probed: Ints,
        rng: np.random.Generator,
    ) -> None:
        """`probed` are the positions in a state that the probe reads."""
        self._rng, on_device = rng, network.tensor
        self._sources, self._symbols, self._targets = map(on_device, graph.edges)
        self._states, self._probed = on_device(graph.states), on_device(probed)
        answers = on_device(claim.answers[graph.states])
        self._judged = (answers != ANY).nonzero()[:, 0]
        self._answers = answers[self._judged]
        self._offsets = on_device(claim.offsets).float()

        centres = self._observed(network)
        spread = (centres - centres.mean(0))[:, probed]
        directions = on_device(rng.normal(0, 1e-3, (len(claim.answers), len(probed)))).float()
        self._probe = functional.normalize(directions.index_add(0, self._states, spread))
        self._probe_bias = centres.new_zeros(len(directions))
        self._centres, self._radii = centres, torch.full_like(centres, 0.05)
        for group in self.groups():
            group.tensor.requires_grad_()
        self._urgency = np.ones(len(self._sources))
        self._fitting = np.zeros(len(self._sources), bool)

    @property
    def fitting(self) -> float:
        """The share of steps whose images were inside when they were last drawn."""
        return float(self._fitting.mean())

    def groups(self) -> list[Group]:
        return [
            Group(self._centres, 0.8, _BOX_RATE),
            Group(self._radii, 1.0, _BOX_RATE),
            Group(self._probe, 1.0, _PROBE_RATE),
            Group(self._probe_bias, 1.0, _PROBE_RATE),
        ]

    def __call__(self, network: SmoothNetwork, least_radius: float) -> Tensor:
        with torch.no_grad():
            self._radii.clamp_(min=max(least_radius, _SLACK))
            scales = (1 + self._centres**2).sqrt()  # an LSTM's c and a ReLU have no fixed range
        boxes = self._centres + sides(network.device) * scales * self._radii
        boxes = torch.cat([network.start().expand(2, 1, -1), boxes[:, 1:]], 1)
        drawn, weights = self._draw()
        targets = self._targets[drawn]
        used, sources = self._sources[drawn].unique(return_inverse=True)
        images = network.step(boxes.index_select(1, used), self._symbols[drawn], sources)
        # A forget or update gate above one half carries old error forward. That is penalised, so
        # that the network learns to write its state anew at each step.
        open_gates = sum(keep.relu().sum(1).mean() for keep in network.keeps)

        beyond = (images - boxes.index_select(1, targets)) * (
            sides(network.device) / scales[targets]
        )
        self._note(drawn, beyond.detach().amax((0, 2)).nan_to_num(1, 1).cpu().numpy())
        misfit = (beyond + _SLACK).relu().square().sum((0, 2)) + self._confusion(images, targets)
        leads = network.leads(boxes[:, self._judged], self._answers, self._offsets)
        shortfall = (_WANTED_LEAD - leads).relu().mean()
        return (misfit * weights).mean() + _HEAD_WEIGHT * shortfall + _GATE_WEIGHT * open_gates

    def _confusion(self, images: Tensor, targets: Tensor) -> Tensor:
        weight = _PROBE_NORM * functional.normalize(self._probe)
        low, high = linear(images.index_select(2, self._probed), weight, self._probe_bias)
        states = self._states[targets]
        worst = high.scatter(1, states[:, None], low.gather(1, states[:, None]))
        return (functional.cross_entropy(worst, states, reduction="none") - _PROBE_ENOUGH).relu()

    def _draw(self) -> tuple[Ints, Tensor | float]:
        """Steps that keep failing are drawn more often or, if all are taken, weigh more."""
        count, shares = len(self._urgency), self._urgency / self._urgency.sum()
        if count <= _BATCH:
            return np.arange(count), self._centres.new_tensor(shares * count)
        return self._rng.choice(count, _BATCH, replace=False, p=shares), 1.0

    def _note(self, drawn: Ints, overshoots: np.ndarray) -> None:
        self._fitting[drawn] = overshoots <= 0
        urgency = ((overshoots + _SLACK).clip(0, 10) + 0.01) ** 2
        self._urgency[drawn] += 0.1 * (urgency - self._urgency[drawn])

    @torch.no_grad()
    def _observed(self, network: SmoothNetwork) -> Tensor:
        """For each box, the mean of the states that short words lead to."""
        centres = network.start()[0].repeat(len(self._states), 1)
        seen = torch.arange(len(centres), device=network.device) == 0

        def advance(steps: Tensor) -> None:
            sums, arrivals = torch.zeros_like(centres), centres.new_zeros(len(centres), 1)
            for part in steps.nonzero()[:, 0].split(8 * _BATCH):
                points = network.step(centres[None], self._symbols[part], self._sources[part])[0]
                sums.index_add_(0, self._targets[part], points)
                arrivals.index_add_(0, self._targets[part], centres.new_ones(len(part), 1))
            centres.copy_(torch.where(arrivals > 0, sums / arrivals, centres))
            seen.logical_or_(arrivals[:, 0] > 0)

        while (onward := seen[self._sources] & ~seen[self._targets]).any():
            advance(onward)
        for _ in range(2):
            advance(seen[self._sources])
        return centres
