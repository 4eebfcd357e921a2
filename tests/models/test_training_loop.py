import math

import pytest
import torch

from seqaudit.training.loop import Loss, Objective, Score, train
from seqaudit.training.policy import Policy
from seqaudit.training.run import Schedule


class Scripted(Objective):
    """Its one weight is the number of the epoch, and its development losses are given."""

    def __init__(self, *dev_losses):
        self.network, self.dev_losses = torch.nn.Linear(1, 1, bias=False), dev_losses
        self.epoch = 0

    def batches(self):
        self.epoch += 1
        self.network.weight.data.fill_(self.epoch)
        return [None]

    def loss(self, batch):
        return Loss(0 * self.network.weight.sum() + 1, 1)

    def dev_score(self):
        if self.epoch > len(self.dev_losses):
            raise KeyboardInterrupt
        return Score(self.dev_losses[self.epoch - 1], 0.9)


def test_early_stopping_keeps_the_best_epoch_and_lowers_the_rate():
    policy = Schedule(patience=3, learning_rate=1).policy()
    trained = train(Scripted(0.5, 0.3, 0.4, 0.35, 0.6), policy, "cpu")
    assert (trained.ending, trained.best["weight"].item()) == ("no-progress", 2)
    assert [epoch.learning_rate for epoch in trained.history] == [1, 1, 1, 0.5, 0.25]


@pytest.mark.parametrize(("more", "ending"), [((), "interrupted"), ((math.nan,), "diverged")])
def test_a_broken_epoch_leaves_the_network_at_its_best(more, ending):
    objective = Scripted(0.5, 0.3, 0.4, *more)
    trained = train(objective, Policy(9, 9, 1), "cpu")
    assert (trained.ending, len(trained.history)) == (ending, 3)
    assert objective.network.weight.item() == 2 and not objective.network.training


@pytest.mark.parametrize(("keeps", "best"), [(True, 2), (False, 1)])
def test_a_small_gain_is_no_progress(keeps, best):
    policy = Policy(9, 1, 1, least_gain=0.1, keeps_any_gain=keeps)
    trained = train(Scripted(0.5, 0.45), policy, "cpu")
    assert (trained.ending, trained.best["weight"].item()) == ("no-progress", best)
