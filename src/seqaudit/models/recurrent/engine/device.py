"""The engine on a GPU: a recurrent network as a `Stepper` whose steps are torch's."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.head import Dense, apply_head
from seqaudit.models.recurrent.engine.device_cells import device_cell
from seqaudit.models.recurrent.weights import RecurrentWeights

Answer = TypeVar("Answer")

_CHUNK_FLOATS = 2**26  # of one layer's gates
_BREADTH = 32
_SMALLEST_CHUNK = 64
_CHUNKS_PER_RUN = 8  # words that advance together, and so can share prefixes
_SHARING_FROM = 256  # words; in smaller batches, finding shared prefixes costs more than it saves


def _shrinking(method: Callable[..., Answer]) -> Callable[..., Answer]:
    """When the device runs out of memory, try again with chunks of half the size."""

    @wraps(method)
    def retried(self: "DeviceStepper", *arguments: object) -> Answer:
        while True:
            try:
                return method(self, *arguments)
            except torch.OutOfMemoryError:
                if self._chunk <= _SMALLEST_CHUNK:
                    raise InputError("The device is out of memory. Try --device cpu.") from None
                self._chunk //= 2

    return retried


class DeviceStepper(Stepper):
    """States are those of `CompiledStepper`. The head reads the top layer's h, and
    `FramedStepper` adds other read-outs and special tokens."""

    recurrent = True
    breadth = _BREADTH

    def __init__(self, weights: RecurrentWeights, rows: list[int], device: torch.device) -> None:
        """`rows` are the embedding rows of the alphabet's symbols."""
        self.device = device
        self._cells = [device_cell(layer, device) for layer in weights.layers]
        # Embedding, first input matrix and bias, folded into a row for each symbol.
        self._driven_by_symbol = self._cells[0].from_input(weights.embedding[rows].to(device))
        self._symbols = len(rows)

        parts = [part for cell in self._cells for part in cell.initial]
        self._start = torch.cat(parts)[None]
        self._part_widths = [len(part) for part in parts]
        self.state_bytes = 4 * self._start.shape[1]
        top = self._start.shape[1] - sum(map(len, self._cells[-1].initial))
        self._top = slice(top, top + self._cells[-1].hidden)

        head = (*weights.head[:-1], weights.head[-1].with_two_or_more())
        self._head = [Dense(x.weight.to(device), x.bias.to(device), x.activation) for x in head]
        self._classes = max(2, weights.outputs)

        widest = max(len(layer.input_bias) for layer in weights.layers)
        self._chunk = max(_SMALLEST_CHUNK, _CHUNK_FLOATS // widest)

    def on_host(self, states: Tensor) -> Floats:
        return states.cpu().numpy()

    def on_device(self, states: Floats) -> Tensor:
        return torch.from_numpy(states).to(self.device)

    def start(self) -> Tensor:
        return self._start

    def empty(self, count: int) -> Tensor:
        return torch.empty((count, self._start.shape[1]), device=self.device)

    def take(self, states: Tensor, rows: Ints) -> Tensor:
        return states.index_select(0, self._upload(rows))

    @_shrinking
    def step(self, states: Tensor, symbols: Ints) -> Tensor:
        if len(symbols) <= self._chunk:
            return self._step_chunk(states, symbols)
        chunks = [slice(at, at + self._chunk) for at in range(0, len(symbols), self._chunk)]
        return torch.cat([self._step_chunk(states[chunk], symbols[chunk]) for chunk in chunks])

    def _step_chunk(self, states: Tensor, symbols: Ints) -> Tensor:
        self.work += len(symbols)
        old = states.split_with_sizes(self._part_widths, 1)
        new: list[Tensor] = []
        below = None
        for cell in self._cells:
            own = old[len(new) : len(new) + len(cell.initial)]
            if below is None:
                driven = self.take(self._driven_by_symbol, symbols)
            else:
                driven = cell.from_input(below)
            parts = cell.finish(driven, cell.prepare(own[0]), own)
            below = parts[0]
            new += parts
        return torch.cat(new, 1) if len(new) > 1 else new[0]

    @_shrinking
    def successors(self, states: Tensor) -> Tensor:
        count, per_chunk = states.shape[0], max(1, self._chunk // self._symbols)
        result = self.empty(count * self._symbols)
        by_parent = result.view(count, self._symbols, result.shape[1])
        for at in range(0, count, per_chunk):
            self._expand(states[at : at + per_chunk], by_parent[at : at + per_chunk])
        self.work += count * self._symbols
        return result

    def _expand(self, states: Tensor, out: Tensor) -> None:
        """Every layer's recurrent product is computed once a state, not once a successor."""
        old = states.unsqueeze(1).split_with_sizes(self._part_widths, 2)
        new: list[Tensor] = []
        below = None
        for cell in self._cells:
            own = old[len(new) : len(new) + len(cell.initial)]
            if below is None:
                driven = self._driven_by_symbol
            else:
                driven = cell.from_input(below.flatten(0, 1)).view(*out.shape[:2], -1)
            parts = cell.finish(driven, cell.prepare(own[0].squeeze(1)).unsqueeze(1), own)
            below = parts[0]
            new += parts
        torch.cat(new, 2, out=out)

    def scores(self, states: Tensor, budget: Budget) -> Floats:
        return self.on_host(self._logits(states))

    @_shrinking
    def run(self, states: Tensor, origins: Ints, words: Words, budget: Budget) -> Floats:
        scores = np.empty((len(words), self._classes), np.float32)
        for chunk in self._batches(words):
            order, ends = self._ends(states, origins[chunk], words[chunk], budget)
            scores[chunk][order] = self.on_host(self._logits(ends))
        return scores

    @_shrinking
    def advance(self, states: Tensor, origins: Ints, words: Words, budget: Budget) -> Tensor:
        reached = [self.empty(0)]
        for chunk in self._batches(words):
            order, ends = self._ends(states, origins[chunk], words[chunk], budget)
            reached.append(self.take(ends, order.argsort()))
        return torch.cat(reached)

    def run_along(self, states: Tensor, words: Words, budget: Budget) -> Floats:
        return self._along(states, np.arange(len(words)), words, budget)

    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        return self._along(self._start, np.zeros(len(words), np.int64), words, budget)

    @_shrinking
    def _along(self, states: Tensor, origins: Ints, words: Words, budget: Budget) -> Floats:
        scores = np.empty((len(words) + words.lengths.sum(), self._classes), np.float32)
        slots = words.prefix_starts()
        for chunk in self._batches(words):
            order, levels = self._levels(states, origins[chunk], words[chunk], budget)
            first_slots = slots[chunk][order]
            logits, places = [], []
            for length, (current, rows, reaching, _) in enumerate(levels):
                level = self._logits(current)
                logits.append(level if rows is None else self.take(level, rows))
                places.append(first_slots[:reaching] + length)
            scores[np.concatenate(places)] = self.on_host(torch.cat(logits))  # one wait a batch
        return scores

    def _batches(self, words: Words) -> list[slice]:
        size = _CHUNKS_PER_RUN * self._chunk
        return [slice(at, at + size) for at in range(0, len(words), size)]

    def _ends(
        self, states: Tensor, origins: Ints, words: Words, budget: Budget
    ) -> tuple[Ints, Tensor]:
        """An order of the words, and the state that each ends in, in that order."""
        order, levels = self._levels(states, origins, words, budget)
        ended = []
        for current, rows, reaching, going_on in levels:
            if going_on < reaching:
                done = slice(going_on, reaching)
                ended.append(current[done] if rows is None else self.take(current, rows[done]))
        return order, torch.cat(ended[::-1])

    def _levels(
        self, states: Tensor, origins: Ints, words: Words, budget: Budget
    ) -> tuple[Ints, Iterator[tuple[Tensor, Ints | None, int, int]]]:
        """Walk the words' prefix tree, longest word first.

        Each level gives its states, the row of each word that reaches it (None once the words have
        parted, and word i has row i), how many words reach it, and how many go on.
        """
        order, columns = words.columns()

        def walk() -> Iterator[tuple[Tensor, Ints | None, int, int]]:
            current, reaching = self.take(states, origins[order]), len(words)
            rows: Ints | None = None
            if reaching >= _SHARING_FROM:
                distinct, rows = np.unique(origins[order], return_inverse=True)
                current = self.take(states, distinct)
            for symbols in columns:
                budget.check()
                count = len(symbols)
                yield current, rows, reaching, count
                if rows is None:
                    current = self.step(current if count == reaching else current[:count], symbols)
                elif count < _SHARING_FROM or current.shape[0] == reaching:
                    current, rows = self.step(self.take(current, rows[:count]), symbols), None
                else:
                    edges = rows[:count] * self._symbols + symbols
                    edges, rows = np.unique(edges, return_inverse=True)
                    parents, symbols = np.divmod(edges, self._symbols)
                    current = self.step(self.take(current, parents), symbols)
                reaching = count
            yield current, rows, reaching, 0

        return order, walk()

    def _logits(self, states: Tensor) -> Tensor:
        return apply_head(self._head, states[:, self._top])

    def _upload(self, indices: Ints) -> Tensor:
        return torch.from_numpy(indices).to(self.device, non_blocking=True)
