"""A word-level LSTM trained on running text, with its state carried from batch to batch.

`train` starts each sentence afresh, and so could never teach a network to use distant words.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary_files import open_vocabulary
from seqaudit.models.capabilities.scorer import Scorer
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.conventions.request import Request
from seqaudit.models.open import open_model
from seqaudit.training.loop import Loss, Objective, Score, pass_on_interrupt, seeded, train
from seqaudit.training.policy import Policy

_UNKNOWN = "<unk>"
_ROWS, _STEPS = 16, 50
_HELD_OUT = 0.05
_FEWEST_WORDS = 2000
_PATIENCE = 3

_State = tuple[Tensor, Tensor] | None


@dataclass(frozen=True)
class Recipe:
    vocabulary: int
    hidden: int
    layers: int
    dropout: float
    learning_rate: float
    epochs: int


class _Network(nn.Module):
    def __init__(self, counts: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.dropout = nn.Dropout(recipe.dropout)
        self.embedding = nn.Embedding(len(counts), recipe.hidden)
        between = recipe.dropout if recipe.layers > 1 else 0.0
        self.rnn = nn.LSTM(recipe.hidden, recipe.hidden, recipe.layers, dropout=between)
        self.fc = nn.Linear(recipe.hidden, len(counts))
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.fc.weight = self.embedding.weight
        self.fc.bias.data = ((counts + 1) / (counts + 1).sum()).log()  # starts as a unigram model

    def forward(self, words: Tensor, state: _State) -> tuple[Tensor, _State]:
        outputs, (h, c) = self.rnn(self.dropout(self.embedding(words)), state)
        return self.fc(self.dropout(outputs).flatten(0, 1)), (h.detach(), c.detach())


class _NextWords(Objective[tuple[Tensor, int]]):
    """A batch is a text, as [steps, rows], and the step from which to read on."""

    def __init__(self, network: _Network, training: Tensor, held_out: Tensor) -> None:
        self.network, self._training, self._held_out = network, training, held_out
        self._state: _State = None

    def batches(self) -> list[tuple[Tensor, int]]:
        return _stretches(self._training)

    def loss(self, batch: tuple[Tensor, int]) -> Loss:
        text, at = batch
        part = text[at : at + _STEPS + 1]
        logits, self._state = self.network(part[:-1], self._state if at else None)
        return Loss(functional.cross_entropy(logits, part[1:].flatten()), len(logits))

    def dev_score(self) -> Score:
        return Score.of(map(self.loss, _stretches(self._held_out)))


def _stretches(text: Tensor) -> list[tuple[Tensor, int]]:
    return [(text, at) for at in range(0, len(text) - 1, _STEPS)]


def train_on_text(words: Sequence[str], recipe: Recipe, seed: int, device: str) -> Scorer:
    """The weights of the epoch that does best on the last twentieth of the text."""
    if len(words) < _FEWEST_WORDS:
        raise InputError(f"The text to learn from needs at least {_FEWEST_WORDS:,} words.")
    commonest = (word for word, _ in Counter(words).most_common(recipe.vocabulary))
    tokens = list(dict.fromkeys([_UNKNOWN, *commonest]))
    rows, place = {token: row for row, token in enumerate(tokens)}, torch_device(device)
    text = torch.tensor([rows.get(word, 0) for word in words])
    training, held_out = (
        part[: len(part) // _ROWS * _ROWS].view(_ROWS, -1).T.contiguous().to(place)
        for part in text.tensor_split([round(len(text) * (1 - _HELD_OUT))])
    )
    counts = training.cpu().flatten().bincount(minlength=len(tokens))
    stalls = range(1, _PATIENCE)
    policy = Policy(recipe.epochs, _PATIENCE, recipe.learning_rate, stalls, max_gradient_norm=0.5)
    with seeded(seed):
        trained = train(_NextWords(_Network(counts, recipe), training, held_out), policy, device)
    pass_on_interrupt(trained.ending)
    request = Request(open_vocabulary(None, tokens, None), task="language-model")
    return open_model(trained.best, request).model.scorer(device)
