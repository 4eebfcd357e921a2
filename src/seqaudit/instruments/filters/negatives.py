"""Negative n-grams: near copies of a passing n-gram that fail because a word scores below zero.

One fails under threshold t, each changed slot is negative, and the other slots with the bias
reach t on their own. Both it and its partner occur in the texts.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from seqaudit.core.words import Floats, Ints, Words, spans
from seqaudit.instruments.filters.network import Network, Unit
from seqaudit.instruments.filters.result_types import Negative
from seqaudit.models.convolution.weights import Bank

MOST_SLOTS = 2**23  # in the windows of one width

_SHOWN = 8


class Windows:
    """The different n-grams that a bank of filters meets, whether or not they win.

    Attributes:
        texts: How many of the texts there was room for.
    """

    def __init__(self, network: Network, bank: Bank, padded: Words) -> None:
        first, counts = network.weights.windows(bank, padded.lengths)
        self.texts = max(1, int((counts.cumsum() * bank.width <= MOST_SLOTS).sum()))
        counts = counts[: self.texts].clip(max=MOST_SLOTS // bank.width)
        starts = spans(padded.starts[: self.texts] + first, counts)
        ngrams = padded.symbols[starts[:, None] + np.arange(bank.width)]
        # A sum of random terms, so that the hash of an n-gram without a slot is one subtraction.
        rng = np.random.default_rng(0)
        by_token, by_slot = (
            rng.integers(2**64, size=size, dtype=np.uint64) | np.uint64(1)
            for size in (len(network.tokens), bank.width)
        )
        terms = by_token[ngrams] * by_slot
        self._hashes, kept, self.counts = np.unique(terms.sum(1), True, return_counts=True)
        self.ngrams, self._terms = ngrams[kept], terms[kept]
        self.is_word = np.isin(self.ngrams, network.word_rows)

    def contexts(self, among: Ints, changed: list[int]) -> np.ndarray:
        """Equal for n-grams that agree outside these slots."""
        return self._hashes[among] - self._terms[among[:, None], changed].sum(1)


def negatives_of(
    unit: Unit, windows: Windows, threshold: float, changes: int
) -> tuple[tuple[Negative, ...], int]:
    """The most negative words that hold n-grams down, and how many negative n-grams there are."""
    slots = unit.slots(windows.ngrams)
    totals = slots.sum(1) + unit.bias
    ranked, every = [], set()
    for changed, found, partners in _pairs(windows, slots, totals, threshold, changes):
        every.update(found.tolist())
        culprits = np.unique(windows.ngrams[found][:, changed], axis=0, return_inverse=True)[1]
        depth, short = -slots[found][:, changed].sum(1), threshold - totals[found]
        # A case is clear if it fails by much, and would pass by much without the negative word.
        clearness = np.minimum(short, depth - short)
        # A word's number of n-grams counts only by its logarithm. Otherwise a comma that tips many
        # n-grams just under the threshold would rank first.
        sizes = np.bincount(culprits.ravel())
        harm = np.bincount(culprits.ravel(), depth) / sizes * np.log1p(sizes)
        for culprit in np.argsort(-harm, kind="stable")[:_SHOWN]:
            cases = np.flatnonzero(culprits.ravel() == culprit)
            best = cases[clearness[cases].argmax()]
            ranked.append((-harm[culprit], tuple(changed), found[best], partners[best], len(cases)))
    shown = []
    for _, slots_changed, *pair, count in sorted(ranked)[:_SHOWN]:
        ngram, partner = (unit.ngram(windows.ngrams[at], windows.counts[at]) for at in pair)
        shown.append(Negative(changed=slots_changed, ngram=ngram, partner=partner, ngrams=count))
    return tuple(shown), len(every)


def _pairs(
    windows: Windows, slots: Floats, totals: Floats, threshold: float, changes: int
) -> Iterator[tuple[list[int], Ints, Ints]]:
    """Changed slots, the negative n-grams, and the strongest passing partner of each."""
    passing = np.flatnonzero(totals >= threshold)
    passing = passing[np.argsort(-totals[passing], kind="stable")]
    if not len(passing):
        return
    is_negative = (slots < 0) & windows.is_word
    waiting = np.flatnonzero(
        (totals < threshold) & (totals - (slots * is_negative).sum(1) >= threshold)
    )
    width = slots.shape[1]
    for size in range(1, min(changes, width - 1) + 1):
        explained = [waiting[:0]]
        for changed in map(list, combinations(range(width), size)):
            found = waiting[is_negative[waiting[:, None], changed].all(1)]
            found = found[totals[found] - slots[found[:, None], changed].sum(1) >= threshold]
            known, strongest = np.unique(windows.contexts(passing, changed), return_index=True)
            wanted = windows.contexts(found, changed)
            places = known.searchsorted(wanted).clip(max=len(known) - 1)
            if (has_partner := known[places] == wanted).any():
                explained.append(found[has_partner])
                yield changed, explained[-1], passing[strongest[places[has_partner]]]
        waiting = np.setdiff1d(waiting, np.concatenate(explained))
