"""The engine for left-to-right networks whose input is padded or cut to a length.

With padding on the left, or a cut there, one more symbol changes how all earlier ones are read.
So a state keeps those symbols, and the network reads them only when an answer or a vector is asked
for. It then starts from its stored state after that much padding, and a word costs its own length.
Padding on the right is run at each answer.
"""

from dataclasses import replace

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Bools, Floats, Ints, Words
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.conventions.framing import Framing
from seqaudit.models.recurrent.engine.choice import recurrent_stepper
from seqaudit.models.recurrent.weights import RecurrentWeights

_CHUNK_FLOATS = 2**18  # of states, so that the copies made on the way stay small
_SMALLEST_CHUNK = 256


class PaddedStepper(Stepper):
    """A state is one row: the network's vector, whether that is up to date, how many symbols of
    the word count, and the last of those symbols. The vector precedes any end token or padding."""

    recurrent = False

    def __init__(self, weights: RecurrentWeights, rows: list[int], device: str) -> None:
        framing = weights.framing
        specials = [framing.bos or 0, framing.eos or 0, framing.pad or 0]
        bare = replace(weights, framing=Framing())
        self._network = recurrent_stepper(bare, [*rows, *specials], device)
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

        network, padding = self._network, np.full(self._left, pad)
        # Row k has read k padding tokens.
        self._origins = network.on_host(network.trace(network.start(), padding, Budget()))
        if opening:
            self._origins = self._stepped(
                self._origins, np.arange(self._left + 1), np.full(self._left + 1, bos)
            )
        self._width = self._origins.shape[1]
        self.state_bytes = 4 * (self._width + 2 + self._kept)
        self.breadth = self._network.breadth
        self.window = self._room

    @property
    def has_vectors(self) -> bool:
        return True

    def start(self) -> Floats:
        return np.concatenate([self._origins[-1], [1, 0], np.zeros(self._kept)], dtype=np.float32)[
            None
        ]

    def empty(self, count: int) -> Floats:
        return np.empty((count, self.state_bytes // 4), np.float32)

    def take(self, states: Floats, rows: Ints) -> Floats:
        return states.take(rows, 0)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.step_from(states, np.arange(len(symbols)), symbols)

    def successors(self, states: Floats) -> Floats:
        parents, symbols = np.divmod(np.arange(len(states) * self._symbols), self._symbols)
        return self.step_from(states, parents, symbols)

    def vectors(self, states: Floats, budget: Budget) -> Floats:
        """They are written into `states`, so that no word is read twice."""
        is_read, lengths = self._marks(states)
        unread = np.flatnonzero(~is_read)
        for chunk in self._chunks(len(unread)):
            rows = unread[chunk]
            words = self._words(states, rows, lengths[rows])
            states[rows, : self._width], states[rows, self._width] = (
                self._read_siblings(words, budget),
                1,
            )
        return states[:, : self._width]

    def scores(self, states: Floats, budget: Budget) -> Floats:
        return self._answers(self.vectors(states, budget), self._marks(states)[1], budget)

    def run(self, states: Floats, origins: Ints, words: Words, budget: Budget) -> Floats:
        scores = [
            self._answers(*self._continued(states, origins[chunk], words[chunk], budget), budget)
            for chunk in self._chunks(len(words))
        ]
        return np.concatenate(scores) if scores else self.scores(self.start()[:0], budget)

    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        owners, lengths = words.prefix_owners()
        return self.run(self.start(), np.zeros_like(owners), words[owners].before(lengths), budget)

    def step_from(self, states: Floats, parents: Ints, symbols: Ints) -> Floats:
        """Each parent's word and one more symbol. It is read now only if it cannot be kept."""
        new, width = self.take(states, parents), self._width
        before = self._marks(new)[1]
        lengths = self._counted(before + 1)
        rows = np.flatnonzero((lengths > before) | self._cuts_left)
        is_long = lengths[rows] > self._kept
        new[rows, width], new[rows, width + 1] = is_long, lengths[rows]
        if self._kept:
            new[rows, width + 2 : -1] = new[rows, width + 3 :]
            new[rows, -1] = symbols[rows]
        if len(long := rows[is_long]):
            distinct, places = np.unique(parents[long], return_inverse=True)
            old = self.vectors(self.take(states, distinct), Budget())
            new[long, :width] = self._stepped(old, places, symbols[long])
        return new

    def _continued(
        self, states: Floats, origins: Ints, words: Words, budget: Budget
    ) -> tuple[Floats, Ints]:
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
        starts = np.concatenate([states[:, : self._width], self._origins])
        origins = np.where(goes_on, origins, len(states) + self._padding(lengths))
        return self._advanced(starts, origins, words, budget), lengths

    def _read_siblings(self, words: Words, budget: Budget) -> Floats:
        """Successors lie side by side and differ in their last symbol, so a stem is read once."""
        stems = words.before(words.lengths - 1)
        hashes = stems.hashes()
        is_first = np.append(True, (hashes[1:] != hashes[:-1]) | (np.diff(words.lengths) != 0))
        origins = self._padding(words.lengths[is_first])
        read = self._advanced(self._origins, origins, stems[is_first], budget)
        last = words.after(stems.lengths).flat()
        return self._stepped(read, is_first.cumsum() - 1, last)

    def _stepped(self, vectors: Floats, parents: Ints, symbols: Ints) -> Floats:
        network = self._network
        return network.on_host(network.step_from(network.on_device(vectors), parents, symbols))

    def _advanced(self, vectors: Floats, origins: Ints, words: Words, budget: Budget) -> Floats:
        network = self._network
        return network.on_host(network.advance(network.on_device(vectors), origins, words, budget))

    def _answers(self, vectors: Floats, lengths: Ints, budget: Budget) -> Floats:
        self.work += len(lengths)
        vectors = self._network.on_device(vectors)
        if not len(self._closing):
            return self._network.scores(vectors, budget)
        left_over = len(self._closing) - np.minimum(lengths, self._right)
        endings = Words(self._closing, np.zeros_like(lengths), left_over)
        return self._network.run(vectors, np.arange(len(lengths)), endings, budget)

    def _marks(self, states: Floats) -> tuple[Bools, Ints]:
        marks = states[:, self._width : self._width + 2]
        return marks[:, 0] > 0, marks[:, 1].astype(np.int64)

    def _words(self, states: Floats, rows: Ints, lengths: Ints) -> Words:
        """The last `lengths` symbols that these rows keep."""
        kept = states[rows, self._width + 2 :].astype(np.int64)
        return Words.rows(kept).after(self._kept - lengths)

    def _counted(self, lengths: Ints) -> Ints:
        return lengths if self._room is None else np.minimum(lengths, self._room)

    def _padding(self, lengths: Ints) -> Ints:
        return np.maximum(self._left - lengths, 0)

    def _chunks(self, count: int) -> list[slice]:
        size = self.breadth * max(_SMALLEST_CHUNK, _CHUNK_FLOATS // (self.state_bytes // 4))
        return [slice(at, at + size) for at in range(0, count, size)]
