"""The engine on the CPU: a recurrent network as a `Stepper` whose loops are compiled."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from seqaudit.core.budget import Budget
from seqaudit.core.words import Floats, Ints, Words
from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.compute.product import BLOCK, TILE
from seqaudit.models.compute.threads import in_parallel
from seqaudit.models.recurrent.engine import kernels
from seqaudit.models.recurrent.engine.packing import pack
from seqaudit.models.recurrent.weights import RecurrentWeights

# Work is sized by its multiplications and never by the clock or the cores, so a seed fixes it.
_WORTH_A_THREAD = 10_000_000
_BETWEEN_CHECKS = 500_000_000  # of the budget
_COST_OF_A_GATE = 25
_CHUNK_FLOATS = 2**17  # of the states of words that advance together, and so can share prefixes
_NO_SLOTS, _NO_SCORES = np.zeros(0, np.int64), np.zeros((0, 0), np.float32)


class CompiledStepper(Stepper):
    """A state is one row: for each layer from the bottom, h and then (in an LSTM) c."""

    recurrent = True

    def __init__(self, weights: RecurrentWeights, rows: Sequence[int]) -> None:
        """`rows` are the embedding rows of the alphabet's symbols."""
        self._net, self._start = pack(weights.as_arrays(), rows)
        self._symbols, self._classes = len(rows), max(2, weights.outputs)
        self.state_bytes = 4 * self._net.width
        gates = sum(len(layer.input_bias) for layer in weights.layers)
        cost = self._net.strips.size + _COST_OF_A_GATE * gates
        self._steps_of_a_thread = max(BLOCK // 2, _WORTH_A_THREAD // cost)
        self._steps_of_a_call = max(1, _BETWEEN_CHECKS // cost)
        self._chunk = max(BLOCK, _CHUNK_FLOATS // self._net.width)
        if weights.framing.bos is not None:
            self._start, self.work = self.step(self._start, np.array([len(rows)])), 0

    def start(self) -> Floats:
        return self._start

    def empty(self, count: int) -> Floats:
        return np.empty((count, self._net.width), np.float32)

    def take(self, states: Floats, rows: Ints) -> Floats:
        return states.take(rows, 0)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.step_from(states, np.arange(len(symbols)), symbols)

    def successors(self, states: Floats) -> Floats:
        return self.step_from(
            states, *np.divmod(np.arange(len(states) * self._symbols), self._symbols)
        )

    def step_from(self, states: Floats, parents: Ints, symbols: Ints) -> Floats:
        states, out = np.ascontiguousarray(states), self.empty(len(symbols))

        def step_part(part: slice) -> None:
            kernels.step(self._net, states, parents[part], symbols[part], out[part], len(out))

        if len(out) < 2 * self._steps_of_a_thread:
            kernels.step(self._net, states, parents, symbols, out, len(out))
        else:
            in_parallel(step_part, _even_parts(len(out), 4 * self._steps_of_a_thread))
        self.work += len(out)
        return out

    def scores(self, states: Floats, budget: Budget) -> Floats:
        scores = self._room_for_scores(len(states))
        kernels.read(self._net, np.ascontiguousarray(states), scores)
        return scores

    def trace(self, state: Floats, symbols: Ints, budget: Budget) -> Floats:
        states = self.empty(len(symbols) + 1)
        states[:1], rows = state, np.arange(len(symbols))
        for part in _parts(len(symbols), 1 + self._steps_of_a_call // TILE):
            budget.check()
            kernels.step(self._net, states, rows[part], symbols[part], states[1:][part], 1)
        self.work += len(symbols)
        return states

    def advance(self, states: Floats, origins: Ints, words: Words, budget: Budget) -> Floats:
        states, ends = np.ascontiguousarray(states), self.empty(len(words))
        self._in_chunks(
            lambda part: self._walk(states, origins[part], words[part], ends[part], budget), words
        )
        return ends

    def run(self, states: Floats, origins: Ints, words: Words, budget: Budget) -> Floats:
        states, scores = np.ascontiguousarray(states), self._room_for_scores(len(words))

        def run_chunk(part: slice) -> int:
            own = words[part]
            ends = self.empty(len(own))
            steps = self._walk(states, origins[part], own, ends, budget)
            kernels.read(self._net, ends, scores[part])
            return steps

        self._in_chunks(run_chunk, words)
        return scores

    def run_along(self, states: Floats, words: Words, budget: Budget) -> Floats:
        return self._along(np.ascontiguousarray(states), np.arange(len(words)), words, budget)

    def run_prefixes(self, words: Words, budget: Budget) -> Floats:
        return self._along(self._start, np.zeros(len(words), np.int64), words, budget)

    def _along(self, states: Floats, origins: Ints, words: Words, budget: Budget) -> Floats:
        slots = words.prefix_starts()
        scores = self._room_for_scores(len(words) + int(words.lengths.sum()))

        def run_chunk(part: slice) -> int:
            own = words[part]
            ends = self.empty(len(own))
            return self._walk(states, origins[part], own, ends, budget, slots[part], scores)

        self._in_chunks(run_chunk, words)
        return scores

    def _in_chunks(self, run: Callable[[slice], int], words: Words) -> None:
        """`run` gives the steps that it took."""
        count, size = len(words), self._chunk
        if count > BLOCK // 2 and words.lengths.sum() >= 2 * self._steps_of_a_thread:
            self.work += sum(in_parallel(run, _even_parts(count, size)))
        else:
            self.work += sum(map(run, _parts(count, size)))

    def _walk(
        self,
        states: Floats,
        origins: Ints,
        words: Words,
        ends: Floats,
        budget: Budget,
        slots: Ints = _NO_SLOTS,
        scores: Floats = _NO_SCORES,
    ) -> int:
        """In several calls if the words are long, since a kernel cannot be interrupted."""
        total, most = 0, self._steps_of_a_call * min(len(words), TILE) // TILE + 1
        while True:
            budget.check()
            levels, steps = kernels.walk(
                self._net, states, origins, *words.arrays, most, ends, slots, scores
            )
            total += steps
            if steps < most or levels == words.longest:
                return total
            done = np.minimum(words.lengths, levels)
            states, origins, words = ends.copy(), np.arange(len(words)), words.after(done)
            slots = slots + done if len(slots) else slots

    def _room_for_scores(self, count: int) -> Floats:
        return np.empty((count, self._classes), np.float32)


def _parts(count: int, size: int) -> list[slice]:
    return [slice(at, at + size) for at in range(0, count, size)]


def _even_parts(count: int, largest: int) -> list[slice]:
    """An even number of equal parts, so that two threads end together."""
    pairs = math.ceil(count / (2 * largest))
    return _parts(count, math.ceil(count / (2 * pairs)))
