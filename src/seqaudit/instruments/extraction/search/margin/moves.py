"""Drafts of new words, which `Paths.bent` then brings into the language."""

import numpy as np

from seqaudit.core.words import Ints, Words, spans
from seqaudit.instruments.extraction.search.margin.paths import Paths
from seqaudit.instruments.extraction.variation import random_positions

_MOVES = {
    "replace": 0.40,
    "insert": 0.07,
    "delete": 0.05,
    "resample": 0.05,
    "repeat": 0.10,
    "shift": 0.08,
    "cross": 0.17,
    "splice": 0.08,
}
_OWN_SYMBOLS = 0.2  # the share of new symbols that come from the parents
_PERIODIC = 0.25  # of fresh words
_LONGEST_CYCLE = 3


class Moves:
    def __init__(self, paths: Paths, rng: np.random.Generator) -> None:
        self._paths = paths
        self._rng = rng

    def fresh(self, count: int, longest: int) -> Words:
        """Random words, some of which repeat one symbol or a short cycle."""
        rng, possible = self._rng, self._paths.lengths
        lengths = rng.choice(possible[: max(1, possible.searchsorted(longest, "right"))], count)
        words = Words.packed(rng.choice(self._paths.symbols, lengths.sum()), lengths)
        periods = np.where(rng.random(count) < _PERIODIC, self._periods(count), lengths)
        return _cycled(words.before(periods), lengths)

    def varied(self, parents: Words, count: int) -> Words:
        """Each draft is one move from a parent. The earlier parents have more of them."""
        counts = self._rng.multinomial(count, list(_MOVES.values())).tolist()
        own = parents.flat()
        moves = (
            lambda words: self._rewritten(words, own, 1, 1),
            lambda words: self._rewritten(words, own, 0, 1),
            lambda words: self._rewritten(words, own, self._sizes(len(words), 0.6), 0),
            lambda words: self._resampled(words, own),
            self._repeated,
            lambda words: self._shifted(words, own),
            lambda words: self._crossed(words, self._chosen(parents, len(words))),
            lambda words: self._spliced(words, parents),
        )
        return Words.stack(
            move(self._chosen(parents, n)) for move, n in zip(moves, counts, strict=True) if n
        )

    def _chosen(self, parents: Words, count: int) -> Words:
        return parents[(self._rng.random(count) ** 2 * len(parents)).astype(np.int64)]

    def _sizes(self, count: int, chance_of_one: float) -> Ints:
        return self._rng.geometric(chance_of_one, count)

    def _periods(self, count: int) -> Ints:
        return np.minimum(self._sizes(count, 0.6), _LONGEST_CYCLE)

    def _places(self, words: Words, room: Ints | int) -> Ints:
        """A random start for a stretch of `room` symbols."""
        return random_positions(words.before(np.maximum(words.lengths - room, 0)), self._rng)

    def _new(self, lengths: Ints, own: Ints) -> Words:
        rng, total = self._rng, int(lengths.sum())
        symbols = rng.choice(self._paths.symbols, total)
        if len(own):
            symbols = np.where(rng.random(total) < _OWN_SYMBOLS, rng.choice(own, total), symbols)
        return Words.packed(symbols, lengths)

    def _rewritten(self, words: Words, own: Ints, cut: Ints | int, added: Ints | int) -> Words:
        at = self._places(words, cut)
        return words.before(at) + self._new(np.zeros_like(at) + added, own) + words.after(at + cut)

    def _resampled(self, words: Words, own: Ints) -> Words:
        sizes = np.minimum(1 + self._sizes(len(words), 0.4), words.lengths)
        return self._rewritten(words, own, sizes, sizes)

    def _repeated(self, words: Words) -> Words:
        """A symbol or a cycle goes on for longer: over what follows it, or pushing that back."""
        count = len(words)
        periods = np.minimum(self._periods(count), words.lengths)
        at = self._places(words, periods)
        added = periods * self._sizes(count, 0.3)
        overwrites = self._rng.random(count) < 0.6
        added = np.where(overwrites, np.minimum(added, words.lengths - at - periods), added)
        run = _cycled(words.after(at).before(periods), periods + added)
        return words.before(at) + run + words.after(at + periods + added * overwrites)

    def _shifted(self, words: Words, own: Ints) -> Words:
        """An insertion and a deletion, which move a stretch where the length is fixed."""
        return self._rewritten(self._rewritten(words, own, 1, 0), own, 0, 1)

    def _crossed(self, words: Words, others: Words) -> Words:
        """A stretch of the other word is written over the same positions."""
        shared = words.before(others.lengths)
        begin, end = np.sort([random_positions(shared, self._rng) for _ in range(2)], axis=0)
        return words.before(begin) + others.before(end).after(begin) + words.after(end)

    def _spliced(self, words: Words, parents: Words) -> Words:
        """A beginning, and an end that some parent reads from the same state of the automaton."""
        acceptor, rng = self._paths.acceptor, self._rng
        heads = words.before(random_positions(words, rng))
        visited, (owners, lengths) = acceptor.trace(parents), parents.prefix_owners()
        by_state, joints = visited.argsort(kind="stable"), acceptor.run(heads)
        low, high = (visited[by_state].searchsorted(joints, side) for side in ("left", "right"))
        places = by_state[rng.integers(low, high)]
        return heads + parents[owners[places]].after(lengths[places])


def _cycled(cycles: Words, lengths: Ints) -> Words:
    """Each cycle, repeated up to its length. An empty one stays empty."""
    lengths = lengths * (cycles.lengths > 0)
    turns = spans(np.zeros_like(lengths), lengths) % cycles.lengths.repeat(lengths)
    return Words.packed(cycles.symbols[cycles.starts.repeat(lengths) + turns], lengths)
