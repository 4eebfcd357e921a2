"""A network that does one step at a time, as a `Stepper`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.calling import Runner, as_logits

if TYPE_CHECKING:
    from seqaudit.models.formats.one_step import OneStep

_CHUNK = 4096
_CHUNK_OF_SINGLE_WORDS = 128


def loop_stepper(cell: "OneStep", form: Runner, card: ModelCard) -> Stepper | None:
    """None if words are padded or cut, since a state then does not follow from its prefix's."""
    if card.framing.limit is not None:
        return None
    return LoopStepper(cell, form, card)


class LoopStepper(Stepper):
    """A state is the network's own, and then its logits, which may depend on the state before."""

    recurrent = True

    def __init__(self, cell: "OneStep", form: Runner, card: ModelCard) -> None:
        form = form.under(card)
        self._cell, self._form, self._card = cell, form, card
        self._rows = np.array(card.symbols.rows)
        self._chunk = _CHUNK_OF_SINGLE_WORDS if cell.axis is None else _CHUNK
        self._width = cell.start.shape[1]
        framing = card.framing
        self._eos = framing.eos
        first = self._rows[0] if framing.bos is None else framing.bos
        self._start = self._advance(cell.start, np.array([first]))
        if framing.bos is None:  # there is no output before the first step
            self._start = torch.cat([cell.start, torch.zeros_like(self._logits(self._start))], 1)
        self.state_bytes = 4 * self._start.shape[1]

    def vectors(self, states: Tensor, budget: Budget) -> Floats:
        return states[:, : self._width].numpy()

    def start(self) -> Tensor:
        return self._start

    def empty(self, count: int) -> Tensor:
        return torch.empty((count, self._start.shape[1]))

    def take(self, states: Tensor, rows: Ints) -> Tensor:
        return states[torch.from_numpy(rows)]

    def step(self, states: Tensor, symbols: Ints) -> Tensor:
        self.work += len(symbols)
        return self._advance(states, self._rows[symbols]) if len(symbols) else states

    def successors(self, states: Tensor) -> Tensor:
        symbols = np.tile(np.arange(len(self._rows)), len(states))
        return self.step(states.repeat_interleave(len(self._rows), 0), symbols)

    def scores(self, states: Tensor, budget: Budget) -> Floats:
        if self._eos is not None and len(states):
            states = self._advance(states, np.full(len(states), self._eos))
        return self._card.accepting_last(self._logits(states).numpy().copy())

    def run(self, states: Tensor, origins: Ints, words: Words, budget: Budget) -> Floats:
        scores = self._room_for(len(words))
        for owners, length, level in self._levels(states, origins, words, budget):
            ended = np.flatnonzero(words.lengths[owners] == length)
            scores[owners[ended]] = self.scores(self.take(level, ended), budget)
        return scores

    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        scores, slots = self._room_for(len(words) + words.lengths.sum()), words.prefix_starts()
        origins = np.zeros(len(words), np.int64)
        for owners, length, level in self._levels(self._start, origins, words, budget):
            scores[slots[owners] + length] = self.scores(level, budget)
        return scores

    def _levels(
        self, states: Tensor, origins: Ints, words: Words, budget: Budget
    ) -> Iterator[tuple[Ints, int, Tensor]]:
        """The words that reach each length, that length, and their states there."""
        for at in range(0, len(words), self._chunk):
            order, columns = words[at : at + self._chunk].columns()
            owners = at + order
            level = self.take(states, origins[owners])
            yield owners, 0, level
            for length, symbols in enumerate(columns, 1):
                budget.check()
                level = self.step(level[: len(symbols)], symbols)
                yield owners[: len(symbols)], length, level

    def _advance(self, states: Tensor, rows: Ints) -> Tensor:
        parts = []
        with self._cell.scope():
            for at in range(0, len(rows), _CHUNK):
                x = torch.from_numpy(self._form.arrange(rows[at : at + _CHUNK, None])[:, 0])
                outputs, new = self._cell.advance(x, states[at : at + _CHUNK, : self._width])
                logits = as_logits(outputs.numpy(), self._card, "The model")
                parts.append(torch.cat([new, torch.from_numpy(logits)], 1))
        return torch.cat(parts)

    def _logits(self, states: Tensor) -> Tensor:
        return states[:, self._width :]

    def _room_for(self, count: int) -> Floats:
        return np.empty((count, self._start.shape[1] - self._width), np.float32)
