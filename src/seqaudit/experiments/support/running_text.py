"""A word-level LSTM trained on running text, with its state carried from batch to batch.

`train` starts each sentence afresh, and so could never teach a network to use distant words.
"""

import copy
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.data.vocabulary_files import open_vocabulary
from seqaudit.models.capabilities.scorer import Scorer
from seqaudit.models.compute.batches import torch_device
from seqaudit.models.conventions.request import Request
from seqaudit.models.open import open_model

_UNKNOWN = "<unk>"
_ROWS, _STEPS = 16, 50
_HELD_OUT = 0.05
_FEWEST_WORDS = 2000
_PATIENCE = 3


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
        between = recipe.dropout * (recipe.layers > 1)
        self.rnn = nn.LSTM(recipe.hidden, recipe.hidden, recipe.layers, dropout=between)
        self.fc = nn.Linear(recipe.hidden, len(counts))
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.fc.weight = self.embedding.weight
        self.fc.bias.data = ((counts + 1) / (counts + 1).sum()).log()  # starts as a unigram model

    def through(self, text: Tensor, optimiser: torch.optim.Optimizer | None = None) -> float:
        """The mean loss on `text`, [steps, rows]. With an optimiser, it learns on the way."""
        self.train(optimiser is not None)
        total, state = 0.0, None
        for at in range(0, len(text) - 1, _STEPS):
            part = text[at : at + _STEPS + 1]
            with torch.set_grad_enabled(self.training):
                states, state = self.rnn(self.dropout(self.embedding(part[:-1])), state)
                logits = self.fc(self.dropout(states).flatten(0, 1))
                loss = functional.cross_entropy(logits, part[1:].flatten())
            if optimiser:
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self.parameters(), 0.5)
                optimiser.step()
            state = state[0].detach(), state[1].detach()
            total += loss.item() * (len(part) - 1)
        return total / (len(text) - 1)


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
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = _Network(training.cpu().flatten().bincount(minlength=len(tokens)), recipe).to(
            place
        )
        optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
        losses, best = [math.inf], network.state_dict()
        while len(losses) <= recipe.epochs and min(losses) in losses[-_PATIENCE:]:
            report_progress(f"Training, epoch {len(losses)} of at most {recipe.epochs}")
            network.through(training, optimiser)
            losses.append(network.through(held_out))
            if losses[-1] == min(losses):
                best = copy.deepcopy(network.state_dict())
            else:
                optimiser.param_groups[0]["lr"] /= 2
    request = Request(open_vocabulary(None, tokens, None), task="language-model")
    return open_model({name: tensor.cpu() for name, tensor in best.items()}, request).model.scorer(
        device
    )
