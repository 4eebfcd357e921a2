from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqaudit.commands.reproduce.experiments.diagnostic_classifiers import arithmetic
from seqaudit.commands.reproduce.experiments.diagnostic_classifiers.details import Details, Probed
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.probes import probe_top_layer
from seqaudit.data.corpus import read_corpus
from seqaudit.data.vocabulary import Vocabulary
from seqaudit.instruments.probing.catalogue import Question
from seqaudit.instruments.probing.label_tasks import function_task
from seqaudit.instruments.probing.layer_probes import Plan
from seqaudit.instruments.probing.splits import split_text
from seqaudit.models.capabilities.encoder import Encoder, Pooling
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.recurrent.encoder import RecurrentEncoder
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights
from seqaudit.reporting import phrases
from seqaudit.training.loop import Loss, Objective, Score, pass_on_interrupt, seeded, train
from seqaudit.training.policy import Policy

SOURCE = (
    "Hupkes, Veldhoen and Zuidema, Visualisation and 'diagnostic classifiers' reveal how recurrent "
    "and recursive neural networks process hierarchical structure, JAIR 2018"
)

_TRAINED_ON = (1, 2, 4, 5, 7)  # numbers in an expression
_TESTED_ON = range(1, 10)
_STRATEGIES = {"cumulative": arithmetic.cumulative, "recursive": arithmetic.recursive}
_UNITS, _BATCH, _SCALE = 15, 128, 10.0
_POLICY = Policy(epochs=1, patience=1, learning_rate=0.02, max_gradient_norm=1.0, one_cycle=True)


class _Calculator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(arithmetic.TOKENS), 2)
        self.rnn = nn.GRU(2, _UNITS, batch_first=True)
        self.head = nn.Linear(_UNITS, 1)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)

    def forward(self, tokens: Tensor) -> Tensor:
        return _SCALE * self.head(self.rnn(self.embedding(tokens))[0][:, -1])[:, 0]

    def encoder(self) -> Encoder:
        w, u, b, c = (tensor.detach().cpu() for tensor in self.rnn.parameters())
        layer = RecurrentLayer("gru", w, u, b, c, (torch.zeros(_UNITS),))
        weights = RecurrentWeights(self.embedding.weight.detach().cpu(), (layer,), ())
        return RecurrentEncoder(
            weights, Vocabulary(arithmetic.TOKENS), Description("GRU", ""), Pooling()
        )


def run(setting: Setting, notebook: Notebook) -> None:
    rng, device = np.random.default_rng(setting.seed), torch_device(setting.device)
    steps, count = setting.sized(4000, 30_000), setting.sized(1, 5)
    notebook.differences += [
        f"{phrases.count(count, 'network')} of {_UNITS} units, trained for {steps:,} steps. The "
        "strategies are our reading of the paper's, and only its finding is compared.",
    ]
    questions = _questions(rng, setting)
    tests = {numbers: _batch(numbers, 1000, rng, device) for numbers in _TESTED_ON}
    networks: list[Probed] = []
    for number in range(count):
        with seeded(setting.seed + number):
            sums = _Sums(steps, rng, device)
            pass_on_interrupt(train(sums, _POLICY, setting.device).ending)
        network = sums.network
        with torch.no_grad():
            errors = [float((network(x) - y).square().mean()) for x, y in tests.values()]
        probes = probe_top_layer(network.encoder(), questions, Plan(seed=setting.seed))
        networks.append(Probed(mse=errors, probes=probes))
        notebook.details = Details(
            numbers=list(tests),
            trained_on=_TRAINED_ON,
            variance=[float(y.var()) for _, y in tests.values()],
            networks=networks,
        )
    _conclude(networks, notebook)


def _conclude(networks: Sequence[Probed], notebook: Notebook) -> None:
    fits = {
        name: np.array([each.probes[f"{name} result"].score for each in networks])
        for name in _STRATEGIES
    }
    best, other = sorted(fits, key=lambda name: -fits[name].mean())
    wins = f"in {(fits[best] > fits[other]).sum()} of {len(networks)}"
    notebook.compare("The strategy that fits a GRU's states", "cumulative", f"{best}, {wins}")
    notebook.conclusion = (
        f"The {best} strategy fits best: a linear read-out of the state explains "
        f"{fits[best].mean():.0%} of the variance of its result at each step, against "
        f"{fits[other].mean():.0%} for the {other} one."
    )


def _questions(rng: np.random.Generator, setting: Setting) -> list[Question]:
    """Each strategy's result and sign at every step, on expressions of 2 to 9 numbers."""
    sizes = rng.choice(_TESTED_ON[1:], setting.sized(4000, 12_000))
    corpus = read_corpus({"text": [arithmetic.expression(size, rng) for size in sizes]})
    text = split_text(corpus, setting.seed)

    def part(strategy: Callable[..., Any], at: int) -> Callable[..., Any]:
        return lambda tokens: [step[at] for step in strategy(tokens)]

    return [
        Question(function_task(text, f"{name} {what}", part(strategy, at), None), {})
        for at, what in enumerate(("result", "sign"))
        for name, strategy in _STRATEGIES.items()
    ]


def _batch(
    numbers: int, count: int, rng: np.random.Generator, device: Any
) -> tuple[Tensor, Tensor]:
    expressions = [arithmetic.expression(numbers, rng) for _ in range(count)]
    rows = [list(map(arithmetic.TOKENS.index, tokens)) for tokens in expressions]
    values = [float(arithmetic.recursive(tokens)[-1][0]) for tokens in expressions]
    return torch.tensor(rows, device=device), torch.tensor(values, device=device)


class _Sums(Objective[int]):
    """The value of the whole expression alone. No step's target is ever shown.

    A batch is the number of a step, which draws from the expressions of one size.
    """

    network: _Calculator

    def __init__(self, steps: int, rng: np.random.Generator, device: torch.device) -> None:
        self.network, self._steps = _Calculator(), steps
        self._pools = [_batch(numbers, 3000, rng, device) for numbers in _TRAINED_ON]

    def batches(self) -> range:
        return range(self._steps)

    def loss(self, batch: int) -> Loss:
        tokens, values = self._pools[batch % len(self._pools)]
        chosen = torch.randint(len(values), (_BATCH,))
        return Loss(nn.functional.mse_loss(self.network(tokens[chosen]), values[chosen]), _BATCH)

    def dev_score(self) -> Score:
        """There is one epoch and so no choice to make, for which anything would be held out."""
        return Score.of(map(self.loss, range(len(self._pools))))
