"""The loops of `Words`, compiled."""

import numpy as np

from seqaudit.core.compiling import HASHES, INTS, inlined, kernel
from seqaudit.core.words import HASH_BASE, Hashes, Ints


@inlined
def _word(symbols: Ints, start: int, length: int) -> Ints:
    if length < 0 or (length > 0 and not 0 <= start <= len(symbols) - length):
        raise IndexError("A word lies outside its symbols.")
    return symbols[start : start + length]


@kernel(*[INTS] * 6)
def joined(
    heads: Ints, head_starts: Ints, head_lengths: Ints, tails: Ints, starts: Ints, lengths: Ints
) -> Ints:
    """The symbols of each head and then of its tail. There may be no tails at all."""
    if len(lengths) not in (0, len(head_lengths)):
        raise ValueError("Each word needs one tail.")
    out, at = np.empty(np.abs(head_lengths).sum() + np.abs(lengths).sum(), np.int64), 0
    for word in range(len(head_lengths)):
        for symbol in _word(heads, head_starts[word], head_lengths[word]):
            out[at] = symbol
            at += 1
        if len(lengths):
            for symbol in _word(tails, starts[word], lengths[word]):
                out[at] = symbol
                at += 1
    return out


@kernel(INTS, INTS, INTS)
def hashes(symbols: Ints, starts: Ints, lengths: Ints) -> Hashes:
    out = np.empty(len(lengths), np.uint64)
    for word in range(len(lengths)):
        total, power = np.uint64(0), np.uint64(1)
        for symbol in _word(symbols, starts[word], lengths[word]):
            total, power = total + np.uint64(symbol + 1) * power, power * HASH_BASE
        out[word] = total
    return out


@kernel(HASHES)
def firsts(values: Hashes) -> Ints:
    """Where each value first occurs, in order."""
    bits = 2
    while 1 << bits < 2 * len(values):
        bits += 1
    table, out, count = np.full(1 << bits, -1), np.empty(len(values), np.int64), 0
    for at, value in enumerate(values):
        slot = np.int64(value * HASH_BASE >> np.uint64(64 - bits))
        while table[slot] >= 0 and values[table[slot]] != value:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], out[count] = at, at
            count += 1
    return out[:count]
