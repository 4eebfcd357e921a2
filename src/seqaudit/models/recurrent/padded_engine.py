"""The engine for left-to-right networks whose input is padded or cut to a length.

With padding on the left, or a cut there, one more symbol changes how all earlier ones are read.
So a state keeps those symbols, and the network reads them only when an answer or a vector is asked
for. It then starts from its stored state after that much padding, and a word costs its own length.
Padding on the right is run at each answer.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.framed_engine import recurrent_stepper
from seqaudit.models.recurrent.weights import RecurrentWeights

_CHUNK_FLOATS = 2**18  # of states, so that the copies made on the way stay small
_SMALLEST_CHUNK = 256


class PaddedStepper(Stepper):
    """A state is one row: the network's vector, whether that is up to date, how many symbols of
    the word count, and the last of those symbols. The vector precedes any end token or padding."""

    recurrent = False

    def __init__(self, weights: RecurrentWeights, rows: list[int], device: torch.device) -> None:
        framing = weights.framing
        specials = [framing.bos or 0, framing.eos or 0, framing.pad or 0]
        bare = replace(weights, framing=Framing())
        self._network = recurrent_stepper(bare, [*rows, *specials], device)
        self._device = device
        self._symbols = len(rows)
        bos, eos, pad = range(len(rows), len(rows) + 3)
        opening = [] if framing.bos is None else [bos]
        closing = [] if framing.eos is None else [eos]

        filled = 0
        if framing.pad is not None and framing.pad_to is not None:
            filled = max(0, framing.pad_to - len(opening) - len(closing))
        self._left, self._right = (filled, 0) if framing.pad_side == "left" else (0, filled)
        self._room = framing.room
        self._cuts_left = self._room is not None and framing.truncate != "right"
        self._kept = self._room if self._room is not None and self._cuts_left else self._left
        self._closing = np.array(closing + [pad] * self._right, np.int64)

        padded = [self._network.start()]
        for _ in range(self._left):
            padded.append(self._network.step(padded[-1], np.array([pad])))
        self._origins = torch.cat(padded)  # row k has read k padding tokens
        if opening:
            self._origins = self._network.step(self._origins, np.full(len(padded), bos))
        self._width = self._origins.shape[1]
        self.state_bytes = 4 * (self._width + 2 + self._kept)
        self.breadth = self._network.breadth
        self.window = self._room

    @property
    def has_vectors(self) -> bool:
        return True

    def start(self) -> Tensor:
        rest = torch.tensor([[1.0, 0.0] + [0.0] * self._kept], device=self._device)
        return torch.cat([self._origins[-1:], rest], 1)

    def empty(self, count: int) -> Tensor:
        return torch.empty((count, self.state_bytes // 4), device=self._device)

    def take(self, states: Tensor, rows: Ints) -> Tensor:
        return self._network.take(states, rows)

    def step(self, states: Tensor, symbols: Ints) -> Tensor:
        return self._extended(states, np.arange(len(symbols)), symbols)

    def successors(self, states: Tensor) -> Tensor:
        parents, symbols = np.divmod(np.arange(len(states) * self._symbols), self._symbols)
        return self._extended(states, parents, symbols)

    def vectors(self, states: Tensor, budget: Budget) -> Tensor:
        """They are written into `states`, so that no word is read twice."""
        is_read, lengths = self._marks(states)
        unread = np.flatnonzero(~is_read)
        for chunk in self._chunks(len(unread)):
            rows = unread[chunk]
            vectors = self._read_siblings(self._words(states, rows, lengths[rows]), budget)
            with torch.inference_mode():  # `states` may have been made in that mode
                marked = torch.cat([vectors, vectors.new_ones((len(rows), 1))], 1)
                states[self._upload(rows), : self._width + 1] = marked
        return states[:, : self._width]

    def scores(self, states: Tensor, budget: Budget) -> Floats:
        return self._answers(self.vectors(states, budget), self._marks(states)[1], budget)

    def run(self, states: Tensor, origins: Ints, words: Words, budget: Budget) -> Floats:
        scores = [
            self._answers(*self._continued(states, origins[chunk], words[chunk], budget), budget)
            for chunk in self._chunks(len(words))
        ]
        return np.concatenate(scores) if scores else self.scores(self.start()[:0], budget)

    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        owners, lengths = words.prefix_owners()
        return self.run(self.start(), np.zeros_like(owners), words[owners].before(lengths), budget)

    def _extended(self, states: Tensor, parents: Ints, symbols: Ints) -> Tensor:
        """Each parent's word and one more symbol. It is read now only if it cannot be kept."""
        new, width = self.take(states, parents), self._width
        before = self._marks(states)[1][parents]
        lengths = self._counted(before + 1)
        changed = np.flatnonzero((lengths > before) | self._cuts_left)
        rows, is_long = self._upload(changed), lengths[changed] > self._kept
        new[rows, width] = self._upload(is_long.astype(np.float32))
        new[rows, width + 1] = self._upload(lengths[changed].astype(np.float32))
        if self._kept:
            new[rows, width + 2 : -1] = new[rows, width + 3 :]
            new[rows, -1] = self._upload(symbols[changed].astype(np.float32))
        if len(long := changed[is_long]):
            distinct, places = np.unique(parents[long], return_inverse=True)
            old = self.take(self.vectors(self.take(states, distinct), Budget()), places)
            new[self._upload(long), :width] = self._network.step(old, symbols[long])
        return new

    def _continued(
        self, states: Tensor, origins: Ints, words: Words, budget: Budget
    ) -> tuple[Tensor, Ints]:
        """The vector after each word is read from its origin, and how many symbols then count."""
        distinct, origins = np.unique(origins, return_inverse=True)
        states = self.take(states, distinct)
        is_read, before = (mark[origins] for mark in self._marks(states))
        lengths = self._counted(before + words.lengths)
        if not self._cuts_left:
            words = words.before(lengths - before)
        # An origin's vector is of use if the word has not slid, and no padding has to give way.
        goes_on = is_read & (lengths == before + words.lengths) & (before >= self._left)
        words = self._words(states, origins, np.where(goes_on, 0, before)) + words
        words = words.after(np.maximum(words.lengths - lengths, 0))
        starts = torch.cat([states[:, : self._width], self._origins])
        origins = np.where(goes_on, origins, len(states) + self._padding(lengths))
        return self._network.advance(starts, origins, words, budget), lengths

    def _read_siblings(self, words: Words, budget: Budget) -> Tensor:
        """Successors lie side by side and differ in their last symbol, so a stem is read once."""
        stems = words.before(words.lengths - 1)
        hashes = stems.hashes()
        is_first = np.append(True, (hashes[1:] != hashes[:-1]) | (np.diff(words.lengths) != 0))
        origins = self._padding(words.lengths[is_first])
        read = self._network.advance(self._origins, origins, stems[is_first], budget)
        last = words.after(stems.lengths).flat()
        return self._network.step(self.take(read, is_first.cumsum() - 1), last)

    def _answers(self, vectors: Tensor, lengths: Ints, budget: Budget) -> Floats:
        self.work += len(lengths)
        if not len(self._closing):
            return self._network.scores(vectors, budget)
        left_over = len(self._closing) - np.minimum(lengths, self._right)
        endings = Words(self._closing, np.zeros_like(lengths), left_over)
        return self._network.run(vectors, np.arange(len(lengths)), endings, budget)

    def _marks(self, states: Tensor) -> tuple[Bools, Ints]:
        marks = states[:, self._width : self._width + 2].cpu().numpy()
        return marks[:, 0] > 0, marks[:, 1].astype(np.int64)

    def _words(self, states: Tensor, rows: Ints, lengths: Ints) -> Words:
        """The last `lengths` symbols that these rows keep."""
        kept = self.take(states[:, self._width + 2 :], rows).cpu().numpy().astype(np.int64)
        return Words.rows(kept).after(self._kept - lengths)

    def _counted(self, lengths: Ints) -> Ints:
        return lengths if self._room is None else np.minimum(lengths, self._room)

    def _padding(self, lengths: Ints) -> Ints:
        return np.maximum(self._left - lengths, 0)

    def _chunks(self, count: int) -> list[slice]:
        size = self.breadth * max(_SMALLEST_CHUNK, _CHUNK_FLOATS // (self.state_bytes // 4))
        return [slice(at, at + size) for at in range(0, count, size)]

    def _upload(self, values: Ints | Floats) -> Tensor:
        return torch.from_numpy(values).to(self._device)
