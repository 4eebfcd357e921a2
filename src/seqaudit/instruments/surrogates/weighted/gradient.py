"""The weights that are learned, and the gradient of their loss on a batch of words."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array  # type: ignore[import-untyped]

from seqaudit.automata.weighted import WeightedAutomaton, softmax
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.words import Floats, Ints, Words, spans

_FEW_SYMBOLS = 256
_SHARED_MATRICES = (24, 6)  # for few symbols, and for many


@dataclass(frozen=True, eq=False)
class Course:
    """Words, and the probabilities to give for them.

    Attributes:
        targets: A row for each word or, with `at_prefixes`, for each prefix of each word.
    """

    words: Words
    targets: Floats
    at_prefixes: bool = False

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: Ints, starts: Ints | None = None) -> "Course":
        """`starts` saves working out `words.prefix_starts()` again."""
        words = self.words[rows]
        if self.at_prefixes:
            starts = self.words.prefix_starts() if starts is None else starts
            rows = spans(starts[rows], words.lengths + 1)
        return replace(self, words=words, targets=self.targets[rows])

    def divergence(self, automaton: WeightedAutomaton) -> float:
        """The mean Kullback-Leibler divergence from the targets, in nats."""
        states = automaton.trace(self.words) if self.at_prefixes else automaton.run(self.words)
        ratios = (self.targets + 1e-9) / (softmax(states @ automaton.readout) + 1e-9)
        return float((self.targets * np.log(ratios)).sum(1).mean())


class Weights(NamedTuple):
    """State 0 is held at 1, so each symbol is an affine map of the others.

    A symbol's map is `base` plus its own mixture of the `shared` maps. What is learned of common
    symbols then serves the rare ones.
    """

    start: Floats
    base: Floats
    mixtures: Floats
    shared: Floats
    readout: Floats

    @classmethod
    def drawn(
        cls, states: int, symbols: int, labels: int, spread: float, rng: np.random.Generator
    ) -> "Weights":
        """A quarter of the states begin as sums that never fade, and the rest fade quickly."""
        free, is_large = states - 1, symbols > _FEW_SYMBOLS
        count = _SHARED_MATRICES[is_large]
        kept = np.where(np.arange(free) < max(1, free // 4), 1.0, 0.3)
        arrays = (
            np.zeros(free),
            np.vstack([np.zeros(free), np.diag(kept)]),
            rng.normal(0, 0.03 if is_large else 0.3, (symbols, count)),
            rng.normal(0, spread, (count, states, free)),
            rng.normal(0, 0.1, (states, labels)),
        )
        return cls(*(array.astype(np.float32) for array in arrays))

    def automaton(self, alphabet: Alphabet, labels: tuple[str, ...]) -> WeightedAutomaton:
        matrices = np.pad(np.concatenate([self.base[None], self.shared]), ((0, 0), (0, 0), (1, 0)))
        matrices[0, 0, 0] = 1
        mixtures = np.pad(self.mixtures, ((0, 0), (1, 0)), constant_values=1)
        start = np.append(np.float32(1), self.start)
        found = WeightedAutomaton(alphabet, labels, start, matrices, self.readout.copy(), mixtures)
        if len(alphabet) > _FEW_SYMBOLS:
            return found
        return replace(found, matrices=found.moves, mixtures=None)


def gradient_of(weights: Weights, batch: Course) -> Weights:
    """Of the mean cross-entropy. Written out, as torch is slow on such small steps."""
    order, by_position = batch.words.columns()
    columns = list(by_position)
    symbols = np.concatenate([np.zeros(0, np.int64), *columns])
    ends = np.cumsum([len(column) for column in columns]).tolist()
    positions = [slice(end - len(column), end) for end, column in zip(ends, columns, strict=True)]
    used, places = np.unique(symbols, return_inverse=True)
    shared = weights.shared.reshape(len(weights.shared), -1)
    maps = weights.base + (weights.mixtures[used] @ shared).reshape(-1, *weights.base.shape)
    maps = maps.take(places, 0)

    states = np.tile(np.append(np.float32(1), weights.start), (len(order), 1))
    before = np.empty((len(symbols), states.shape[1]), np.float32)
    for at in positions:
        going = states[: at.stop - at.start]
        before[at] = going
        going[:, 1:] = (before[at, None] @ maps[at])[:, 0]

    read, rows = states, order
    if batch.at_prefixes:
        firsts = batch.words.prefix_starts()[order]
        inner = [firsts[: len(column)] + length for length, column in enumerate(columns)]
        read = np.concatenate([states, before])
        rows = np.concatenate([firsts + batch.words.lengths[order], *inner])
    errors = (softmax(read @ weights.readout) - batch.targets[rows]) / len(rows)
    pulls = errors @ weights.readout[1:].T
    pull, inner_pulls = pulls[: len(order)], pulls[len(order) :]

    after = np.empty((len(symbols), pull.shape[1]), np.float32)
    for at in reversed(positions):
        going = pull[: at.stop - at.start]
        after[at] = going
        going[:] = (maps[at, 1:] @ after[at, :, None])[:, :, 0]
        if batch.at_prefixes:
            going += inner_pulls[at]

    ones, count = np.ones(len(symbols), np.float32), len(symbols)
    by_symbol = csc_array((ones, places, np.arange(count + 1)), (len(used), count))
    of_maps = by_symbol @ np.einsum("ti,tj->tij", before, after).reshape(count, shared.shape[1])
    of_mixtures = np.zeros_like(weights.mixtures)
    of_mixtures[used] = of_maps @ shared.T
    return Weights(
        start=pull.sum(0),
        base=of_maps.sum(0).reshape(weights.base.shape),
        mixtures=of_mixtures,
        shared=(weights.mixtures[used].T @ of_maps).reshape(weights.shared.shape),
        readout=read.T @ errors,
    )
