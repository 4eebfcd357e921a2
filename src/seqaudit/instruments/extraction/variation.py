"""New words from old ones."""

import numpy as np

from seqaudit.core.words import Ints, Words


def pick(words: Words, count: int, rng: np.random.Generator) -> Words:
    return words[rng.integers(len(words), size=count)] if len(words) else words


def random_positions(words: Words, rng: np.random.Generator) -> Ints:
    """For each word, a place between symbols, either end included."""
    return (rng.random(len(words)) * (words.lengths + 1)).astype(np.int64)


def edited(words: Words, symbols: int, rng: np.random.Generator) -> Words:
    """Each word with a symbol replaced, inserted or deleted, or a short stretch doubled or cut."""
    count = len(words)
    kind = rng.integers(8, size=count)  # 0-2 replace, 3-4 insert, 5 delete, 6 cut, 7 double
    at = random_positions(words, rng)
    stretch = rng.integers(1, 5, count)
    resume = np.maximum(0, at + np.choose(kind, [1, 1, 1, 0, 0, 1, stretch, -stretch]))
    # Half of the new symbols come from the words, so that separators turn up in wrong places.
    fresh, used = rng.integers(symbols, size=count), words.flat()
    if len(used):
        fresh = np.where(rng.random(count) < 0.5, fresh, used[rng.integers(len(used), size=count)])
    return (
        words.before(at)
        + Words(fresh, np.arange(count), np.where(kind < 5, 1, 0))
        + words.after(resume)
    )


def spliced(words: Words, count: int, rng: np.random.Generator) -> Words:
    """The beginning of one word and the end of another, which keeps much of their format.

    Half are joined at the same position, half after the same symbol.
    """
    heads, tails = pick(words, count, rng), pick(words, count, rng)
    at = random_positions(heads, rng)
    tails = tails.after(at)
    owners, lengths = words.prefix_owners()
    owners, lengths = owners[lengths > 0], lengths[lengths > 0]
    moved = np.flatnonzero((at > 0) & (rng.random(len(heads)) < 0.5))
    flat = words.flat()
    by_symbol = flat.argsort(kind="stable")
    joint = heads.symbols[heads.starts[moved] + at[moved] - 1]
    low, high = (flat[by_symbol].searchsorted(joint, side) for side in ("left", "right"))
    places = by_symbol[low + (rng.random(len(moved)) * (high - low)).astype(np.int64)]
    others = words[owners[places]].after(lengths[places])
    tails.starts[moved], tails.lengths[moved] = others.starts, others.lengths
    return heads.before(at) + tails


def all_words(symbols: int, longest: int) -> Words:
    """Every word up to a length, shortest first."""
    shapes = ((symbols,) * length for length in range(1, longest + 1))
    grids = (np.indices(shape).reshape(len(shape), -1).T for shape in shapes)
    return Words.stack([Words.of([()]), *map(Words.rows, grids)])
