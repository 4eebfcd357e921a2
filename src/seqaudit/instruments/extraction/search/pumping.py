"""Cycle pumping: u v^n w for growing n."""

from collections.abc import Iterator

import numpy as np

from seqaudit.automata.sampling import uniform_words
from seqaudit.core.compiling import INT, INTS, kernel
from seqaudit.core.words import Ints, Words, spans
from seqaudit.instruments.extraction.search.lockstep import Lockstep
from seqaudit.instruments.extraction.variation import all_words, pick, random_positions

_LONGEST_STEM = 48
_FIRST_STOP = 12


def pump(
    lockstep: Lockstep, seeds: Words, rows: int, depth: int, rng: np.random.Generator
) -> Iterator[Words]:
    """Repeat a stretch of each of `rows` words, and try several endings each time n has doubled."""
    symbols, depth = lockstep.symbols, lockstep.domain.cap(depth)
    heads, cycles, tails = _decompositions(lockstep, seeds, min(rows, lockstep.most_rows), rng)
    count, everyone = len(heads), np.arange(len(heads))
    short = all_words(symbols, 3 if symbols == 2 else 2 if symbols < 4 else 1)[1:]
    frontier = lockstep.take(lockstep.start(), np.zeros(count, np.int64))
    length, stop = 0, int(_FIRST_STOP * (1 + rng.random()))
    while length < depth:
        stop = min(stop, depth)
        frontier = lockstep.advance(frontier, everyone, _stretches(heads, cycles, length, stop))
        length, stop = stop, 2 * stop
        # The word's own ending follows once the cycle has come round.
        rest = cycles.after((length - heads.lengths - 1) % cycles.lengths + 1)
        tries = short if len(short) <= 14 else pick(short, 8, rng)
        origins = np.concatenate([everyone, everyone, everyone.repeat(len(tries))])
        every_try = tries[np.tile(np.arange(len(tries)), count)]
        endings = Words.stack([Words.of([()] * count), rest + tails, every_try])
        wrong = lockstep.judge_from(frontier, origins, endings).wrong
        wrong &= length + endings.lengths <= lockstep.domain.cap(length + endings.longest)
        if wrong.any():
            found = np.flatnonzero(wrong)[:64]
            stems = _stretches(heads[origins[found]], cycles[origins[found]], 0, length)
            yield stems + endings[found]


def _stretches(heads: Words, cycles: Words, begin: int, end: int) -> Words:
    """The symbols of each u v v v ... between two positions."""
    return Words.rows(_repeated(*heads.arrays, *cycles.arrays, begin, end))


@kernel(*[INTS] * 6, INT, INT)
def _repeated(
    heads: Ints,
    head_starts: Ints,
    head_lengths: Ints,
    cycles: Ints,
    cycle_starts: Ints,
    cycle_lengths: Ints,
    begin: int,
    end: int,
) -> Ints:
    rows = np.empty((len(head_lengths), end - begin), np.int64)
    for row in range(len(rows)):
        turn = max(0, begin - head_lengths[row]) % cycle_lengths[row]
        for at in range(begin, end):
            if at < head_lengths[row]:
                rows[row, at - begin] = heads[head_starts[row] + at]
            else:
                rows[row, at - begin] = cycles[cycle_starts[row] + turn]
                turn = turn + 1 if turn + 1 < cycle_lengths[row] else 0
    return rows


def _decompositions(
    lockstep: Lockstep, seeds: Words, rows: int, rng: np.random.Generator
) -> tuple[Words, Words, Words]:
    """Words cut into u, v, w.

    Up to half repeat each symbol from each state of the reference. Of the rest, half repeat some
    symbol, and half a longer cycle, which is one of the reference's where the word holds one.
    """
    automaton = lockstep.reference.automaton
    transitions = Words.of([])
    if automaton is not None:
        reachable = list(automaton.spanning_tree)
        pairs = len(reachable) * lockstep.symbols
        drawn = rng.choice(pairs, min(pairs, rows // 2), replace=False).tolist()
        cells = (divmod(pair, lockstep.symbols) for pair in drawn)
        transitions = Words.of([(*automaton.access_word(reachable[q]), a) for q, a in cells])
    seeds = seeds[(seeds.lengths > 0) & (seeds.lengths <= _LONGEST_STEM)]
    chosen = pick(seeds, (rows - len(transitions)) // 2, rng)
    lengths = rng.integers(1, 9, rows - len(transitions) - len(chosen))
    words = Words.stack([transitions, chosen, uniform_words(lockstep.symbols, lengths, rng)])
    begin = np.minimum(random_positions(words, rng), words.lengths - 1)
    begin[: len(transitions)] = transitions.lengths - 1
    end = np.minimum(begin + rng.integers(2, 5, rows), words.lengths)
    if automaton is not None:
        states, slots = automaton.trace(words), words.prefix_starts()
        later = spans(slots + begin + 1, words.lengths - begin)
        owners = np.arange(rows).repeat(words.lengths - begin)
        returns = states[later] == states[slots + begin][owners]
        returns &= later > (slots + begin + 1)[owners]
        end[owners[returns][::-1]] = (later - slots[owners])[returns][::-1]  # the first return wins
    end = np.where(rng.random(rows) < 0.5, begin + 1, end)
    heads, cycles = words.before(begin), words.before(end).after(begin)
    return heads, cycles, words.after(end)
